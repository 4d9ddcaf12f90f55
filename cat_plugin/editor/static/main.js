// Wires the page together.

import { Aids } from "./aids.js";
import { call, fetchFile } from "./api.js";
import { Asides } from "./asides.js";
import { Bulk } from "./bulk.js";
import { Checks } from "./checks.js";
import { Desk } from "./desk.js";
import { announce, ask, button, byId, download, element, language, notice, show } from "./dom.js";
import { Files } from "./files.js";
import { Filter } from "./filter.js";
import { Finder } from "./finder.js";
import { finish } from "./finish.js";
import { bindKeys } from "./keys.js";
import { Outbox } from "./outbox.js";
import { drawPane } from "./pane.js";
import { keepPlace } from "./place.js";
import { Prefill } from "./prefill.js";
import { Proposals } from "./proposals.js";
import { setUpQueries } from "./queries.js";
import { questionnaire } from "./questionnaire.js";
import { Recorder } from "./recorder.js";
import { Repetitions } from "./repetitions.js";
import { remember, setting } from "./settings.js";
import { drawStatus } from "./status.js";
import { setUpTerms } from "./terms.js";
import { setUpLogging, welcome } from "./welcome.js";

const FONT_PX = { least: 12, usual: 16, most: 32 };

function halt(message, action) {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  const actions = action ? [button(action, () => location.reload(), "primary")] : [];
  byId("halt").replaceChildren(element("p", {}, message), ...actions);
  document.body.className = "halted";
}

function resizeText(by) {
  const size = Math.min(FONT_PX.most, Math.max(FONT_PX.least, setting("font", FONT_PX.usual) + by));
  document.documentElement.style.setProperty("--text", `${remember("font", size)}px`);
}

