// A match or repetition gets no MT. It opens with the translation that kept it out of the trial.

import { askAid } from "./api.js";
import { repetitionsIn } from "./findings.js";
import { fitted } from "./tags.js";

const USEFUL_PERCENT = 75; // MATCH_THRESHOLD in postedit/eligibility.py

const wantsMatch = ({ editable, left_out, target, confirmed }) =>
  editable && ["tm_match", "repetition"].includes(left_out) && !target && !confirmed;

export class Prefill {
  #job;
  #desk;
  #files;
  /** The memory's matches for the next few segments, so that they open filled, also in an outage. */
  #ahead = new WeakMap();
  #fetching = false;

  constructor(job, desk, files) {
    this.#job = job;
    this.#desk = desk;
    this.#files = files;
    desk.addEventListener("open", () => {
      this.offer(this.#ahead.get(desk.segment) ?? []);
      this.#lookAhead();
    });
  }

  /** Given the memory's matches for the open segment, the best first. */
  offer([best]) {
    const { segment } = this.#desk;
    if (!wantsMatch(segment) || this.#desk.match) return;
    const least = segment.left_out === "repetition" ? 100 : Math.min(segment.match, USEFUL_PERCENT);
    const remembered = best?.percent >= least && { text: fitted(best.target, segment.source), percent: best.percent };
    const match = this.#repeated() ?? remembered;
    if (match) this.#desk.fill(match);
  }

  #repeated() {
    const { file: own, segment } = this.#desk;
    for (const file of new Set([own, ...this.#files.loaded])) {
      const model = repetitionsIn(file, own, segment).find(({ confirmed, target }) => confirmed && target);
      if (model) return { text: model.target, repeats: `${model.position + 1}${file === own ? "" : ` of ${file.name}`}` };
    }
  }

  async #lookAhead() {
    if (this.#fetching) return;
    const { file, segment: here } = this.#desk;
    const next = file.segments.filter((s) => s.position > here.position && wantsMatch(s)).slice(0, this.#job.look_ahead);
    this.#fetching = true;
    for (const segment of next.filter((one) => !this.#ahead.has(one))) {
      const help = await askAid("help", { source: segment.source });
      if (!help) break;
      this.#ahead.set(segment, help.matches);
    }
    this.#fetching = false;
  }
}
