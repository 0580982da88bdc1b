"""Who works in a namespace, and the hints that they leave each other."""

from hypnod_daemon.subjects.agents import registry as agent_registry
from hypnod_daemon.subjects.agents.subject import Agents

__all__ = ["Agents", "agent_registry"]
