"""The ways in. Each turns what arrives into a call of the dispatcher."""
