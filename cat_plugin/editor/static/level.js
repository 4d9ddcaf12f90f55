// The translator's logging level. The server keeps it for all their jobs; this browser only until the server has it.

import { call } from "./api.js";
import { remember, setting } from "./settings.js";

export const LEVELS = ["text", "timing", "keystrokes"];
const RETRY_MS = 3000;

export const lower = (one, other) => LEVELS[Math.min(LEVELS.indexOf(one), LEVELS.indexOf(other))];

export class Level {
  /** Called when the server has answered a choice. */
  onchange = () => {};

  #job;
  #outbox;
  #unsent;
  #sending = false;

  constructor(job, outbox) {
    this.#job = job;
    this.#outbox = outbox;
    const kept = setting(`${job.id}.level`, null);
    // Release 0.1.0 kept a bare level here, chosen or not. It was a choice if it is below the job's.
    if (typeof kept !== "string") this.#keep(kept);
    else this.#keep(lower(kept, job.level) === job.level ? null : { level: kept, was: job.level });
  }

  /** The most that may be logged now. */
  get now() {
    const { level, project_level: highest } = this.#job;
    if (!this.#unsent) return level;
    return lower(this.#unsent.level, this.#unsent.was === level ? (highest ?? level) : level);
  }

  choose(level) {
    if (level !== this.now) this.#keep({ level, was: this.#job.level });
  }

  #keep(choice) {
    this.#unsent = remember(`${this.#job.id}.level`, choice);
    this.#send();
  }

  async #send() {
    const choice = this.#unsent;
    if (!choice || this.#sending) return;
    this.#sending = true;
    // The server drops what is above its level, and work from before a lower choice may be paid by its times.
    if (lower(choice.level, this.#job.level) === choice.level) await this.#outbox.flush();
    const answer = await call("/level", choice).catch(() => null);
    this.#sending = false;
    if (!answer) return void setTimeout(() => this.#send(), RETRY_MS);
    this.#job.level = answer.level;
    this.#keep(this.#unsent === choice ? null : { ...this.#unsent, was: answer.level });
    this.onchange();
  }
}
