"""Set-up: writing the config file, and our entry in the files of MCP clients."""
