"""Columns, conditions, outcomes, splitting and resampling."""
