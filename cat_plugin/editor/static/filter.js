// Narrowing the file to some of its rows, and going to a segment by its number.

import { byId, focusAndSelect } from "./dom.js";
import { hasTagFault, needsConfirming, openFindings } from "./findings.js";
import { patternFor } from "./search.js";
import { marksOf } from "./tags.js";

export const sidesOf = (select) => (select.value === "both" ? ["source", "target"] : [select.value]);
export const localesOf = (job, sides) => sides.map((side) => job[`${side}_lang`]);

export class Filter {
  #job;
  #desk;
  #tests;
  #fits = () => true;

  constructor(job, desk) {
    this.#job = job;
    this.#desk = desk;
    const queried = ({ id }) => desk.rows.queried.has(id);
    const flagged = (segment) => segment.rivals.length || hasTagFault(segment) || openFindings(segment).length;
    this.#tests = {
      all: () => true,
      unconfirmed: needsConfirming,
      flagged: (segment) => segment.editable && (flagged(segment) || queried(segment)),
      queried,
    };
    for (const id of ["filter-text", "filter-side", "filter-state"]) byId(id).oninput = () => this.#apply();
    byId("filter").onsubmit = (event) => {
      event.preventDefault();
      this.#apply();
      desk.open(desk.file?.segments.find((segment) => segment.editable && this.#fits(segment)));
    };
    byId("filter-clear").onclick = () => {
      this.clear();
      desk.focus();
    };
    byId("go").onsubmit = (event) => {
      event.preventDefault();
      desk.goTo(desk.file?.segments.find(({ position }) => position + 1 === byId("go-number").valueAsNumber));
      byId("go").reset();
    };
    desk.rows.onhidden = () => this.clear();
    desk.addEventListener("file", () => {
      byId("go-number").max = desk.file.segments.at(-1).position + 1;
      this.clear();
    });
  }

  get keys() {
    return { "Ctrl+Shift+F": () => this.#filterBySelection(), "Ctrl+G": () => focusAndSelect(byId("go-number")) };
  }

  clear() {
    byId("filter").reset();
    this.#apply();
  }

  /** With nothing selected, a second press clears the filter. */
  #filterBySelection() {
    const [box, { selected }] = [byId("filter-text"), this.#desk];
    if (!selected && document.activeElement === box) return this.clear();
    if (selected) box.value = selected;
    focusAndSelect(box);
    this.#apply();
  }

  /** The rows are chosen now, so that none vanishes while it is worked on. */
  #apply() {
    const desk = this.#desk;
    if (!desk.file) return;
    const sides = sidesOf(byId("filter-side"));
    const pattern = patternFor(byId("filter-text").value, { locales: localesOf(this.#job, sides) });
    const [state, { segments }] = [byId("filter-state").value, desk.file];
    const holds = (segment) => !pattern || sides.some((side) => desk.textOf(segment, side).search(pattern) >= 0);
    const narrows = Boolean(pattern) || state !== "all";
    const fitting = new Set(narrows ? segments.filter((segment) => this.#tests[state](segment) && holds(segment)) : []);
    this.#fits = (segment) => !narrows || fitting.has(segment);
    const counts = [fitting.size, segments.length].map((number) => number.toLocaleString("en"));
    byId("filter-count").textContent = narrows ? `${counts[0]} of ${counts[1]}` : "";
    byId("filter-clear").hidden = !narrows;
    const marks = (_, side, text) => (sides.includes(side) ? marksOf(text, pattern, "found") : []);
    desk.narrow(narrows ? fitting : null);
    desk.highlight("filter", pattern && marks);
  }
}
