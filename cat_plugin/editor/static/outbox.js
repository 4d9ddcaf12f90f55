// The durable queue of unsent events, the one slot for the draft of the open segment, and what was sent before.
//
// The draft is the Close that would end the visit now. It is stored in one transaction with the events before it,
// so after a crash it simply joins the queue.

import { call } from "./api.js";
import { Storage } from "./storage.js";

const BATCH_EVENTS = 1000;
export const KEEP_SENT_MS = 30 * 86_400_000; // KEEP_SENT_DAYS in postedit/protocol.py
const [BAD_REQUEST, TOO_LARGE] = [400, 413];

const key = (event) => [event.run, event.seq];
export const idOf = ({ run, seq }) => `${run}:${seq}`;
const isSave = (event) => typeof event?.text === "string";
const isAside = ({ kind }) => ["query", "suggest", "withdraw"].includes(kind);
/** Many events are far quicker to store as one text. Under the key of the last, it goes when all have been sent. */
const packed = (events) => (events.length > 1 ? JSON.stringify(events) : events[0]);
const unpacked = (records) => records.flatMap((record) => (typeof record === "string" ? JSON.parse(record) : record));

/** What was typed expires on the server, and a copy here would outlive that. As `at_level` in postedit/events.py. */
function withoutKeystrokes({ position, deleted, inserted, origin, query, ...event }) {
  if (event.kind === "key") event.key = "";
  if (event.level === "keystrokes") event.level = "timing";
  return event;
}

export class Outbox {
  queue = [];
  /** Why the last attempt to send failed, if it did. */
  failure = null;
  durable = true;
  /** Stands for all that the server has acknowledged. */
  mark = "";
  /** Rises whenever a text, query or term is acknowledged. */
  tick = 0;
  /** Called when what is unsent may have changed, with the receipt if there is one. */
  onchange = () => {};
  /** Called when another tab takes the job over. */
  onsuperseded = () => {};
  stopped = false;
  storage = new Storage();

  #draft = null;
  #sending = null;
  #refused = new Map();
  #texts = [];
  #ticks = new Map();

