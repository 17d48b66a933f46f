"""The evidence around a rule: screening before the search, and the checks after it."""
