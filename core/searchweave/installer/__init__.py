"""Writing our entry into the config files of MCP clients."""
