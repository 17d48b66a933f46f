"""What is said of `select-antigens`."""

from collections.abc import Iterator

from relspace_cli.panels.input_view import flow, input_methods, selection_text
from relspace_cli.panels.selection.tables import ANTIGENS, FREQUENCIES, INTERVALS, OUTSIDE
from relspace_cli.render.blocks import Block, Illustration
from relspace_cli.render.numbers import counted, percent
from relspace_cli.results.origin import within_cohorts
from relspace_cli.results.result import Summary, View
from relspace_cli.results.table import Document


def summary(document: Document) -> Summary:
    notable, ideal = (
        {*document["selected"], *(document["significant"] or ())},
        document["ideal_accuracy"],
    )
    columns = "antigen selected sigma_star p_adjusted selection_rate"
    return Summary(
        document["verdict"],
        more=[
            ANTIGENS.show(document, columns, keep=lambda row: row["antigen"] in notable, most=25),
            f"Ideal classifier, a ceiling on these rows: {percent(ideal['selected'])} (selected), "
            f"{percent(ideal['all'])} (all).",
        ],
    )


def details(document: Document) -> Iterator[Block]:
    columns = "antigen selected sigma_star p_adjusted selection_rate cutoff missing mean_<group>"
    yield ANTIGENS.show(document, columns, "Antigens by Σ*")
    yield from map(Illustration, ("sigma-star", "group-means", "binomial-interval"))


def methods(document: Document) -> Iterator[str]:
    config, settings = document["config"], document["config"]["antigens"]
    yield from input_methods(document)
    yield (
        "Antigens were scored by Σ*, the widest gap between a group's share of positive samples "
        f"and that of all samples. We selected {selection_text(settings['select'])}."
    )
    if shuffles := settings["permutations"]:
        yield (
            f"Each antigen was tested against {counted(shuffles, 'shuffle')} of the groups "
            f"between subjects{within_cohorts(config)}, adjusting by the largest statistic."
        )


VIEW = View(
    "Antigens",
    summary,
    details,
    methods,
    flow,
    [ANTIGENS, INTERVALS, OUTSIDE, FREQUENCIES],
    figures={
        "sigma-star": "The antigens by Σ*, with those that differ by more than chance marked.",
        "group-means": "The share of each group that is positive for each antigen.",
        "binomial-interval": "The paper's 90% interval for the best antigen. It is not adjusted.",
        "heat-map": "Each row's calls.",
        "projections": "Each row, by PCA and by LDA.",
    },
    files={
        "antigens.json": "The `verdict`; the `selected` antigens, best first; those that are "
        "`significant`; their `scores`; Otsu's `threshold`; and the `ideal_accuracy`."
    },
)
