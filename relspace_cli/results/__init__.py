"""Typed tables and results, the output folder and saved models."""
