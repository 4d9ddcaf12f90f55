// The file as rows of source and target. The browser lays out only the blocks of rows that are in sight.

import { byId, element, language } from "./dom.js";
import { capitalised, openFindings } from "./findings.js";
import { codeMarks, drawn, tagFaults } from "./tags.js";

const BLOCK_ROWS = 50;

function stateOf(segment) {
  if (!segment.editable) return ["locked", "Locked, or another translator's"];
  if (segment.rivals.length) return ["conflict", "Conflicting versions"];
  const tagsMatter = segment.target && !segment.dismissed.includes("tags differ");
  if (tagsMatter && tagFaults(segment.source, segment.target).any) return ["fault", "Tags differ from the source"];
  if (segment.confirmed) return ["confirmed", "Confirmed"];
  return segment.target ? ["draft", "Not confirmed"] : ["empty", "Not translated"];
}

const cellOf = ({ code, tags }, text, marks = []) => drawn(text, [...marks, ...codeMarks(text, code)], tags);

export class Rows {
  #rows = new Map();
  #template;
  #active = null;

  constructor(job, onchoose) {
    const cell = (side) => element("div", { className: side, ...language(job, side) });
    const number = element("div", { className: "number" });
    const state = element("div", { className: "state", role: "img" });
    this.#template = element("div", { className: "row" }, number, cell("source"), cell("target"), state);
    byId("rows").addEventListener("click", ({ target }) => {
      const row = target.closest(".row");
      if (row && !row.classList.contains("active") && getSelection().type !== "Range") onchoose(row.segment);
    });
  }

  show(segments) {
    this.#rows.clear();
    const blocks = [];
    segments.forEach((segment, place) => {
      if (place % BLOCK_ROWS === 0) blocks.push(element("div", { className: "block" }));
      const row = Object.assign(this.#template.cloneNode(true), { segment });
      row.firstChild.textContent = segment.position + 1;
      this.#rows.set(segment, row);
      this.markSource(segment, []);
      this.update(segment);
      blocks.at(-1).append(row);
    });
    byId("rows").replaceChildren(...blocks);
  }

  update(segment) {
    const row = this.#rows.get(segment);
    if (!row) return;
    [row.dataset.state, row.children[3].title] = stateOf(segment);
    const findings = openFindings(segment).map(({ problem }) => capitalised(problem));
    if (findings.length) row.children[2].dataset.findings = findings.join(" · ");
    else delete row.children[2].dataset.findings;
    if (segment !== this.#active) row.children[2].replaceChildren(...cellOf(segment, segment.target));
  }

  markSource(segment, marks) {
    this.#rows.get(segment).children[1].replaceChildren(...cellOf(segment, segment.source, marks));
  }

  /** Move the editing pane into the segment's row, or with null out of sight. */
  activate(segment) {
    const left = this.#active;
    this.#active = segment;
    byId("wings").append(byId("pane"), byId("below"));
    if (left) {
      this.#rows.get(left).classList.remove("active");
      this.markSource(left, []);
      this.update(left);
    }
    if (!segment) return;
    const row = this.#rows.get(segment);
    row.classList.add("active");
    row.children[2].replaceChildren(byId("pane"));
    row.append(byId("below"));
    row.scrollIntoView({ block: "nearest" });
  }
}
