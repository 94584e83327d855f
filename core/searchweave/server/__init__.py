"""The MCP server. Nothing outside this package imports the SDK."""

NAME = "searchweave"
