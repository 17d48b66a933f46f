"""Serology panels: antigens, codes and classification."""
