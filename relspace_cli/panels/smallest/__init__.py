"""The fewest antigens that keep the accuracy."""
