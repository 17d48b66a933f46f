"""Compiled parts of the likelihood search."""
