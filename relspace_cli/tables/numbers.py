"""Numbers as different countries write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import compress, pairwise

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
_CODE_NAME = re.compile(
    r"(?i)(?<![a-z])(icd|dx|diag(nosis)?|drg|cpt|ndc|zip|fips|postal|(zip|post|bar)?code)(?![a-z])"
)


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


def read_numbers(
    texts: pa.StringArray, typed: pa.StringArray | None, marks: "DecimalMarks"
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's number or NaN, and which texts can be read in two ways.

    A column has one decimal mark: the one that reads more of its cells. If both read as many, as
    with 1,234, then `marks` decides. `typed` texts were numbers in the file, and have no say.
    """
    settled = np.zeros(len(texts), dtype=bool)
    point = plain_numbers(texts)
    if point is not None and not marks.commas:
        return point, settled
    comma = written_numbers(texts, ",")
    plain = point is not None
    if point is None:
        if marks.chosen(plain) == "," and typed is None and not np.isnan(comma).any():
            return comma, settled
        point = written_numbers(texts, ".")
    if typed is not None:
        comma = np.where(to_numpy(pc.is_in(texts, typed)), point, comma)

    unread_by_point, unread_by_comma = np.isnan(point), np.isnan(comma)
    if unread_by_comma.sum() < unread_by_point.sum():
        if "." in marks.proven and marks.given != "," and _could_be_lists(texts):
            if marks.given or unread_by_comma.any():
                return point, settled
            return comma, unread_by_point
        return comma, settled
    if unread_by_point.any() or unread_by_comma.any():
        return point, settled
    mark = marks.chosen(plain)
    return (comma if mark == "," else point), (settled if mark else point != comma)


def thousands_marks(texts: pa.StringArray, numbers: np.ndarray) -> str:
    """The marks that set off thousands, in texts that were read as these numbers."""
    large = np.abs(numbers) >= 1000
    if not large.any():
        return ""
    grouped = rf"^[-+−]?\d{{1,3}}([.,{_SPACES}])\d{{3}}([^\deE].*)?$"
    fitting = pc.match_substring_regex(texts, grouped)
    marks = pc.replace_substring_regex(texts.filter(fitting), grouped, r"\1").to_pylist()
    return "".join(sorted(set(compress(marks, large[to_numpy(fitting)]))))


class DecimalMarks:
    """What the config and the whole of a table say about its decimal mark."""

    def __init__(self, columns: Iterable[Cells], given: str | None) -> None:
        self._columns, self.given = columns, given

    def chosen(self, plain: bool) -> str | None:
        """The mark of a column that leaves it open. `plain`: it has no marks other than points."""
        if plain and self.proven == {"."}:
            return "."
        if self.given:
            return self.given
        if not self.proven:
            if plain:
                return None if self.in_doubt else "."
            return "," if self.in_doubt else None
        return None if len(self.proven) > 1 else next(iter(self.proven))

    @cached_property
    def commas(self) -> bool:
        """A quick look, which spares most tables the search for their decimal mark."""
        sample = pa.concat_arrays([cells.texts[:_SAMPLE] for cells in self._columns])
        return self.given == "," or pc.match_substring(sample, ",").true_count > 0

    @property
    def proven(self) -> set[str]:
        """The decimal marks that some cell proves. 1,234 and 1.234 prove nothing."""
        return self._evidence - {"list"}

    @property
    def in_doubt(self) -> bool:
        """Some column has cells such as 1,2, which may be decimals or lists of answers."""
        return "list" in self._evidence

    @cached_property
    def _evidence(self) -> set[str]:
        found = set()
        for cells in self._columns:
            texts = cells.texts[:_SAMPLE]
            if cells.typed is not None:
                texts = texts.filter(pc.invert(pc.is_in(texts, cells.typed[:_SAMPLE])))
            point, comma = (matching(texts, _NUMBER[mark]) for mark in ".,")
            if (point & ~comma).any():
                found.add(".")
            if (comma & ~point).any():
                found.add("list" if _could_be_lists(texts) else ",")
        return found


def _could_be_lists(texts: pa.StringArray) -> bool:
    """Whether every cell with a comma counts upwards, as the answers 1,2 and 2,3,5 do."""
    return all(
        re.fullmatch(r"[1-9]\d?(,[1-9]\d?)+", text)
        and all(int(a) < int(b) for a, b in pairwise(text.split(",")))
        for text in texts.filter(pc.match_substring(texts, ","))[:_SAMPLE].to_pylist()
    )


def are_codes(name: str, texts: pa.StringArray) -> bool:
    """Whether leading zeros are part of a code, as in 042 and 0042, and not mere padding.

    Padding makes every short number equally wide, so then only the column's name can tell.
    """
    named = _CODE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    if not len(texts) or not (named or texts[0].as_py().isdigit()):
        return False
    if not pc.starts_with(texts, "0").true_count:
        return False
    led = matching(texts, r"0\d+(\.\d+)?")
    if named or not led.any():
        return bool(led.any())
    if not matching(texts, r"\d+").all():
        return False
    widths = to_numpy(pc.binary_length(texts))
    return bool(widths[led].max() > max(widths[~matching(texts, "0")].min(), 2))


def _finite(texts: pa.StringArray) -> np.ndarray:
    numbers = to_numpy(texts.cast(pa.float64())) + 0.0  # -0 becomes 0
    numbers[np.isinf(numbers)] = np.nan
    return numbers
