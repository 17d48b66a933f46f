"""Which antigens tell the groups apart."""
