"""What a column's name and values suggest that it is."""

import re

import numpy as np

from relspace_cli.config.conditions import number_text
from relspace_cli.config.days import day_text
from relspace_cli.study.columns import Column
from relspace_cli.study.identifiers import AREA, HOUSEHOLD
from relspace_cli.study.levels import YES_NO

_ID = "(id|no|nr|num|number|code|name)?"
_TIME_UNIT = "(in)?(days?|weeks?|months?|years?|hours?|yrs?|hrs?|mos?|d|y)"
# Each is matched against the words of a name joined together. Tuples start with the likeliest.
SUBJECTS = (
    "(study)?(subject|subj|person|patient|participant|child|individual|donor|volunteer|animal"
    f"|mouse|monkey|macaque|nhp){_ID}",
    "(p|s|study|record|usubj|pat|pt)?id|seqn",
)
COHORTS = (
    f"(study)?(cohort|site|centre|center|village|hospital|clinic|inst|institution){_ID}",
    f"(country|study|survey|district|region|batch|plate){_ID}",
)
PLATES = (f"(assay)?(plate|batch){_ID}", f"(assay)?(run|slide|lot){_ID}")
HOUSEHOLDS = (HOUSEHOLD,)
# NHANES numbers its sampling units anew in each stratum, so the stratum has to stand for them.
AREAS = (AREA, "primarysamplingunit|enumerationarea|h?v0[02]1|sdmvstra")
SAMPLING = ("sdmv(psu|stra)|psu|(sampl(e|ing)|design)strat(a|um)|h?v02[123]",)
WEIGHTS = (
    "wtmec[24]yr|(sampl(e|ing)|samp|survey|svy|design|final|probability)(weights?|wt|wgt)",
    r"wt(int|mec)\w+|pw(eight|gt|t)?|perwt|llcpwt|[hm]?v005|.*individualsampleweight.*",
)
SETS = (
    f"(pooled|risk|match(ed|ing)?)?(set|stratum|strata|pair|triplet){_ID}|match(ed)?(group)?{_ID}",
)
FOLLOW_UP = (
    f"(fu|follow(ed)?(up)?|surv(ival)?|os|pfs|dfs|rfs|event|obs)(time|{_TIME_UNIT})({_TIME_UNIT})?"
    f"|(time|{_TIME_UNIT})(of|in)?(fu|follow(ed)?(up)?|observed|survived|survival)|followup",
    f"[a-z]?time({_TIME_UNIT})?|t?stop|tte",
    f"(time|{_TIME_UNIT})(to|until)(death|event|relapse|recurrence|infection|discharge|failure).*",
)
ENTRY_TIMES = ("t?start|entry(time)?",)
PERSON_TIME = (
    f"(person|patient|child|p)(time|{_TIME_UNIT})|pyrs?|pyar|ptar|exposure(time)?"
    f"|(time|{_TIME_UNIT})(atrisk|present|exposed|underobservation)",
    *FOLLOW_UP[:2],
)
EVENTS = (".*(status|event|death|dead|died|relapse|recur|fail|cens).*",)
COUNTS = (
    ".*(episodes|attacks|seizures|incidents|events|cases|visits|admissions|infections|deaths"
    "|claims|falls|exacerbations)|count|(num|number)(of)?.+",
)
ANTIGEN_NAMES = (
    "(antigen|analyte|ag|target|protein|peptide|antibody|(bio)?marker|bead|feature)(name|id)?",
    "variable|assay|name|key",
)
ISOTYPES = ("isotype|subclass|ig|secondary|detector",)
READINGS = (
    "(net|median|log(2|10)?|raw|norm)?(mfi|od|fi|rau|au|titre|titer|reading|intensity|signal).*",
    "value|result|response|level|conc(entration)?|measure(ment)?|call",
)
SAMPLES = (f"(sample|specimen|serum|sera){_ID}",)
REPLICATES = (f"(rep|replicate|duplicate|well|spot){_ID}",)
_BACKGROUND = (
    "age|sex|gender|bmi|weight|height|(year|month|week|day|hour|time|visit)s?|timepoint|date|viral"
    "|since|onset|duration|dpi|dpo|dso|pso|dpso|wpi|dose|doses|parity|plate|batch|well|replicate"
    "|dilution|latitude|longitude|parasit(a?emia|es)|temperature"
)
_SENTINEL = r"9+[78]?|8+|77+"
# Day zero of Excel, Stata and SAS, Unix and SPSS, and what people type for an unknown date.
_SENTINEL_DAYS = (1899_12_30, 1899_12_31, 1900_01_01, 1901_01_01, 1904_01_01, 1909_09_09)
_EPOCHS = (1960_01_01, 1970_01_01, 1582_10_14, 1800_01_01)
MOST_CODES = 12


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def rank(name: str, patterns: tuple[str, ...]) -> int | None:
    """0 for a name that fits the first pattern, and None for one that fits none."""
    joined = "".join(_words(name))
    return next((i for i, pattern in enumerate(patterns) if re.fullmatch(pattern, joined)), None)


