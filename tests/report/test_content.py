import re

import pytest

from relspace_cli.render.numbers import ratio_text
from tests.report.conftest import LONG, MARKUP, SITE
from tests.report.pages import everything, labels, pictures, sections, source, word_text


def validated(cohort):
    return [rule for rule in cohort.result("validation.json")["rules"] if rule["validated"]]


def test_rules_lead_with_their_held_out_figures_in_the_study_s_words(cohort):
    page, validation = sections(cohort.out), cohort.result("validation.json")
    assert list(page)[:4] == ["verdict", "validation", "flow", "methods"]
    assert page["verdict"].startswith(validation["verdict"])
    assert len(validated(cohort)) >= 2
    for rule in validated(cohort):
        test = rule["validation"]
        low, high = (f"{100 * end:.0f}" for end in test["inside"]["ci"])
        sentence = (
            f"{test['positives']} of {test['size']} visits had fever, "
            f"{test['positives'] / test['size']:.0%} ({low} to {high}), against "
        )
        assert sentence in page["verdict"]
        assert ratio_text(test["effect"]["estimate"], test["effect"]["ci"]) in page["verdict"]
    together = validation["together"]
    assert f"catch {together['positives']} of {together['all_events']} fevers" in page["verdict"]
    assert "adjusted for Weight" in page["verdict"]
    mined = cohort.result("rules.json")["rules"][0]
    assert f"{mined['positives']} of {mined['size']}" not in page["verdict"]
    assert "Synthetic" not in source(cohort.out)


def test_every_validated_rule_has_its_card_and_the_workings_are_folded(cohort):
    in_view, _, folded = source(cohort.out).partition('id="appendix"')
    figures = [f"rule-card-{rule['id']}" for rule in validated(cohort)]
    for name in (*figures, "rule-overlap", "risk-calibration", "risk-roc"):
        assert f"{name}.svg" in in_view
    assert re.findall('data-file="(.*?)"', in_view) == ["findings.csv", "population.csv"]
    assert folded.count("<section") == len(re.findall(r"<section[^>]*>\s*<details", folded)) > 3
    assert " open" not in "".join(re.findall("<details.*?>", folded))


def test_the_field_s_own_words_and_both_papers(study):
    page = everything(study.out)
    headings = re.findall('data-heading="(.*?)"', source(study.out))
    assert not [x for x in headings if re.search("purity|relative risk|_ci$", x)]
    assert "Loucoubar" in page
    assert "Relational space classification for malaria diagnosis" in page


def test_a_panel_leads_with_its_antigens_and_its_held_out_accuracy(panel):
    first = sections(panel.out)["verdict"]
    assert f"{panel.result('classification.json')['balanced_accuracy']:.0%}"[:2] in first
    assert "AMA1" in first
    assert "the smallest possible with 19 shuffles" in first
    assert "protocol" not in first


def test_the_word_file_has_the_findings_and_the_methods(study):
    text, page = word_text(study.out), sections(study.out)
    methods = page["methods"].partition("for a manuscript. ")[2].partition(" Loucoubar C,")[0]
    assert len(methods) > 800
    assert methods in text
    assert "Table 1." in text
    assert SITE in text
    assert "private-" not in text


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
    for phrase in ("likelihood", "19 shuffles", "adjusted for", "where season ≥ 3", "ROC curve"):
        assert phrase in methods
    assert "antigen" not in methods
    methods = sections(panel.out)["methods"]
    for phrase in (
        "controls plus 1 SD",
        "left out (n = 1)",
        "2-fold",
        "99 shuffles",
        "random forest",
    ):
        assert phrase in methods
    assert "Rules of up to" not in methods


def test_it_holds_no_individual_and_no_path(study):
    page, figures = source(study.out), pictures(study.out)
    everything = page + " ".join(map(labels, figures))
    for private in ("private-", "987.65", str(study.folder.parent), "controls.csv"):
        assert private not in everything
    shown = set(re.findall('data-file="(.*?)"', page))
    assert shown
    assert not shown & {"split.csv", "predictions.csv", "codes.csv", "pairs.csv"}
    for name in ("heat-map", "projections", "relational-space"):
        assert f"{name}.svg" not in page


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
