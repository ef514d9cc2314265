// The page is whole without this: it adds sorting, copying, instant tips on charts, and unfolding for print.
"use strict";

function sortBy(table, header) {
  const column = header.cellIndex;
  const numeric = header.classList.contains("number");
  const again = header.dataset.sorted === "first";
  for (const other of header.parentNode.cells) {
    other.removeAttribute("aria-sort");
    delete other.dataset.sorted;
  }
  header.dataset.sorted = again ? "second" : "first";

  // The first click puts the best first. Ranks are stored negated, since for them less is better.
  const rows = [...table.tBodies[0].rows];
  const rising = !numeric || rows[0].cells[column].classList.contains("rank");
  header.setAttribute("aria-sort", rising !== again ? "ascending" : "descending");
  const sign = again ? -1 : 1;
  rows.sort((first, second) => {
    const [a, b] = [first.cells[column], second.cells[column]];
    if (!numeric) return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    const unranked = ("order" in b.dataset) - ("order" in a.dataset);
    return unranked || sign * (b.dataset.order - a.dataset.order) || 0;
  });
  table.tBodies[0].append(...rows);
}

for (const header of document.querySelectorAll("table.sortable th")) {
  const button = document.createElement("button");
  button.type = "button";
  const label = header.querySelector("span") ?? header;
  button.append(...label.childNodes);
  label.append(button);
  header.addEventListener("click", () => sortBy(header.closest("table"), header));
}

for (const link of document.querySelectorAll(".downloads a")) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.ariaLabel = link.ariaLabel.replace("Download", "Copy");
  button.addEventListener("click", async () => {
    const text = decodeURIComponent(link.href.slice(link.href.indexOf(",") + 1));
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Blocked: use Download"; // as on a page served without HTTPS
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  link.before(button);
}

// Selected rows of a leaderboard are copied a line each, without the small print under each score.
document.addEventListener("copy", (event) => {
  const selection = getSelection();
  const within = selection.rangeCount ? selection.getRangeAt(0).commonAncestorContainer : null;
  if (!within?.closest?.(".scroll")?.querySelector(".board")) return;
  const rows = [...within.querySelectorAll("tr")].filter((row) => selection.containsNode(row, true));
  if (!rows.length) return;
  const asText = (cell) => (cell.firstChild?.textContent ?? "").trim().replace(/^[=@]|^[+-](?![\d.]*$)/, "'$&");
  event.clipboardData.setData("text/plain", rows.map((row) => [...row.cells].map(asText).join("\t")).join("\n"));
  event.preventDefault();
});

// A browser shows a <title> only after a pause, and never on touch.
const tip = Object.assign(document.createElement("div"), { id: "tip", hidden: true });
document.body.append(tip);
document.addEventListener("pointerover", (event) => {
  const title = event.target.closest(".points use")?.querySelector("title");
  tip.hidden = !title;
  if (!title) return;
  tip.textContent = title.textContent;
  tip.style.left = "0";
  tip.style.left = `${Math.max(4, Math.min(event.pageX + 10, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${event.pageY - tip.offsetHeight - 10}px`;
});

addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((details) => (details.open = true)));
