import pytest

from tests.relational.panels import read_rows, write_study

CODES = {"codes": {"x": ["x"], "y": ["y"]}}
RAW = """subject,group,kind,x,y
c1,none,control,1,10
c2,none,control,10,20
c3,none,control,100,30
p1,A,serum,5000,35
p2,A,serum,500,45
p3,B,serum,2000,
p4,B,serum,50,60
"""


def encoded(project, text, data=None, **antigens):
    done = project.run(
        "encode", write_study(project, text, (), data, antigens=antigens, relational=CODES)
    )
    rows = read_rows(project, "codes.csv")
    return ["".join(row[name] or "-" for row in rows) for name in "xy"], done.stderr


def test_control_rows_set_the_cutoffs_and_are_not_analysed(project):
    where = [{"variable": "kind", "levels": ["control"]}]
    calls, messages = encoded(project, RAW, cutoff={"method": "controls", "where": where, "sd": 2})
    assert calls == ["---1110", "---0111"]  # the missing y takes the commoner call, positive
    assert "Missing readings: 1 (rows affected: 1)" in messages
    assert project.result("codes.json")["input"]["groups"] == {"A": 2, "B": 2}


def test_a_file_of_controls_is_matched_by_column_name_on_the_log_scale(project):
    (project.folder / "controls.csv").write_text("y,id,x\n10,a,1\n20,b,10\n40,c,100\nNA,d,NA\n")
    cutoff = {"method": "controls", "file": "controls.csv", "sd": 1.5, "log": True}
    calls, _ = encoded(project, RAW, {"exclude": ["kind"]}, cutoff=cutoff)
    assert calls == ["0001110", "0000001"]  # the cut-offs are 316 and 56.6


@pytest.mark.parametrize(
    ("cutoff", "expected"),
    [
        ({"method": "values", "values": {"x": 100, "y": 15}}, ["00011-0", "01111-1"]),
        ({"method": "values", "values": 40}, ["00111-1", "00001-1"]),
        ({"method": "quantile", "quantile": 0.5}, ["00111-0", "00011-1"]),
    ],
)
def test_given_values_and_quantiles_with_incomplete_rows_dropped(project, cutoff, expected):
    calls, messages = encoded(project, RAW, {"exclude": ["kind"]}, cutoff=cutoff, missing="drop")
    assert calls == expected
    assert "Those rows are left out" in messages


def test_calls_in_words_merged_groups_and_awkward_names(project):
    text = """subject,group,=x $a$ [1],y,empty
1,mild,pos,TRUE,\n2,severe,Positive,true,\n3,_none,neg,false,\n4,_none,NEG,true,\n"""
    config = write_study(project, text, data={"groups": {"ill": ["mild", "severe"]}})
    done = project.run("select-antigens", config)
    first, second = read_rows(project, "antigens.csv")
    assert (first["antigen"], first["mean_ill"], first["mean__none"]) == (
        "'=x $a$ [1]",
        "1.0",
        "0.0",
    )
    assert second["mean"] == "0.75"
    assert "'empty'" in done.stderr
    assert "=x $a$ [1]" in done.stdout and "may be noise" in done.stdout


def test_a_code_for_no_reading_among_calls_is_not_taken_for_an_intensity(project):
    text = "subject,group,x,y\n1,A,0,9\n2,A,1,1\n3,B,9,0\n4,B,1,0\n"
    message = project.run("encode", write_study(project, text), code=2).stderr
    assert "'x' holds 0 and 1, but also 9" in message
    assert encoded(project, text, {"missing": [9]})[0] == ["0111", "0100"]


@pytest.mark.parametrize("method", ["sorted-pairs", "all-pairs"])
def test_a_panel_in_which_nothing_varies_is_no_finding(project, method):
    text = "subject,group,x\n" + "".join(f"{i},{'AB'[i % 2]},0\n" for i in range(4))
    config = write_study(project, text, relational={"method": method})
    assert "does not beat chance" in project.run("relational-classify", config).stdout
    assert project.result("classification.json")["folds"] == 4


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["data.exclude=[]"], ["'kind'", "'control'", "data.exclude"]),
        (["relational.codes={a: [x, yy]}"], ["relational.codes.a", "'yy'", "Did you mean 'y'"]),
        (["relational.codes={a: [x, x]}"], ["codes.a", "'x' twice"]),
        (["relational.folds=1"], ["folds: 1", "2 or more"]),
        (["antigens.select=best"], ["antigens.select", "'best'", "otsu"]),
        (["antigens.cutoff.sd=2"], ["sd has no effect", "controls"]),
        (["antigens.cutoff.method=controls"], ["file", "where"]),
        (["antigens.cutoff={method: controls, file: no.csv}"], ["no.csv", "cannot read"]),
        (["antigens.cutoff={method: values, values: {x: 1}}"], ["no cut-off for 'y'"]),
        (["data.groups={all: [A, B, none]}"], ["every row is in the group 'all'"]),
        (["data.groups={one: [A, B], two: [B]}"], ["data.groups.two", "'B'"]),
        (["antigens.missing=drop"], ["group 'B' has only 1 subject"]),
        (["data.exclude=[kind, x, y]"], ["no antigen readings"]),
    ],
)
def test_bad_input_names_the_fault_and_writes_nothing(project, settings, words):
    config = write_study(project, RAW, data={"exclude": ["kind"]})
    options = [part for setting in settings for part in ("--set", setting)]
    message = project.run("relational-classify", config, *options, code=2).stderr
    assert all(word in message for word in words), message
    assert not list(project.folder.glob("results/*/[!.]*"))
