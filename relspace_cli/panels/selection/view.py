"""What is said of `select-antigens`."""

from collections.abc import Iterator
from functools import partial

from relspace_cli.panels.input_view import (
    flow,
    group_text,
    input_methods,
    selection_text,
    shuffle_text,
)
from relspace_cli.panels.selection import headlines
from relspace_cli.panels.selection.tables import (
    ANTIGENS,
    CLEAREST_FIRST,
    EFFECTS,
    FREQUENCIES,
    INTERVALS,
    OUTSIDE,
    POPULATION,
)
from relspace_cli.render.blocks import Block, Grid, Illustration, Section
from relspace_cli.render.numbers import counted, listed, percent
from relspace_cli.results.origin import within_cohorts
from relspace_cli.results.population import population_grid
from relspace_cli.results.result import Summary, View
from relspace_cli.results.table import Document
from relspace_cli.results.wording import label

MOST_IN_TERMINAL = 10
MOST_IN_REPORT = 25


def summary(document: Document) -> Summary:
    findings = []
    if document["significant"] and document["test"] == "ranks":
        findings = [*headlines.directions(document), headlines.clearest(document)]
    more = [_compared(document), _differences(document, "", MOST_IN_TERMINAL), _principal(document)]
    return Summary(document["verdict"], findings, list(headlines.cautions(document)), more)


def details(document: Document) -> Iterator[Block]:
    names = {"antigen": partial(label, document)}
    yield Illustration("antigen-readings")
    yield _differences(document, _compared(document), MOST_IN_REPORT)
    yield Illustration("antigen-effects")
    yield _who_was_studied(document)
    columns = "antigen group measured median lower_quartile upper_quartile positive auc"
    readings = EFFECTS.show(document, columns, names=names)
    if readings:
        yield Section("The readings in each group", [readings], folded=True)
    columns = "antigen selected sigma_star selection_rate cutoff missing mean_<group>"
    paper = [
        _principal(document),
        ANTIGENS.show(document, columns, "Antigens by Σ*", names=names),
        *map(Illustration, ("sigma-star", "group-means", "binomial-interval")),
    ]
    yield Section("The principal antigens, by their positive calls", paper, folded=True)


def _who_was_studied(document: Document) -> Grid | None:
    """With no cohort and no covariate, the flow of rows says all that there is to say."""
    population = document.get("population")
    if not population or not population["lines"]:
        return None
    groups = [group_text(document, name) for name in list(population["groups"])[1:]]
    noun = document["config"]["report"]["rows"] or "samples"
    return population_grid(POPULATION, document, population, groups, noun)


def _differences(document: Document, title: str, most: int) -> Grid | None:
    """Without a title it is for the terminal, which has room for four columns."""
    size = "fold_change" if _has_fold_changes(document) else "difference"
    groups, names = document["input"]["groups"], {"antigen": partial(label, document)}
    columns = size
    if len(groups) > 2:
        columns = f"direction group {size}" if title else "group"
    columns = f"antigen {columns} auc p_adjusted"
    shuffles = document["config"]["antigens"]["permutations"]
    return CLEAREST_FIRST.show(document, columns, title, names=names, most=most, shuffles=shuffles)


def _compared(document: Document) -> str:
    group = document["antigens"][0].get("group")
    if group is None or len(document["input"]["groups"]) > 2:
        return "The clearest differences, of a group against the others"
    return f"The clearest differences, {headlines.against(document, group)}"


def _has_fold_changes(document: Document) -> bool:
    return any(row.get("fold_change") for row in document["antigens"])


def _principal(document: Document) -> str:
    ideal = document["ideal_accuracy"]
    return (
        f"The paper's Σ* selects {counted(len(document['selected']), 'principal antigen')}, and "
        "selects some from noise too. Its ideal classifier, a ceiling on these rows, reaches "
        f"{percent(ideal['selected'])} with those and {percent(ideal['all'])} with all."
    )


