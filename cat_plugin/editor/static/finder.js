// Find and replace, in the rows that are shown. It opens no segment, so it reads no proposal that has not been shown.

import { byId, counted, focusAndSelect } from "./dom.js";
import { localesOf, sidesOf } from "./filter.js";
import { composes } from "./keys.js";
import { patternFor, replaced } from "./search.js";
import { marksOf, withoutTags } from "./tags.js";

const order = ({ segment, side, nth }) => [segment.position, side === "source" ? 0 : 1, nth];
const precedes = (one, other) => (one.map((part, place) => part - other[place]).find(Boolean) ?? 0) < 0;
/** Isolated, or right-to-left text would draw the number after it inside the quotes. */
const quoted = (text) => `“\u2068${text}\u2069”`;

export class Finder {
  #job;
  #desk;
  #bulk;
  #pattern = null;
  /** The match that is pointed at, as {segment, side, nth}. */
  #current = null;

  constructor(job, desk, bulk) {
    this.#job = job;
    this.#desk = desk;
    this.#bulk = bulk;
    const clicks = {
      "find-open": () => this.#open(false),
      "replace-open": () => this.#open(true),
      "find-next": () => this.#step(1),
      "find-previous": () => this.#step(-1),
      "find-close": () => this.close(),
      "replace-one": () => this.#replaceOne(),
      "replace-all": () => this.#replaceAll(),
      "replace-undo": () => bulk.undo(),
    };
    for (const [id, action] of Object.entries(clicks)) byId(id).onclick = action;
    for (const id of ["find-text", "find-side", "find-case", "find-words"]) byId(id).oninput = () => this.#search();
    const onEnter = (action) => (event) => {
      if (event.key !== "Enter" || composes(event)) return;
      event.preventDefault(); // or it would reach the segment that it opens
      action({ shift: event.shiftKey, ctrl: event.ctrlKey || event.metaKey });
    };
    byId("find-text").onkeydown = onEnter(({ shift, ctrl }) =>
      ctrl ? desk.goTo(this.#current?.segment) : this.#step(shift ? -1 : 1),
    );
    byId("replace-text").onkeydown = onEnter(({ ctrl }) => (ctrl ? this.#replaceAll() : this.#replaceOne()));
    // Replacing is work on other segments, so it is none of the open one's time.
    byId("finder").addEventListener("focusin", () => this.#replacing && desk.rest());
    desk.addEventListener("narrow", () => this.#point(null));
    bulk.onchange = () => {
      Object.assign(byId("replace-undo"), { disabled: !bulk.last, title: bulk.last ?? "" });
      if (this.#pattern) this.#point(this.#current);
    };
    bulk.onchange();
  }

  get keys() {
    return { "Ctrl+F": () => this.#open(false), "Ctrl+H": () => this.#open(true) };
  }

  close() {
    byId("finder").hidden = true;
    this.#pattern = null;
    this.#point(null);
    this.#desk.focus();
  }

  get #replacing() {
    return !byId("replacer").hidden;
  }

  get #sides() {
    return this.#replacing ? ["target"] : sidesOf(byId("find-side"));
  }

  #open(replacing) {
    const [box, { selected }] = [byId("find-text"), this.#desk];
    if (selected) box.value = selected;
    [byId("finder").hidden, byId("replacer").hidden, byId("find-side").hidden] = [false, !replacing, replacing];
    focusAndSelect(box);
    if (replacing) this.#desk.rest();
    else this.#desk.wake();
    this.#search();
  }

  #search() {
    const [matchCase, wholeWords] = ["find-case", "find-words"].map((id) => byId(id).checked);
    const options = { matchCase, wholeWords, locales: localesOf(this.#job, this.#sides) };
    [this.#pattern, this.#current] = [patternFor(byId("find-text").value, options), null];
    this.#step(1);
  }

  /** Each text on show that has a match, in order, as {segment, side, count}. */
  #cells() {
    const [desk, sides, cells] = [this.#desk, this.#sides, []];
    for (const segment of this.#pattern && desk.file ? desk.shown : []) {
      for (const side of sides) {
        const count = desk.textOf(segment, side).match(this.#pattern)?.length;
        if (count) cells.push({ segment, side, count });
      }
    }
    return cells;
  }

  /** Point at the next or previous match, going round. The first is looked for from the open segment. */
  #step(by, from = this.#current) {
    const cells = this.#cells();
    const here = from ? order(from) : [this.#desk.segment?.position ?? 0, 0, -1];
    const ends = (cell) => [0, cell.count - 1].map((nth) => ({ ...cell, nth }));
    const same = from && cells.find(({ segment, side }) => segment === from.segment && side === from.side);
    let next;
    if (same && from.nth + by >= 0 && from.nth + by < same.count) next = { ...same, nth: from.nth + by };
    else if (!cells.length) next = null;
    else if (by > 0) next = ends(cells.find((cell) => precedes(here, order(ends(cell)[0]))) ?? cells[0])[0];
    else next = ends(cells.findLast((cell) => precedes(order(ends(cell)[1]), here)) ?? cells.at(-1))[1];
    if (next) this.#desk.rows.scrollTo(next.segment);
    this.#point(next, cells);
  }

  #point(match, cells = this.#cells()) {
    const isHere = ({ segment, side }) => segment === match?.segment && side === match.side;
    const place = cells.findIndex((cell) => isHere(cell) && match.nth < cell.count);
    const sum = (some) => some.reduce((total, { count }) => total + count, 0).toLocaleString("en");
    const [pattern, sides] = [this.#pattern, this.#sides];
    this.#current = place < 0 ? null : match;
    let count = cells.length ? `${sum(cells)} found` : "Not found";
    if (this.#current) count = `${sum([...cells.slice(0, place), { count: match.nth + 1 }])} of ${sum(cells)}`;
    byId("find-count").textContent = pattern ? count : "";
    const marks = (segment, side, text) => {
      const found = sides.includes(side) ? marksOf(text, pattern, "found") : [];
      if (place >= 0 && isHere({ segment, side }) && found[match.nth]) found[match.nth].name = "found current";
      return found;
    };
    this.#desk.highlight("find", pattern && marks);
  }

  #replaceOne() {
    const match = this.#current;
    if (!match) return this.#step(1);
    const count = () => this.#desk.textOf(match.segment, "target").match(this.#pattern)?.length ?? 0;
    const before = count();
    this.#replace([match.segment], match.nth);
    // The replacement may itself hold what is looked for.
    this.#step(1, { ...match, nth: match.nth + count() - before });
  }

  #replaceAll() {
    if (this.#pattern) this.#replace(this.#cells().map(({ segment }) => segment));
  }

  #replace(segments, nth = null) {
    const desk = this.#desk;
    const [typed, replacement] = ["find-text", "replace-text"].map((id) => withoutTags(byId(id).value));
    const wanted = { pattern: this.#pattern, typed, replacement, locale: this.#job.target_lang };
    const [changes, barred, spared] = [[], [], []];
    let made = 0;
    for (const segment of segments) {
      if (desk.readOnly || !segment.editable || segment.rivals.length) {
        barred.push(segment);
        continue;
      }
      const before = desk.textOf(segment, "target");
      const result = replaced(before, segment.code, wanted, nth);
      if (result.spared) spared.push(segment);
      if (result.text === before) continue;
      changes.push({ segment, text: result.text });
      made += result.made;
    }
    const times = `${counted(made, "time")} in ${counted(changes.length, "segment")}`;
    const summary = made ? `Replaced ${quoted(typed)} with ${quoted(replacement)} ${times}.` : "Nothing was replaced.";
    this.#bulk.apply([desk.file], changes, summary, {
      "locked, finished or in conflict": barred,
      "a tag or code would be damaged, or no text be left": spared,
    });
  }
}
