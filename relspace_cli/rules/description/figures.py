"""Figures that describe the rules. Import this module late: it loads matplotlib."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator

from relspace_cli.render.figures import COLOURS, GREY, NARROW, PALE, label, new_figure, png_bytes
from relspace_cli.render.numbers import capitalised, ratio_text, typeset
from relspace_cli.render.pictures import Picture
from relspace_cli.results import wording
from relspace_cli.results.table import Document, Record, is_small, least_cell
from relspace_cli.rules.validation.wording import (
    estimate_text,
    events_noun,
    is_share,
    level_axis,
    level_scale,
    rows_noun,
)

BLUE, ORANGE = COLOURS[:2]
_SHADE, _BACKGROUND = "#E3F0F8", "#999999"
_AMONG = {"all": "all {}", "rest": "those that meet the other conditions"}
_SKEW = 12  # if the highest band is this many times the middle one, the axis is logarithmic


def fitted(text: str, width: int = 48, lines: int = 2) -> str:
    """Wrapped. One that is still too long loses its middle, so that its bounds survive."""
    wrapped = textwrap.wrap(label(typeset(text), lines * (width - 6)), width)
    return "\n".join(wrapped)


def rule_card(name: str, profiles: Sequence[Record], validation: Document) -> Picture:
    """A panel for each condition."""
    with new_figure(NARROW, 0.7 + 1.75 * len(profiles)) as figure:
        panels = figure.subplots(len(profiles), squeeze=False)[:, 0]
        for axes, profile in zip(panels, profiles, strict=True):
            title = f"{name}: {wording.condition_text(validation, profile['condition'])}"
            axes.set_title(fitted(title, 42), loc="left", weight="bold", size=9)
            _profile(axes, profile, validation)
        figure.supylabel(fitted(level_axis(validation), 32 if len(profiles) == 1 else 52), size=9)
        if len(profiles) > 1:
            keys = [
                Line2D([], [], color=colour, marker="o", ms=4) for colour in (_BACKGROUND, BLUE)
            ]
            names = [among.format(label(rows_noun(validation), 24)) for among in _AMONG.values()]
            figure.legend(keys, names, loc="outside lower center", fontsize=8)
        return png_bytes(figure)


def _profile(axes: Axes, profile: Record, validation: Document) -> None:
    bands, levels = profile["bands"], profile["scale"] == "levels"
    if not bands:
        axes.text(0.5, 0.5, "Too few rows to show", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return
    names = list(dict.fromkeys(band["name"] for band in bands))
    scopes = list(dict.fromkeys(band["among"] for band in bands))
    for among in scopes:
        series = [band for band in bands if band["among"] == among]
        shift = 0.12 if among == "rest" else -0.12 * (len(scopes) - 1)
        across = [names.index(x["name"]) + shift if levels else x["position"] for x in series]
        if among == scopes[-1]:
            _points(axes, across, series, level_scale(validation), joined=not levels)
        else:  # only the background, whose intervals would hide the others
            heights = level_scale(validation) * np.array([x["level"] for x in series], float)
            axes.plot(across, heights, "o" if levels else "o-", color=_BACKGROUND, ms=2.5, lw=1)
    if levels:
        _level_axis(axes, names, {band["name"] for band in bands if band["meets"]})
    else:
        _number_axis(axes, profile)
    axes.set_xlabel(fitted(wording.label(validation, profile["condition"]["variable"]), 48, 1))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.8g}")
    if validation["outcome"]["level_name"] != "mean":
        axes.set_ylim(0, min(axes.get_ylim()[1], 102) if is_share(validation) else None)


def _points(
    axes: Axes, across: Sequence[float], bands: Sequence[Record], scale: float, joined: bool
) -> None:
    ends = scale * np.array([band["level_ci"] or (np.nan, np.nan) for band in bands], float)
    axes.vlines(across, ends[:, 0], ends[:, 1], color=BLUE, lw=1, alpha=0.6)
    levels = scale * np.array([band["level"] for band in bands], float)
    axes.plot(across, levels, "o-" if joined else "o", color=BLUE, ms=3.5, lw=1)


def _level_axis(axes: Axes, names: Sequence[str], inside: set[str]) -> None:
    written = [label(name, 14) for name in names]
    crowded = len(names) * (max(map(len, written)) + 1) > 44
    slant, anchor = (40, "right") if crowded else (0, "center")
    axes.set_xticks(range(len(names)), written, rotation=slant, ha=anchor, size=8 if crowded else 9)
    axes.set_xlim(-0.5, len(names) - 0.5)
    for place, name in enumerate(names):
        if name in inside:
            axes.axvspan(place - 0.5, place + 0.5, color=_SHADE, lw=0, zorder=0)


def _number_axis(axes: Axes, profile: Record) -> None:
    """The range of the condition is shaded, and its bounds are marked."""
    positions = np.array([band["position"] for band in profile["bands"]])
    bounds = [profile["condition"].get(end) for end in ("min", "max")]
    if profile["scale"] == "dates":  # positions count the days since 1970, as matplotlib does
        bounds = [x and float(np.datetime64(x, "D").astype(int)) for x in bounds]
        locator = dates.AutoDateLocator(minticks=2, maxticks=5)
        axes.xaxis.set(major_locator=locator, major_formatter=dates.AutoDateFormatter(locator))
    else:
        positive = positions[positions > 0]
        overall = [x["position"] for x in profile["bands"] if x["among"] == "all" and x["position"]]
        if positions.min() >= 0 and overall and max(overall) > _SKEW * np.median(overall):
            # It is linear up to the first power of ten, so that it has a place for 0.
            linear = 10 ** np.floor(np.log10(positive.min()))
            axes.set_xscale("symlog", linthresh=linear, linscale=0.5)
            powers = linear * 10.0 ** np.arange(np.log10(positive.max() / linear) + 1e-9)
            axes.set_xticks([0, *powers[::-1][:: 1 + len(powers) // 5]])
            axes.set_xlim(0.7 * positions.min() - 0.3 * linear, 1.4 * positions.max())
            axes.minorticks_off()
        else:
            axes.xaxis.set_major_locator(
                MaxNLocator(6, steps=[1, 2, 5, 10], integer=not (positions % 0.5).any())
            )
        thousands = "," if np.abs(positions).max() >= 10_000 else ""  # which a year is not
        axes.xaxis.set_major_formatter(f"{{x:{thousands}.10g}}")
    for bound in bounds:
        if bound is not None:
            axes.axvline(bound, color="black", ls=":", lw=1)
    left, right = axes.get_xlim()
    low, high = (edge if x is None else x for x, edge in zip(bounds, (left, right), strict=True))
    axes.axvspan(low, high, color=_SHADE, lw=0, zorder=0)
    axes.set_xlim(left, right)


def overlap(combinations: Sequence[Record], validation: Document) -> Picture:
    """A line for each combination of rules: which they are, its rows, and their outcome."""
    names = sorted({name for x in combinations for name in x["rules"]}, key=lambda x: int(x[1:]))
    lines = range(len(combinations))
    with new_figure(NARROW, 1.1 + 0.23 * len(combinations)) as figure:
        dots, levels = figure.subplots(1, 2, sharey=True, width_ratios=(len(names), 4 + len(names)))
        for line, combination in enumerate(combinations):
            met = [place for place, name in enumerate(names) if name in combination["rules"]]
            dots.plot(range(len(names)), [line] * len(names), "o", color=PALE, ms=4, mfc="none")
            dots.plot(met, [line] * len(met), "o-", color="black", ms=5, lw=1)
            if interval := combination["level_ci"]:
                levels.plot(
                    level_scale(validation) * np.array(interval), [line, line], color=BLUE, lw=1
                )
        levels.plot(
            level_scale(validation) * np.array([x["level"] for x in combinations], float),
            lines,
            "o",
            color=BLUE,
            ms=4,
        )
        dots.set_xticks(range(len(names)), names, size=8, rotation=90 if len(names) > 4 else 0)
        dots.set_yticks(lines, [f"{combination['rows']:,}" for combination in combinations])
        dots.set(xlim=(-0.6, len(names) - 0.4), ylim=(len(combinations) - 0.5, -0.5))
        dots.set_ylabel(label(capitalised(rows_noun(validation)), 24))
        dots.spines[:].set_visible(False)
        for axes in (dots, levels):
            axes.tick_params(axis="y", length=0)
        dots.tick_params(length=0, labeltop=True, labelbottom=False)
        levels.set_xlabel(fitted(level_axis(validation), 26, 3))
        levels.grid(axis="y", color="#EEEEEE")
        if validation["outcome"]["level_name"] != "mean":
            levels.set_xlim(left=0)
        return png_bytes(figure)


def survival(name: str, curves: Record, validation: Document) -> Picture:
    """Kaplan–Meier curves above the numbers at risk. Each ends where too few are left."""
    times, fewest = np.array(curves["times"]), least_cell(validation)
    sides = {"inside": (name, BLUE), "outside": ("Others", GREY)}
    followed = {side: np.array(curves[side]["at_risk"]) >= fewest for side in sides}
    end = max(times[1], *(times[rows].max(initial=0) for rows in followed.values()))
    ticks = np.asarray(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, end))
    places = np.unique([np.abs(times - tick).argmin() for tick in ticks[ticks <= end]])
    with new_figure(NARROW, 3.4) as figure:
        axes, numbers = figure.subplots(2, sharex=True, height_ratios=(7, 1))
        for line, (side, (legend, colour)) in enumerate(sides.items()):
            surviving = 100 * np.array(curves[side]["survival"], float)
            shown = followed[side]
            axes.step(times[shown], surviving[shown], where="post", color=colour, label=legend)
            for place in places:
                rows = curves[side]["at_risk"][place]
                written = f"<{fewest}" if is_small(validation, rows) else f"{rows:,}"
                numbers.text(times[place], line, written, ha="center", va="center", size=8)
        axes.set(xlim=(-0.08 * end, 1.06 * end), ylim=(0, 102), xticks=times[places])
        axes.set_ylabel("Alive (%)" if events_noun(validation) == "deaths" else "Event-free (%)")
        axes.set_xlabel(fitted(wording.label(validation, validation["config"]["data"]["time"])))
        axes.xaxis.set_major_formatter("{x:.8g}")
        axes.tick_params(labelbottom=True)
        axes.legend()
        numbers.set_yticks([0, 1], [legend for legend, _ in sides.values()], size=8)
        numbers.set_ylim(1.4, -0.4)
        numbers.set_title("Number at risk", loc="left", size=8)
        numbers.spines[:].set_visible(False)
        numbers.tick_params(length=0, labelbottom=False)
        return png_bytes(figure)


def forest(name: str, lines: Sequence[tuple[str, bool, Record]], validation: Document) -> Picture:
    """Each line has a label, says whether it pools cohorts, and has a test."""
    measure = validation["outcome"]["measure"]
    is_ratio = measure != "mean difference"
    effects = [test["effect"] for _, _, test in lines]
    # An end at 0 or at infinity is drawn at the edge.
    figures = np.array(
        [[x["estimate"], *x["ci"]] if x["ci"] else [np.nan] * 3 for x in effects], float
    )
    figures[np.isnan(figures) & np.array([[bool(x["ci"])] for x in effects])] = np.inf
    if is_ratio:
        drawable = [1.0, *figures[(figures > 0.01) & (figures < 1000)]]
        figures = figures.clip(min(drawable) / 1.5, max(drawable) * 1.5)
    with new_figure(NARROW + 0.3, 0.95 + 0.24 * len(lines)) as figure:
        axes = figure.subplots()
        for y, ((_, pooled, _), (estimate, *ends)) in enumerate(zip(lines, figures, strict=True)):
            colour = ORANGE if pooled else BLUE
            axes.plot(ends, [y, y], color=colour, lw=1.2)
            axes.plot(estimate, y, "D" if pooled else "s", color=colour, ms=4)
        axes.axvline(1 if is_ratio else 0, color=GREY, ls=":")
        axes.set_ylim(len(lines) - 0.5, -0.5)
        axes.set_yticks(range(len(lines)), [label(text, 20) for text, _, _ in lines], size=8.5)
        for y, effect in enumerate(effects):
            written = estimate_text(effect) if effect["ci"] else "not evaluable"
            axes.text(1.02, y, written, transform=axes.get_yaxis_transform(), va="center", size=8.5)
        if is_ratio:
            _ratio_axis(axes)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.set_xlabel(f"{capitalised(measure)} (95% CI)")
        figure.suptitle(f"{name} in each cohort", weight="bold", size=9)
        return png_bytes(figure)


def _ratio_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    decades = np.ptp(np.log10(axes.get_xlim()))
    steps = (1,) if decades > 2.2 else (1, 3) if decades > 1.3 else (1, 2, 5)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=5))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()


def calibration(performance: Record, validation: Document) -> Picture:
    """A hazard ratio has no counterpart to be equal to, so its figure has no diagonal."""
    bands, scale = performance["calibration"], level_scale(validation)
    absolute = not performance["predicted"].endswith("ratio")
    across = [band["prediction"] * (scale if absolute else 1) for band in bands]
    with new_figure(NARROW, 3.3) as figure:
        axes = figure.subplots()
        _points(axes, across, bands, scale, joined=False)
        if absolute:
            limits = [*axes.get_xlim(), *axes.get_ylim()]
            low = min(limits) if validation["outcome"]["level_name"] == "mean" else 0
            axes.plot(*[(low, max(limits))] * 2, color=GREY, ls=":", label="perfect agreement")
            axes.set(xlim=(low, max(limits)), ylim=(low, max(limits)))
            axes.legend(loc="lower right")
        else:
            axes.set_ylim(bottom=0)
        unit = " (%)" if is_share(validation) else ""
        axes.set_xlabel(f"Predicted {performance['predicted']}{unit}")
        axes.set_ylabel(fitted(level_axis(validation), 36))
        axes.set_title("Predicted and observed", weight="bold", size=9)
        return png_bytes(figure)


def roc(performance: Record) -> Picture:
    points = [(1 - x["specificity"], x["sensitivity"]) for x in performance["roc"]]
    with new_figure(NARROW, 3.3) as figure:
        axes = figure.subplots()
        auc = ratio_text(performance["auc"], performance["auc_ci"])
        axes.plot(*100 * np.array([*points, (0, 0)]).T, color=BLUE, label=f"AUC {auc}")
        axes.plot([0, 100], [0, 100], color=GREY, ls=":", label="chance")
        axes.set(xlim=(-1, 101), ylim=(-1, 101))
        axes.set(xlabel="100 − specificity (%)", ylabel="Sensitivity (%)")
        axes.set_title("ROC curve", weight="bold", size=9)
        axes.legend(loc="lower right")
        return png_bytes(figure)
