"""Figures about the search for rules."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from relspace_cli.reports.figures import GREY, new_figure, png_bytes
from relspace_cli.rules.chance import SignalPoint
from relspace_cli.rules.objective import Objective


def signal_intensity(signal: Sequence[SignalPoint], objective: Objective) -> bytes:
    sizes = [point.size for point in signal]
    medians = [point.shuffled_median for point in signal]
    with new_figure() as figure:
        axes = figure.subplots()
        axes.plot(sizes, [point.real for point in signal], "o-", label="real outcomes")
        (line,) = axes.plot(sizes, medians, "s--", label="shuffled: median, and band to highest")
        highest = [point.shuffled_max for point in signal]
        axes.fill_between(sizes, medians, highest, color=line.get_color(), alpha=0.2, lw=0)
        axes.axhline(objective.prevalence, color=GREY, ls=":", label="all learning rows")
        floor = objective.min_lift * objective.prevalence
        axes.plot(objective.min_size, floor, "k*", ms=10, label="min_size and min_lift in use")
        _size_axis(axes, sizes)
        axes.set(ylabel="Best purity found", title="Signal intensity, on the learning rows")
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside lower center", ncols=2)
        return png_bytes(figure)


def _size_axis(axes: Axes, sizes: Sequence[int]) -> None:
    axes.set(xscale="log", xlabel="Minimum size (rows)")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
