"""What all figures share. Import this module late: matplotlib takes a third of a second."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.rcsetup
from matplotlib.figure import Figure

from relspace_cli.render.pictures import Picture
from relspace_cli.runtime.console import printable

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY, PALE = "#777777", "#C8C8C8"


@contextmanager
def new_figure(width: float = 6.4, height: float = 4.0) -> Iterator[Figure]:
    """A figure in the house style, sized in inches. Draw and save it inside the block."""
    style: dict[Any, Any] = {
        "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "font.size": 9,
        "legend.frameon": False,
        "svg.fonttype": "none",  # labels stay text, which can be searched and edited
        "svg.hashsalt": "relspace",  # or every run would name the SVG's parts anew
        "text.parse_math": False,  # a $ in a user's column name is a $
    }
    with matplotlib.rc_context(style):
        yield Figure(figsize=(width, height), layout="constrained")


def label(text: str, limit: int = 32) -> str:
    """A user's name for something. A long one loses its middle, since ends often differ."""
    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def png_bytes(figure: Figure) -> Picture:
    png, svg = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=150)
    figure.set_layout_engine(None)  # everything is in its place, and placing it is half the work
    figure.savefig(svg, format="svg", metadata={"Date": None})
    picture = Picture(png.getvalue())
    picture.svg = svg.getvalue()
    return picture
