"""Past conversations: one reader for each coding agent and chat service, and their filing."""
