"""Who works in a namespace, and the hints that they leave each other."""
