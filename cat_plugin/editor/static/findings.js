// What the rows, the checks and Finish File share about a segment's findings.

/** The findings for the segment's saved text that the translator has not dismissed. */
export const openFindings = ({ target, checked, dismissed }) =>
  checked?.target === target ? checked.findings.filter(({ problem }) => !dismissed.includes(problem)) : [];

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** Equal for segments that should share a translation. Plural forms share a source, but not a note. */
export const repetitionKey = (file, { source, note }) =>
  (/\.pot?$/i.test(file.name) || note?.startsWith("Plural form: ") ? `${source}\0${note}` : source);
