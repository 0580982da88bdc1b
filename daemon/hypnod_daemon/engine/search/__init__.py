"""The embedder and the indexes."""
