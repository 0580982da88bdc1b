"""The graph's steps of sleep."""
