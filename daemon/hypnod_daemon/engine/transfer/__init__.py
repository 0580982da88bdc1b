"""How data comes in and goes out whole: export, import and the spool."""
