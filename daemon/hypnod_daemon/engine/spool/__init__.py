"""The writes that clients leave in files, for the daemon to take when it can."""
