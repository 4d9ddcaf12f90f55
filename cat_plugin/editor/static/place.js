// Where the translator was in each file.

import { remember, setting } from "./settings.js";

/** Gives the function that finds the segment to go on with in the open file. */
export function keepPlace(job, desk) {
  const name = () => `${job.id}.place.${desk.file.id}`;
  desk.addEventListener("open", () => remember(name(), { id: desk.segment.id, confirmed: desk.segment.confirmed }));
  return () => {
    const [{ segments }, place] = [desk.file, setting(name())];
    const left = segments.find(({ id, editable }) => editable && id === place?.id);
    // If it has been confirmed since, the work went on, perhaps on another computer.
    if (left && (place.confirmed || !left.confirmed)) return left;
    const furthest = segments.findLast((s) => s.editable && s.in_trial && s.confirmed && s.version);
    return desk.nextUnconfirmed(left ?? furthest);
  };
}
