// The short list of proposals fetched ahead. It is never drawn: a proposal shows only once its segment is opened.

import { call } from "./api.js";

const ASK_AGAIN_MS = 250;
const AFTER_FAILURE_MS = 3000;
// Asking in vain, as at the spending cap, the next wait is this share of the time spent so far.
const [BACK_OFF, LONGEST_WAIT_MS] = [0.5, 60_000];
// Opening a segment asks for all that is missing, so a proposal that is far ahead seldom needs a call of its own.
const MS_A_PLACE = 5000; // as the server's SECONDS_A_PLACE
const MAX_LOOK_AHEAD = 50;

export class Proposals {
  #held = new Map();
  #epoch = null;
  #ahead = [];
  #waiting = null;
  #asking = false;
  #timer;
  #awaitedSince = 0;
  #cutOff;

  /** `cutOff` says whether an agent has lost its server, and so can give no more than it holds. */
  constructor(cutOff) {
    this.#cutOff = cutOff;
  }

  /** Hold proposals for these segments and no others. */
  follow(ids) {
    this.#ahead = ids.slice(0, MAX_LOOK_AHEAD - 1);
    for (const [id, entry] of this.#held) {
      if (!this.#ahead.includes(id)) this.#held.delete(id);
      else if (entry.proposal.kind === "none") entry.epoch = undefined; // The engines may be back.
    }
    this.#hurry();
  }

  held(id) {
    return this.#held.get(id)?.proposal;
  }

  /** Tell `arrived` of the segment's proposal, or `failed` that none can be had for now, until `stopWaiting`. */
  waitFor(id, arrived, failed) {
    this.#waiting = { id, arrived, failed };
  }

  stopWaiting() {
    this.#waiting = null;
  }

  /** When the arms change, what is held is fetched anew. Until then it still serves: a draw stays valid. */
  see(epoch) {
    if (epoch === undefined || epoch === this.#epoch) return;
    this.#epoch = epoch;
    this.#hurry();
  }

  /** Fetch all anew. A restored server has forgotten its draws, whatever its epoch. */
  renew() {
    for (const entry of this.#held.values()) entry.epoch = undefined;
    this.#hurry();
  }

  #hurry() {
    this.#awaitedSince = performance.now();
    this.#ask();
  }

  #lacks(id) {
    return this.#held.get(id)?.epoch !== this.#epoch;
  }

  async #ask() {
    const [waiting, hurriedAt] = [this.#waiting, this.#awaitedSince];
    const wanted = this.#ahead.filter((id) => this.#lacks(id));
    if (this.#asking || !(waiting || wanted.length)) return;
    clearTimeout(this.#timer);
    this.#asking = true;
    const segments = waiting ? [waiting.id, ...wanted] : wanted;
    let [delay, told] = [ASK_AGAIN_MS, 0];
    try {
      const { epoch, proposals, wait_seconds = 0 } = await call("/proposals", { segments, now: waiting?.id });
      [this.#epoch, told] = [epoch, 1000 * wait_seconds];
      for (const proposal of proposals) this.#held.set(proposal.segment, { epoch, proposal });
    } catch {
      delay = AFTER_FAILURE_MS;
      this.#waiting?.failed();
    }
    this.#asking = false;
    const arrived = this.held(this.#waiting?.id);
    if (arrived) this.#waiting.arrived(arrived);
    else if (this.#waiting === waiting && this.#cutOff()) waiting?.failed();
    if (this.#waiting && this.#waiting !== waiting) return this.#ask(); // another segment was opened meanwhile
    const backedOff = Math.min(BACK_OFF * (performance.now() - this.#awaitedSince), LONGEST_WAIT_MS);
    const isMore = this.#awaitedSince !== hurriedAt; // The server's word was not about what is wanted since.
    const unneeded = MS_A_PLACE * this.#ahead.findIndex((id) => this.#lacks(id));
    const unhurried = Math.max(backedOff, isMore ? 0 : Math.max(told, Math.min(unneeded, LONGEST_WAIT_MS)));
    this.#timer = setTimeout(() => this.#ask(), Math.max(delay, this.#waiting ? 0 : unhurried));
  }
}