async function start() {
  const job = await call("/job");
  const outbox = new Outbox();
  outbox.onsuperseded = () => halt("This job is now open in another tab. Your work has gone with it.", "Work here");
  await outbox.open(job, () => halt("Close the other tab in which this job is open. Your work is kept."));
  const files = new Files(job, outbox);
  await files.follow();
  if (!job.files.length) {
    files.onchange = () => job.files.length && location.reload();
    return halt("No file is assigned to you yet.", "Look again");
  }
  const [proposals, recorder] = [new Proposals(() => files.relayed.trouble), new Recorder(outbox, job)];
  const desk = new Desk(job, recorder, proposals);
  const { field } = desk;
  const side = (name) => (...nodes) => element("div", { className: "text", ...language(job, name) }, ...nodes);
  const [asides, bulk] = [new Asides(job, recorder, outbox.storage), new Bulk(job, desk, files, outbox.storage)];
  await bulk.open();
  const aids = new Aids(job, desk, outbox, asides, { source: side("source"), target: side("target") });
  const checks = new Checks(job, desk);
  const filter = new Filter(job, desk);
  const finder = new Finder(job, desk, bulk);
  const repetitions = new Repetitions(job, desk, files, bulk);
  const lastPlace = keepPlace(job, desk);
  const backToField = () => desk.focus();
  const explained = (action) => () =>
    action().catch((failure) => ask("That did not work", [failure.message], { "": "Close" }));

  function drawProgress() {
    const own = desk.file.segments.filter((segment) => segment.editable);
    const confirmed = own.filter((segment) => segment.confirmed).length;
    Object.assign(byId("progress"), { max: own.length, value: confirmed });
    byId("count").textContent = `${confirmed.toLocaleString("en")} of ${own.length.toLocaleString("en")} confirmed`;
    byId("finish-file").hidden = desk.readOnly;
    byId("finish-project").hidden = job.finished;
    const locked = job.finished
      ? ["You have finished this project. Only the manager can unlock it."]
      : ["You have finished this file. ", button("Unlock", explained(unlock))];
    const tooLate = own.some(({ rivals }) => rivals.length) ? " Changes made since are kept as conflicts (≠)." : "";
    notice("finished", ...(desk.readOnly ? [...locked, tooLate] : []));
    wasReadOnly = desk.readOnly;
  }

  function resume(ids = []) {
    const wanted = desk.file.segments.find(({ id }) => ids.includes(id));
    desk.open(wanted ?? lastPlace());
  }

  /** What was written while the file was locked is in conflict, and comes first. */
  const resumeUnlocked = () => resume(desk.file.segments.filter((s) => s.editable && s.rivals.length).map(({ id }) => id));

  async function openFile(id) {
    desk.leave();
    try {
      desk.show(await files.get(id));
      remember(`${job.id}.file`, id);
    } finally {
      drawFiles();
    }
  }

  async function goTo(fileId, segmentId) {
    if (fileId !== desk.file?.id) await openFile(fileId);
    desk.goTo(desk.file.segments.find(({ id }) => id === segmentId));
  }

  const shares = () => String(job.files.map(({ id, segments, words }) => [id, segments, words]));
  let [knownShares, knownRate, wasReadOnly] = [shares(), job.rate, false];

  function drawFiles() {
    const gone = desk.file && !job.files.some(({ id }) => id === desk.file.id) ? [desk.file] : [];
    const options = [...job.files, ...gone].map(({ id, name }) => element("option", { value: id }, name));
    byId("file").replaceChildren(...options);
    byId("file").value = desk.file?.id;
  }

  async function followJob() {
    drawFiles();
    followLogging();
    asides.follow();
    const kept = "What you wrote in segments that are no longer yours is kept.";
    if (knownShares !== shares()) announce("assignment", [`Your manager has changed your work. ${kept} `], backToField);
    if (knownRate !== job.rate) announce("rate", [`Your rate is now: ${job.rate || "not set"} `], backToField);
    [knownShares, knownRate] = [shares(), job.rate];
    if (!desk.file) return;
    const file = await files.get(desk.file.id);
    if (file !== desk.file) desk.show(file);
    const unlocked = wasReadOnly && !desk.readOnly;
    if (desk.readOnly) desk.leave();
    drawProgress();
    if (unlocked && !document.querySelector("dialog[open]")) resumeUnlocked();
  }

  async function finishWork(wholeProject, askFirst = false) {
    const { file, segment } = desk;
    desk.leave();
    const { finished, ids = [] } = await finish({ job, file, wholeProject, files, outbox, checks, askFirst });
    if (finished || ids.length) await files.follow();
    if (finished) (wholeProject ? job : file).finished = true;
    drawProgress();
    resume(ids.length ? ids : [segment?.id]);
    if (job.finished) await questionnaire(job);
  }

  async function unlock() {
    const { file } = desk;
    file.finished = (await call(`/files/${file.id}/unlock`, {})).finished;
    drawProgress();
    resumeUnlocked();
  }

  async function downloadFile() {
    const { segment, file } = desk;
    desk.leave();
    const sent = await outbox.flush();
    desk.open(segment);
    if (!sent) throw outbox.failure;
    download(file.name, await fetchFile(`/files/${file.id}/translation`));
  }

  const status = drawStatus(outbox, files);
  outbox.onchange = (receipt) => {
    if (receipt) files.noteUnsent(receipt.unsent ?? 0);
    status();
    proposals.see(receipt?.epoch);
    if (receipt?.conflicts?.length || receipt?.forgotten || receipt?.refusedText) files.follow(receipt.refusedText);
  };
  files.onchange = (changes) => {
    status();
    if (changes?.reread) proposals.renew();
    proposals.see(changes?.epoch);
    if (changes?.job) followJob();
  };
  files.onnews = (segment, state) => desk.follow(segment, state);
  files.onoffered = () => desk.file && desk.dispatchEvent(new Event("save"));
  desk.addEventListener("leave", () => files.offerNews());
  desk.addEventListener("save", drawProgress);
  drawPane(desk, outbox, side("target"));
  const prefill = new Prefill(job, desk, files);
  aids.onmatches = (matches) => prefill.offer(matches);
  const queryKeys = setUpQueries(job, desk, asides, side("source"), (...ids) => explained(() => goTo(...ids))());
  const termKeys = setUpTerms(job, desk, asides);
  const followLogging = setUpLogging(job, recorder, backToField);
  status();

  const confirm = () => void (desk.confirm() || byId(desk.rows.narrowed ? "filter-clear" : "finish-file").focus());
  const help = () => show(byId("keys"));
  const clicks = {
    confirm,
    help,
    smaller: () => resizeText(-1),
    larger: () => resizeText(1),
    download: explained(downloadFile),
    // The focus comes here by itself after the last segment, so a key press may not be meant for it.
    "finish-file": ({ detail: clicks }) => finishWork(false, !clicks),
    "finish-project": () => finishWork(true),
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).onclick = action;
  drawFiles();
  byId("file").onchange = explained(() => openFile(Number(byId("file").value)).finally(resume));
  field.area.onclick = () => recorder.gesture("mouse", { position: field.selection[1] });
  addEventListener("focus", () => recorder.focus(true));
  addEventListener("blur", () => recorder.focus(false));
  addEventListener("beforeunload", (event) => !outbox.durable && event.preventDefault());
  bindKeys(
    desk,
    {
      Enter: confirm,
      "Ctrl+Enter": confirm,
      F2: () => desk.discard(),
      "Shift+F2": () => desk.restoreProposal(),
      F7: () => checks.dismissFirst(),
      F8: () => desk.insertTag(),
      "Shift+F8": () => desk.replaceAll(desk.segment.source),
      "Ctrl+Z": () => field.travel(true),
      "Ctrl+Y": () => field.travel(false),
      "Ctrl+Shift+Z": () => field.travel(false),
      ...aids.keys,
    },
    {
      "Alt+ArrowDown": () => desk.step(1),
      "Alt+ArrowUp": () => desk.step(-1),
      F1: help,
      F3: () => aids.search(),
      Escape: () => (byId("finder").contains(document.activeElement) ? finder.close() : desk.focus()),
      ...filter.keys,
      ...finder.keys,
      ...repetitions.keys,
      ...queryKeys,
      ...termKeys,
    },
  );

  document.title = byId("project").textContent = job.project;
  resizeText(0);
  const unfinished = job.files.filter((file) => !file.finished);
  const first = unfinished.find(({ id }) => id === setting(`${job.id}.file`)) ?? unfinished[0] ?? job.files[0];
  document.body.className = "";
  await Promise.all([welcome(job), asides.open(), openFile(first.id)]);
  if (document.body.className) return;
  resume();
  if (job.finished) await questionnaire(job);
}

addEventListener("hashchange", () => location.reload());
addEventListener("pageshow", (event) => event.persisted && location.reload());
if (location.hash) start().catch((failure) => halt(failure.message, "Try again"));
else halt("This address lacks your key. Open the whole link from your invitation.");
