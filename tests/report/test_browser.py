"""The report in headless Chromium, on its own in a folder, at laptop and phone widths."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom
"""
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

# The report allows no script but its own, so this page frames it and works it from outside.
HARNESS = """<pre></pre>
<iframe src="report.html" width="1280"></iframe><iframe src="report.html" width="360"></iframe>
<script>
const sorts = (page) => [...page.querySelectorAll("th")].map((heading) => [1, 2].map(() => {
  heading.querySelector("button").click();
  return [...heading.closest("table").tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return cell.dataset.value ? [cell.dataset.value] : cell.textContent;
  });
}));
onload = () => {
  const seen = [...document.querySelectorAll("iframe")].map(({ contentDocument: page }) => {
    page.querySelectorAll("details").forEach((details) => (details.open = true));
    return {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      drawn: [...page.images].map((image) => image.naturalWidth > 0),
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


def open_report(report, folder):
    shutil.copy(report, folder)
    (folder / "harness.html").write_text(HARNESS)
    flags = FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    page = (folder / "harness.html").as_uri()
    command = [CHROMIUM, *flags, f"--user-data-dir={folder / 'profile'}", page]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout, re.DOTALL)[1]))


def test_it_opens_alone_fits_the_screen_and_sorts(study, tmp_path):
    for seen in open_report(study.out / "report.html", tmp_path):
        assert seen["overflow"] == 0
        assert len(seen["drawn"]) >= 5
        assert all(seen["drawn"])
        assert (seen["scripts"], seen["outside"], seen["unexplained"]) == (1, [], 0)
        reversed_columns = 0
        for up, down in seen["sorts"]:
            filled = [cell for cell in up if cell]
            assert up[: len(filled)] == filled
            reversed_columns += up != down
            if isinstance(up[0], list):
                rising, falling = ([float(x[0]) for x in cells if x] for cells in (up, down))
                assert rising == sorted(rising) == falling[::-1]
            elif set(filled) == {"yes", "no"}:
                assert (up[0], down[0]) == ("no", "yes")
        assert reversed_columns > 20