  async open(job, onblocked) {
    const name = `tryandsee.${job.id}`;
    const tabs = new BroadcastChannel(name);
    tabs.postMessage("The newest tab owns the queue.");
    tabs.onmessage = () => {
      this.stopped = true;
      this.onsuperseded();
    };
    const onfailure = () => {
      this.durable = false;
      this.onchange();
    };
    await this.storage.open(name, { onblocked, onfailure });
    const expired = IDBKeyRange.upperBound([Date.now() - KEEP_SENT_MS]);
    this.storage.write(({ sent, texts }) => [sent, texts].forEach((store) => store.delete(expired)));
    const stored = await this.storage.read("events", "draft", "refused", "texts", "mark");
    const [events, drafts, refused, texts, [mark = ""]] = stored;
    Object.assign(this, { queue: unpacked(events), mark });
    for (const entry of refused) this.#refused.set(idOf(entry.event), entry);
    const saves = [...unpacked(texts), ...this.queue.filter(isSave)];
    this.#texts = [...new Map(saves.map((save) => [idOf(save), save])).values()];
    this.add(drafts, null);
    addEventListener("pagehide", () => this.#sendLastWords());
  }

  /** The saves, queries and terms that are waiting to be sent. */
  get unsent() {
    return this.queue.filter((event) => isSave(event) || isAside(event));
  }

  /** Whether the open segment holds a text that only this browser has. */
  get drafting() {
    return isSave(this.#draft);
  }

  /** Translations that the server would not take, as {event, reason}. */
  get refused() {
    return [...this.#refused.values()].filter(({ event }) => event.text);
  }

  /** The saves made in this browser, oldest first. */
  get saves() {
    return [...this.#texts];
  }

  /** Gives a test of whether an answer, asked for at some `tick`, may lack a segment's text from here. */
  aheadOfServer() {
    const unsent = new Set(this.queue.filter(isSave).map(({ segment }) => segment));
    return (segment, tick) => unsent.has(segment) || this.#ticks.get(segment) > tick;
  }

  add(events, draft) {
    if (this.stopped) return;
    for (const event of events) {
      this.queue.push(event);
      if (isSave(event)) this.#texts.push(event);
    }
    this.#draft = draft;
    this.storage.write((stores) => {
      if (events.length) stores.events.put(packed(events), key(events.at(-1)));
      if (draft) stores.draft.put(draft, 0);
      else stores.draft.clear();
    });
    this.onchange();
  }

  /** Send all that is queued, or with `always` even an empty batch. Gives whether it arrived. */
  async flush(always = false) {
    while (this.#sending) {
      if (!(await this.#sending)) return false;
    }
    if (!this.queue.length && !always) return true;
    this.#sending = this.#send().finally(() => (this.#sending = null));
    return this.#sending;
  }

  /** What was refused may be taken once the job has changed. It stays listed until it is. */
  retryRefused() {
    const queued = new Set(this.queue.map(idOf));
    for (const [name, { event }] of this.#refused) if (!queued.has(name)) this.queue.push(event);
    this.flush();
  }

  forgetRefused() {
    this.#refused.clear();
    this.storage.write((stores) => stores.refused.clear());
    this.onchange();
  }

  async #send() {
    let size = BATCH_EVENTS;
    do {
      if (this.stopped) return false;
      const batch = this.queue.slice(0, size);
      try {
        const receipt = await call("/events", { events: batch, mark: this.mark });
        if (receipt.forgotten) await this.#queueSentAgain();
        this.#settle(batch, receipt);
      } catch (failure) {
        if (!batch.length || ![BAD_REQUEST, TOO_LARGE].includes(failure.status)) {
          this.failure = failure;
          this.onchange();
          return false;
        }
        // Halving finds the one event that spoils a batch.
        if (batch.length > 1) size = Math.ceil(batch.length / 2);
        else this.#settle(batch, { rejected: [{ index: 0, reason: failure.message }], mark: this.mark });
      }
    } while (this.queue.length);
    return true;
  }

  /** The server has been restored from a backup. */
  async #queueSentAgain() {
    const events = (await this.storage.read("sent")).flat(2);
    this.queue = this.queue.concat(events);
    this.storage.write((stores) => {
      for (const event of events) stores.events.put(event, key(event));
      stores.sent.clear();
    });
  }

  #settle(batch, receipt) {
    const refused = receipt.rejected.map(({ index, reason }) => ({ event: batch[index], reason }));
    const places = new Set(receipt.rejected.map(({ index }) => index));
    const taken = batch.filter((_, place) => !places.has(place));
    const forgiven = taken.filter((event) => this.#refused.delete(idOf(event)));
    for (const entry of refused) this.#refused.set(idOf(entry.event), entry);
    const saves = batch.filter(isSave);
    for (const { segment } of saves) this.#ticks.set(segment, ++this.tick);
    if (batch.some(isAside)) this.tick++;
    Object.assign(this, { failure: null, mark: receipt.mark });
    this.queue.splice(0, batch.length);
    this.storage.write((stores) => {
      for (const entry of refused) stores.refused.put(entry, key(entry.event));
      for (const event of forgiven) stores.refused.delete(key(event));
      for (const event of batch) stores.events.delete(key(event));
      // Until now the queue held them.
      if (saves.length) stores.texts.put(packed(saves), [Date.now(), ...key(saves.at(-1))]);
      // An agent gives no mark: it keeps the events itself.
      if (taken.length && this.mark) stores.sent.put(taken.map(withoutKeystrokes), [Date.now(), ...key(taken[0])]);
      stores.mark.put(this.mark, 0);
    });
    this.onchange({ ...receipt, refusedText: refused.some(({ event }) => isSave(event)) });
  }

  /** Nobody will hear the answer, so all stays queued. Events that arrive twice count once. */
  #sendLastWords() {
    if (this.stopped) return;
    this.stopped = true;
    const events = this.#draft ? [...this.queue, this.#draft] : this.queue;
    if (events.length) call("/events", { events }, { keepalive: true }).catch(() => {});
  }
}
