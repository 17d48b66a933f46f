"""A first config for a table, as `relspace init` writes it."""
