// Opening, editing and leaving segments.

import { Field } from "./field.js";
import { needsConfirming, repetitionsIn } from "./findings.js";
import { now } from "./recorder.js";
import { Rows } from "./rows.js";
import { nextToPlace, withoutTags } from "./tags.js";

// Someone who has read the source for this long has begun without MT, and a proposal would spoil their time.
const PATIENCE_MS = 5000;
// A proposal that has stood untouched for this long is no longer being read.
const ABANDONED_MS = 30_000;
const MAX_REPLACED = 100; // as in postedit/events.py
const WITHOUT = { kind: "none", text: "", outage: true };

const wantsProposal = (segment) => segment.editable && segment.in_trial && !segment.shown && !segment.version;
const versionsOf = ({ version, rivals }) => [version, ...rivals.map(({ id }) => id)];
const appearance = (segment) => String([segment.editable, segment.confirmed, segment.target, versionsOf(segment)]);

/** Sends "file", "open", "fill", "edit", "confirm", "leave", "save" and "narrow" events to the parts of the page that draw. */
export class Desk extends EventTarget {
  field = new Field();
  file = null;
  segment = null;
  /** The segment's proposal; null while it is awaited. */
  proposal = null;
  /** What a match or repetition was filled with, as {text, percent} or {text, repeats}. */
  match = null;

  #job;
  #proposals;
  #start = "";
  /** When the visit began, or will have begun. Null while its clock is stopped. */
  #since = null;
  #visiting = false;
  #patience;
  #edited = false;
  #last = null;
  /** Ids of the versions that the translator has had before them. Confirming settles no others. */
  #seen = [];
  #highlighters = new Map();

