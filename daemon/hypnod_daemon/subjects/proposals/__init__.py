"""The queue of what the daemon infers. Other subjects supply its kinds."""
