"""The hooks of coding agents: one small adapter for each, over common steps.

A hook is a new process at every step of an agent. So these modules import next to nothing, not
even `hypnod`, `typing` or `pathlib`, except where a comment says that the slow way is taken.
"""
