"""A stored test in the outcome's own words."""

import math
import re
from collections.abc import Sequence

from relspace_cli.render.numbers import aligned, capitalised, counted, listed, p_clause, ratio_text
from relspace_cli.results.table import Document, Record, count_text, is_small
from relspace_cli.results.wording import condition_text, label, name_and_unit

MOST_NAMED = 3  # cohorts in a sentence
_DEATH = re.compile(r"(?i)(in.?hospital.|hospital.)?(death|dead|died|deceased|mortality|fatal)")
_YES = {"1", "yes", "true"}
_TIME_UNIT = re.compile(r"(?i)(?<![a-z])(hour|day|night|week|month|year)(?=s?(?![a-z]))")
_PARTICIPLE = re.compile(r"[^\W\d_]{2,}ed")


def contrast_text(test: Record, validation: Document) -> str:
    """Such as "126 of 425 died, 30% (25 to 34), against 4% of the others"."""
    inside, outside = test["inside"], test["outside"]
    if not inside["rows"]:
        return "No row meets it"
    if is_small(validation, inside["rows"]):
        return f"{count_text(validation, inside['rows']).capitalize()} rows meet it"
    if inside["level"] is None:
        return _cases(inside, outside, validation)
    words = {"risk": _risks, "rate": _rates, "mean": _means}
    # A level that is weighted or corrected is not the ratio of the counts before it.
    how = ["weighted"] if validation["config"]["data"].get("weight") else []
    if test.get("optimism"):
        how.append("corrected")
    name = validation["outcome"]["level_name"]
    level = f"{listed(how)} {name}" if how else ""
    return capitalised(words[name](inside, outside, level, validation))


def effect_text(test: Record) -> str:
    """Such as "risk ratio 2.31 (1.90 to 2.80)", or why there is none."""
    if test["untestable"]:
        reason = test["untestable"]
        return reason if reason.startswith("too few") else f"no test: {reason}"
    return f"{test['effect']['measure']} {estimate_text(test['effect'])}"


def estimate_text(effect: Record) -> str:
    if effect["measure"] == "mean difference":
        return _amount(effect["estimate"], effect["ci"])
    return ratio_text(effect["estimate"], effect["ci"])


def adjustment_text(test: Record, validation: Document) -> str:
    """Such as "within cohorts and adjusted for age". Empty if the effect is crude."""
    data, parts = validation["config"]["data"], []
    strata = ["matched sets"] if data.get("matched") else ["cohorts"] if data["cohort"] else []
    if within := [*strata, *test["effect"]["within"]]:
        parts.append(f"within {listed(within)}")
    if names := validation["adjusted_for"]:
        parts.append(f"adjusted for {listed(label(validation, name) for name in names)}")
    return " and ".join(parts)


def set_text(validation: Document) -> str:
    """Such as "Together the rules flag 13% of children and catch 326 of 573 deaths"."""
    found = validation["together"]
    if not found or found["set"] != "validated" or is_small(validation, found["size"]):
        return ""
    several = len(found["rules"]) > 1
    start = "Together the rules flag" if several else f"{found['rules'][0]} flags"
    text = f"{start} {_percent(found['flagged'])} of {rows_noun(validation)}"
    if found["positives"] is not None and validation["outcome"]["direction"] == "high":
        caught = f"{count_text(validation, found['positives'])} of {found['all_events']:,}"
        text += f" and {'catch' if several else 'catches'} {caught} {events_noun(validation)}"
        if found.get("optimism") and not is_small(validation, found["positives"]):
            text += f" ({_percent(found['sensitivity'])} when corrected for the search)"
        return text
    return f"{text}: {effect_text(found)}" if several else text


