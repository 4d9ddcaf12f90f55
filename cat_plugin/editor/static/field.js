// The target field. A plain text area does the typing, so input methods, spell check and right-to-left text are the
// browser's own; a backdrop with the same layout draws tags, marks and the prediction. Places count code points.

import { byId, element } from "./dom.js";
import { coded, codeMarks, drawn, labelled, shown } from "./tags.js";

const KEPT_STEPS = 50;
const LETTERS = new Intl.Segmenter();

const isHighSurrogate = (text, at) => (text.charCodeAt(at) & 0xfc00) === 0xd800;

export class Field {
  area = byId("target");
  composing = false;
  /** Called with {length, position, deleted, inserted, origin}. */
  onedit = () => {};
  onmove = () => {};
  /** Gives the marks of searches in a text. */
  highlights = () => [];

  #chars = [];
  #marks = [];
  /** The segment's code, which is kept whole like a tag. */
  #code = [];
  #ghost = "";
  #selected = [0, 0];
  #dragging = false;
  #undo = [];
  #redo = [];
  #typingAt = null;
  #owner = null;
  #pasts = new WeakMap();

  constructor() {
    const on = (name, listener) => this.area.addEventListener(name, listener);
    on("beforeinput", (event) => {
      this.#selected = [this.area.selectionStart, this.area.selectionEnd];
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      this.travel(event.inputType === "historyUndo");
    });
    on("keydown", (event) => this.#step(event));
    on("input", (event) => this.#typed(event));
    on("compositionstart", () => {
      this.composing = true;
      this.suggest("");
    });
    on("compositionend", () => {
      this.composing = false;
      this.onmove();
    });
    on("pointerdown", () => (this.#dragging = true));
    addEventListener("pointerup", () => {
      if (this.#dragging) this.#keepOutOfLabels();
      this.#dragging = false;
    });
    document.addEventListener("selectionchange", () => this.#dragging || this.#keepOutOfLabels());
  }

  get text() {
    return this.#chars.join("");
  }

  get length() {
    return this.#chars.length;
  }

  get selection() {
    return [this.#place(this.area.selectionStart), this.#place(this.area.selectionEnd)];
  }

  get ghost() {
    return this.#ghost;
  }

  slice(start, end) {
    return this.#chars.slice(start, end).join("");
  }

  /** Start afresh. This is no edit. Undo still reaches what the field held before for the same `owner`. */
  load(text, owner, code) {
    this.#code = code;
    if (this.#undo.length) this.#pasts.set(this.#owner, [...this.#undo, this.#chars]);
    const past = this.#pasts.get(owner) ?? [];
    [this.#owner, this.#chars] = [owner, [...text]];
    this.#undo = (past.at(-1)?.join("") === text ? past.slice(0, -1) : past).slice(-KEPT_STEPS);
    [this.#marks, this.#redo, this.#ghost, this.#typingAt] = [[], [], "", null];
    this.#draw(0);
  }

  replace(inserted, origin, range) {
    this.change(inserted, origin, range);
    this.area.focus();
  }

  /** As `replace`, but the focus stays where it is. */
  change(inserted, origin, [start, end] = this.selection) {
    this.#typingAt = null;
    this.#remember();
    this.#apply(start, end, inserted, origin);
  }

  redraw() {
    this.#draw();
  }

  /** Marks {start, end, name} follow the text, and go when their words are edited. */
  mark(marks) {
    this.#marks = marks;
    this.#draw();
  }

  suggest(ghost) {
    this.#ghost = ghost;
    this.#draw();
  }

  /** Undo or redo. The browser's own history would not survive the insertion of a tag. */
  travel(back) {
    const [from, to] = back ? [this.#undo, this.#redo] : [this.#redo, this.#undo];
    const [chars, other] = [this.#chars, from.pop()];
    if (!other) return;
    to.push(chars);
    const shorter = Math.min(chars.length, other.length);
    let [start, kept] = [0, 0];
    while (start < shorter && chars[start] === other[start]) start++;
    while (kept < shorter - start && chars.at(-1 - kept) === other.at(-1 - kept)) kept++;
    this.#typingAt = null;
    this.#apply(start, chars.length - kept, other.slice(start, other.length - kept).join(""), "key");
  }

  #typed({ inputType = "" }) {
    const [before, after] = [labelled(this.text), this.area.value];
    if (before === after) return;
    // The selection before and the caret after tell which of two like letters was changed.
    const caret = this.area.selectionEnd;
    let [from, kept] = [0, 0];
    const latest = this.composing ? caret : Math.min(this.#selected[0], caret);
    while (from < latest && before[from] === after[from]) from++;
    const most = Math.min(after.length - caret, before.length - from);
    while (kept < most && before.at(-1 - kept) === after.at(-1 - kept)) kept++;
    if (isHighSurrogate(before, from - 1)) from--;
    if (kept && isHighSurrogate(before, before.length - kept - 1)) kept--;
    const to = before.length - kept;

    // A label is deleted whole, unless deleting the word before it only grazed its invisible first character.
    let end = this.#place(before[to - 1] === "\u2066" && from < to - 1 && this.#inLabel(to) ? to - 1 : to);
    let start = from < to && this.#inLabel(from) ? this.#place(from) - 1 : this.#place(from);
    if (start < end && inputType.startsWith("delete") && !this.composing) {
      [start, end] = [this.#codeAround(start)?.start ?? start, this.#codeAround(end)?.end ?? end];
    }
    const inserted = coded(after.slice(from, after.length - kept).toWellFormed());
    const origin = /Paste|Drop/.test(inputType) ? "paste" : "key";
    if (origin === "paste" || this.#typingAt !== end || (inserted === " " && !this.composing)) this.#remember();
    this.#typingAt = start + [...inserted].length;
    this.#apply(start, end, inserted, origin);
  }

  #remember() {
    this.#undo.push(this.#chars);
    this.#redo = [];
  }

  #apply(position, end, inserted, origin) {
    const [added, deleted] = [[...inserted], this.slice(position, end)];
    const shift = added.length - (end - position);
    const follows = position === this.length && this.#ghost.startsWith(inserted);
    this.#ghost = follows ? this.#ghost.slice(inserted.length) : "";
    this.#chars = this.#chars.slice(0, position).concat(added, this.#chars.slice(end));
    this.#marks = this.#marks
      .filter((mark) => mark.end <= position || end <= mark.start)
      .map((mark) => (mark.start < end ? mark : { ...mark, start: mark.start + shift, end: mark.end + shift }));
    this.#draw(position + added.length);
    if (deleted || inserted) this.onedit({ length: this.length, position, deleted, inserted, origin });
  }

  #draw(caret) {
    const text = this.text;
    if (caret !== undefined && !this.composing && this.area.value !== labelled(text)) {
      this.area.value = labelled(text);
      this.#select(this.#offset(caret), this.#offset(caret));
    }
    const ghost = element("span", { id: "ghost" }, labelled(this.#ghost));
    // The break keeps the ghost from pulling a typed word to the next line; the last character gives an empty last
    // line its height.
    const marks = [...this.#marks, ...this.highlights(text), ...codeMarks(text, this.#code)];
    byId("backdrop").replaceChildren(...drawn(text, marks), element("wbr"), ghost, "\u200b");
  }

  /** Among labels, an arrow moves by one letter or label in reading order. Firefox would skip a place beside each. */
  #step(event) {
    const { key, shiftKey, ctrlKey, altKey, metaKey } = event;
    if (!/^Arrow(Left|Right)$/.test(key) || ctrlKey || altKey || metaKey || this.composing) return;
    if (this.area.value === this.text) return;
    event.preventDefault();
    const forward = (key === "ArrowRight") !== this.area.matches(":dir(rtl)");
    const [start, end] = this.selection;
    const [anchor, caret] = this.area.selectionDirection === "backward" ? [end, start] : [start, end];
    const letter = LETTERS.segment(this.text).containing(this.slice(0, caret).length - (forward ? 0 : 1));
    let place = caret + (forward ? 1 : -1) * [...(letter?.segment ?? "")].length;
    if (start < end && !shiftKey) place = forward ? end : start;
    const [from, to] = [shiftKey ? anchor : place, place].map((one) => this.#offset(Math.max(0, one)));
    this.area.setSelectionRange(Math.min(from, to), Math.max(from, to), to < from ? "backward" : "forward");
  }

  #keepOutOfLabels() {
    if (document.activeElement !== this.area || this.composing) return;
    const [start, end] = [this.area.selectionStart, this.area.selectionEnd].map((offset, side) => {
      const place = this.#place(offset);
      const unit = this.#inLabel(offset) ? { start: place - 1, end: place } : this.#codeAround(place);
      if (!unit) return offset;
      const [left, right] = [this.#offset(unit.start), this.#offset(unit.end)];
      const forward = this.#dragging ? right - offset < offset - left : offset > this.#selected[side];
      return forward ? right : left;
    });
    this.#select(start, end);
    this.onmove();
  }

  #select(start, end) {
    const { selectionStart, selectionEnd, selectionDirection } = this.area;
    if (start !== selectionStart || end !== selectionEnd) this.area.setSelectionRange(start, end, selectionDirection);
    this.#selected = [start, end];
  }

  /** The place in the text for an offset in the text area; from within a label, the place after it. */
  #place(offset) {
    let place = 0;
    for (let reached = 0; reached < offset && place < this.length; place++) reached += shown(this.#chars[place]).length;
    return place;
  }

  #offset(place) {
    return labelled(this.slice(0, place)).length;
  }

  #codeAround(place) {
    return codeMarks(this.text, this.#code).find(({ start, end }) => start < place && place < end);
  }

  #inLabel(offset) {
    return this.#offset(this.#place(offset)) !== offset;
  }
}
