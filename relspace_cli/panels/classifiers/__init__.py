"""The relational classifiers and their baselines."""
