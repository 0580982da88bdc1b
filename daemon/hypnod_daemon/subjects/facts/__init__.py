"""What sleep distils from memories: facts, what replaced them, and a profile."""

from hypnod_daemon.subjects.facts.profile import for_a_prompt as profile_for_a_prompt
from hypnod_daemon.subjects.facts.subject import Facts

__all__ = ["Facts", "profile_for_a_prompt"]
