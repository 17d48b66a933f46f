"""Tables, sentences and figures for the panel commands."""
