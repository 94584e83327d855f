"""The MCP server. Nothing outside this package imports the SDK."""

NAME = "searchweave"
# Where an HTTP request's scope has the caller's named token, once the request is admitted.
TOKEN_IN_SCOPE = "searchweave.token"
