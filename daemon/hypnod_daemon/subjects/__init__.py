"""What hypnod knows, one folder a subject."""
