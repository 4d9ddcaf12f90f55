// Asks for the aids of the open segment and hands them to the parts that draw. Typing never waits for an answer.

import { askAid } from "./api.js";
import { Options } from "./options.js";
import { Sidebar } from "./sidebar.js";

const COMPLETION_PAUSE_MS = 600;
const AFTER_FAILURE_MS = 5000;
const MAX_SUGGESTED_TERMS = 1000; // as in assist/messages.py

export class Aids {
  /** Called with the memory's matches for the open segment. */
  onmatches = () => {};

  #desk;
  #outbox;
  #sidebar;
  #options;
  /** What is known about the open segment. An answer for an earlier one is dropped. */
  #open = null;
  #timer;
  /** The terms that translators have added, and the manager has yet to decide on. */
  #suggested = [];

  constructor(job, desk, outbox, asides, sides) {
    this.#desk = desk;
    this.#outbox = outbox;
    this.#sidebar = new Sidebar(desk, sides);
    this.#options = new Options(job, desk, sides);
    desk.addEventListener("open", () => this.#load());
    desk.addEventListener("leave", () => this.#clear());
    desk.addEventListener("edit", () => this.#hint());
    asides.addEventListener("change", () => {
      const open = asides.terms.filter(({ state }) => state === "open").slice(-MAX_SUGGESTED_TERMS);
      const [before, terms] = [this.#suggested, open.map(({ source, target, note }) => ({ source, target, note }))];
      this.#suggested = terms;
      if (desk.segment && JSON.stringify(before) !== JSON.stringify(terms)) this.#load();
    });
    desk.field.onmove = () => this.#hint();
    askAid("help", { source: "" }); // The memory is indexed while the first screen is read.
  }

  get keys() {
    const digits = [..."1234567890"].map((digit, place) => [`Ctrl+${digit}`, () => this.#options.insert(place)]);
    return {
      Tab: () => this.#accept(),
      F4: () => this.#options.focus(),
      F9: () => this.#sidebar.useBestMatch(),
      "Shift+F9": () => this.#sidebar.insertMissingTerm(),
      ...Object.fromEntries(digits),
    };
  }

  search() {
    this.#sidebar.search();
  }

  #clear() {
    this.#open = null;
    clearTimeout(this.#timer);
    this.#sidebar.show({ matches: [], terms: [], suggested: [] });
    this.#options.show([]);
  }

  async #load() {
    this.#clear();
    const { segment, proposal, field } = this.#desk;
    const is = (...conditions) => conditions.includes(proposal?.condition);
    const wanted = { options: is("options", "both"), prediction: is("prediction", "both"), marked: is("marked") };
    const question = { source: segment.source, outputs: proposal?.outputs ?? [], ...wanted };
    const open = (this.#open = { question, completions: [] });
    await this.#outbox.flush(); // What was just confirmed should already help.
    if (open !== this.#open) return;
    const text = field.text;
    const help = await askAid("help", { ...question, text, suggested: this.#suggested });
    if (open !== this.#open) return;
    if (!help) {
      this.#timer = setTimeout(() => this.#load(), AFTER_FAILURE_MS);
      return;
    }
    open.help = help;
    this.onmatches(help.matches);
    this.#sidebar.show(help);
    this.#options.show(help.columns);
    if (field.text === text) field.mark(help.doubts.map(([start, end]) => ({ start, end, name: "doubt" })));
    this.#markSource(null);
    this.#hint();
  }

  async #hint() {
    const [open, { field }] = [this.#open, this.#desk];
    if (!open?.help || field.composing) return;
    const { question, help } = open;
    const [start, cursor] = field.selection;
    if (start < field.length && field.ghost) field.suggest("");
    const state = JSON.stringify([field.text, start, cursor, open.completions]);
    if (open.asking || state === open.asked || !(question.options || question.prediction || help.terms.length)) return;
    [open.asking, open.asked] = [true, state];
    const text = field.text;
    const hint = await askAid("hint", { ...question, completions: open.completions, text, cursor });
    open.asking = false;
    if (open !== this.#open || !hint) return;
    if (field.composing) open.asked = null;
    else if (text === field.text) {
      field.suggest(field.selection[0] === field.length ? hint.completion : "");
      this.#sidebar.check(hint.missing_terms);
      this.#markSource(hint.column);
      if (question.prediction) this.#completeLater(open, text);
    }
    this.#hint();
  }

  /** A local engine is too slow for every key, so it is asked in a pause, once the typing has left its wording. */
  #completeLater(open, text) {
    clearTimeout(this.#timer);
    const prefix = text.slice(0, Math.max(0, text.lastIndexOf(" ")));
    if (open.completed === prefix || open.completions.some((completion) => completion.startsWith(prefix))) return;
    this.#timer = setTimeout(async () => {
      open.completed = prefix;
      open.completions = (await askAid("completions", { segment: this.#desk.segment.id, text: prefix })) ?? [];
      if (open === this.#open) this.#hint();
    }, COMPLETION_PAUSE_MS);
  }

  #markSource(column) {
    const { terms, suggested, columns } = this.#open.help;
    const marks = [...terms, ...suggested].map((term) => ({ ...term, name: "term" }));
    if (columns[column]) marks.push({ ...columns[column], name: "here" });
    if (column !== this.#open.column) this.#desk.rows.markSource(marks);
    this.#open.column = column;
    this.#options.highlight(column);
  }

  /** Where there is prediction, a Tab that comes before its suggestion does not throw the focus out of the field. */
  #accept() {
    const { field } = this.#desk;
    if (field.ghost) this.#desk.insert(field.ghost, "prediction", "tab", [field.length, field.length]);
    return Boolean(this.#open?.question.prediction);
  }
}
