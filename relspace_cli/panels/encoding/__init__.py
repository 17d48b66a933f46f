"""Responses as binary codes."""
