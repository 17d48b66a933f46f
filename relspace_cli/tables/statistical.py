"""The files of Stata, SPSS and SAS, with their labels and their ways of counting time."""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from relspace_cli.errors import UserError
from relspace_cli.tables.cells import Cells, Codebook, Sheet, column_name
from relspace_cli.tables.limits import check_size
from relspace_cli.tables.text import NAME_THE_ENCODING, encoding_of, unreadable

STATISTICAL = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_NO_STATED_ENCODING = (".dta", ".xpt")
_BYTES_AS_THEY_ARE = "ISO-8859-1"

# For each family of display formats: the moment counted from (None for a duration), and the unit.
# pyreadstat converts only the formats on its list, and wraps a duration at 24 hours.
_Clocks = Mapping[str, tuple[str | None, str]]
_STATA: _Clocks = {
    r"%-?t[cC][_.:!]*(HH|Hh|hH|hh)(MM|mm|SS|ss|am|AM|[_.:s])*": (None, "ms"),
    r"%-?t[cC].*": ("1960-01-01", "ms"),
    r"%-?t?d.*": ("1960-01-01", "D"),
    r"%-?tw.*": ("1960-01-01", "Stata week"),
    r"%-?tm.*": ("1960-01", "M"),
    r"%-?tq.*": ("1960-01", "3M"),
    r"%-?th.*": ("1960-01", "6M"),
}
_SPSS: _Clocks = {
    r"[DM]?TIME[\d.]*": (None, "s"),
    r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": ("1582-10-14", "s"),
}
_SAS: _Clocks = {
    r"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIME|(B|E|IS)8601(TM|TZ|LZ))[\d.]*": (None, "s"),
    r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|EURDFDT"
    r"|(B|E|IS)8601D[NTXZ])[\d.]*": ("1960-01-01", "s"),
    r"(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|YEAR|JULIAN|WEEK[UVW]"
    r"|(WEEK|WORD)DAT[EX]|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)|(B|E|IS)8601DA)[\d.]*": (
        "1960-01-01",
        "D",
    ),
}
_CLOCKS = {".dta": _STATA, ".sas7bdat": _SAS, ".xpt": _SAS}


def read_statistical(content: bytes, path: Path, suffix: str, encoding: str | None) -> Sheet:
    if encoding or suffix not in _NO_STATED_ENCODING:
        values, about = _read(content, path, suffix, encoding)
    else:
        values, about = _read(content, path, suffix, _BYTES_AS_THEY_ARE)
        texts = "\n".join(_texts(values, about)).encode(_BYTES_AS_THEY_ARE)
        if not texts.isascii():
            values, about = _read(content, path, suffix, encoding_of(texts, path))

    columns: list[pa.ChunkedArray | Cells] = []
    labels, value_labels = {}, {}
    for name in about.column_names:
        array = pa.array(values.pop(name), from_pandas=True)
        coded = about.variable_value_labels.get(name, {})
        clock = _clock(_CLOCKS.get(suffix, _SPSS), about.original_variable_types.get(name) or "")
        # In single precision, 8.1 would otherwise come back as 8.100000381469727.
        single = about.readstat_variable_types[name] == "float"
        columns.append(_column(array, clock, single))
        if codes := [code for code in coded if isinstance(code, str) == _is_text(array)]:
            texts_of_codes = Cells.of(_column(pa.array(codes), clock, single))
            value_labels[column_name(name)] = {
                texts_of_codes.text(i): label
                for i, code in enumerate(codes)
                if (label := column_name(coded[code]))
            }
        if (label := column_name(about.column_names_to_labels.get(name) or "")) not in ("", name):
            labels[column_name(name)] = label
    return Sheet(about.column_names, columns, Codebook(labels, value_labels))


def _read(
    content: bytes, path: Path, suffix: str, encoding: str | None
) -> tuple[dict[str, list[Any]], Any]:
    import pyreadstat

    read = getattr(pyreadstat, STATISTICAL[suffix])
    options: dict[str, Any] = {"output_format": "dict"}
    if suffix != ".por":  # which has a character set of its own
        options["encoding"] = encoding
    try:
        _, about = read(io.BytesIO(content), metadataonly=True, **options)
        check_size(about.number_rows or 0, about.number_columns, path)
        return read(io.BytesIO(content), disable_datetime_conversion=True, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        fault = f"{unreadable(error, path)} If its text is at fault, set {NAME_THE_ENCODING}."
        raise UserError(fault, path) from None


def _texts(values: Mapping[str, list[Any]], about: Any) -> Iterator[str]:
    yield from about.column_names
    yield from filter(None, about.column_labels)
    for labels in about.variable_value_labels.values():
        yield from labels.values()
    for name, kind in about.readstat_variable_types.items():
        if kind == "string":
            yield from filter(None, dict.fromkeys(values[name]))


def _is_text(array: pa.Array) -> bool:
    return pa.types.is_string(array.type)


def _clock(clocks: _Clocks, display: str) -> tuple[str | None, str] | None:
    return next((clock for form, clock in clocks.items() if re.fullmatch(form, display)), None)


def _column(array: pa.Array, clock: tuple[str | None, str] | None, single: bool) -> pa.ChunkedArray:
    if clock and not _is_text(array):
        array = _times(array.cast(pa.float64()).to_numpy(zero_copy_only=False), *clock)
    elif single and not _is_text(array):
        array = array.cast(pa.float32(), safe=False)
    return pa.chunked_array([array])


def _times(counts: np.ndarray, origin: str | None, unit: str) -> pa.Array:
    """Durations, or moments. A week, month or quarter is its first day."""
    if unit == "s":
        counts, unit = np.round(counts * 1000), "ms"
    if unit == "Stata week":  # every year has 52, and the last is longer
        years, weeks = np.divmod(counts, 52)
        days = (np.datetime64("1960") + years.astype("m8[Y]")).astype("M8[D]")
        return pa.array((days + (7 * weeks).astype("m8[D]")).astype("M8[ms]"), from_pandas=True)
    elapsed = np.floor(counts).astype(f"m8[{unit}]")
    times = elapsed if origin is None else (np.datetime64(origin) + elapsed).astype("M8[ms]")
    return pa.array(times, from_pandas=True)
