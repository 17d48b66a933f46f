"""A look at each variable before the search."""
