"""Actions, and the search for the cheapest way from a state to a goal."""
