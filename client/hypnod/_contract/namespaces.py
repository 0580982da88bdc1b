"""What may name a namespace."""

from hypnod._contract.errors import InvalidArgument

DEFAULT_NAMESPACE = "default"
# What a person wants in all their projects. Coding agents recall from it beside their own.
PERSONAL_NAMESPACE = "personal"


def require_namespace(name: object) -> str:
    """An unset variable must not send one user's calls into the namespace that all share."""
    if not isinstance(name, str) or not name:
        raise InvalidArgument(f"A namespace needs a name, not {name!r}.", "MISSING_FIELD")
    return name
