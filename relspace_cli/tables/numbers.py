"""Numbers as different countries write them."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relspace_cli.tables.cells import Cells, matching, to_numpy

_SPACES = r" '’\x{a0}\x{202f}"
_GROUPING = {".": f"[,{_SPACES}]", ",": f"[.{_SPACES}]"}  # for each decimal mark
_NUMBER = {
    mark: rf"[-+−]?((\d+|[1-9]\d{{0,2}}({grouping}\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?"
    for mark, grouping in _GROUPING.items()
}
_SAMPLE = 2000


def plain_numbers(texts: pa.StringArray) -> np.ndarray | None:
    """The quick way, which works if every text is a number as programs write it."""
    with suppress(pa.ArrowInvalid):
        texts[:50].cast(pa.float64())  # Arrow would go on to the end before it failed
        return _finite(texts)
    return None


def written_numbers(texts: pa.StringArray, mark: str) -> np.ndarray:
    """Each text's number with this decimal mark, or NaN. Thousands may be set apart."""
    if mark == "," and not to_numpy(pc.match_substring(texts, ".")).any():
        quick = plain_numbers(pc.replace_substring(texts, ",", "."))
        if quick is not None:
            return quick
    is_number = pc.match_substring_regex(texts, f"^{_NUMBER[mark]}$")
    plain = pc.replace_substring_regex(texts.filter(is_number), _GROUPING[mark], "")
    numbers = np.full(len(texts), np.nan)
    numbers[to_numpy(is_number)] = _finite(
        pc.replace_substring(pc.replace_substring(plain, ",", "."), "−", "-")
    )
    return numbers


def has_commas(columns: Iterable[Cells]) -> bool:
    """A quick look, which spares most tables the search for their decimal mark."""
    return bool(to_numpy(pc.match_substring(_sample(columns), ",")).any())


def decimal_marks(columns: Iterable[Cells]) -> set[str]:
    """The decimal marks that some cell proves. 1,234 and 1.234 prove nothing."""
    texts = _sample(columns)
    point, comma = (matching(texts, _NUMBER[mark]) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _sample(columns: Iterable[Cells]) -> pa.StringArray:
    return pa.concat_arrays([cells.texts[:_SAMPLE] for cells in columns])


def _finite(texts: pa.StringArray) -> np.ndarray:
    numbers = to_numpy(texts.cast(pa.float64())) + 0.0  # -0 becomes 0
    numbers[np.isinf(numbers)] = np.nan
    return numbers
