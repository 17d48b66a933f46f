"""Applying saved rules and classifiers to new rows."""
