"""However a table was saved, it reads as the clean file does, or the message names the cause."""

import csv
import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from relspace_cli.errors import UserError
from relspace_cli.tables import delimited, limits, reading
from tests.inputs.conftest import cohort

CLEAN = """\
site,seen,hb,count,fever,y
Thiès,2021-03-14,8.6,1200,yes,0
"Dakar, nord",2021-04-02,,15000,no,1
None,2021-05-21,-0.5,320,yes,0
Thiès,,1234.25,1234567,no,1
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))


def written(rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return stream.getvalue()


def each_line(change):
    return "".join(change(i, line) + "\n" for i, line in enumerate(CLEAN.splitlines()))


def replaced(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def dated(*days):
    return replaced(CLEAN, *zip(("2021-03-14", "2021-04-02", "2021-05-21"), days, strict=True))


SEMICOLONS = written(delimiter=";").replace(".", ",")
SAVED = {
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and decimal points": written(delimiter=";"),
    "thousands points": replaced(
        SEMICOLONS, ("1200", "1.200"), ("15000", "15.000"), ("1234567", "1.234.567")
    ),
    "thousands commas": replaced(CLEAN, ("1200", '"1,200"'), ("1234.25", '"1,234.25"')),
    "thousands spaces": replaced(SEMICOLONS, ("1234,25", "1\xa0234,25")),
    "tabs": written(delimiter="\t"),
    "bars": written(delimiter="|"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 with tabs": written(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-le"),
    "a NUL as padding": CLEAN.replace("None", "None\0"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "separate accents": CLEAN.replace("è", "e\u0300", 1),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Étude 2021\n\n" + CLEAN,
    "title in a full row": "Survey,,,,,\n,,,,,\n" + CLEAN,
    "wordy title": "Survey, Senegal, wet season, 2nd round\n" + CLEAN,
    "title above semicolons": "Survey, 2021\n" + SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("0\n", "0\n,,,,,\n\n  \n") + ",,,,,\n",
    "separator after every line": each_line(lambda i, line: line + ","),
    "separator after every row": each_line(lambda i, line: line + "," * (i > 0)),
    "separators after some lines": each_line(lambda i, line: line + ",," * (i % 2 == 0)),
    "padding": written([[f" {cell}\xa0 " for cell in row] for row in ROWS]),
    "space before quotes": written(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "write.csv row names": each_line(lambda i, line: f'"{i or ""}",{line}'),
    "write.table row names": each_line(lambda i, line: f'"r{i}",' * (i > 0) + line),
    "write.table spaces": written(delimiter=" ", quoting=csv.QUOTE_ALL),
    "totals": CLEAN + "Total,,1242.35,1251087,,2\n",
    "same column twice": written([[*row, row[2]] for row in ROWS]),
    "columns in reverse": written([row[::-1] for row in ROWS]),
    "Yes and YES": CLEAN.replace("yes", "Yes", 1).replace("yes", "YES"),
    "a name in capitals": CLEAN.replace("Thiès", "THIÈS", 1),
    "whole numbers with a point": CLEAN.replace(",0\n", ",0.0\n").replace("320", "3.2e+02"),
    "typographic minus": CLEAN.replace("-0.5", "−0.5"),
    **{f"{code} for missing": CLEAN.replace(",,", f",{code},") for code in (".", "NA", "#N/A")},
    **{f"{code} among numbers": CLEAN.replace(",,", f",{code},") for code in ("NULL", ".a")},
    "day first": dated("14/03/2021", "02/04/2021", "21/05/2021"),
    "month first": dated("3/14/21", "4/2/21", "5/21/21"),
    "dates with points": dated("14.03.2021", "02.04.2021", "21.05.2021"),
    "month names": dated("14-Mar-21", "02-Apr-21", "21-May-21"),
    "Stata dates": dated("14mar2021", "02apr2021", "21may2021"),
    "times of day": dated("2021-03-14 08:30:00", "2021-04-02T23:59:59Z", "2021-05-21 00:00"),
}


def contents(study):
    columns = (study.outcome.column, *study.variables.values())
    return {c.name: (c.kind, c.levels, np.nan_to_num(c.values, nan=-9).tolist()) for c in columns}


def test_the_clean_file(load):
    assert contents(load(CLEAN)) == {
        "y": ("nominal", ("0", "1"), [0, 1, 0, 1]),
        "count": ("numeric", (), [1200, 15000, 320, 1234567]),
        "fever": ("nominal", ("no", "yes"), [1, 0, 1, 0]),
        "hb": ("numeric", (), [8.6, -9, -0.5, 1234.25]),
        "seen": ("numeric", (), [20210314, 20210402, 20210521, -9]),
        "site": ("nominal", ("Dakar, nord", "None", "Thiès"), [2, 0, 1, 2]),
    }


@pytest.mark.parametrize("way", SAVED)
def test_text_saved_another_way(load, way):
    assert contents(load(SAVED[way])) == contents(load(CLEAN))


def clean_frame():
    return pd.read_csv(
        io.StringIO(CLEAN), keep_default_na=False, na_values="", parse_dates=["seen"]
    )


def write_titled_workbook(frame, path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        book.book.add_worksheet("blank")
        book.book.add_worksheet("notes").write(0, 0, "Exported in May")
        frame.to_excel(book, sheet_name="rows", startrow=3, startcol=1, index=False)
        book.sheets["rows"].write(0, 0, "Survey")


def write_strict_workbook(frame, path):
    plain = io.BytesIO()
    frame.to_excel(plain, index=False, engine="xlsxwriter")
    old, new = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
    parts = [b"spreadsheetml/2006/main", b"officeDocument/2006/relationships"]
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            pairs = [(old + part, new + part.replace(b"/2006", b"")) for part in parts]
            content = source.read(name)
            for pair in pairs:
                content = content.replace(*pair)
            target.writestr(name, content)


def typed(frame):
    return frame.astype({"hb": "float32", "fever": "category"})


WRITERS = {
    "t.csv.gz": lambda frame, path: path.write_bytes(gzip.compress(SEMICOLONS.encode("cp1252"))),
    "t.XLSX": lambda frame, path: frame.to_excel(path.open("wb"), engine="xlsxwriter"),
    "titled.xlsx": write_titled_workbook,
    "strict.xlsx": write_strict_workbook,
    "t.parquet": lambda frame, path: typed(frame).set_axis(list("abcd")).to_parquet(path),
    "t.dta": lambda frame, path: typed(frame).to_stata(
        path, write_index=False, convert_dates={"seen": "td"}, version=118
    ),
    "t.sav": lambda frame, path: pyreadstat.write_sav(
        frame.assign(fever=[1, 2, 1, 2], hb=frame.hb.fillna(99)),
        path,
        variable_value_labels={"fever": {1: "yes", 2: "no"}, "count": {320: "few"}},
        missing_ranges={"hb": [99]},
    ),
    "t.sas7bdat": pyreadstat.write_sas7bdat,
    "t.xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(load, tmp_path, name):
    WRITERS[name](clean_frame(), tmp_path / name)
    study, clean = load(name=name), load(CLEAN)
    assert contents(study) == contents(clean)
    assert study.sha256() == clean.sha256()


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
def test_typed_codes_and_truth_values_read_as_their_text(load, tmp_path, name):
    frame = pd.DataFrame({"id": [12345678901.0, 1e5, None], 7: [True, False, True], "y": [0, 1, 1]})
    write = frame.to_excel if name == "t.xlsx" else frame.rename(columns=str).to_parquet
    write(tmp_path / name, index=False)
    study = load(name=name, categorical="id")
    assert study.variables["id"].levels == ("100000", "12345678901")
    assert contents(study) == contents(load(frame.to_csv(index=False), categorical="id"))


def test_a_long_column_of_distinct_numbers(load):
    values = np.random.default_rng(0).normal(size=30_000)
    values[::7] = np.nan
    frame = pd.DataFrame({"x": values, "y": np.arange(30_000) % 2})
    study = load(frame.to_csv(index=False) + ",\n")
    np.testing.assert_array_equal(study.variables["x"].values, values)


def test_a_windows_letter_far_down_a_file(load):
    study = load(("x,y\n" + "a,0\n" * 50_000 + "é,1\n").encode("cp1252"))
    assert study.variables["x"].levels == ("a", "é")


def test_sheets(load, tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"x": [1, 2], "y": [0, 1]}).to_excel(book, sheet_name="2020", index=False)
        pd.DataFrame({"x": [3, 4], "y": [0, 1]}).to_excel(book, sheet_name="2021", index=False)
    assert load(name="t.xlsx").variables["x"].values.tolist() == [1, 2]
    assert "reading the sheet '2020', not '2021'" in caplog.text
    assert load(name="t.xlsx", sheet="2021").variables["x"].values.tolist() == [3, 4]
    with pytest.raises(UserError, match="no sheet '2022'"):
        load(name="t.xlsx", sheet="2022")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "it is empty"),
        ("x,y\n", "t.csv", "a header but no rows"),
        ("1,0\n2,1\n", "t.csv", "line 1 starts the table with numbers"),
        ("x,z,y\n1,2,0\n3,1\n", "t.csv", "line 3 does not have the header's 3 cells, but 2"),
        ("x,y\n1,0\na,b,1\n2,0\n", "t.csv", "line 3 .* 'a,b,1'"),
        ('y,x\n0,a\n1,"b\n0,c\n1,d\n', "t.csv", "the quote before 'b.* is never closed"),
        ("x,x,y\n1,2,0\n3,4,1\n", "t.csv", "two columns are named 'x'"),
        ("x,,y\n1,2,0\n3,4,1\n", "t.csv", "column 2 has values but no name"),
        (bytes(range(256)) * 20, "t.csv", "not a text file"),
        (gzip.compress(CLEAN.encode())[:-20], "t.csv.gz", "not a whole gzip file"),
        (None, "absent.csv", "No such file"),
        *(
            (CLEAN, f"t.{end}", "cannot read it as")
            for end in ("xlsx", "parquet", "dta", "sas7bdat")
        ),
    ],
)
def test_faulty_files(load, content, name, message):
    with pytest.raises(UserError, match=message) as caught:
        load(content, name)
    assert caught.value.file.name == name


def test_columns_that_cannot_be_told_apart_can_be_left_out(load):
    study = load("x,x,,z,y\n1,2,a,5,0\n3,4,b,6,1\n", exclude=["x", "column 3"])
    assert list(study.variables) == ["z"]


def test_a_level_named_total_is_no_row_of_totals(load):
    assert len(load("surgery,y\nTotal,0\nPartial,1\nPartial,0\nTotal,1\n")) == 4


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.dta", "t.xlsx"])
@pytest.mark.parametrize("unit", ["rows", "columns", "cells"])
def test_limits_hold_before_the_cells_are_looked_at(load, tmp_path, monkeypatch, name, unit):
    frame = cohort(30).rename(columns={"attack": "y"})
    writers = {"csv": frame.to_csv, "parquet": frame.to_parquet, "dta": frame.to_stata}
    writers.get(name[2:], frame.to_excel)(tmp_path / name)
    for module in (limits, delimited):
        monkeypatch.setattr(module, f"MAX_{unit.upper()}", 5, raising=False)
    monkeypatch.setattr(reading, "_assemble", pytest.fail)
    with pytest.raises(UserError, match=f"{unit}, more than the limit of 5"):
        load(name=name)


def test_the_limit_on_bytes_counts_them_unpacked(load, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 1_000_000)
    with pytest.raises(UserError, match="larger than the limit of 1 MB"):
        load(gzip.compress(b"x,y\n" + b"1,0\n" * 300_000), "t.csv.gz")


def test_reading_a_csv_imports_no_pandas(tmp_path):
    (tmp_path / "t.csv").write_bytes((CLEAN + "\n,,\n").encode())
    script = (
        "import sys, pathlib\n"
        "from relspace_cli.tables.roles import DataConfig, load_study\n"
        "load_study(DataConfig(path='t.csv', outcome='y', subject=None), pathlib.Path())\n"
        "assert not {'pandas', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_mining_gives_the_same_result_from_any_format(project):
    table = cohort(600)
    table.loc[:4, "attack"] = np.nan
    table.to_csv(project.folder / "t.csv", sep=";", decimal=",", encoding="utf-16", na_rep="#N/A")
    table.to_stata(project.folder / "t.dta", write_index=False)
    results = []
    for name in ("t.csv", "t.dta"):
        data = {"path": name, "outcome": "attack", "subject": "person"}
        done = project.run("mine-rules", project.configure(data=data, rules={"permutations": 0}))
        assert "5 rows have no value for 'attack' and are left out" in done.stderr
        results.append({**project.result("rules.json"), "config": None})
    assert results[0] == results[1]
    assert results[0]["rules"] and results[0]["left_out"] == {"attack": 5}


@pytest.mark.parametrize("level", ["≥5y", "a\x1a\x1a", "µ", "é", "Ã©", "北"])
def test_valid_utf8_is_read_as_utf8(load, caplog, level):
    study = load("x,y\n" + f"{level},0\n<5y,1\n" * 200)
    assert study.variables["x"].levels == ("<5y", level) and not caplog.text


def test_another_encoding_is_pointed_out_and_can_be_named(load, caplog):
    content = "x,y\nŁódź,0\nŁódź,1\n".encode("cp1250")
    load(content)
    assert "is not UTF-8" in caplog.text and "data.encoding" in caplog.text
    assert load(content, encoding="cp1250").variables["x"].levels == ("Łódź",)
    with pytest.raises(UserError, match=r"not a text file in utf-8.* data\.encoding"):
        load(content, encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "key", "value"),
    [("x:y\n3:0\n4:1\n", "delimiter", ":"), ("Site,North\nx,y\n3,0\n4,1\n", "header_row", 2)],
)
def test_the_error_names_the_key_that_settles_the_file(load, content, key, value):
    with pytest.raises(UserError, match=f"set data.{key}"):
        load(content)
    assert load(content, **{key: value}).variables["x"].values.tolist() == [3, 4]


def sheet_of(path, rows, merges=()):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for cells in merges:
            sheet.merge_range(cells, "")
        for number, row in enumerate(rows, start=1):
            sheet.write_row(number, 1, row)  # from B2
    return path.name


@pytest.mark.parametrize(
    "notes",
    [
        [["Exported", 2021], ["By", "the lab"]],
        [["Study", "Malaria", "Site"], []],
        [["Study", "Malaria"], ["Rows", 2], ["Checked", "yes"], []],
    ],
)
def test_notes_above_the_header(load, tmp_path, notes):
    name = sheet_of(tmp_path / "t.xlsx", [*notes, ["x", "z", "y"], [3, "a", 0], [4, "b", 1]])
    for header_row in (None, len(notes) + 2):
        assert load(name=name, header_row=header_row).variables["x"].values.tolist() == [3, 4]


def test_merged_cells(load, tmp_path):
    rows = [
        ["ward", "y", "IgG", None, "IgM", None],
        [None, None, "S", "N", "S", "N"],
        *([ward, i % 2, i, 1, 2, 3] for i, ward in enumerate(["Aru", None, "Como", None, None])),
    ]
    merges = ["B2:B3", "C2:C3", "D2:E2", "F2:G2", "B4:B5", "B6:B7"]
    variables = load(name=sheet_of(tmp_path / "t.xlsx", rows, merges)).variables
    assert list(variables) == ["IgG N", "IgG S", "IgM N", "IgM S", "ward"]
    np.testing.assert_array_equal(variables["ward"].values, [0, 0, 1, 1, np.nan])


def test_merged_cells_that_cannot_be_read_are_pointed_out(load, tmp_path, caplog):
    def cell(text, more=""):
        kind = 'office:value-type="string"'
        return f"<table:table-cell {kind} {more}><text:p>{text}</text:p></table:table-cell>"

    rows = (
        cell("x") + cell("y"),
        cell("Aru", 'table:number-rows-spanned="2"') + cell(0),
        "<table:covered-table-cell/>" + cell(1),
    )
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{table}</table:table>')
    assert load(name="t.ods").variables["x"].levels == ("Aru",)
    assert "has merged cells" in caplog.text
