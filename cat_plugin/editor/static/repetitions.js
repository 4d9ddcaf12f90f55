// The offer to give a translation that has just been confirmed to the repetitions that have another.

import { button, counted, notice } from "./dom.js";
import { numbered, repetitionsIn } from "./findings.js";

export class Repetitions {
  #job;
  #desk;
  #files;
  #bulk;
  /** What the offer is about, as {file, segment, earlier}. */
  #offer = null;
  #onceConfirmed = new WeakSet();

  constructor(job, desk, files, bulk) {
    this.#job = job;
    this.#desk = desk;
    this.#files = files;
    this.#bulk = bulk;
    desk.addEventListener("open", () => desk.segment.confirmed && this.#onceConfirmed.add(desk.segment));
    desk.addEventListener("confirm", ({ detail }) => this.#consider({ file: desk.file, ...detail }));
    desk.addEventListener("save", () => this.#offer && this.#draw());
  }

  get keys() {
    return { "Ctrl+U": () => this.#update() };
  }

  async #consider(offer) {
    const raise = () => {
      if (!this.#differing(offer).length) return;
      this.#offer = offer;
      this.#draw();
    };
    raise();
    if (!this.#onceConfirmed.has(offer.segment)) return;
    // Only a correction is worth reading the other files for. Offline, the offer covers those at hand.
    const read = new Set(this.#files.loaded.map(({ id }) => id));
    const unread = this.#job.files.filter(({ id, confirmed, finished }) => confirmed && !finished && !read.has(id));
    for (const { id } of unread) await this.#files.get(id).catch(() => {});
    if (unread.length) raise();
  }

  /** By file. If some still have the segment's earlier text, the others differ on purpose. */
  #differing({ file, segment, earlier }) {
    const differs = (other) => other.editable && other.target && other.target !== segment.target && !other.rivals.length;
    const open = this.#files.loaded.filter(({ finished }) => !finished && !this.#job.finished && segment.confirmed);
    const all = open.map((one) => [one, repetitionsIn(one, file, segment).filter(differs)]);
    const followers = all.map(([one, segments]) => [one, segments.filter(({ target }) => target === earlier)]);
    const [some, others] = [followers, all].map((found) => found.filter(([, segments]) => segments.length));
    return some.length ? some : others;
  }

  #draw() {
    const found = this.#differing(this.#offer);
    if (!found.length) return this.#close();
    const { file, segment } = this.#offer;
    const named = (one) => (one === this.#desk.file ? "" : ` of ${one.name}`);
    const places = found.map(([one, segments]) => numbered(segments) + named(one)).join(" and ");
    const text = `Segment ${segment.position + 1}${named(file)} is repeated with another translation in ${places}. `;
    const andReturn = (action) => () => {
      action();
      this.#desk.focus();
    };
    const update = button("Update (Ctrl+U)", andReturn(() => this.#update()));
    notice("repetitions", text, update, button("Leave", andReturn(() => this.#close())));
  }

  #update() {
    if (!this.#offer) return;
    const [found, { segment: model }] = [this.#differing(this.#offer), this.#offer];
    const changes = found.flatMap(([, segments]) => segments.map((segment) => ({ segment, text: model.target })));
    this.#close();
    const summary = `Updated ${counted(changes.length, "repetition")} of segment ${model.position + 1}.`;
    this.#bulk.apply(found.map(([file]) => file), changes, summary);
  }

  #close() {
    this.#offer = null;
    notice("repetitions");
  }
}
