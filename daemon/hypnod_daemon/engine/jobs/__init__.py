"""What the daemon does by itself: jobs on a schedule, and hooks on events."""
