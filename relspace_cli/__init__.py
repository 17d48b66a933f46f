"""Relational-space classification and HyperCube rule mining."""

__version__ = "0.1.0"
