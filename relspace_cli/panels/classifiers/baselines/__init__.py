"""Ordinary classifiers, and those of the paper's section 4.1."""