  constructor(job, recorder, proposals) {
    super();
    this.#job = job;
    this.#proposals = proposals;
    this.recorder = recorder;
    this.rows = new Rows(job, (segment) => this.open(segment));
    this.rows.highlights = (...cell) => [...this.#highlighters.values()].flatMap((marks) => marks(...cell));
    this.field.highlights = (text) => (this.segment ? this.rows.highlights(this.segment, "target", text) : []);
    this.field.area.addEventListener("focus", () => this.wake());
    this.field.onedit = (change) => {
      this.#begin();
      this.#edited = true;
      recorder.edit(change, this.#unsaved());
      this.#tell("edit");
    };
    // Timed and untimed work are visits of their own, so that each counts as what it was.
    recorder.onswitch = () => {
      this.rest();
      this.wake();
    };
  }

  get readOnly() {
    return this.#job.finished || this.file.finished;
  }

  /** The segments that the filter leaves. */
  get shown() {
    return this.rows.narrowed ? this.file.segments.filter((segment) => this.rows.shows(segment)) : this.file.segments;
  }

  /** The text that is selected, in the field or anywhere else on the page. */
  get selected() {
    const { field } = this;
    const inField = document.activeElement === field.area;
    const inBox = document.activeElement.matches("input");
    return inBox ? "" : withoutTags(inField ? field.slice(...field.selection) : getSelection().toString()).trim();
  }

  /** One side of a segment as it stands. That is no proposal, unless the segment is open. */
  textOf(segment, side) {
    return side === "target" && segment === this.segment && !this.#emptied ? this.field.text : segment[side];
  }

  /** Show only this set of segments and the open one, or with null all. */
  narrow(segments) {
    this.rows.narrow(segments);
    this.#tell("narrow");
  }

  /** Mark text in the rows and the field by a function of segment, side and text, or with null no longer. */
  highlight(name, marks) {
    if (marks) this.#highlighters.set(name, marks);
    else if (!this.#highlighters.delete(name)) return;
    this.rows.redraw();
    this.field.redraw();
  }

  show(file) {
    this.leave();
    [this.file, this.#last] = [file, null];
    this.rows.show(file.segments);
    this.#tell("file");
    this.#tell("save");
  }

  open(segment) {
    if (!segment?.editable || this.readOnly) return;
    this.leave();
    this.segment = this.#last = segment;
    [this.#since, this.#edited] = [now(), false];
    this.rows.activate(segment);
    const proposal = wantsProposal(segment) ? this.#proposals.held(segment.id) : (segment.shown ?? { kind: "none" });
    this.#present(proposal ?? null);
    if (!proposal) this.#await();
    else if (proposal.draw || !wantsProposal(segment)) this.#begin();
    this.field.area.focus({ preventScroll: true });
    this.#lookAhead();
  }

  /** Open a segment or, if it cannot be edited, bring it into sight. */
  goTo(segment) {
    if (!segment) return;
    if (segment === this.segment) this.focus();
    else if (segment.editable && !this.readOnly) this.open(segment);
    else this.rows.scrollTo(segment);
  }

  /** Back to the translation or, when no segment is open, to where the translator was. */
  focus() {
    if (!this.segment) return this.#reopen();
    this.rows.scrollTo(this.segment);
    this.field.area.focus({ preventScroll: true });
  }

  /** Stop the clock and end the visit, but leave the segment on show. The field's focus wakes it. */
  rest() {
    this.#since = null;
    if (!this.#visiting) return;
    const text = this.#unsaved();
    this.#close(this.segment, text, false);
    [this.#start, this.#visiting] = [text ?? this.#start, false];
    if (text !== null) this.#tell("save");
  }

  /** Start the clock again. A segment that may yet get its proposal goes on waiting for it. */
  wake() {
    if (!this.segment || this.#since) return;
    this.#since = now();
    if (!wantsProposal(this.segment)) this.#begin();
  }

  /** Give segments new texts, each {segment, text, dismissed}, without visiting them. They stay confirmed if they were. */
  rewrite(changes) {
    const { segment: open, field } = this;
    const own = changes.find(({ segment }) => segment === open);
    if (own) this.rest();
    // A proposal or match is no version yet. It becomes one only in a visit, which says what it began from.
    const unsaved = own && this.textOf(open, "target") !== open.target;
    if (unsaved) {
      field.change(own.text, "paste", [0, field.length]);
      this.rest();
    }
    const saves = unsaved ? changes.filter((change) => change !== own) : changes;
    this.recorder.bulk(saves).forEach((version, place) => {
      const { segment, text: target, dismissed = [] } = saves[place];
      Object.assign(segment, { target, version, dismissed });
    });
    if (own && !unsaved) this.#present(this.proposal);
    if (document.activeElement === field.area) this.wake();
    this.rows.redraw();
    this.#tell("save");
  }

  /** Put a match in the field, unless work has begun there. Like a proposal, it is saved once edited or confirmed. */
  fill(match) {
    // One that is there may have been read, so Enter would confirm its successor unseen.
    if (this.#edited || this.field.composing || this.match) return;
    [this.match, this.#start] = [match, match.text];
    this.field.load(match.text, this.segment, this.segment.code);
    this.#tell("fill");
  }

  /** Without `confirm`, an untouched segment saves nothing: passing through does not accept a proposal. */
  leave(confirm = false) {
    const { segment } = this;
    if (!segment) return;
    this.#stopWaiting();
    if (confirm) this.#begin();
    if (this.#visiting) {
      const confirms = confirm && (!segment.confirmed || segment.rivals.length || this.#start !== segment.target);
      const [text, earlier] = [confirms ? this.field.text : this.#unsaved(), segment.target];
      this.#close(segment, text, confirm);
      if (confirm && text !== null) {
        this.#propagate(segment, earlier);
        this.#tell("confirm", { segment, earlier });
      }
    }
    [this.segment, this.proposal, this.#visiting] = [null, null, false];
    this.rows.activate(null);
    this.#tell("leave");
    this.#tell("save");
  }

  /** Take a segment's state from the server. Gives false if it must wait, because the segment is being worked on. */
  follow(segment, state) {
    if (segment === this.segment && !state.editable) {
      segment.editable = false;
      this.leave();
      return false;
    }
    const differs = segment === this.segment && String(versionsOf(segment)) !== String(versionsOf(state));
    const reading = !segment.version && now().ms - this.#since?.ms < ABANDONED_MS;
    if (differs && (this.#edited || this.field.composing || reading)) {
      segment.rivals = state.rivals.length ? state.rivals : [{ id: state.version, text: state.target }];
      if (state.version === segment.version && !state.rivals.length) segment.rivals = [];
      this.rows.update(segment);
      return false;
    }
    const reopens = differs && this.#visiting;
    if (reopens) this.#close(segment, null, false);
    const before = appearance(segment);
    Object.assign(segment, state, { shown: state.shown ?? segment.shown });
    if (appearance(segment) !== before) this.rows.update(segment);
    if (differs) {
      this.#stopWaiting();
      [this.#since, this.#visiting] = [this.#since && now(), false];
      this.#present(segment.shown ?? { kind: "none" });
      if (reopens) this.#begin();
    }
    return true;
  }

  /** Confirm, and go on to the next segment that needs work or, under a filter, that is shown. Gives false if there is none. */
  confirm() {
    const { segment } = this;
    if (!this.field.text.trim() && segment.source.trim()) return true;
    this.leave(true);
    const following = this.rows.narrowed && this.shown.find((s) => s.editable && s.position > segment.position);
    const next = following ?? this.nextUnconfirmed(segment);
    this.open(next);
    return Boolean(next);
  }

  nextUnconfirmed(after) {
    const open = this.shown.filter(needsConfirming);
    return open.find((segment) => segment.position > (after?.position ?? -1)) ?? open[0];
  }

  step(by) {
    const editable = this.shown.filter((segment) => segment.editable);
    if (this.segment) this.open(editable[editable.indexOf(this.segment) + by]);
    else this.#reopen();
  }

  /** The proposal or match that the segment opened with, if it has one. */
  get offered() {
    return this.proposal?.text || this.match?.text || "";
  }

  /** Put one of the conflicting versions in the field. */
  choose(text) {
    this.#seen = versionsOf(this.segment);
    this.replaceAll(text);
  }

  restoreProposal() {
    if (this.offered) this.replaceAll(this.offered);
  }

  discard() {
    if (!this.offered || !this.field.length) return;
    this.#begin();
    if (this.proposal.text) this.recorder.discard();
    this.field.replace("", "key", [0, this.field.length]);
  }

  /** Put text from one of the aids at the cursor, or over the range. */
  insert(text, aid, origin, range) {
    this.note(aid);
    this.field.replace(text, origin, range);
  }

  replaceAll(text, aid) {
    if (aid) this.note(aid);
    this.field.replace(text, "paste", [0, this.field.length]);
  }

  insertTag() {
    const tag = nextToPlace(this.segment, this.field.text);
    if (tag) this.insert(tag, "tag", "key");
  }

  /** Accept these problems in the field's text. That saves the text, since a dismissal holds for it alone. */
  dismiss(problems) {
    const { segment, field } = this;
    this.#begin();
    this.#close(segment, field.text, segment.confirmed && field.text === segment.target, problems);
    this.#start = field.text;
    this.recorder.open(segment, this.proposal.draw ?? null);
    this.#tell("save");
    field.area.focus();
  }

  note(aid, query) {
    if (!this.segment) return;
    this.#begin();
    this.recorder.aid(aid, query);
  }

  #reopen() {
    if (!this.file) return;
    const [last, editable] = [this.#last, this.shown.filter((segment) => segment.editable)];
    this.open(editable.includes(last) ? last : (this.nextUnconfirmed(last) ?? editable.at(-1)));
  }

  #present(proposal) {
    const { segment } = this;
    [this.proposal, this.match] = [proposal, null];
    this.#start = segment.version || !proposal || proposal.kind === "none" ? segment.target : (proposal.text ?? "");
    this.#seen = versionsOf(segment);
    this.field.load(this.#start, segment, segment.code);
    this.#tell("open");
  }

  #await() {
    const arrived = (proposal) => {
      if (this.field.composing) return this.#begin();
      const resting = !this.#since;
      this.#since = now();
      this.#stopWaiting();
      this.#present(proposal);
      if (proposal.draw) this.#begin();
      if (resting) this.rest();
    };
    const failed = () => {
      this.#stopWaiting();
      this.proposal = WITHOUT;
      this.#tell("open");
    };
    this.#patience = setTimeout(failed, PATIENCE_MS);
    this.#proposals.waitFor(this.segment.id, arrived, failed);
  }

  #stopWaiting() {
    clearTimeout(this.#patience);
    this.#proposals.stopWaiting();
  }

  /** The visit begins when its proposal shows. Without one it begins at the first edit, so that a segment which is
   * only passed through in an outage can still get its proposal later. */
  #begin() {
    if (this.#visiting) return;
    this.#visiting = true;
    this.#stopWaiting();
    if (!this.proposal) {
      this.proposal = WITHOUT;
      this.#tell("open");
    }
    this.segment.shown = this.proposal;
    this.#since ??= now();
    this.recorder.open(this.segment, this.proposal.draw ?? null, { since: this.#since });
  }

  /** An emptied field never takes the place of a confirmed translation. */
  get #emptied() {
    return this.segment.confirmed && !this.field.text.trim();
  }

  #unsaved() {
    const { text } = this.field;
    return text === this.#start || this.#emptied ? null : text;
  }

  #close(segment, text, confirmed, dismissed) {
    if (text === null) return this.recorder.close({ text, confirmed });
    const settled = confirmed && !dismissed ? segment.rivals.filter(({ id }) => this.#seen.includes(id)) : [];
    const replaces = settled.map(({ id }) => id).filter((id) => id && id !== segment.version);
    const version = this.recorder.close({ text, confirmed, dismissed, replaces: replaces.slice(0, MAX_REPLACED) });
    const rivals = segment.rivals.filter((rival) => !settled.includes(rival));
    segment.dismissed = dismissed ?? (text === segment.target ? segment.dismissed : []);
    Object.assign(segment, { target: text, version, confirmed, rivals });
    this.rows.update(segment);
  }

  /** Repetitions are outside the trial. They take the translation unconfirmed, to be read in their own context. */
  #propagate(confirmed, earlier) {
    for (const segment of repetitionsIn(this.file, this.file, confirmed)) {
      const open = segment.editable && !segment.in_trial && !segment.confirmed;
      const untouched = !segment.target || (segment.version && segment.target === earlier);
      if (open && untouched && segment.target !== confirmed.target) {
        this.recorder.open(segment, null, { instant: true });
        this.recorder.aid("propagation");
        this.#close(segment, confirmed.target, false);
      }
    }
  }

  #lookAhead() {
    const ahead = this.shown.filter((s) => s.position > this.segment.position && wantsProposal(s));
    this.#proposals.follow(ahead.slice(0, this.#job.look_ahead).map((segment) => segment.id));
  }

  #tell(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
