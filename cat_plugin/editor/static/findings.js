// What the rows, the checks and Finish File share about a segment's findings and repetitions.

import { tagFaults } from "./tags.js";

export const LISTED = 12;

export const needsConfirming = ({ editable, confirmed, rivals }) => editable && (!confirmed || rivals.length > 0);

export const hasTagFault = ({ source, target, dismissed }) =>
  Boolean(target) && !dismissed.includes("tags differ") && tagFaults(source, target).any;

/** The findings for the segment's saved text that the translator has not dismissed. */
export const openFindings = ({ target, checked, dismissed }) =>
  checked?.target === target ? checked.findings.filter(({ problem }) => !dismissed.includes(problem)) : [];

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** Such as "segments 4, 7, 9". */
export function numbered(segments) {
  const numbers = segments.slice(0, LISTED).map(({ position }) => position + 1).join(", ");
  const more = segments.length > LISTED ? ` and ${(segments.length - LISTED).toLocaleString("en")} more` : "";
  return `segment${segments.length > 1 ? "s" : ""} ${numbers}${more}`;
}

/** Equal for segments that should share a translation. Plural forms share a source, but not a note. */
export const repetitionKey = (file, { source, note }) =>
  (/\.pot?$/i.test(file.name) || note?.startsWith("Plural form: ") ? `${source}\0${note}` : source);

/** The segments of a file that repeat a segment of the file `own`. */
export function repetitionsIn(file, own, segment) {
  const key = repetitionKey(own, segment);
  return file.segments.filter((s) => s.source === segment.source && s !== segment && repetitionKey(file, s) === key);
}
