"""Banned patterns in prose, and figures on how it is written."""
