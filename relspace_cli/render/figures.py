"""What all figures share. Import this module late: matplotlib takes a third of a second."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.rcsetup
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from relspace_cli.render.pictures import Picture
from relspace_cli.runtime.console import printable

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY, PALE = "#777777", "#C8C8C8"
NARROW = 3.9  # inches: a phone shows a figure of this width whole, with its text at 9 px or more
_FONT = "DejaVu Sans"  # it comes with matplotlib


@contextmanager
def new_figure(width: float = 6.4, height: float = 4.0) -> Iterator[Figure]:
    """A figure in the house style, sized in inches. Draw and save it inside the block."""
    style: dict[Any, Any] = {
        "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "axes.titley": 1.0,  # or each drawing would search for a place above the ticks
        "figure.titlesize": 10,
        "font.size": 9,
        "legend.frameon": False,
        "svg.fonttype": "none",  # labels stay text, which can be searched and edited
        "svg.hashsalt": "relspace",  # or every run would name the SVG's parts anew
        "text.parse_math": False,  # a $ in a user's column name is a $
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        # `Picture.undrawn` reports these, once for the whole run.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = Figure(figsize=(width, height), dpi=150, layout="constrained")
        FigureCanvasAgg(figure)  # one canvas, which remembers the size of each text
        yield figure


def label(text: str, limit: int = 32) -> str:
    """A user's name for something. A long one loses its middle, since ends often differ."""
    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def png_bytes(figure: Figure) -> Picture:
    undrawn = _lend_fonts(figure)
    png, svg = io.BytesIO(), io.BytesIO()
    # Placing everything is half the work, so do it once, and not for each file.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(png, format="png", pil_kwargs={"compress_level": 3})
    figure.savefig(svg, format="svg", metadata={"Date": None})
    picture = Picture(png.getvalue())
    picture.svg, picture.undrawn = svg.getvalue(), undrawn
    return picture


def _lend_fonts(figure: Figure) -> str:
    """Let installed fonts supply the letters that the usual one lacks. Return those none has."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    lacking = letters - _drawn(font_manager.findfont(_FONT), letters)
    families = [_FONT]
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        if not lacking:
            break
        # The last resort has a box for every letter.
        if "Last Resort" not in font.name and (found := _drawn(font.fname, lacking)):
            families.append(font.name)
            lacking -= found
    if len(families) > 1:
        for text in texts:
            text.set_fontfamily([*families, "sans-serif"])
    return "".join(sorted(lacking))


def _drawn(font_file: str, letters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(font_file)
    except (OSError, RuntimeError):  # matplotlib's list may name a font that has been removed
        return set()
    return {letter for letter in letters if font.get_char_index(ord(letter))}
