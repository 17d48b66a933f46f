"""Compiled parts of the rule searches."""
