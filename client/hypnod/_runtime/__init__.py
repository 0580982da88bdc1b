"""How a call reaches the daemon: transports, retries and the spool."""
