"""What sleep distils from memories: facts, what replaced them, and a profile."""

from hypnod_daemon.subjects.facts.claims import words_in
from hypnod_daemon.subjects.facts.profile import standing
from hypnod_daemon.subjects.facts.rows import has_any, replaced_among, text_of
from hypnod_daemon.subjects.facts.subject import Facts

__all__ = ["Facts", "has_any", "replaced_among", "standing", "text_of", "words_in"]
