"""What sessions teach: figures on models, proposals, the rules in force, and reports."""
