"""The report in headless Chromium, on its own in a folder: on a laptop, a phone and paper."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from relspace_cli.render.blocks import Cell, Grid, Heading, Section
from relspace_cli.render.html import html_bytes
from relspace_cli.render.report import Report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --allow-file-access-from-files
"""
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

# The report allows no script but its own, so this page frames it and works it from outside.
HARNESS = r"""<pre></pre>
<iframe src="report.html" width="1280"></iframe><iframe src="report.html" width="360"></iframe>
<script>
const sorts = (page) => [...page.querySelectorAll("th button")].map((button) => [1, 2].map(() => {
  button.click();
  return [...button.closest("table").tBodies[0].rows].map((row) => {
    const cell = row.cells[button.parentNode.cellIndex];
    return cell.dataset.value ? [cell.dataset.value] : cell.textContent;
  });
}));
const smallestText = (image) => {
  const svg = atob(image.src.split(",")[1]);
  const sizes = [...svg.matchAll(/font(?:-size)?: [^;"]*?([\d.]+)px/g)].map((found) => +found[1]);
  return Math.min(...sizes) * image.clientWidth / svg.match(/viewBox="0 0 ([\d.]+)/)[1];
};
const nameWhenScrolled = (frame) => {
  frame.scrollLeft = frame.scrollWidth;
  const name = frame.querySelector("td").getBoundingClientRect();
  const box = frame.getBoundingClientRect();
  const share = name.width / box.width;
  return { scrolled: frame.scrollLeft > 0, left: name.left - box.left, share };
};
onload = () => {
  const seen = [...document.querySelectorAll("iframe")].map(({ contentDocument: page }) => {
    const firstScreen = page.querySelector("#verdict").getBoundingClientRect().top;
    page.querySelectorAll("details").forEach((details) => (details.open = true));
    return {
      firstScreen,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      drawn: [...page.images].map((image) => image.naturalWidth > 0),
      text: [...page.images].map((image) => [image.alt, smallestText(image)]),
      names: [...page.querySelectorAll(".rows")].map(nameWhenScrolled),
      scripts: page.scripts.length,
      outside: [...page.querySelectorAll("[src], [href]")]
        .map((element) => element.getAttribute("src") ?? element.getAttribute("href"))
        .filter((to) => !to.startsWith("data:") && !page.getElementById(to.slice(1))),
      unexplained: [...page.querySelectorAll("th button")].filter((x) => !x.title).length,
      sorts: sorts(page),
    };
  });
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


def chromium(page, *options):
    flags = FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    profile = f"--user-data-dir={page.with_name('profile')}"
    command = [CHROMIUM, *flags, *options, profile, page.as_uri()]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)


@pytest.fixture(scope="module", params=["cohort", "panel"])
def screens(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    shutil.copy(request.getfixturevalue(request.param).out / "report.html", folder)
    (folder / "harness.html").write_text(HARNESS)
    page = chromium(folder / "harness.html", "--dump-dom").stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page, re.DOTALL)[1]))


def test_it_opens_alone_and_fits_the_screen(screens):
    for seen in screens:
        assert seen["overflow"] == 0
        assert seen["firstScreen"] < 200
        assert len(seen["drawn"]) >= 5
        assert all(seen["drawn"])
        assert (seen["scripts"], seen["outside"], seen["unexplained"]) == (1, [], 0)


def test_on_a_phone_figures_can_be_read_and_rows_keep_their_names(screens):
    phone = screens[1]
    assert [(about, pixels) for about, pixels in phone["text"] if pixels < 9] == []
    scrolled = [name for name in phone["names"] if name["scrolled"]]
    assert len(scrolled) >= 2
    assert all(0 <= name["left"] <= 2 and name["share"] < 0.6 for name in scrolled)


def test_its_tables_sort(screens):
    reversed_columns = 0
    for up, down in screens[0]["sorts"]:
        filled = [cell for cell in up if cell]
        assert up[: len(filled)] == filled
        reversed_columns += up != down
        if isinstance(up[0], list):
            rising, falling = ([float(x[0]) for x in cells if x] for cells in (up, down))
            assert rising == sorted(rising) == falling[::-1]
        elif set(filled) == {"yes", "no"}:
            assert (up[0], down[0]) == ("no", "yes")
    assert reversed_columns > 20


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")
def test_in_print_headings_repeat_and_no_number_is_broken_or_cut_off(tmp_path):
    numbers = [f"1,234,{500 + column}" for column in range(9)]
    interval = "(10.25 to 1,312.75)"
    headings = [
        Heading("conditions", "", False),
        *(Heading(f"column{x}", "", True) for x in range(9)),
    ]
    row = [Cell("a rule with a rather long text " * 2), Cell(numbers[0], 1, interval)]
    row += [Cell(number, 1) for number in numbers[1:]]
    section = Section("Rules", [Grid("Many", "many.csv", "", headings, [row] * 60)])
    report = Report("Wide", "", "", False, [], [], {}, {"rules": section}, {}, {}, [], [], [])
    (tmp_path / "report.html").write_bytes(html_bytes(report))
    chromium(tmp_path / "report.html", f"--print-to-pdf={tmp_path / 'report.pdf'}")
    command = ["pdftotext", "-layout", tmp_path / "report.pdf", "-"]
    text = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    pages = [page for page in text.split("\f") if numbers[0] in page]
    assert len(pages) > 1
    assert all("conditions" in page and "column8" in page for page in pages)
    assert [text.count(figure) for figure in (*numbers, interval)] == [60] * 10
