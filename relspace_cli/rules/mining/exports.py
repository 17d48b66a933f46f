"""Rules as SQL, R and pandas code, to be run on the user's own table.

The table reaches that code as the file has it, so each export repeats what reading did to the
columns that the rules use: missing codes, the spellings of a level, and dates as YYYYMMDD.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from relspace_cli.config.conditions import Condition, number_text
from relspace_cli.runtime.console import printable
from relspace_cli.study.columns import Column
from relspace_cli.study.rule import Rule, Variables
from relspace_cli.tables.inference import number_codes

_SQL = """\
-- Rules found by relspace: each adds a column that is 1 for the rows that meet it.
-- The table is called data. Numbers need a decimal point, and dates the form 2024-01-31.

SELECT
  data.*{rules}
FROM data;
"""

_R = """\
# Rules found by relspace. relspace_rules(data) has a column of TRUE and FALSE for each.
# Read the table with read.csv(file, check.names = FALSE), and dates as 2024-01-31.

relspace_rules <- function(data) {{
  names(data) <- trimws(names(data))
  column <- function(name) {{
    if (!name %in% names(data)) stop("there is no column ", name)
    data[[name]]
  }}
  numbers <- function(x) suppressWarnings(as.numeric(as.character(x)))
  among <- function(name, levels) {{
    x <- column(name)
    if (is.numeric(x)) levels <- numbers(levels)
    else if (is.logical(x)) levels <- as.logical(levels)
    else x <- trimws(x)
    !is.na(x) & x %in% levels
  }}
  absent <- function(name, codes) {{
    x <- column(name)
    coded <- numbers(x) %in% setdiff(numbers(codes), NA)
    is.na(x) | among(name, c("", codes)) | coded
  }}
  between <- function(name, low, high, codes = NULL, date = FALSE) {{
    x <- replace(column(name), absent(name, codes), NA)
    if (date) x <- gsub("-", "", substr(trimws(x), 1, 10))
    if (!is.numeric(x)) x <- as.numeric(as.character(x))
    !is.na(x) & x >= low & x <= high
  }}

  rules <- data.frame(row.names = seq_len(nrow(data))){rules}
  rules
}}
"""

_PANDAS = '''\
"""Rules found by relspace. relspace_rules(data) has a column of True and False for each.

