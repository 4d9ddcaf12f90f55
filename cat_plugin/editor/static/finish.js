// Finish File, Finish Project and unlocking. The server decides; this asks and explains.

import { call } from "./api.js";
import { ask, counted, element } from "./dom.js";
import { capitalised, LISTED, openFindings } from "./findings.js";

const paragraph = (text) => element("p", {}, text);

/** Such as "3 segments (4, 7, 9)", with the numbers of those that are in the open file. */
function listed(ids, file) {
  const wanted = new Set(ids);
  const numbers = file.segments.filter(({ id }) => wanted.has(id)).map(({ position }) => position + 1);
  const more = ids.length > Math.min(LISTED, numbers.length) ? ", …" : "";
  const where = numbers.length ? ` (${numbers.slice(0, LISTED).join(", ")}${more})` : " in your other files";
  return counted(ids.length, "segment") + where;
}

/** The ids of the segments with each problem. */
async function failedChecks(checks, files) {
  const failed = new Map();
  for (const file of await files) {
    await checks.check(file);
    for (const segment of file.segments.filter(({ editable }) => editable)) {
      for (const { problem } of openFindings(segment)) {
        if (!failed.has(problem)) failed.set(problem, []);
        failed.get(problem).push(segment.id);
      }
    }
  }
  return failed;
}

/**
 * Finish the open file or the whole project, with `askFirst` only after a question.
 * Gives {finished}, and the ids of the segments that stood in the way.
 */
export async function finish({ job, file, wholeProject, files, outbox, checks, askFirst }) {
  const title = wholeProject ? "Finish the project" : `Finish ${file.name}`;
  const back = { "": "Go back" };
  const stop = async (text, ids = []) => {
    await ask(title, [paragraph(text)], back);
    return { finished: false, ids };
  };
  const own = (test) => file.segments.filter((segment) => segment.editable && test(segment)).map(({ id }) => id);
  const unsettled = (ids) => stop(`Settle the conflicting versions of ${listed(ids, file)} first.`, ids);
  const unreachable = ({ message }) => stop(`${message} Your work is kept here; finish when it is back.`);
  if (!(await outbox.flush())) return unreachable(outbox.failure);
  await files.follow(); // so that the checks see the newest text, and a conflict is told before them
  const disputed = own(({ rivals }) => rivals.length);
  if (disputed.length) return unsettled(disputed);
  let failed;
  try {
    failed = await failedChecks(checks, wholeProject ? Promise.all(job.files.map(({ id }) => files.get(id))) : [file]);
  } catch (failure) {
    return unreachable(failure);
  }
  const warnings = [
    ...[...failed].map(([problem, ids]) => `${capitalised(problem)}: ${listed(ids, file)}.`),
    wholeProject && "All your files will be locked, and only the manager can unlock them.",
    askFirst && !wholeProject && "The file will be read-only until you unlock it.",
  ].filter(Boolean);
  if (warnings.length && !(await ask(title, warnings.map(paragraph), { ...back, finish: "Finish" }))) {
    return { finished: false, ids: [...failed.values()].flat() };
  }

  const path = wholeProject ? "/finish" : `/files/${file.id}/finish`;
  const versions = files.versions(wholeProject ? null : file);
  async function send(leave_unconfirmed) {
    const { finished, unsynchronised, conflicts, unconfirmed } = await call(path, { versions, leave_unconfirmed });
    if (finished) return { finished };
    if (conflicts.length) return unsettled(conflicts);
    if (unsynchronised.length) {
      return stop(`The server does not yet have your work on ${listed(unsynchronised, file)}. Try again soon.`);
    }
    const question = paragraph(`You have not confirmed ${listed(unconfirmed, file)}.`);
    const goOn = await ask(title, [question], { ...back, finish: "Finish anyway" });
    return goOn ? send(true) : { finished, ids: unconfirmed };
  }
  try {
    return await send(false);
  } catch (failure) {
    return stop(failure.message);
  }
}
