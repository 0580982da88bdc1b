"""Turns other tools' files into records, and accounts for every row of them."""