Read the table with pd.read_csv(file, dtype=str, keep_default_na=False), which keeps a level
such as None. Numbers need a decimal point, and dates the form 2024-01-31.
"""

from math import inf

import pandas as pd


def relspace_rules(data):
    data = data.rename(columns=lambda name: str(name).strip())

    def numbers(texts):
        return pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce")

    def among(name, levels):
        if data[name].dtype.kind in "iuf":
            return data[name].isin(numbers(levels).dropna())
        return data[name].notna() & data[name].astype(str).str.strip().isin(levels)

    def absent(name, codes):
        coded = numbers(data[name]).isin(numbers(codes).dropna())
        return data[name].isna() | among(name, ["", *codes]) | coded

    def between(name, low, high, codes=(), date=False):
        x = data[name].astype(object).mask(absent(name, codes))
        if date:
            x = x.map(lambda day: str(day).strip()[:10].replace("-", ""), na_action="ignore")
        return x.astype(float).between(low, high)

    rules = pd.DataFrame(index=data.index){rules}
    return rules
'''


def export_files(rules: Mapping[str, Rule], variables: Variables) -> dict[str, bytes]:
    """`rules` are by id, and `variables` are the columns that they were found in."""

    def written(layout: str, joint: str, term: Callable[[Condition, Column], str]) -> str:
        return "".join(
            layout.format(
                id=name,
                text=printable(str(rule)),
                terms=joint.join(term(part, variables[part.variable]) for part in rule.conditions),
            )
            for name, rule in rules.items()
        )

    sql = ',\n  -- {text}\n  CASE WHEN {terms}\n  THEN 1 ELSE 0 END AS "{id}"'
    r = "\n  # {text}\n  rules${id} <-\n    {terms}"
    pandas = '\n    # {text}\n    rules["{id}"] = (\n        {terms}\n    )'
    return {
        "rules.sql": _SQL.format(rules=written(sql, "\n    AND ", _sql)).encode(),
        "rules.R": _R.format(rules=written(r, " &\n    ", _r)).encode(),
        "rules.py": _PANDAS.format(rules=written(pandas, "\n        & ", _pandas)).encode(),
    }


def _spellings(condition: Condition, column: Column) -> list[str]:
    """Each level as the file wrote it, and as programs write it once they have typed it."""
    levels = list(condition.levels)
    texts = levels + [text for text, level in column.spellings.items() if level in levels]
    for level in levels:
        if (word := level.lower()) in ("true", "false"):
            texts += [word, word.title(), word.upper(), str(int(word == "true"))]
        elif re.fullmatch(r"-?\d+", level):
            texts += [str(int(level)), f"{int(level)}.0"]
    others = set(column.levels) - set(levels)
    return [text for text in dict.fromkeys(texts) if text not in others]


def _call(
    condition: Condition, column: Column, text: Callable[[str], str], words: tuple[str, ...]
) -> str:
    """A call of the functions that the R and pandas exports both define."""
    negation, infinity, truth, vector = words

    def listed(texts: Iterable[str]) -> str:
        return vector.format(", ".join(map(text, texts)))

    name, codes = text(column.name), [code for code in column.missing_codes if code]
    if condition.missing is not None:
        return f"{'' if condition.missing else negation}absent({name}, {listed(codes)})"
    if condition.levels:
        return f"among({name}, {listed(_spellings(condition, column))})"
    low = f"-{infinity}" if condition.min is None else number_text(condition.min)
    high = infinity if condition.max is None else number_text(condition.max)
    options = f", {listed(codes)}" * bool(codes) + f", date={truth}" * column.dated
    return f"between({name}, {low}, {high}{options})"


def _pandas(condition: Condition, column: Column) -> str:
    return _call(condition, column, repr, ("~", "inf", "True", "[{}]"))


def _r(condition: Condition, column: Column) -> str:
    def text(value: str) -> str:
        return '"' + printable(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'

    return _call(condition, column, text, ("!", "Inf", "TRUE", "c({})"))


def _sql(condition: Condition, column: Column) -> str:
    """It holds whether the table keeps numbers as numbers or, as after an import, as text."""

    def listed(texts: Iterable[str]) -> str:
        return "(" + ", ".join("'" + text.replace("'", "''") + "'" for text in texts) + ")"

    name = 'data."' + column.name.replace('"', '""') + '"'
    text = f"TRIM(CAST({name} AS VARCHAR))"
    if condition.levels:
        return f"{text} IN {listed(_spellings(condition, column))}"
    value = text
    if column.kind == "numeric":
        plain = f"REPLACE(SUBSTR({text}, 1, 10), '-', '')" if column.dated else name
        value = f"CAST({plain} AS DOUBLE PRECISION)"
    for code in number_codes(column.missing_codes):  # 999 is also 999.0
        twin = number_text(code) if column.kind == "numeric" else f"'{code}'"
        value = f"NULLIF({value}, {twin})"
    absent = dict.fromkeys(["", ".", "NA", *column.missing_codes])  # SQLite would cast them to 0
    value = f"CASE WHEN {text} NOT IN {listed(absent)}\n      THEN {value} END"
    if condition.missing is not None:
        return f"{value} IS {'' if condition.missing else 'NOT '}NULL"
    low, high = (end is not None and number_text(end) for end in (condition.min, condition.max))
    if low and high:
        return f"{value} BETWEEN {low} AND {high}"
    return f"{value} >= {low}" if low else f"{value} <= {high}"
