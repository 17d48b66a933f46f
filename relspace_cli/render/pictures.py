"""A figure's two files."""

from collections.abc import Iterator, Mapping


class Picture(bytes):
    """A figure as PNG, which carries its SVG along to wherever the PNG is saved."""

    svg: bytes


def with_svgs(files: Mapping[str, bytes | None]) -> Iterator[tuple[str, bytes | None]]:
    """Each file, and an SVG beside each PNG. Where the PNG is to be removed, so is the SVG."""
    for name, content in files.items():
        yield name, content
        if name.endswith(".png"):
            svg = content.svg if isinstance(content, Picture) else None
            yield f"{name.removesuffix('.png')}.svg", svg
