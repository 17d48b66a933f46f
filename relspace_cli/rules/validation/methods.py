"""How the rules were tested, for a manuscript. Each sentence rests on the stored result."""

from collections.abc import Iterator

from relspace_cli.render.numbers import counted, listed
from relspace_cli.results.origin import filter_text, within_cohorts
from relspace_cli.results.table import Document
from relspace_cli.rules.split_view import part_text
from relspace_cli.rules.validation.tables import HETEROGENEITY, PARTS
from relspace_cli.stats import ALPHA


def verdict_methods(validation: Document) -> Iterator[str]:
    config, parts = validation["config"], validation["parts"]
    settings = config["validate"]
    unseen = [part for part in PARTS if parts[part]["rows"]]
    count, rows = counted(len(validation["rules"]), "rule"), f"the {listed(unseen)} rows"
    if settings["prespecified"]:
        rows = f"all rows ({part_text(parts['validation'])})"
        yield f"We tested {count}, declared as fixed before the data were seen, on {rows}."
    elif settings["rules"]:
        yield f"We tested {count}, written by hand, on {rows}."
    else:
        yield f"We tested the best rule and the minimized set ({count}) on {rows}."
    repeated = any(parts[part]["subjects"] < parts[part]["rows"] for part in unseen)
    test = f"a one-sided exact test{within_cohorts(config)}"
    if repeated:
        test += ", or a delete-one-subject jackknife test where that gave a larger p"
    yield (
        f"Risk inside each rule was compared with that outside by {test}, with Holm's adjustment "
        f"across rules and a level of {ALPHA}."
    )
    yield (
        "Each condition was tested likewise against the rows that failed it alone, with Holm's "
        "adjustment across all conditions."
    )
    if config["data"]["cohort"]:
        yield "Risk ratios were pooled over cohorts by Mantel and Haenszel's method."
    if repeated:
        yield "Intervals are at 95%, and allow for the repeated rows of subjects."
    else:
        yield "Intervals are at 95%."
    if HETEROGENEITY.rows(validation):
        yield "Heterogeneity between cohorts was tested with Cochran's Q."
    if settings["within"]:
        yield f"The tests were repeated in rows where {filter_text(settings['within'], config)}."
