"""The types of event that only the daemon emits."""

# Hooks and watchers trust events under these names, so clients cannot publish them.
OWN_TYPES = (
    "agent",
    "branch",
    "data",
    "entity",
    "fact",
    "hint",
    "learning",
    "lesson",
    "memory",
    "namespace",
    "pattern",
    "planner",
    "proposal",
    "relation",
    "session",
    "sleep",
    "spool",
    "style",
    "workflow",
)
