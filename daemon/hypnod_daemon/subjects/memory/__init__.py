"""Memories: writing, recall and their life."""
