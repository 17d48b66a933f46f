"""Accuracy on held-out subjects."""
