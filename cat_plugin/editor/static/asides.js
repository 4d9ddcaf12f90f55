// Queries and terms as the job lists them, with those on top that were made here and that it does not list yet.

import { idOf } from "./outbox.js";

/** Sends a "change" event. */
export class Asides extends EventTarget {
  queries = [];
  terms = [];

  #job;
  #recorder;
  #storage;
  /** Each {event, place}. An agent acknowledges events before its server has them, so the outbox cannot tell. */
  #pending = [];

  constructor(job, recorder, storage) {
    super();
    this.#job = job;
    this.#recorder = recorder;
    this.#storage = storage;
  }

  async open() {
    [this.#pending] = await this.#storage.read("asides");
    this.follow();
  }

  ask(file, segment, question) {
    this.#add("query", segment, { question }, { file: file.id, position: segment.position });
  }

  suggest(segment, { source, target, note }) {
    this.#add("suggest", segment, { source, target, note });
  }

  withdraw({ id, segment }) {
    this.#add("withdraw", { id: segment }, { withdrawn: id });
  }

  /** Call it when the job has changed. */
  follow() {
    const { queries = [], terms = [] } = this.#job;
    const listed = new Map([...queries, ...terms].map((entry) => [entry.id, entry]));
    const closed = (entry) => entry && (entry.settled ?? entry.state !== "open");
    const arrived = ({ event }) => (event.withdrawn ? closed(listed.get(event.withdrawn)) : listed.has(idOf(event)));
    const done = this.#pending.filter(arrived);
    if (done.length) this.#storage.write(({ asides }) => done.forEach(({ event }) => asides.delete([event.run, event.seq])));
    this.#pending = this.#pending.filter((entry) => !done.includes(entry));

    const withdrawn = new Set(this.#pending.map(({ event }) => event.withdrawn));
    const local = (kind) =>
      this.#pending
        .filter(({ event }) => event.kind === kind)
        .map(({ event, place }) => ({ ...event, ...place, id: idOf(event), state: "open", own: true, pending: true }));
    this.queries = [...queries, ...local("query")].map((one) => (withdrawn.has(one.id) ? { ...one, settled: true } : one));
    this.terms = [...terms, ...local("suggest")].filter(({ id, state }) => !withdrawn.has(id) && state !== "withdrawn");
    this.dispatchEvent(new Event("change"));
  }

  #add(kind, segment, fields, place) {
    const event = this.#recorder.aside(kind, segment, fields);
    this.#pending.push({ event, place });
    this.#storage.write(({ asides }) => asides.put({ event, place }, [event.run, event.seq]));
    this.follow();
  }
}
