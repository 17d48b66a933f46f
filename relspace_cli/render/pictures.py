"""A figure's two files."""

from collections.abc import Callable, Iterator, Mapping


class Picture(bytes):
    """A figure as PNG, which carries its SVG along to wherever the PNG is saved."""

    svg: bytes
    undrawn: str  # the letters that no installed font has


Drawing = Callable[[], Picture]  # a `functools.partial`, so that another process can draw it


def drawn(_shared: None, drawing: Drawing) -> Picture:
    return drawing()


def with_svgs(files: Mapping[str, bytes | None]) -> Iterator[tuple[str, bytes | None]]:
    """Each file, and an SVG beside each PNG. Where the PNG is to be removed, so is the SVG."""
    for name, content in files.items():
        yield name, content
        if name.endswith(".png"):
            svg = content.svg if isinstance(content, Picture) else None
            yield f"{name.removesuffix('.png')}.svg", svg
