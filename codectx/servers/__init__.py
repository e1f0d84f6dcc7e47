"""One warm engine, and the three transports that translate to it: LSP, HTTP and MCP."""
