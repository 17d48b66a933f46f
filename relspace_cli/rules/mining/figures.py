"""Figures about the search for rules."""

from collections.abc import Sequence
from typing import Protocol

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from relspace_cli.render.figures import GREY, new_figure, png_bytes
from relspace_cli.render.pictures import Picture
from relspace_cli.rules.search.chance import SignalPoint
from relspace_cli.rules.search.frontier import FrontierPoint


class SearchLimits(Protocol):
    """What a search was held to."""

    @property
    def prevalence(self) -> float: ...
    @property
    def min_size(self) -> int: ...
    @property
    def min_lift(self) -> float: ...


def signal_intensity(signal: Sequence[SignalPoint], limits: SearchLimits) -> Picture:
    sizes = [point.size for point in signal]
    medians = [point.shuffled_median for point in signal]
    with new_figure() as figure:
        axes = figure.subplots()
        axes.plot(sizes, [point.real for point in signal], "o-", label="real outcomes")
        (line,) = axes.plot(sizes, medians, "s--", label="shuffled: median, and band to highest")
        highest = [point.shuffled_max for point in signal]
        axes.fill_between(sizes, medians, highest, color=line.get_color(), alpha=0.2, lw=0)
        axes.axhline(limits.prevalence, color=GREY, ls=":", label="all learning rows")
        floor = limits.min_lift * limits.prevalence
        axes.plot(limits.min_size, floor, "k*", ms=10, label="min_size and min_lift in use")
        _size_axis(axes, sizes)
        axes.set(ylabel="Best purity found", title="Signal intensity, on the learning rows")
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside lower center", ncols=2)
        return png_bytes(figure)


def frontier(points: Sequence[FrontierPoint], limits: SearchLimits) -> Picture:
    sizes = [point.min_size for point in points]
    with new_figure() as figure:
        axes = figure.subplots()
        (line,) = axes.plot(sizes, [point.lift for point in points])
        for proved, name in ((True, "proved best"), (False, "best found")):
            if chosen := [(x.min_size, x.lift) for x in points if x.proved == proved]:
                edge, face = line.get_color(), None if proved else "white"
                axes.plot(*zip(*chosen, strict=True), "o", label=name, color=edge, mfc=face)
        axes.axvline(limits.min_size, color=GREY, ls=":", label="min_size in use")
        _size_axis(axes, sizes)
        axes.set(ylabel="Best lift", title="Size against lift, on the learning rows")
        axes.set_ylim(bottom=1)
        axes.legend()
        return png_bytes(figure)


def _size_axis(axes: Axes, sizes: Sequence[int]) -> None:
    axes.set(xscale="log", xlabel="Minimum size (rows)")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
