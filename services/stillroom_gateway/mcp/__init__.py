"""The MCP tools over HTTP."""
