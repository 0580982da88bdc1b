"""The calls, with one module for each group such as `h.graph`."""
