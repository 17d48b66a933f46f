"""The meaning of every output file and column, for both the HTML report and the reference."""

from relspace_cli.reports.glossary import mining, panel, prediction, screening, validation

OUTPUTS = (
    screening.OUTPUTS,
    mining.OUTPUTS,
    validation.OUTPUTS,
    panel.ANTIGENS,
    panel.CODES,
    panel.CLASSIFICATION,
    panel.SEARCH,
    prediction.OUTPUTS,
)
SHEETS = {name: sheet for outputs in OUTPUTS for name, sheet in outputs.sheets.items()}
FIGURES = {name: about for outputs in OUTPUTS for name, about in outputs.figures.items()}
