// Asks for the checks of postedit/checks, and shows what they find under the field and in the rows.

import { call } from "./api.js";
import { button, byId, element } from "./dom.js";
import { capitalised, openFindings, repetitionKey } from "./findings.js";
import { tagFaults } from "./tags.js";

const TYPING_PAUSE_MS = 400;
const AFTER_FAILURE_MS = 5000;
// Putting a whole large file into one request would hold the page up.
const SOURCES_AT_ONCE = 500;

export class Checks {
  #job;
  #desk;
  #typing;
  #asking;
  #due;
  #refreshing = false;
  /** The findings for the field, with the segment and the text that they are for. */
  #live = null;

  constructor(job, desk) {
    this.#job = job;
    this.#desk = desk;
    for (const name of ["open", "fill"]) desk.addEventListener(name, () => this.#checkFieldIn(0));
    desk.addEventListener("edit", () => this.#checkFieldIn(TYPING_PAUSE_MS));
    desk.addEventListener("save", () => this.#refreshIn(0));
  }

  /** Dismiss the first finding under the field. */
  dismissFirst() {
    byId("findings").querySelector(":not(.quiet) > button")?.click();
  }

  /** Check these segments of a file, by default all of the translator's. Their rows then show what was found. */
  async check(file, segments = file.segments.filter(({ editable }) => editable)) {
    const texts = segments.map(({ target }) => target);
    const results = await this.#ask(file, segments, texts);
    segments.forEach((segment, place) => {
      const shown = openFindings(segment).length;
      segment.checked = { target: texts[place], findings: results[place] };
      if (shown || results[place].length) this.#desk.rows.update(segment);
    });
  }

  #ask(file, segments, texts) {
    const numbers = new Map();
    const drafts = segments.map((segment, place) => {
      const key = repetitionKey(file, segment);
      if (!numbers.has(key)) numbers.set(key, numbers.size);
      const { source, constraints } = segment;
      return { source, target: texts[place], constraints, repetition: numbers.get(key) };
    });
    const { source_lang, target_lang } = this.#job;
    return call("/assist/checks", { source_lang, target_lang, segments: drafts });
  }

  #refreshIn(ms) {
    clearTimeout(this.#due);
    this.#due = setTimeout(() => this.#refresh(), ms);
  }

  /** Check whatever has changed since it was last checked, with its repetitions. */
  async #refresh() {
    if (this.#refreshing) return;
    const { file } = this.#desk;
    const own = file.segments.filter(({ editable }) => editable);
    const changed = own.filter((s) => s.target !== (s.checked?.target ?? ""));
    const stale = new Set(changed.slice(0, SOURCES_AT_ONCE).map(({ source }) => source));
    if (!stale.size) return;
    this.#refreshing = true;
    const due = own.filter(({ source }) => stale.has(source));
    const wait = await this.check(file, due).then(() => 0, () => AFTER_FAILURE_MS);
    this.#refreshing = false;
    this.#refreshIn(wait);
  }

  #checkFieldIn(ms) {
    clearTimeout(this.#typing);
    this.#draw();
    const timer = setTimeout(async () => {
      // One at a time, so that a busy server is asked less often.
      await this.#asking;
      const { file, segment, field } = this.#desk;
      if (!segment || timer !== this.#typing) return;
      const { text } = field;
      const others = file.segments.filter((s) => s !== segment && s.editable && s.source === segment.source);
      const asking = text.trim() ? this.#ask(file, [segment, ...others], [text, ...others.map((s) => s.target)]) : [[]];
      this.#asking = Promise.resolve(asking).catch(() => [[]]);
      const [findings] = await this.#asking;
      if (segment !== this.#desk.segment || text !== field.text) return;
      this.#live = { segment, text, findings };
      this.#draw();
    }, ms);
    this.#typing = timer;
  }

  /** Findings stay in sight while the next are fetched, but only those for the present text can be dismissed. */
  #draw() {
    const { segment, field } = this.#desk;
    const findings = this.#live?.segment === segment ? this.#live.findings : [];
    const dismissed = segment.target === field.text ? segment.dismissed : [];
    const line = ({ problem, detail }) => {
      const isDismissed = dismissed.includes(problem);
      const toggle = () => {
        this.#desk.dismiss(isDismissed ? dismissed.filter((other) => other !== problem) : [...dismissed, problem]);
        this.#draw();
      };
      const action = button(isDismissed ? "Bring back" : "Dismiss", toggle, "plain");
      action.disabled = this.#live.text !== field.text;
      // The lines above name the tags and terms, with buttons to insert them.
      const named = problem === "missing term" || (problem === "tags differ" && tagFaults(segment.source, field.text).any);
      const words = [capitalised(problem), ...(detail && !named ? [": ", element("bdi", {}, detail)] : [])];
      return element("p", { className: isDismissed ? "quiet" : "" }, element("span", {}, ...words), action);
    };
    byId("findings").replaceChildren(...findings.map(line));
  }
}
