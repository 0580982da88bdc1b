"""What sleep distils from memories: facts, what replaced them, and a profile."""
