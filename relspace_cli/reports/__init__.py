"""Terminal tables, figures and result files."""
