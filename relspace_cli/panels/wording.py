"""The names of codes, as the panel reports print them."""

from collections.abc import Iterable, Sequence

from relspace_cli.panels.encoding.codes import Code
from relspace_cli.panels.panel import Panel

_CODE_NAMES = ("alpha", "beta", "gamma", "delta")


def name_codes(
    panel: Panel, codes: Sequence[Code], names: Iterable[str] = ()
) -> dict[str, list[str]]:
    """Codes as a config writes them."""
    pairs = zip(list(names) or _CODE_NAMES, codes, strict=False)
    return {name: [panel.antigens[antigen] for antigen in code] for name, code in pairs}
