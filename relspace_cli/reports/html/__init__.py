"""One self-contained page about an experiment, built from the results in its folder."""
