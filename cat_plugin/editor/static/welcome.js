// The first screen and the logging controls: what is recorded is the translator's to see and to lower.

import { call } from "./api.js";
import { byId, counted, notice, show } from "./dom.js";
import { LEVELS } from "./level.js";

const languages = new Intl.DisplayNames("en", { type: "language" });
const pairOf = (job) => `${languages.of(job.source_lang)} to ${languages.of(job.target_lang)}`;
const wordsOf = (job) => job.files.reduce((sum, file) => sum + file.words, 0);

function withoutMt({ no_mt_share: share, conditions = [], watching }) {
  // The share applies within post-editing, where a job compares several ways of working.
  const part = (condition) => conditions.filter((one) => one === condition).length / conditions.length;
  const total = conditions.length ? part("unassisted") + part("postedit") * share : share;
  let comparison = total
    ? `About ${Math.round(100 * total)}% of segments come without MT, on purpose and labelled so, ` +
      "to show whether MT saves time."
    : "No segment is left without MT on purpose.";
  if (watching) {
    const few = `a few segments still get another engine's proposal${share ? " or none" : ""}`;
    comparison += ` Once an engine is chosen, ${few}, to check that the choice stays right.`;
  }
  if (conditions.length < 2) return comparison;
  return `${comparison} This job compares ${conditions.length} ways of working; each segment says which it is.`;
}

/** Gives the function that follows a change of the job. */
export function setUpLogging(job, recorder, done) {
  const choices = [...document.querySelectorAll("[name=level]")];
  function choose(level, paused) {
    recorder.choose(level, paused);
    for (const choice of choices) {
      choice.checked = choice.value === recorder.level;
      choice.closest("label").hidden = LEVELS.indexOf(choice.value) > LEVELS.indexOf(job.project_level ?? job.level);
    }
    byId("level").textContent = paused ? "Recording: text only (paused)" : `Recording: ${recorder.level}`;
    byId("pause").textContent = paused ? "Resume" : "Pause";
    byId("pause").ariaPressed = paused;
    byId("pause").hidden = recorder.level === "text" && !paused;
    const remedy = paused ? "until you resume" : "while only text is recorded";
    const unpaid = job.hourly && (paused || recorder.level === "text");
    notice("unpaid", ...(unpaid ? [`You are paid by the hour, and your time is not recorded or paid ${remedy}.`] : []));
    const facts = [job.translator, pairOf(job), counted(wordsOf(job), "word"), job.rate];
    byId("welcome-job").textContent = facts.filter(Boolean).join(" · ");
    byId("instructions").hidden = !job.instructions;
    byId("instructions").querySelector("p").textContent = job.instructions ?? "";
    byId("welcome-share").textContent = withoutMt(job);
  }
  for (const choice of choices) choice.onchange = () => choose(choice.value, recorder.paused);
  byId("pause").onclick = () => {
    choose(recorder.level, !recorder.paused);
    done();
  };
  byId("level").onclick = () => show(byId("welcome")).then(done);
  const follow = () => choose(recorder.level, recorder.paused);
  recorder.chosen.onchange = follow;
  follow();
  return follow;
}

/** The way to the server's pages is through the link, so they show this job whatever else the browser has opened. */
function leadToPages(job) {
  const [token] = location.hash.split(".");
  for (const link of document.querySelectorAll("a[data-page]")) {
    link.href = `../enter?page=${link.dataset.page}&job=${job.id}${token}.${job.id}`;
  }
  call("/jobs").then((jobs) => (byId("jobs").hidden = jobs.length < 2), () => {});
}

export function welcome(job) {
  leadToPages(job);
  byId("welcome-title").textContent = job.project;
  return show(byId("welcome"));
}
