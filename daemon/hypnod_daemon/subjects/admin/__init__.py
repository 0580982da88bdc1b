"""Status and namespaces: what spans the other subjects."""
