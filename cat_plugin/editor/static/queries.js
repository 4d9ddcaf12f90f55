// Asking the manager about a segment, and reading the answers.

import { announce, ask, button, byId, counted, element, notice } from "./dom.js";
import { composes } from "./keys.js";
import { drawn } from "./tags.js";

const MAX_CHARS = 2000; // Comment in postedit/events.py

/** Gives the keys. `goTo` takes a file's id and a segment's. */
export function setUpQueries(job, desk, asides, inSource, goTo) {
  /** What was typed and not sent, by segment. */
  const unsent = new WeakMap();
  const announced = new Set();
  let drawnAs = "";

  async function askManager() {
    const { file, segment } = desk;
    if (!segment) return;
    const box = element("textarea", { rows: 3, maxLength: MAX_CHARS, required: true, autofocus: true, dir: "auto" });
    box.value = unsent.get(segment) ?? "";
    box.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || composes(event)) return;
      event.preventDefault();
      byId("question-answers").firstChild.click();
    };
    const body = [
      inSource(...drawn(segment.source)),
      element("label", { className: "entry" }, "Your question", box),
      element("p", { className: "quiet" }, "Your manager sees it now and before delivery. You can go on meanwhile."),
    ];
    const sent = await ask(`Ask about segment ${segment.position + 1}`, body, { send: "Send", "": "Cancel" });
    unsent.set(segment, sent ? "" : box.value);
    if (sent && box.value.trim()) asides.ask(file, segment, box.value.trim());
    desk.focus();
  }

  function entry(query) {
    const file = query.file === desk.file?.id ? null : job.files.find(({ id }) => id === query.file);
    const label = `Segment ${query.position + 1}${file ? ` of ${file.name}` : ""}`;
    const close = () => {
      asides.withdraw(query);
      desk.focus();
    };
    const actions = query.own && !query.settled ? [button(query.answer ? "Done" : "Withdraw", close, "plain")] : [];
    const waiting = query.pending ? "Not yet with your manager" : "No answer yet";
    const said = (text, className) => element("div", { className: `text ${className}`, dir: "auto" }, text);
    return element(
      "div",
      { className: "hit" },
      element("div", { className: "spread" }, button(label, () => goTo(query.file, query.segment), "plain"), ...actions),
      said(query.question, ""),
      query.answer ? said(query.answer, "answer") : said(query.settled ? "Settled" : waiting, "quiet"),
    );
  }

  function draw() {
    const isHere = ({ segment }) => segment === desk.segment?.id;
    const [here, others] = [asides.queries.filter(isHere), asides.queries.filter((one) => !isHere(one) && !one.settled)];
    const shown = [...here.filter(({ settled, answer }) => answer || !settled), ...others];
    byId("ask").disabled = !desk.segment;
    // Drawn anew with all news from the server, the buttons would lose the focus.
    const content = JSON.stringify([desk.file?.id, shown]);
    if (content !== drawnAs) byId("queries").replaceChildren(...shown.map(entry));
    drawnAs = content;
  }

  asides.addEventListener("change", () => {
    draw();
    desk.rows.markQueried(new Set(asides.queries.filter(({ settled }) => !settled).map(({ segment }) => segment)));
    const answered = asides.queries.filter(({ own, answer, settled }) => own && answer && !settled);
    const news = answered.filter(({ id, answer }) => !announced.has(id + answer));
    for (const { id, answer } of news) announced.add(id + answer);
    if (!answered.length) notice("answers");
    if (!news.length) return;
    const text = `Your manager has answered ${counted(answered.length, "question")}: see Queries, beside the text. `;
    announce("answers", [text], () => desk.focus());
  });
  for (const name of ["open", "leave", "file"]) desk.addEventListener(name, draw);
  byId("ask").onclick = askManager;
  return { "Ctrl+M": () => void askManager() };
}
