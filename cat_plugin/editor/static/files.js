// The job's files, kept in step with the server by asking what has changed. Work that it lacks stays on top.

import { call } from "./api.js";

const DEFAULTS = {
  target: "",
  version: "",
  confirmed: false,
  editable: true,
  in_trial: true,
  note: "",
  left_out: "",
  match: null,
  tags: {},
  code: [],
  dismissed: [],
};
const [RELAYING_MS, IDLE_MS] = [500, 15_000];
const IDLE_AFTER_MS = 300_000;
const PATIENCE_MS = 10_000;

function withDefaults({ conflicts = [], ...sent }) {
  const segment = { ...DEFAULTS, ...sent };
  const others = conflicts.filter(({ id }) => id !== segment.version);
  segment.rivals = others.length ? [{ id: segment.version, text: segment.target }, ...others] : [];
  return segment;
}

const layout = ({ segments }) => segments.map(({ id, source }) => [id, source]).join();

export class Files {
  /** Why the last attempt to follow failed, if it did. */
  failure = null;
  /** From an agent: how many events the server lacks, and why. */
  relayed = { unsent: 0, trouble: "" };
  /** Called after each attempt to follow, with the `Changes` if any came. */
  onchange = () => {};
  /** Offered a segment and its new state. Gives false to be offered it again later. */
  onnews = () => true;
  /** Called after segments were offered. */
  onoffered = () => {};

  #job;
  #outbox;
  #loaded = new Map();
  #segments = new Map();
  /** By id, states that are not yet taken, with the outbox's tick at which they were last known to hold. */
  #news = new Map();
  #cursor = "";
  #stale = false;
  #offering = false;
  #turn = Promise.resolve();
  #timer;
  /** The server says how often to ask, and says longer when it has many editors. */
  #waitMs = 3000;
  #activeAt = performance.now();

  constructor(job, outbox) {
    this.#job = job;
    this.#outbox = outbox;
    const stir = () => {
      const wasIdle = this.#idle;
      this.#activeAt = performance.now();
      if (wasIdle) this.follow();
    };
    for (const name of ["keydown", "pointermove", "focus"]) addEventListener(name, stir);
    addEventListener("online", () => this.follow());
  }

  async get(id) {
    if (!this.#loaded.has(id)) {
      await this.#inTurn(async () => {
        // The queue goes first, so that what comes back holds all that was done here.
        if (!(await this.#outbox.flush())) throw this.#outbox.failure;
        await this.#read(id);
      });
    }
    return this.#loaded.get(id);
  }

  /** The files that this tab has read. */
  get loaded() {
    return [...this.#loaded.values()];
  }

  /** The version of each segment, in one file or in all that this tab has opened. */
  versions(file) {
    const segments = (file ? [file] : this.loaded).flatMap(({ segments }) => segments);
    return Object.fromEntries(segments.filter((s) => s.editable && s.version).map((s) => [s.id, s.version]));
  }

  /** Ask what has changed, now and from now on. With `reread`, the files are read whole. */
  follow(reread = false) {
    this.#stale ||= reread;
    return this.#inTurn(async () => {
      if (this.#outbox.stopped) return;
      const changes = await this.#ask().catch((failure) => void (this.failure = failure));
      this.onchange(changes);
      this.offerNews();
      this.#plan();
    });
  }

  /** An agent passes events on within a moment, and then the translator should soon read that they are saved. */
  noteUnsent(unsent) {
    this.relayed.unsent = unsent;
    if (this.#relaying) this.#plan();
  }

  offerNews() {
    if (!this.#news.size || this.#offering) return;
    this.#offering = true; // taking news may close a segment, which asks for news
    const ahead = this.#outbox.aheadOfServer();
    for (const [id, { state, tick }] of [...this.#news]) {
      const segment = this.#segments.get(id);
      // A hand-over holds at once, whoever has the newer text.
      if (ahead(id, tick)) this.onnews(segment, { ...segment, editable: state.editable });
      else if (this.onnews(segment, state)) this.#news.delete(id);
    }
    this.#offering = false;
    this.onoffered();
  }

  #plan() {
    clearTimeout(this.#timer);
    const wait = this.#relaying ? RELAYING_MS : Math.max(this.#waitMs, this.#idle ? IDLE_MS : 0);
    this.#timer = setTimeout(() => this.follow(), wait);
  }

  get #relaying() {
    return this.relayed.unsent && !this.relayed.trouble && !this.#outbox.drafting && !this.failure;
  }

  get #idle() {
    return performance.now() - this.#activeAt > IDLE_AFTER_MS;
  }

  #inTurn(step) {
    const done = this.#turn.then(step);
    this.#turn = done.catch(() => {});
    return done;
  }

  async #ask() {
    const outbox = this.#outbox;
    // Events from the middle of a visit travel with its end.
    if (outbox.failure || outbox.unsent.length || !this.#cursor) await outbox.flush(Boolean(outbox.failure));
    const { tick, mark } = outbox;
    const changes = await call("/changes", { cursor: this.#cursor, mark }, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (changes.forgotten) {
      // The server's word is taken only once it has had the chance to hear all of ours.
      if (!(await outbox.flush(true))) throw outbox.failure;
      this.#cursor = "";
      return this.#ask();
    }
    for (const entry of this.#news.values()) entry.tick = tick;
    this.#note(changes.segments, tick);
    const summaries = new Map((changes.job ?? this.#job).files.map((file) => [file.id, file]));
    if (changes.reread || this.#stale) {
      for (const id of this.#loaded.keys()) if (summaries.has(id)) await this.#read(id);
    }
    if (changes.job) {
      Object.assign(this.#job, changes.job);
      for (const file of this.#loaded.values()) {
        if (summaries.has(file.id)) file.finished = summaries.get(file.id).finished;
        else this.#handOver(file);
      }
      outbox.retryRefused();
    }
    [this.#cursor, this.#stale, this.failure] = [changes.cursor, false, null];
    this.#waitMs = 1000 * changes.wait_seconds;
    // A receipt that came meanwhile may be the newer word.
    const unsent = outbox.tick === tick ? changes.unsent : Math.max(changes.unsent, this.relayed.unsent);
    this.relayed = { unsent, trouble: changes.trouble };
    return changes;
  }

  /** The file is no longer the translator's. Its text stays on show. */
  #handOver(file) {
    for (const segment of file.segments) {
      this.#news.delete(segment.id);
      this.onnews(segment, { ...segment, editable: false });
    }
    this.onoffered();
  }

  #note(states, tick) {
    for (const state of states) {
      if (this.#segments.has(state.id)) this.#news.set(state.id, { state: withDefaults(state), tick });
    }
  }

  async #read(id) {
    const { tick } = this.#outbox;
    const [content, known] = [await call(`/files/${id}`), this.#loaded.get(id)];
    if (known && layout(known) === layout(content)) return this.#note(content.segments, tick);
    // A restored server may have given the ids to another text.
    const file = { ...content, segments: content.segments.map(withDefaults) };
    this.#loaded.set(id, file);
    for (const segment of file.segments) {
      this.#segments.set(segment.id, segment);
      this.#news.delete(segment.id);
    }
  }
}
