"""CSV, terminal, HTML and number formats. Nothing here knows an analysis."""
