"""URLs, proxies, and the HTTP client that plugins are lent."""
