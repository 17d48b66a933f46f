"""Synthetic studies with known effects."""
