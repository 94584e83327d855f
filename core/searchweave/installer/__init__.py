"""Adding our entry to the files of MCP clients, and taking it out again."""
