"""Failures, told apart by signature, and the fixes that were tried on them."""
