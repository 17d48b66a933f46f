"""Who was studied and what the rules hold, for a reader. None of it changes a verdict."""
