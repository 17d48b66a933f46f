"""Parallel tasks, seeds, progress and compilation."""
