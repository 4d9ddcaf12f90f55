// The file as rows of source and target. The browser lays out only the blocks of rows that are in sight.

import { byId, element, language } from "./dom.js";
import { capitalised, hasTagFault, openFindings } from "./findings.js";
import { codeMarks, drawn } from "./tags.js";

const BLOCK_ROWS = 50;
const ROW_PX = 64;
const BLOCKS_AT_ONCE = 4;

function stateOf(segment) {
  if (!segment.editable) return ["locked", "Locked, or another translator's"];
  if (segment.rivals.length) return ["conflict", "Conflicting versions"];
  if (hasTagFault(segment)) return ["fault", "Tags differ from the source"];
  if (segment.confirmed) return ["confirmed", "Confirmed"];
  return segment.target ? ["draft", "Not confirmed"] : ["empty", "Not translated"];
}

function label(node, name, text) {
  if (text) node.dataset[name] = text;
  else node.removeAttribute(`data-${name}`);
}

function inSight(block) {
  const { top, bottom } = block.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export class Rows {
  /** Called before a row that the filter hides is needed. */
  onhidden = () => {};
  /** Gives the marks of searches, for a segment, a side and its text. */
  highlights = () => [];
  /** The segments on show, or null if all are. */
  narrowed = null;
  /** The ids of the segments that have a query which is not settled. */
  queried = new Set();

  #rows = new Map();
  #template;
  #active = null;
  #sourceMarks = [];
  #staleBlocks = new Set();
  #timer;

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
    this.#staleBlocks.clear();
    this.narrowed = null;
    const blocks = [];
    segments.forEach((segment, place) => {
      if (place % BLOCK_ROWS === 0) blocks.push(element("div", { className: "block" }));
      const row = Object.assign(this.#template.cloneNode(true), { segment });
      row.firstChild.textContent = segment.position + 1;
      this.#rows.set(segment, row);
      this.update(segment);
      blocks.at(-1).append(row);
    });
    byId("rows").replaceChildren(...blocks);
  }

  shows(segment) {
    return this.narrowed?.has(segment) ?? true;
  }

  /** Show only this set of segments and the open one, or with null all. */
  narrow(segments) {
    if (!segments && !this.narrowed) return;
    this.narrowed = segments && new Set(this.#active ? [...segments, this.#active] : segments);
    for (const block of byId("rows").children) {
      let count = 0;
      for (let row = block.firstChild; row; row = row.nextSibling) {
        const hidden = !this.shows(row.segment);
        if (row.hidden !== hidden) row.hidden = hidden;
        if (!hidden) count++;
      }
      block.hidden = !count;
      block.style.containIntrinsicBlockSize = `auto ${count * ROW_PX}px`;
    }
    if (segments) byId("rows").scrollTop = 0;
    else if (this.#active) this.scrollTo(this.#active);
    this.redraw();
  }

  /** Update every row: those in sight now, and the rest a few at a time, so that typing need not wait. */
  redraw() {
    this.#staleBlocks = new Set([...byId("rows").children].filter(({ hidden }) => !hidden));
    queueMicrotask(() => this.#catchUp(0)); // so that the page is laid out once for all that one action changes
  }

  update(segment) {
    const row = this.#rows.get(segment);
    if (!row) return;
    const [[number, source, target, mark], [state, title]] = [row.children, stateOf(segment)];
    if (row.dataset.state !== state) [row.dataset.state, mark.title] = [state, title];
    label(number, "kind", segment.left_out === "repetition" ? "Rep." : segment.match && `${segment.match}%`);
    const findings = openFindings(segment).map(({ problem }) => capitalised(problem));
    label(target, "findings", [...findings, ...(this.queried.has(segment.id) ? ["Query"] : [])].join(" · "));
    this.#fill(source, segment, "source", segment === this.#active ? this.#sourceMarks : []);
    if (segment !== this.#active) this.#fill(target, segment, "target", []);
  }

  markQueried(ids) {
    const changed = String([...ids]) !== String([...this.queried]);
    this.queried = ids;
    if (changed) this.redraw();
  }

  /** In the open segment. */
  markSource(marks) {
    this.#sourceMarks = marks;
    this.update(this.#active);
  }

  /** Move the editing pane into the segment's row, or with null out of sight. */
  activate(segment) {
    const left = this.#active;
    [this.#active, this.#sourceMarks] = [segment, []];
    byId("wings").append(byId("pane"), byId("below"));
    if (left) {
      this.#rows.get(left).classList.remove("active");
      this.update(left);
    }
    if (!segment) return;
    const row = this.#rows.get(segment);
    row.classList.add("active");
    row.children[2].replaceChildren(byId("pane"));
    row.children[2].drawnAs = null;
    row.append(byId("below"));
    this.scrollTo(segment);
  }

  scrollTo(segment) {
    if (!this.shows(segment)) this.onhidden();
    this.#rows.get(segment).scrollIntoView({ block: "nearest" });
  }

  /** A cell that is drawn anew loses what was selected in it, so one that would look the same is left alone. */
  #fill(cell, segment, side, marks) {
    const text = segment[side];
    const all = [...marks, ...this.highlights(segment, side, text)];
    const look = all.length ? JSON.stringify([text, all]) : text;
    if (cell.drawnAs === look) return;
    cell.drawnAs = look;
    cell.replaceChildren(...drawn(text, [...all, ...codeMarks(text, segment.code)], segment.tags));
  }

  #catchUp(unseen) {
    clearTimeout(this.#timer);
    const stale = [...this.#staleBlocks];
    for (const block of new Set([...stale.filter(inSight), ...stale.slice(0, unseen)])) {
      this.#staleBlocks.delete(block);
      for (const row of block.children) if (!row.hidden) this.update(row.segment);
    }
    if (this.#staleBlocks.size) this.#timer = setTimeout(() => this.#catchUp(BLOCKS_AT_ONCE));
  }
}
