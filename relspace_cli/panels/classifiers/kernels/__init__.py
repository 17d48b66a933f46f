"""Compiled inner loops. Each has a naive twin in the tests."""
