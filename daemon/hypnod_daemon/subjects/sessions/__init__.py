"""Sessions, and the branches, workflows and memories that hang on them."""
