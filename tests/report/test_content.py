import re

import pytest

from tests.report.conftest import LONG, MARKUP, SITE
from tests.report.pages import labels, pictures, sections, source


def test_rules_lead_with_their_held_out_figures(cohort):
    page, validation = sections(cohort.out), cohort.result("validation.json")
    assert list(page)[:3] == ["verdict", "flow", "cards"]
    held_out, mined = validation["rules"][1], cohort.result("rules.json")["rules"][1]
    assert held_out["validated"]
    assert validation["verdict"] in page["verdict"]
    assert held_out["text"] in page["verdict"]
    assert f"{held_out['validation']['purity']:.1%} had the event" in page["verdict"]
    assert f"risk {held_out['validation']['within_cohort_risk']:.2f}" in page["verdict"]
    assert f"{mined['purity']:.1%}" in page["rules"]
    assert f"{mined['purity']:.1%}" not in page["verdict"]
    unsupported = [x for x in validation["rules"] if x["validated"]]
    unsupported = [x for x in unsupported if not all(c["supported"] for c in x["conditions"])]
    assert page["verdict"].count("Not supported") == len(unsupported)
    assert "may follow from the outcome: drip" in page["verdict"]
    assert "Synthetic" not in source(cohort.out)


def test_a_panel_leads_with_its_held_out_accuracy(panel):
    page, result = sections(panel.out), panel.result("classification.json")
    assert page["verdict"].startswith(f"Verdict Classification {result['verdict']}")
    assert "protocol" not in page["verdict"]
    assert result["notes"][0] in page["classification"]


def test_the_flow_accounts_for_every_row(cohort, panel):
    flow = sections(cohort.out)["flow"]
    assert "2,400 rows" in flow
    assert "80 rows outside the filter; 3 rows without a value for sick" in flow
    parts = re.findall(r"([\d,]+) rows of (\d+) subjects", flow)
    assert sum(int(rows.replace(",", "")) for rows, _ in parts) == 2400 - 83
    assert sum(int(subjects) for _, subjects in parts) == 290
    flow = sections(panel.out)["flow"]
    assert "80 rows Left out 1 row with a missing reading Analysed 79 samples" in flow


def test_the_methods_say_what_was_run(cohort, panel):
    methods = sections(cohort.out)["methods"]
    for phrase in (
        "branch and bound",
        "was proved to be the best",
        "19 shuffles of the outcome between subjects within cohorts",
        "jackknife",
        "adjusted for weight",
        "where season >= 3",
        "4 random halves",
    ):
        assert phrase in methods
    assert "antigen" not in methods
    methods = sections(panel.out)["methods"]
    for phrase in ("controls plus 1 SD", "left out (n = 1)", "2 folds", "99 shuffles"):
        assert phrase in methods
    assert "rule" not in methods.replace("Clifford's rule", "")


def test_it_holds_no_individual_and_no_path(study):
    page, figures = source(study.out), pictures(study.out)
    everything = page + " ".join(map(labels, figures))
    for private in ("private-", "987.65", str(study.folder.parent), "controls.csv"):
        assert private not in everything
    shown = set(re.findall('data-file="(.*?)"', page))
    assert shown
    assert not shown & {"split.csv", "predictions.csv", "codes.csv", "pairs.csv"}
    by_row = {"heat-map", "projections", "relational-space"}
    for path in study.out.glob("*.svg"):
        assert (path.read_bytes() in figures) == (path.stem not in by_row), path.name


def test_every_png_has_an_svg_whose_labels_are_text(study):
    names = {path.stem for path in study.out.glob("*.png")}
    assert names == {path.stem for path in study.out.glob("*.svg")}
    text = " ".join(labels((study.out / f"{name}.svg").read_bytes()) for name in names)
    assert "<img src=x" in text
    assert "$a$" in text


@pytest.mark.parametrize("name", [MARKUP, LONG, SITE])
def test_names_stay_as_they_were_written(study, name):
    page = " ".join(sections(study.out).values())
    assert name in page
    assert "'=age" not in page.replace(repr(LONG)[:50], "")  # the guard for spreadsheets


def test_the_terminal_output_fits_80_columns_and_cuts_nothing(study):
    assert max(map(len, study.lines)) <= 80
    assert not any("…" in line for line in study.lines)
