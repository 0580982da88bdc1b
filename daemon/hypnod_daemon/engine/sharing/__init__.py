"""Shares namespaces through Postgres, which holds each item's latest state and orders the changes.

A daemon locks a namespace's row there, takes what it has not seen, merges that into what it has
changed itself, and writes the result. So the later to arrive wins, and no clock has a say.
"""
