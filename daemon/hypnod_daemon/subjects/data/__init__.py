"""Bytes under an id."""
