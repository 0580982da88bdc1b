"""Serving: limits, errors, paging and request ids, written once for every RPC."""
