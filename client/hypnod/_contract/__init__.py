"""What the client and the daemon agree on. It imports only the generated code."""
