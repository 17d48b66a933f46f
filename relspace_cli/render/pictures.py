"""A figure's two files."""

from collections.abc import Callable


class Picture(bytes):
    """A figure as PNG, which carries its SVG along to wherever the PNG is saved."""

    svg: bytes
    undrawn: str  # the letters that no installed font has


Drawing = Callable[[], Picture]


def drawn(_shared: None, drawing: Drawing) -> Picture:
    return drawing()
