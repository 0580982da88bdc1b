"""The MCP server: a thin bridge to the daemon.

Agents leave out a server that is slow to list its tools, so nothing here imports the client, and
with it gRPC, until a tool is called.
"""
