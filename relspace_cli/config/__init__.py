"""The config schema, its defaults and its messages."""