def site_text(rule: Record) -> str:
    """A sentence on cohorts that really differ, and otherwise nothing."""
    if not rule["heterogeneity"]["differs"]:
        return ""
    tests = {name: x for name, x in rule["cohorts"].items() if x["effect"]["ci"]}
    start = f"{rule['id']} differs between cohorts ({p_clause(rule['heterogeneity']['p'])})"

    def named(name: str) -> str:
        return f"{estimate_text(tests[name]['effect'])} in {name}"

    if against := [name for name, test in tests.items() if test["reading"] == "contradicted"]:
        shown = [*map(named, against[:MOST_NAMED])]
        if len(against) > MOST_NAMED:
            shown.append(counted(len(against) - MOST_NAMED, "more cohort"))
        return f"{start}, and is contradicted by {listed(shown)}."
    ends = {name: test["effect"]["ci"] for name, test in tests.items()}
    weakest = min(ends, key=lambda name: math.inf if ends[name][1] is None else ends[name][1])
    strongest = max(ends.keys() - {weakest}, key=lambda name: (ends[name][0], name))
    return f"{start}, from {named(weakest)} to {named(strongest)}."


def rows_noun(validation: Document) -> str:
    repeated = any(part["subjects"] < part["rows"] for part in validation["parts"].values())
    return validation["config"]["report"]["rows"] or ("rows" if repeated else "subjects")


def events_noun(validation: Document) -> str:
    if given := validation["config"]["report"]["events"]:
        return given
    if validation["outcome"]["kind"] == "matched":
        return "cases"
    return "deaths" if _happened(validation) == "died" else "events"


def outcome_text(validation: Document) -> str:
    """Such as "Death", or "status = 2" where the column's name would not say what happened."""
    data = validation["config"]["data"]
    column, positive = data["outcome"], data["positive"]
    if isinstance(positive, dict):
        return condition_text(validation, {"variable": column, **positive})
    if _names_event(positive):
        return condition_text(validation, {"variable": column, "levels": positive})
    return label(validation, column)


def is_share(validation: Document) -> bool:
    return validation["outcome"]["level_name"] == "risk"


def level_scale(validation: Document) -> int:
    """What a level is multiplied by. All rates are for one round amount of time."""
    if is_share(validation):
        return 100
    together = validation["together"]
    if not (validation["config"]["data"].get("time") and together):
        return 1
    rates = [together[side]["level"] for side in ("inside", "outside")]
    return 10 ** max(0, math.ceil(-math.log10(min(filter(None, rates), default=1))))


def level_unit(validation: Document) -> str:
    """Such as "per 1,000 days" or "g/dL". A percentage carries its own."""
    data, scale = validation["config"]["data"], level_scale(validation)
    if validation["outcome"]["level_name"] != "rate":
        return "" if is_share(validation) else name_and_unit(outcome_text(validation))[1]
    if not data["time"]:
        return "each"
    name, unit = name_and_unit(label(validation, data["time"]))
    if found := _TIME_UNIT.search(unit or name):
        return f"per {scale:,} {found[0].lower()}s" if scale > 1 else f"per {found[0].lower()}"
    return f"per {scale:,} units of {name}" if scale > 1 else f"per unit of {name}"


def level_number(validation: Document, level: float) -> str:
    if is_share(validation):
        return _percent(level)
    return _amount(level, None, level_scale(validation))


def level_axis(validation: Document) -> str:
    """The title of an axis of risks, rates or means."""
    outcome, unit = outcome_text(validation), level_unit(validation)
    if validation["outcome"]["kind"] == "matched":
        return "Share that are cases (%)"
    if is_share(validation):
        return f"{outcome}, risk (%)"
    if validation["outcome"]["level_name"] == "mean" or unit == "each":
        return f"{outcome}, mean"
    return f"{outcome}, rate {unit}"


def _happened(validation: Document) -> str:
    """What befell the rows that have the event: "died", "relapsed" or "had malaria"."""
    data = validation["config"]["data"]
    name, positive = label(validation, data["outcome"]), data["positive"]
    if isinstance(positive, dict):
        return "had the outcome"
    if _names_event(positive):
        if len(positive) == 1 and _DEATH.fullmatch(positive[0]):
            return "died"
        return f"had {name} {' or '.join(positive)}"
    if _DEATH.fullmatch(name):
        return "died"
    if _PARTICIPLE.fullmatch(name):
        return name.lower()
    return f"had {_in_sentence(name, validation)}" if len(name) > 2 else "had the outcome"


