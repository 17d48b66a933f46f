// A click on a heading sorts its table, and another reverses it. Empty cells stay last.
const words = new Intl.Collator("en", { numeric: true });

for (const heading of document.querySelectorAll("th:has(button)")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

    const compare = (one, other) => {
      if (!one.textContent || !other.textContent) return !one.textContent - !other.textContent;
      if (one.dataset.value) return sign * (one.dataset.value - other.dataset.value || 0);
      return sign * words.compare(one.textContent, other.textContent);
    };
    const cell = (row) => row.cells[heading.cellIndex];
    body.append(...[...body.rows].sort((one, other) => compare(cell(one), cell(other))));
  });
}
