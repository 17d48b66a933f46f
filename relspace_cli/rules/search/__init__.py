"""The searches for a rule."""
