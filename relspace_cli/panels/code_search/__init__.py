"""The search for the best codes."""
