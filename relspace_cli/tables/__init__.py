"""Reading files, typing columns and splitting by subject."""