def _names_event(positive: Sequence[str] | None) -> bool:
    """To say 1 or yes adds nothing to the column's name."""
    return not {level.casefold() for level in positive or ()} <= _YES


def _in_sentence(name: str, validation: Document) -> str:
    """A label starts as a heading does. A column's own name, or an acronym, stays as it is."""
    if name == validation["config"]["data"]["outcome"] or not name[1:2].islower():
        return name
    return name[0].lower() + name[1:]


def _joint(level: str) -> str:
    """Between the counts and their level, which is named if it is not simply their ratio."""
    return f"; {level} " if level else ", "


def _risks(inside: Record, outside: Record, level: str, validation: Document) -> str:
    rows = f"{inside['rows']:,}"
    if inside["subjects"] < inside["rows"]:
        rows += f" {rows_noun(validation)}"
    text = f"{count_text(validation, inside['events'])} of {rows} {_happened(validation)}"
    if not is_small(validation, inside["events"]):
        text += _joint(level) + _percent(inside["level"], inside["ci"])
    if not outside["rows"]:
        return text
    if is_small(validation, outside["events"]) or is_small(validation, outside["rows"]):
        events, rows = (count_text(validation, outside[x]) for x in ("events", "rows"))
        return f"{text}, against {events} of {rows} others"
    return f"{text}, against {_percent(outside['level'])} of the others"


def _rates(inside: Record, outside: Record, level: str, validation: Document) -> str:
    events = f"{count_text(validation, inside['events'])} {events_noun(validation)}"
    text = f"{events} in {inside['rows']:,} {rows_noun(validation)}"
    if any(is_small(validation, side["events"]) for side in (inside, outside)):
        return f"{text}, against {count_text(validation, outside['events'])} in the others"
    scale = level_scale(validation)
    text += (
        f"{_joint(level)}{_amount(inside['level'], inside['ci'], scale)} {level_unit(validation)}"
    )
    if outside["level"] is None:
        return text
    return f"{text}, against {_amount(outside['level'], None, scale)} in the others"


def _means(inside: Record, outside: Record, level: str, validation: Document) -> str:
    name, unit = name_and_unit(outcome_text(validation))
    mean = f"{_amount(inside['level'], inside['ci'])} {unit}".rstrip()
    rows = f"{inside['rows']:,} {rows_noun(validation)}"
    text = f"{rows} meet it; their {level or 'mean'} {_in_sentence(name, validation)} is {mean}"
    if outside["level"] is None or is_small(validation, outside["rows"]):
        return text
    return f"{text}, against {_amount(outside['level'])} in the others"


def _cases(inside: Record, outside: Record, validation: Document) -> str:
    """Matching leaves no risk to give, so say how common the rule is among cases and controls."""
    if validation["outcome"]["kind"] != "matched":
        return f"{inside['rows']:,} {rows_noun(validation)} meet it, with no time at risk"
    cases, controls = inside["events"], inside["rows"] - inside["events"]
    all_cases = cases + outside["events"]
    all_controls = controls + outside["rows"] - outside["events"]
    return (
        f"Met by {count_text(validation, cases)} of {all_cases:,} cases and "
        f"{count_text(validation, controls)} of {all_controls:,} controls"
    )


def _percent(share: float, interval: Sequence[float] | None = None) -> str:
    digits = 0 if share >= 0.1 or not share else 1 if share >= 0.005 else 2
    text = f"{share:.{digits}%}"
    if not interval:
        return text
    low, high = (f"{100 * end:.{digits if share else 1}f}" for end in interval)
    return f"{text} ({low} to {high})"


def _amount(value: float, interval: Sequence[float] | None = None, scale: float = 1) -> str:
    estimate, *ends = aligned(*(x * scale for x in (value, *(interval or ()))))
    return f"{estimate} ({' to '.join(ends)})" if ends else estimate
