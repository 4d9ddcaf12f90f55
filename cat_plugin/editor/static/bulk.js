// Changes to many segments at once, and undoing them, also after the page has been loaded again.

import { announce, button, counted } from "./dom.js";
import { numbered } from "./findings.js";
import { KEEP_SENT_MS } from "./outbox.js";

const KEPT_STEPS = 50;

export class Bulk {
  /** Called after a change or its undoing. */
  onchange = () => {};

  #job;
  #desk;
  #files;
  #storage;
  /** Oldest first, each {at, summary, files, edits}. An edit is [id, check, text before, text after, dismissed]. */
  #steps = [];

  constructor(job, desk, files, storage) {
    this.#job = job;
    this.#desk = desk;
    this.#files = files;
    this.#storage = storage;
  }

  async open() {
    this.#storage.write(({ undo }) => undo.delete(IDBKeyRange.upperBound(Date.now() - KEEP_SENT_MS)));
    const [stored] = await this.#storage.read("undo");
    this.#steps = stored.map((step) => JSON.parse(step));
  }

  /** What `undo` would take back, in words. */
  get last() {
    return this.#steps.at(-1)?.summary;
  }

  /** Make the changes {segment, text} in these files. `left` has, by reason, the segments that could not be changed. */
  apply(files, changes, summary, left = {}) {
    if (changes.length) {
      const desk = this.#desk;
      const edits = changes.map(({ segment: s, text }) => [s.id, s.check, desk.textOf(s, "target"), text, s.dismissed]);
      const at = Math.max(Date.now(), (this.#steps.at(-1)?.at ?? 0) + 1);
      const step = { at, summary, files: files.map(({ id }) => id), edits };
      this.#steps.push(step);
      const oldest = this.#steps.length > KEPT_STEPS && this.#steps.shift();
      this.#storage.write(({ undo }) => {
        undo.put(JSON.stringify(step), at); // far quicker to store than the object
        if (oldest) undo.delete(oldest.at);
      });
      desk.rewrite(changes);
    }
    this.#report(summary, left, changes.length ? [button("Undo", () => this.undo())] : []);
  }

  /** Take back the last change, in the segments that still have its text. */
  async undo() {
    const [step, desk] = [this.#steps.at(-1), this.#desk];
    if (!step) return;
    let files;
    try {
      const own = this.#job.files.filter(({ id }) => step.files.includes(id));
      files = await Promise.all(own.map(({ id }) => this.#files.get(id)));
    } catch (failure) {
      return this.#report(`Nothing was undone. ${failure.message}`);
    }
    if (step !== this.#steps.at(-1)) return;
    const finished = files.find((file) => file.finished || this.#job.finished);
    if (finished) return this.#report(`Nothing was undone, as ${finished.name} is finished.`);
    const segments = new Map(files.flatMap((file) => file.segments).map((segment) => [segment.id, segment]));
    const [changes, left] = [[], []];
    for (const [id, check, before, after, dismissed] of step.edits) {
      const segment = segments.get(id);
      if (segment?.check !== check) continue;
      const untouched = segment.editable && !segment.rivals.length && desk.textOf(segment, "target") === after;
      if (untouched) changes.push({ segment, text: before, dismissed });
      else left.push(segment);
    }
    this.#steps.pop();
    this.#storage.write(({ undo }) => undo.delete(step.at));
    desk.rewrite(changes);
    // The change may be weeks old, and in files that are not on show.
    const where = files.some(({ id }) => id !== desk.file.id) ? ` of ${files.map(({ name }) => name).join(" and ")}` : "";
    const summary = `Undone in ${counted(changes.length, "segment")}${where}: ${step.summary}`;
    this.#report(summary, { "changed or locked since": left });
  }

  #report(summary, left = {}, actions = []) {
    const reasons = Object.entries(left).filter(([, segments]) => segments.length);
    const remarks = reasons.map(([reason, segments]) => ` Left as it was in ${numbered(segments)}: ${reason}.`);
    const hadFocus = document.activeElement.closest("#notice-bulk");
    announce("bulk", [summary, ...remarks, " ", ...actions], () => this.#desk.focus());
    if (hadFocus) this.#desk.focus();
    this.onchange();
  }
}
