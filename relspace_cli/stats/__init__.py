"""Contingency measures, clustered tests and permutations."""

ALPHA = 0.05  # the level of every verdict
