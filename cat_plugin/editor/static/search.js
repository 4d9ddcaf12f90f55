// Finding and replacing text. A search reads past tags; a replacement never touches one, nor a piece of code.

import { codeMarks, escaped, TAG, withoutTags } from "./tags.js";

const LETTER = "[\\p{L}\\p{N}\\p{M}_]";
const SPACE = "[ \\u00a0\\u202f]";

/** A letter with an accent may be stored as one character or as two. */
function spellings(char) {
  if (char === " ") return `(?:${SPACE}|${TAG.source})`;
  const apart = char.normalize("NFD");
  return apart === char ? escaped(char) : `(?:${char}|${apart})`;
}

/** In Turkish and Azerbaijani, I is the capital of ı and İ that of i, which the flag "i" does not know. */
const hasDotlessI = (locale) => /^(tr|az)\b/.test(locale);

/** The regular expression for what was typed, in text of these `locales`, or null if nothing was. */
export function patternFor(typed, { matchCase = false, wholeWords = false, locales = [] } = {}) {
  const chars = [...withoutTags(typed).normalize("NFC")];
  if (!chars.length) return null;
  const spelledOut = !matchCase && locales.some(hasDotlessI) ? locales : [];
  const cases = (char) => spelledOut.flatMap((locale) => [char.toLocaleUpperCase(locale), char.toLocaleLowerCase(locale)]);
  const anyOf = (char) => `(?:${[...new Set([char, ...cases(char)])].map(spellings).join("|")})`;
  // A tag can stand for the space between two words, as a line break does, but for no other.
  const between = (place) => chars[place - 1]?.trim() && chars[place + 1]?.trim();
  const steps = chars.map((char, place) => (char === " " && !between(place) ? SPACE : anyOf(char)));
  const body = `${steps.join(`${TAG.source}*`)}(?![\\u0300-\\u036f])`;
  return new RegExp(wholeWords ? `(?<!${LETTER})${body}(?!${LETTER})` : body, matchCase || spelledOut.length ? "gu" : "giu");
}

/** One capital, as in "A " or "L'", only begins a sentence. */
const inCapitals = (text) => text === text.toUpperCase() && /\p{Lu}.*\p{Lu}/u.test(text);
/** Such as "eBay" or "mAh". */
const hasOwnCapitals = (text) => /\p{L}\p{M}*\p{Lu}/u.test(text);

/** Where the search was in small letters, the replacement takes the capitals of what was found. */
function cased(found, { typed, replacement, locale }) {
  if (found === typed || typed !== typed.toLowerCase() || hasOwnCapitals(replacement)) return replacement;
  if (inCapitals(found)) return replacement.toLocaleUpperCase(locale);
  const begins = /^\P{L}*\p{Lu}/u.test(found);
  return begins ? replacement.replace(/\p{L}/u, (first) => first.toLocaleUpperCase(locale)) : replacement;
}

/**
 * The text with each match replaced, or only the `nth`, and how many were `made` and `spared`.
 * `order` is {pattern, typed, replacement, locale}.
 */
export function replaced(text, code, order, nth = null) {
  const pieces = codeMarks(text, code);
  const inCode = (found, offset) => {
    const start = [...text.slice(0, offset)].length;
    return pieces.some((piece) => piece.start < start + [...found].length && start < piece.end);
  };
  let [seen, made, spared] = [0, 0, 0];
  const changed = text.replace(order.pattern, (found, offset) => {
    if (nth !== null && seen++ !== nth) return found;
    if (found.search(TAG) >= 0 || (pieces.length && inCode(found, offset))) {
      spared++;
      return found;
    }
    made++;
    return cased(found, order);
  });
  return withoutTags(changed).trim() ? { text: changed, made, spared } : { text, made: 0, spared: made + spared };
}
