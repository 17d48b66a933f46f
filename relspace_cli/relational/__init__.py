"""Antigens, codes, the relational space, its classifiers and their evaluation."""
