"""Which texts are spellings of one level."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

YES_NO = {"1": "yes", "true": "yes", "yes": "yes", "0": "no", "false": "no", "no": "no"}
# The only texts that `level_name` can change: 1.0, 1e+05, and any with an accent.
RESPELLED = r"-?\d+[.,]0+|-?\d(\.\d+)?e\+\d\d|(?s:.*[^\x00-\x7f].*)"


def level_name(text: str) -> str:
    """One name for a value that programs write in different ways, such as 1 and 1.0."""
    if re.fullmatch(r"-?\d(\.\d+)?e\+\d\d", text):
        text = f"{Decimal(text):f}"
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", text))


def fold(level: str) -> str:
    """Without the differences that typing brings: case, width, and a full stop at the end."""
    return unicodedata.normalize("NFKC", level).casefold().rstrip(".")


def is_word(level: str) -> bool:
    """Whether letter case says nothing, as in Yes or MALE. In Aa, or cde and CDE, it does."""
    folded = fold(level)
    if folded in (*YES_NO, "pos", "neg"):
        return True
    letters = list(filter(str.isalpha, folded))
    plain = level in (level.lower(), level.upper(), level.capitalize(), level.title())
    return plain and len(letters) > 3 and len(set(letters)) > 2


def case_variants(rows: Mapping[str, int]) -> list[list[str]]:
    """Each set of levels that `fold` makes equal, with the one in the most rows first."""
    alike = defaultdict(list)
    for level in rows:
        alike[fold(level)].append(level)
    return [
        sorted(levels, key=lambda level: (-rows[level], level.swapcase()))
        for levels in alike.values()
        if len(levels) > 1
    ]
