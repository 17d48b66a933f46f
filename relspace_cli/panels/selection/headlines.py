"""Which antibodies differ between the groups, and in which direction, in words."""

from collections.abc import Iterator, Sequence

from relspace_cli.errors import listing, quote
from relspace_cli.panels.input_view import group_text
from relspace_cli.render.numbers import amount_text, counted, listed, p_clause, percent, ratio_text
from relspace_cli.results.table import Document, Record
from relspace_cli.results.wording import label
from relspace_cli.stats import ALPHA

MOST_NAMED = 5  # antigens in a sentence
MOST_DIRECTIONS = 4
UNEVEN_LOSS = 0.25  # between two groups' shares of missing readings


def verdict(found: Document, permutations: int) -> str:
    significant, antigens = found["significant"], found["antigens"]
    if 1 / (permutations + 1) > ALPHA:
        tested = "No antigen was tested against chance: that takes 19 or more permutations."
    elif significant:
        tested = (
            f"The groups differ by more than chance in {len(significant):,} of "
            f"{counted(len(antigens), 'antigen')} (adjusted p ≤ {ALPHA})."
        )
    else:
        smallest = min(row["p_adjusted"] for row in antigens)
        tested = (
            "No antigen differs between the groups by more than chance (smallest adjusted "
            f"{p_clause(smallest)}), so the selection may be noise."
        )
    return " ".join([tested, *separation_sentences(found["separations"])])


def separation_sentences(separations: Sequence[Record]) -> Iterator[str]:
    """For a verdict, from the records of `separation.separations`."""
    subjects = {"readings": "The readings of {}", "missing": "Missing readings of {}"}
    for through, subject in subjects.items():
        if parting := [each for each in separations if each["through"] == through]:
            names = listing([each["antigen"] for each in parting], MOST_NAMED)
            groups = listed(dict.fromkeys(quote(each["group"]) for each in parting))
            yield (
                f"{subject.format(names)} all but determine the outcome ({groups}): list any "
                "that is no antibody under data.exclude."
            )


def directions(document: Document) -> Iterator[str]:
    """A sentence for each group and direction, with the clearest antigens first."""
    records = {row["antigen"]: row for row in document["antigens"]}
    sides: dict[tuple[str, str], list[str]] = {}
    for name in document["significant"]:
        side = records[name]["direction"], records[name]["group"]
        sides.setdefault(side, []).append(label(document, name))
    for (direction, group), names in list(sides.items())[:MOST_DIRECTIONS]:
        if len(names) > MOST_NAMED + 1:
            names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED:,} more"]
        yield f"{direction.capitalize()} in {against(document, group, 'than in')}: {listed(names)}."
    if rest := sum(map(len, list(sides.values())[MOST_DIRECTIONS:])):
        yield f"Those that differ in other ways ({rest:,}) are in antigens.csv."


def clearest(document: Document) -> str:
    """The strongest of many is overestimated, so it is shrunk, and its intervals hold for all."""
    top, count = document["clearest"], len(document["antigens"])
    if not top["auc_ci"]:
        return ""
    group = next(row["group"] for row in document["antigens"] if row["antigen"] == top["antigen"])
    if top["fold_change_ci"]:
        effect = f"fold change {ratio_text(top['fold_change'], top['fold_change_ci'])}"
    elif top["is_call"]:
        size, low, high = (f"{100 * x:+.0f}" for x in (top["difference"], *top["difference_ci"]))
        effect = f"share positive {size} points ({low} to {high})"
    else:
        size, low, high = map(amount_text, (top["difference"], *top["difference_ci"]))
        effect = f"mean difference {size} ({low} to {high})"
    chosen = f"its being the best of {count:,}" if count > 1 else "the choice of that group"
    caveat = "These are 95% intervals."
    if top.get("share_kept", 1) < 1:
        caveat = f"The estimates are corrected, and the 95% intervals widened, for {chosen}."
    elif count > 1:
        caveat = f"These are 95% intervals, widened for {chosen}."
    return (
        f"The clearest is {label(document, top['antigen'])}, in "
        f"{against(document, group)}: {effect}, AUC "
        f"{ratio_text(top['auc'], top['auc_ci'])}. {caveat}"
    )


def cautions(document: Document) -> Iterator[str]:
    sizes = document["input"]["groups"]
    lost: dict[str, list[float]] = {}
    for row in document["effects"]:
        lost.setdefault(row["antigen"], []).append(1 - row["measured"] / sizes[row["group"]])
    if uneven := [name for name, shares in lost.items() if max(shares) - min(shares) > UNEVEN_LOSS]:
        shares = lost[uneven[0]]
        yield (
            f"Readings are missing far more often in one group for {listing(uneven, MOST_NAMED)} "
            f"({percent(max(shares), 0)} against {percent(min(shares), 0)} in the first). Only "
            "the measured ones were compared."
        )
    untested = [row["antigen"] for row in document["antigens"] if row.get("auc", 0) is None]
    if untested:
        yield (
            f"The groups cannot be compared in {listing(untested, MOST_NAMED)}: among the measured "
            "samples, the group is settled by the cohort or the covariates, or there is only one."
        )


def against(document: Document, group: str, word: str = "against") -> str:
    others = [name for name in document["input"]["groups"] if name != group]
    rest = group_text(document, others[0]) if len(others) == 1 else "the other groups"
    return f"{group_text(document, group)} {word} {rest}"
