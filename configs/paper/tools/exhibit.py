"""Make one table or figure, marked with its data: exhibit.py TARGET RESULT_JSON..."""

import csv
import json
import sys
from pathlib import Path

import paper1
import paper2
from results import Row, Run

PAPERS = {"paper1": paper1, "paper2": paper2}


def label(target: Path) -> str:
    kind, _, number = target.stem.partition("-")
    return f"{kind.capitalize()} {number.lstrip('0')}".strip()


def record_of(target: Path) -> Path:
    """Where the index finds what an exhibit was made from."""
    return target.with_name(f".{target.stem}.json")


def _write_table(target: Path, rows: list[Row]) -> None:
    columns = dict.fromkeys(column for row in rows for column in row)
    with target.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def _write_figure(target: Path, source: Path | None, caption: str) -> None:
    from PIL import Image, ImageDraw, ImageFont, ImageOps

    figure = Image.open(source).convert("RGB") if source else Image.new("RGB", (900, 0))
    page = ImageOps.expand(figure, (0, 0, 0, 36), "white")
    font = ImageFont.load_default(18)
    ImageDraw.Draw(page).text((12, figure.height + 8), caption, "#555555", font)
    page.save(target, dpi=(150, 150))


def main(target: Path, runs: list[Run]) -> None:
    source = PAPERS[target.parent.name].EXHIBITS[target.stem].source
    data = Run(runs[0].path).origin  # a second reader, since the mark is no source
    target.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(source, str):
        figure = runs[0].file(source)
        caption = f"{label(target)}, from {data}" + ("" if figure else ": nothing to draw")
        _write_figure(target, figure, caption)
        empty = not figure
    else:
        rows = source(*runs)
        mark = {} if target.stem == "recomputed" else {"data": data}
        _write_table(target, [mark | row for row in rows or [{}]])
        empty = not rows
    sources = {
        str(run.path): sorted(run.read) for run in runs if run.read or (empty and run.result)
    }
    record_of(target).write_text(json.dumps({"empty": empty, "sources": sources}))


if __name__ == "__main__":
    if not sys.argv[2:]:
        sys.exit(f"Error: {sys.argv[1]}: its grid is empty. Give each grid one value or more.")
    main(Path(sys.argv[1]), [Run(Path(name)) for name in sys.argv[2:]])
