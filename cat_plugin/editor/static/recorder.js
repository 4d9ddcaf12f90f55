// Turns what the translator does into the events of postedit/events.py, and no more than their level allows.

import { Level, lower } from "./level.js";
import { idOf } from "./outbox.js";
import { remember, setting } from "./settings.js";

const randomId = () => Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join("");

export const now = () => ({ at: Date.now(), ms: Math.round(performance.now()) });

export class Recorder {
  /** Called when timing stops or resumes in mid-visit, to end the visit and open the next. */
  onswitch = () => {};

  #outbox;
  #job;
  #device = setting("device") ?? remember("device", randomId());
  // Runs sort by their start, so that the queue is read back in order.
  #run = `${Date.now().toString(36)}-${randomId()}`;
  #seq = 0;
  #visit = null;

  constructor(outbox, job) {
    this.#outbox = outbox;
    this.#job = job;
    this.chosen = new Level(job, outbox);
    this.paused = setting(`${job.id}.paused`, false);
  }

  get level() {
    return this.chosen.now;
  }

  /** Less logging holds at once, and so does resuming. A higher level begins with the next visit. */
  choose(level, paused) {
    const resumed = this.paused && !paused;
    this.chosen.choose(level);
    this.paused = remember(`${this.#job.id}.paused`, paused);
    if (!this.#visit) return;
    const [wasTimed, isTimed] = [this.#visit.level !== "text", this.#levelNow() !== "text"];
    if (wasTimed ? !isTimed : isTimed && resumed) this.onswitch();
    else this.#visit.level = lower(this.#visit.level, this.#levelNow());
    if (wasTimed && !isTimed) this.#record("pause");
  }

  /** An `instant` visit is the editor's own doing. It is known to take no time, even during a pause. */
  open(segment, draw, { since = now(), instant = false } = {}) {
    const level = instant ? lower(this.level, "timing") : this.#levelNow();
    this.#visit = { segment, base: segment.version, level, text: null, time: instant ? since : null };
    this.#record("open", { draw, level }, since);
  }

  /** `unsaved` is the text to keep should the visit end now, or null. */
  edit({ length, ...keystroke }, unsaved) {
    this.#visit.text = unsaved;
    if (this.#visit.level === "text") this.#outbox.add([], this.#closing());
    else this.#record("edit", this.#visit.level === "keystrokes" ? { length, ...keystroke } : { length });
  }

  discard() {
    this.#record("discard");
  }

  aid(name, query) {
    this.#record("aid", this.#visit?.level === "keystrokes" ? { name, query } : { name });
  }

  focus(gained) {
    if (this.#visit?.level !== "text") this.#record("focus", { gained });
  }

  /** A key or a click that changed no text. */
  gesture(kind, fields) {
    if (this.#visit?.level === "keystrokes") this.#record(kind, fields);
  }

  /** End the visit, and give the id of the version that it may have made. */
  close(save) {
    const event = { ...this.#closing(), ...save };
    this.#seq++;
    this.#visit = null;
    this.#send([event]);
    return idOf(event);
  }

  /** Save the changes {segment, text, dismissed} without visiting their segments. Gives the versions' ids. */
  bulk(changes) {
    const events = changes.map(({ segment, text, dismissed }) => {
      const save = { bulk: true, text, confirmed: segment.confirmed, base: segment.version };
      return this.#apart("close", segment, dismissed?.length ? { ...save, dismissed } : save);
    });
    this.#store(events);
    setTimeout(() => this.#outbox.flush()); // so large a request need not hold up the rows
    return events.map(idOf);
  }

  /** A query or term, or its withdrawal. Gives the event. */
  aside(kind, segment, fields) {
    const event = this.#apart(kind, segment, fields);
    this.#send([event]);
    return event;
  }

  /** An event that is no part of a visit, and so has no time. */
  #apart(kind, { id: segment, check }, fields) {
    return { kind, device: this.#device, run: this.#run, seq: this.#seq++, segment, check, at: Date.now(), ...fields };
  }

  #store(events) {
    this.#outbox.add(events, this.#visit && this.#closing());
  }

  #send(events) {
    this.#store(events);
    this.#outbox.flush();
  }

  #levelNow() {
    return this.paused ? "text" : this.level;
  }

  #record(kind, fields, time) {
    if (!this.#visit) return;
    const event = this.#next(kind, fields, time);
    this.#seq++;
    this.#store([event]);
  }

  #closing() {
    return this.#next("close", { text: this.#visit.text, base: this.#visit.base });
  }

  #next(kind, fields, { at, ms } = this.#visit.time ?? now()) {
    const { segment, level } = this.#visit;
    const identity = { device: this.#device, run: this.#run, seq: this.#seq };
    const place = { segment: segment.id, check: segment.check };
    return { kind, ...identity, ...place, at, ms: level === "text" ? null : ms, ...fields };
  }
}
