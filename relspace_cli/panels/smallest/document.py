"""What `classification.json` holds under `smallest_panel`."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from relspace_cli.panels.classification.groups import figures
from relspace_cli.panels.panel import Panel
from relspace_cli.panels.smallest.choosing import SmallestPanel
from relspace_cli.render.numbers import percent
from relspace_cli.stats.performance import Estimate


def smallest_evidence(document: Mapping[str, Any]) -> dict[str, Any]:
    """For its saved classifier. It has no test of its own, so it carries the whole panel's."""
    record = document["smallest_panel"]
    verdict = (
        f"This is the smallest panel, of held-out balanced accuracy "
        f"{percent(record['balanced_accuracy'], 0)}. Of the whole panel: {document['verdict']}"
    )
    return {**record, "verdict": verdict, "p_value": document["p_value"]}


def smallest_record(smallest: SmallestPanel, panel: Panel, whole: Estimate) -> dict[str, Any]:
    """`whole` is the balanced accuracy of the classifier that reads every antigen."""
    names, nested, kept = panel.antigens, smallest.nested, smallest.model.antigens.tolist()
    counts = Counter(antigen for chosen in smallest.chosen for antigen in chosen.tolist())
    others = sorted(counts.keys() - set(kept), key=lambda antigen: (-counts[antigen], antigen))
    sizes = sorted(map(len, smallest.chosen))
    return {
        "antigens": [names[antigen] for antigen in kept],
        **figures("balanced_accuracy", nested.balanced_accuracy),
        **figures("auc", nested.auc),
        "lead": nested.balanced_accuracy.value - whole.value,
        "lead_ci": nested.balanced_accuracy.lead_over(whole),
        "groups": {
            name: figures("sensitivity", found)
            for name, found in zip(panel.group_names, nested.sensitivities, strict=True)
        },
        "fold_sizes": {"least": sizes[0], "median": sizes[len(sizes) // 2], "most": sizes[-1]},
        "curve": [
            {
                "size": size,
                "added": names[antigen],
                **figures("balanced_accuracy", point.balanced_accuracy),
                **figures("auc", point.auc),
            }
            for size, (antigen, point) in enumerate(
                zip(smallest.order, smallest.curve, strict=True), start=1
            )
        ],
        "chosen": [
            {
                "antigen": names[antigen],
                "in_panel": antigen in kept,
                "selection_rate": counts[antigen] / len(smallest.chosen),
            }
            for antigen in (*kept, *others)
        ],
    }
