"""The MCP server: a thin bridge from stdio to the daemon."""
