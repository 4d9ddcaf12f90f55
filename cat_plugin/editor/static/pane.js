// What stands around the field: where the text came from, the tag check, the live difference, conflicts and earlier
// texts.

import { difference } from "./difference.js";
import { button, byId, element } from "./dom.js";
import { drawn, tagFaults } from "./tags.js";

const ASSISTED = {
  marked: "Machine translation. The engines disagree on the underlined words.",
  options: "Options (click, or Ctrl + number)",
  prediction: "Prediction (Tab accepts it)",
  both: "Prediction (Tab) and options (Ctrl + number)",
};

/** Why a segment gets no MT, and what it has in its place. */
function leftOut({ left_out, match: percent, target, version }, match) {
  if (match?.repeats) return `Repetition of segment ${match.repeats}. Check it here, and confirm.`;
  if (match) {
    const advice = match.percent < 100 ? "Its source differs: see the memory." : "Check it here, and confirm.";
    return `${left_out === "repetition" ? "Repetition" : `${match.percent}% match`}, from the translation memory. ${advice}`;
  }
  const lacking = target ? "" : ", so no MT. No translation of it is at hand.";
  if (left_out === "repetition") return `Repetition${lacking}`;
  if (left_out === "tm_match") return `${percent}% match${lacking}`;
  if (version) return "";
  return left_out === "tag_only" && !target ? "No words, so no MT. Shift+F8 copies the source." : "Came with the file";
}

function origin({ proposal, segment, match }) {
  if (segment.left_out) return ["match", leftOut(segment, match)];
  if (!proposal) return ["waiting", "Fetching the proposal. You can start without it."];
  if (proposal.kind === "mt") return ["mt", "Machine translation"];
  if (proposal.kind === "no_mt") return ["no_mt", "No MT here, on purpose: this segment is for comparison."];
  if (proposal.kind === "assisted") return ["mt", ASSISTED[proposal.condition]];
  if (proposal.outage) return ["outage", "MT could not be fetched. Go on without it."];
  return ["none", segment.in_trial && !segment.version ? "MT is not available for this segment." : ""];
}

/** Keep the pane in step with the desk. `inTarget` gives nodes the target's language and direction. */
export function drawPane(desk, outbox, inTarget) {
  function drawChecks() {
    const { segment, offered, field } = desk;
    const { missing, extra, reversed, crossed } = tagFaults(segment.source, field.text);
    const insert = (tag) => button(drawn(tag)[1], () => desk.insert(tag, "tag", "key"), "plain");
    const line = (label, nodes) => (nodes.length ? [element("span", {}, label, ...nodes)] : []);
    byId("tag-check").replaceChildren(
      ...line("Tags to place (F8): ", missing.map(insert)),
      ...line("Tags too many: ", extra.flatMap((tag) => drawn(tag))),
      ...line("Closed before it opens: ", reversed.flatMap((tag) => drawn(tag))),
      ...line("Closed inside another pair: ", crossed.flatMap((tag) => drawn(tag))),
    );
    const edited = offered && field.length && offered !== field.text;
    byId("difference").replaceChildren(edited ? inTarget(...difference(offered, field.text)) : "");
    byId("discard").hidden = !offered || !field.length;
    byId("restore").hidden = !offered || Boolean(field.length);
    byId("confirm").disabled = !field.text.trim() && Boolean(segment.source.trim());
  }

  const choice = (text, action) => button(inTarget(...drawn(text)), action, "choice");
  let drawnRivals = "";

  function drawRivals() {
    const rivals = desk.segment?.rivals ?? [];
    // Drawn anew with all news from the server, the buttons would lose the focus.
    if (JSON.stringify(rivals) === drawnRivals) return;
    drawnRivals = JSON.stringify(rivals);
    const advice = "This segment was changed in two places. Choose a version or write your own, then confirm.";
    const choices = rivals.filter(({ text }) => text).map(({ text }) => choice(text, () => desk.choose(text)));
    byId("rivals").replaceChildren(...(rivals.length ? [element("p", {}, advice), ...choices] : []));
  }

  function drawEarlier() {
    const { id, check, target } = desk.segment;
    const own = outbox.saves.filter((save) => save.segment === id && save.check === check).map(({ text }) => text);
    const texts = [...new Set(own.reverse())].filter((text) => text.trim() && text !== target);
    Object.assign(byId("earlier"), { hidden: !texts.length, open: !target });
    byId("earlier-texts").replaceChildren(...texts.map((text) => choice(text, () => desk.replaceAll(text))));
  }

  function drawAll() {
    [byId("origin").dataset.kind, byId("origin").textContent] = origin(desk);
    byId("note").textContent = desk.segment.note;
    drawChecks();
    drawRivals();
    drawEarlier();
  }

  for (const name of ["open", "fill"]) desk.addEventListener(name, drawAll);
  desk.addEventListener("edit", drawChecks);
  desk.addEventListener("save", drawRivals);
  byId("discard").onclick = () => desk.discard();
  byId("restore").onclick = () => desk.restoreProposal();
}
