"""What the value labels of Stata and SPSS say about a column's codes."""

import re
from collections.abc import Mapping, Sequence

from relspace_cli.study.levels import fold, level_name

_NO_ANSWER = re.compile(
    r"(\W*-?\d+\W+)?\W*("
    r"refus(ed|al|e)( to answer)?|declined( to answer)?|prefer(red)? not to (say|answer)"
    r"|(do ?n[o'’]?t|does ?n[o'’]?t|did ?n[o'’]?t|not) (know|known|remember)|dk|unknown"
    r"|missing( (value|data))?|no (answer|response|data|information)|inapplicable|niu|n/a"
    r"|not (applicable|available|asked|answered|ascertained|recorded|stated|reported|measured"
    r"|tested|done|in universe)|(legitimate|valid) skip|inconsistent|flagged cases"
    r"|nsp|ne sait pas|refus|manquant|no sabe|não sabe|ignorado"
    r")( ?[/,(].*| or .*)?\W*",
    re.IGNORECASE,
)
_NUMBER = r"-?\d+(\.\d+)?"
_NINES = r"9+\d|99\d+|88+|77+"


def sentinel_codes(labels: Mapping[str, str], codes: Sequence[str]) -> list[str]:
    """Which of a column's codes are no values, such as 995 = refused.

    Beside measurements, so is any code like 996 or -2 that lies beyond them and whose label gives
    no number. 95 = "95 or more" is a value.
    """
    plain = [float(code) for code in codes if code not in labels and re.fullmatch(_NUMBER, code)]
    lowest, highest = min(plain, default=0), max(plain, default=0)

    def beyond(code: str) -> bool:
        if not plain or re.search(r"\d", labels[code]) or not re.fullmatch(_NUMBER, code):
            return False
        nines = re.fullmatch(_NINES, code.replace(".", "")) and float(code) > highest + 1
        return bool(nines or float(code) < 0 <= lowest)

    found = [x for x in codes if x in labels and (_NO_ANSWER.fullmatch(labels[x]) or beyond(x))]
    return sorted(set(found), key=lambda code: (len(code), code))


def codes_named(labels: Mapping[str, str], names: Sequence[str]) -> list[str]:
    """The codes that a config's names stand for, be they codes or labels."""
    wanted = {fold(level_name(name)) for name in names}
    return [
        code
        for code, label in labels.items()
        if wanted & {fold(x) for x in (code, label, f"code {code}", f"label {label}")}
    ]


def is_top_coded(labels: Mapping[str, str]) -> bool:
    """Whether the codes are the quantity itself, as in 0 = None, 1 = 1, 2 = 2 or more."""
    stated = {code: re.search(_NUMBER, label) for code, label in labels.items()}
    agree = all(not found or level_name(found[0]) == code for code, found in stated.items())
    return agree and any(level_name(label) == code for code, label in labels.items())


def aliases(labels: Mapping[str, str], read_as_labels: bool) -> dict[str, str]:
    """The other names of each value. "code 1" and "label 1" settle one that is both."""
    names: dict[str, str] = {}
    for code, label in labels.items():
        value, other = (level_name(label), code) if read_as_labels else (code, level_name(label))
        names |= dict.fromkeys((other, f"code {code}", f"label {label}"), value)
    return names
