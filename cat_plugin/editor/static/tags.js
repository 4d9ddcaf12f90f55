// Inline tags are single code points (postedit/tags.py), shown as labels. Places count code points.

import { element } from "./dom.js";

const FIRST = 0x10d000;
const MAX_TAGS = 4000;
const [OPEN, CLOSE, ALONE] = [0, 1, 2];
export const TAG = /[\u{10d000}-\u{10fedf}]/gu;
const SPACED_TAG = new RegExp(`( ?)(${TAG.source})( ?)`, "gu");
// A text area would turn a carriage return into a line feed, so it gets a label too.
const LABELLED = /([\r\u{10d000}-\u{10fedf}])/u;
// Invisible bidirectional isolates keep a label whole in right-to-left text, and tell it from text that looks alike.
const LABEL = /\u2066(?:⟦(\/?)([1-9]\d*)(\/?)⟧|␍)\u2069/g;

const kindOf = (tag) => (tag.codePointAt(0) - FIRST) % 3;

/** How one character is shown. */
export function shown(char) {
  if (!LABELLED.test(char)) return char;
  const number = Math.floor((char.codePointAt(0) - FIRST) / 3) + 1;
  return `\u2066${char === "\r" ? "␍" : [`⟦${number}⟧`, `⟦/${number}⟧`, `⟦${number}/⟧`][kindOf(char)]}\u2069`;
}

export const labelled = (text) => text.split(LABELLED).map(shown).join("");

export const coded = (text) =>
  text.replace(LABEL, (label, closes, number, alone) => {
    if (!number) return "\r";
    const kind = closes ? CLOSE : alone ? ALONE : OPEN;
    return number > MAX_TAGS ? label : String.fromCodePoint(FIRST + 3 * (number - 1) + kind);
  });

/** Without tags, whether they are characters or labels. */
export const withoutTags = (text) => coded(text).replace(TAG, "");

export const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Nodes for the text, with the marks {start, end, name} as classes. `meanings` says what each tag stands for. */
export function drawn(text, marks = [], meanings = {}) {
  const nodes = (piece) =>
    piece
      .split(LABELLED)
      .map((part, place) =>
        place % 2 ? element("span", { className: "tag", title: meanings[part] ?? "" }, shown(part)) : part,
      );
  if (!marks.length) return nodes(text);
  const chars = [...text];
  const edges = [...new Set([0, chars.length, ...marks.flatMap((mark) => [mark.start, mark.end])])];
  return edges
    .sort((a, b) => a - b)
    .slice(0, -1)
    .map((start, place) => {
      const names = marks.filter((mark) => mark.start <= start && start < mark.end).map((mark) => mark.name);
      return element("span", { className: names.join(" ") }, ...nodes(chars.slice(start, edges[place + 1]).join("")));
    });
}

const opening = (tag) => String.fromCodePoint(tag.codePointAt(0) - 1);

/** The closing tags of pairs that end while a pair that began inside them is still open. */
function crossing(tags) {
  const open = [];
  return tags.filter((tag) => {
    if (kindOf(tag) === OPEN && tags.includes(String.fromCodePoint(tag.codePointAt(0) + 1))) open.push(tag);
    const place = kindOf(tag) === CLOSE ? open.lastIndexOf(opening(tag)) : -1;
    if (place < 0) return false;
    open.splice(place, 1);
    return place < open.length;
  });
}

/** The source's tags that the target lacks, the target's that are too many, and pairs that close too early. */
export function tagFaults(source, target) {
  const missing = source.match(TAG) ?? [];
  const present = target.match(TAG) ?? [];
  const crossedInSource = crossing(missing);
  const crossed = crossing(present).filter((tag) => !crossedInSource.includes(tag));
  const extra = present.filter((tag) => !missing.includes(tag) || !missing.splice(missing.indexOf(tag), 1));
  const reversed = present.filter((tag, place) => kindOf(tag) === CLOSE && present.indexOf(opening(tag)) > place);
  const faults = { missing, extra, reversed, crossed };
  return { ...faults, any: Object.values(faults).some((tags) => tags.length) };
}

/** A translation of another source, without the tags that this one lacks. */
export function fitted(target, source) {
  const available = source.match(TAG) ?? [];
  return target.replace(SPACED_TAG, (whole, before, tag, after, offset) => {
    if (available.includes(tag) && available.splice(available.indexOf(tag), 1)) return whole;
    if (!offset || offset + whole.length === target.length) return "";
    const joins = kindOf(tag) === ALONE && /\p{LC}\S\p{LC}/u.test(target.slice(offset - 1, offset + whole.length + 1));
    return before || after || (joins ? " " : "");
  });
}

/** Where a pattern matches, as marks of this name. */
export function marksOf(text, pattern, name) {
  let [offset, end] = [0, 0];
  return [...text.matchAll(pattern)].map(({ 0: piece, index }) => {
    const start = end + [...text.slice(offset, index)].length;
    [offset, end] = [index + piece.length, start + [...piece].length];
    return { start, end, name, piece };
  });
}

/** Where the text holds any of these pieces of code, as marks. Of two that start alike, the longer counts. */
export function codeMarks(text, code) {
  if (!code.length) return [];
  const patterns = code.toSorted((a, b) => b.length - a.length).map(escaped);
  return marksOf(text, new RegExp(patterns.join("|"), "g"), "code");
}

/** The first tag of the source that the target lacks or, if it has them all, the first such piece of code. */
export function nextToPlace({ source, code }, target) {
  const present = codeMarks(target, code).map(({ piece }) => piece);
  const lacks = ({ piece }) => !present.includes(piece) || !present.splice(present.indexOf(piece), 1);
  return tagFaults(source, target).missing[0] ?? codeMarks(source, code).find(lacks)?.piece;
}
