"""What a sleep cycle does to memories."""
