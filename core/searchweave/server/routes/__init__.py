"""The paths of the HTTP server. Each maps a request to a tool call and back, and holds no policy."""
