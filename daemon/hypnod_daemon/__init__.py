"""The hypnod daemon. Programs use the `hypnod` package; nothing here is public."""
