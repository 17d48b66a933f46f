"""Error rates of the verdict on a prespecified rule, in synthetic studies of many designs.

Exits with 1 if more than 5% of findings are false, or fewer than 93% of intervals cover the true
effect, by more than sampling error allows.
"""

import argparse
import sys
import warnings
from contextlib import suppress

import joblib
import numpy as np
import statsmodels.api as sm
from scipy.stats import binomtest, norm

from benchmarks.measure import print_table
from benchmarks.verdict_studies import RULE, SCENARIOS, SITES
from relspace_cli.rules.validation.verdicts import validate
from relspace_cli.runtime.seeds import generator
from relspace_cli.stats import ALPHA
from relspace_cli.study.effects import rule_effect
from relspace_cli.study.split import Part

BATCH = 100
SLOW_RIVALS, SLOW_SHARE = ("survival", "matched"), 10  # these see one study in ten


def rival_passes(scenario, table):
    """The usual regression in statsmodels, on complete rows, with a straight line for age and a
    sandwich by household or subject. One-sided Wald test."""
    complete = ~np.isnan(table["x"] + table.get("age", 0.0))
    table = {name: values[complete] for name, values in table.items()}
    y, site = table["y"] * 1.0, table.get("site", np.zeros(complete.sum(), int))
    terms = np.column_stack([table[name] * 1.0 for name in ("x", "age") if name in table])
    if scenario.kind == "survival":
        fit = sm.PHReg(table["time"], terms, y, ties="efron").fit()
    elif scenario.kind == "matched":
        fit = sm.ConditionalLogit(y, terms, groups=table["set"]).fit(method="newton")
    else:
        family = sm.families.Gaussian() if scenario.kind == "continuous" else sm.families.Poisson()
        terms = np.hstack([terms, np.eye(site.max() + 1)[site]])
        units = table.get("house", table.get("person", np.arange(len(y))))
        model = sm.GLM(
            y, terms, family, exposure=table.get("time"), var_weights=table.get("weight")
        )
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": units})
    return bool(np.sign(scenario.value) * fit.params[0] / fit.bse[0] >= norm.isf(ALPHA))


def verdict(study, value):
    """With one cohort this is the rule's own test, which spares the others that `validate` adds."""
    result = {}
    if len(study.cohorts) > 1:
        (tested,) = validate({"W1": RULE}, study, np.full(len(study), Part.validation))
        found, passed = tested.validation.effect, tested.validated
        readings = [cohort.reading for cohort in tested.cohorts.values()]
        result = {
            "differs": tested.heterogeneity.differs,
            "contradicted": "contradicted" in readings,
        }
    else:
        found = rule_effect(study, RULE)
        passed = 10**found.log10_p <= ALPHA
    if not found.untestable:
        result["covered"] = found.low <= value <= found.high
    return result | {"passed": passed, "refused": bool(found.untestable)}


def trials(name, planted, seed, numbers, with_rival):
    scenario, results = (SCENARIOS | SITES)[name], []
    value = scenario.value if planted else 0.0
    for number in numbers:
        table = scenario.draw(generator(seed, name, planted, number), value)
        result = verdict(scenario.study(table), value)
        if with_rival and (scenario.kind not in SLOW_RIVALS or number % SLOW_SHARE == 0):
            result["rival"] = False  # it has no answer if one side has every event
            with warnings.catch_warnings(), suppress(np.linalg.LinAlgError):
                warnings.simplefilter("ignore")
                result["rival"] = rival_passes(scenario, table)
        results.append(result)
    return results


def share(results, key, at_most=None, at_least=None):
    """Marked if a one-sided test at 1% says that it misses its target."""
    values = [bool(result[key]) for result in results if key in result]
    if not values:
        return "-"
    target, side = (at_most, "greater") if at_most else (at_least, "less")
    missed = target and binomtest(sum(values), len(values), target, side).pvalue < 0.01
    return f"{np.mean(values):.1%}" + (" MISSED" if missed else "")


def run(name, planted, options):
    starts = range(0, options.studies, BATCH)
    batches = (range(start, min(start + BATCH, options.studies)) for start in starts)
    task, with_rival = joblib.delayed(trials), name in SCENARIOS and not options.no_rival
    done = joblib.Parallel(options.jobs)(
        task(name, planted, options.seed, batch, with_rival) for batch in batches
    )
    return [result for batch in done for result in batch]


def site_row(name, options):
    results, most = run(name, True, options), 0.05 if "agree" in name else None
    return name, share(results, "differs", most), share(results, "contradicted", most)


def row(name, options):
    null, planted = run(name, False, options), run(name, True, options)
    cells = (
        name,
        share(null, "passed", at_most=0.05),
        share(null, "rival"),
        share(null, "covered", at_least=0.93),
        share(planted, "covered", at_least=0.93),
        share(planted, "passed"),
        share(planted, "rival"),
        share(null + planted, "refused"),
    )
    print(*cells, sep=" | ", file=sys.stderr)  # the whole table takes minutes
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400, help="of each design, with and without")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of names, or kinds")
    parser.add_argument("--no-rival", action="store_true")
    options = parser.parse_args()
    names = [
        name
        for name, scenario in SCENARIOS.items()
        if any(word in name or word == scenario.kind for word in options.only)
    ]
    rows = [row(name, options) for name in names]
    header = ("Design", "False findings", "Rival's", "Coverage, no effect", "Coverage")
    header += ("Power", "Rival's", "Too few to compare")
    print_table(f"Verdicts on {options.studies} synthetic studies each", header, rows)
    sites = [site_row(name, options) for name in SITES if any(x in name for x in options.only)]
    if sites:
        print_table("Sites", ("Design", "Said to differ", "A site contradicts the rule"), sites)
    return any("MISSED" in cell for cells in rows + sites for cell in cells)


if __name__ == "__main__":
    sys.exit(main())