def methods(document: Document) -> Iterator[str]:
    config, settings = document["config"], document["config"]["antigens"]
    yield from input_methods(document)
    if document["test"] == "ranks":
        yield from _rank_methods(document)
    elif shuffles := settings["permutations"]:
        yield (
            f"Calls were tested against {counted(shuffles, 'shuffle')} of the groups "
            f"between subjects{within_cohorts(config)}, adjusting by the largest statistic."
        )
    yield (
        "Antigens were scored by Σ*, the widest gap between a group's share of positive samples "
        f"and that of all samples. We selected {selection_text(settings['select'])}."
    )


def _rank_methods(document: Document) -> Iterator[str]:
    panel, shuffles = document["input"], document["config"]["antigens"]["permutations"]
    test = "Wilcoxon rank-sum" if len(panel["groups"]) == 2 else "Kruskal–Wallis"
    unit = "cluster" if panel["clusters"] < panel["subjects"] else "subject"
    allowing = []
    if document["matched"] or document["config"]["data"]["matched"]:
        allowing.append("stratified by matched set")
    elif panel["cohorts"] > 1:
        allowing.append("stratified by cohort")
    if panel["covariates"]:
        allowing.append(f"adjusted for {listed(panel['covariates'])} (numbers as linear splines)")
    beyond = f", {listed(allowing)}" if allowing else ""
    repeated = panel["clusters"] < panel["rows"]
    if panel["missing"]["readings"]:
        yield "Each antigen was tested and described on its measured readings alone."
    if shuffles:
        intercept = f", with a random intercept for each {unit}" if repeated else ""
        yield (
            f"Each antigen's readings were compared between the groups by a {test} statistic"
            f"{beyond}{intercept}. P-values came from {counted(shuffles, 'shuffle')} of the groups "
            f"{shuffle_text(document)}, and were adjusted for the family-wise error by Westfall "
            "and Young's step-down method."
        )
    size, modelled = "differences in means", "the readings"
    if _has_fold_changes(document):
        size = "fold changes (ratios of geometric means, with half the lowest reading for a zero)"
        modelled = "the log readings"
    robust = "robust standard errors"
    if repeated or document["matched"]:
        robust = f"standard errors clustered by {'matched set' if document['matched'] else unit}"
    yield (
        f"For each group against the others, {size} and areas under the ROC curve came from linear "
        f"models of {modelled} and of their ranks{beyond}, with 95% intervals from {robust} "
        "(for the areas, Wilson's intervals on DeLong's placement values)."
    )
    if (kept := document["clearest"].get("share_kept", 1)) < 1:
        yield (
            "The clearest antigen's estimates were corrected for its having been chosen, by a "
            f"bootstrap of the antigens' ranking, which left {percent(kept, 0)} of their distance "
            "from no difference; its intervals are Bonferroni's. The tables are uncorrected."
        )


def upgrade(document: Document) -> Document:
    """Release 0.2.0 tested the calls, and estimated no effects."""
    return {"test": "calls", "effects": [], **document}


VIEW = View(
    "Antigens",
    summary,
    details,
    methods,
    flow,
    [ANTIGENS, EFFECTS, POPULATION, INTERVALS, OUTSIDE, FREQUENCIES],
    figures={
        "antigen-readings": "The middle 95% of each group's measured readings, with the cut-off "
        "for a positive call; for an antigen given as calls, the share that is positive. All "
        "cohorts are drawn together, and nothing is adjusted.",
        "antigen-effects": "The sizes of the clearest differences, within cohorts and beyond the "
        "covariates. The intervals are not adjusted for the number of antigens.",
        "sigma-star": "The antigens by Σ*, with those that differ by more than chance marked.",
        "group-means": "The share of each group that is positive for each antigen.",
        "binomial-interval": "The paper's 90% interval for the best antigen. It is not adjusted.",
        "heat-map": "Each row's calls.",
        "projections": "Each row, by PCA and by LDA.",
    },
    files={
        "antigens.json": "The `verdict`; the antigens that are `significant`, clearest first; the "
        "`clearest` one's effects, shrunk to `share_kept` of their size for its having been "
        "chosen, with Bonferroni's intervals; any that determine the outcome "
        "(`separations`); those `selected` by Σ*, best first, with their `scores` and Otsu's "
        "`threshold`; and the `ideal_accuracy`, on the rows that have every reading."
    },
    upgrade=upgrade,
)
