"""From a URL to text that an agent can use: the fallback chain, passages and paging."""
