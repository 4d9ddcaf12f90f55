// Adding a term to the job, and taking it back.

import { ask, button, byId, element, language } from "./dom.js";
import { withoutTags } from "./tags.js";

const MAX_CHARS = 200; // Phrase in postedit/events.py
const STATES = { open: "suggested", accepted: "accepted", rejected: "rejected by your manager" };

const oneLine = (text) => withoutTags(text).replace(/[\s\p{Cc}]+/gu, " ").trim().slice(0, MAX_CHARS);

/** Gives the keys. */
export function setUpTerms(job, desk, asides) {
  // Selecting in the field ends the selection in the source, and a term needs both.
  let inSource = "";
  const noteSelection = () => {
    const selection = getSelection();
    if (document.querySelector(".active .source")?.contains(selection.anchorNode)) inSource = selection.toString();
  };
  // A busy browser tells of several changes at once, by when the selection may have gone.
  for (const name of ["selectionchange", "mouseup"]) document.addEventListener(name, noteSelection);
  desk.addEventListener("leave", () => (inSource = ""));

  async function addTerm() {
    const { segment, field } = desk;
    if (!segment) return;
    const box = (side, text) => {
      const rules = { required: true, pattern: ".*\\S.*", maxLength: MAX_CHARS };
      return element("input", { value: oneLine(text), ...rules, ...language(job, side) });
    };
    const [source, target] = [box("source", inSource), box("target", field.slice(...field.selection))];
    const note = element("input", { maxLength: MAX_CHARS, dir: "auto" });
    (source.value ? target : source).autofocus = true;
    const entry = (label, input) => element("label", { className: "entry" }, label, input);
    const reach = "This job's translators see it at once. It enters the glossary and its checks if your manager accepts it.";
    const body = [entry("Term", source), entry("Translation", target), entry("Note", note)];
    body.push(element("p", { className: "quiet" }, reach));
    if (await ask("Add a term", body, { add: "Add", "": "Cancel" })) {
      const term = { source: oneLine(source.value), target: oneLine(target.value), note: oneLine(note.value) };
      const same = (other) => other.state === "open" && other.source === term.source && other.target === term.target;
      if (term.source && term.target && !asides.terms.some(same)) asides.suggest(segment, term);
      inSource = "";
    }
    desk.focus();
  }

  function entry(term) {
    const withdraw = () => {
      asides.withdraw(term);
      desk.focus();
    };
    const state = element("span", { className: "quiet" }, term.pending ? "not yet with your manager" : STATES[term.state]);
    const actions = term.state === "open" ? [button("Withdraw", withdraw, "plain")] : [];
    const pair = element("div", {}, element("bdi", {}, term.source), " → ", element("bdi", {}, term.target));
    return element("div", { className: "hit" }, pair, element("div", { className: "spread" }, state, ...actions));
  }

  asides.addEventListener("change", () => {
    const own = asides.terms.filter((term) => term.own).reverse();
    byId("own-terms").hidden = !own.length;
    byId("own-terms-count").textContent = own.length;
    byId("own-terms-list").replaceChildren(...own.map(entry));
  });
  for (const name of ["open", "leave"]) desk.addEventListener(name, () => (byId("add-term").disabled = !desk.segment));
  byId("add-term").onclick = addTerm;
  return { "Ctrl+E": () => void addTerm() };
}
