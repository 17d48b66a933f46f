"""Contingency measures, clustered tests and permutations."""
