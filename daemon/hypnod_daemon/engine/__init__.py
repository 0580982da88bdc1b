"""How the daemon runs. Nothing here knows a subject."""
