"""Experience, and the Q-values and patterns that are learned from it."""
