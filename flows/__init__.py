"""What users do, written once for keys, commands and MCP tools to call."""