def named_as_identifier(name: str) -> bool:
    words = _words(name)
    numbered = len(words) > 1 and words[-1] in ("no", "nr")  # NO alone is nitric oxide
    return numbered or words[-1:] in (["id"], ["ids"]) or rank(name, SUBJECTS) is not None


def named_as_background(name: str) -> bool:
    """Whether the name is that of a fact about the person, such as age, and no antigen's."""
    return any(re.fullmatch(_BACKGROUND, word) for word in _words(name))


def named_as_confounder(name: str) -> bool:
    return any(re.fullmatch("age|days?|since|onset|dpi|dso", word) for word in _words(name))


def is_yes_no(levels: list[str] | tuple[str, ...]) -> bool:
    return all(level.casefold() in YES_NO for level in levels)


def sentinels(values: np.ndarray, counts: np.ndarray) -> tuple[list[str], bool]:
    """Among a column's distinct numbers, in order: those such as 999 or -9 at either end.

    The second answer is whether they stand so far from the rest that they can only be codes.
    """

    def coded(value: float) -> bool:
        return bool(re.fullmatch(_SENTINEL, number_text(abs(value)).replace(".", "")))

    low, high = 0, len(values)
    while high and values[high - 1] >= 8 and coded(values[high - 1]):
        high -= 1
    while low < high and values[low] < 0 and (values[low] == -1 or coded(values[low])):
        low += 1
    rest = values[low:high]
    if not len(rest):  # never measured here, as when a site had no such test
        return [number_text(x) for x in values], bool(len(values) == 1 and values[0] not in (8, -1))
    span, clear, doubtful = rest[-1] - rest[0], [], []
    for i in (*range(low), *range(high, len(values))):
        value = values[i]
        if value < 0:
            odd = rest[0] >= 0
            apart = value != -1 and (odd or rest[0] - value > span / 2)
        else:
            apart = rest[-1] <= 3 if value < 10 else value - rest[-1] > max(span / 2, 10)
            piled = counts[i] > 5 * counts[max(low, high - 5) : high].max()
            odd = piled or value - rest[-1] > span / 2
        if apart and (counts[i] > 1 or abs(value) > 99):
            clear.append(number_text(value))
        elif apart or odd:
            doubtful.append(number_text(value))
    return clear or doubtful, bool(clear)


def sentinel_days(days: np.ndarray) -> list[str]:
    """Among a column's distinct dates, in order: a first day of counting, long before the rest."""
    coded = np.isin(days, (*_SENTINEL_DAYS, *_EPOCHS))
    if coded.all():
        return []
    return [day_text(day) for day in days[coded] if days[~coded][0] - day > 10_00_00]


def could_be_codes(column: Column, values: np.ndarray) -> bool:
    """A few small whole numbers may stand for levels that have no order."""
    few = column.kind == "numeric" and 2 < len(values) <= MOST_CODES
    return few and not (values % 1).any() and 0 <= values[0] <= values[-1] < 100
