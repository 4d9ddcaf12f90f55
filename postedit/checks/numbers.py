"""Compares the numbers of a source and its translation, each as its own language writes them.

Separators, words for numbers, months and the words for thousands and millions come from Unicode's CLDR.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache, cached_property, lru_cache, partial
from math import prod
from typing import NamedTuple
from unicodedata import normalize

from babel.numbers import get_decimal_symbol
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from postedit.checks.findings import difference, named
from postedit.languages import base_language
from postedit.locales import locale_of

_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"(?=[\d.])(?:(?:\d{1,3}(?:[ '’٬]\d{3}(?!\d))++|\d++)(?:[.,٫]\d++)*+|(?<![\w.,)])\.\d++)")
"""It looks ahead only to pass over letters sooner."""
_DIGITS = re.compile(r"\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])(?:\d\d\1)*\d{3})(?:\1\d{3})*")
_GROUPING = str.maketrans("٫", ".", " '’٬")
_CLOCK = re.compile(r"(?:[:.](\d\d))? ?([ap])\.? ?m\b", re.IGNORECASE)
_DECADE = re.compile(r"(?:19|20)\d0(?:'?s|er)")
_IN_SYMBOL = re.compile(r"(?<=[A-Z])\d")
_MINUS = re.compile(r"(?:^|[^\d\s%] |[(:=])[-−]\Z")
_MYRIADS = {"千": 10**3, "천": 10**3, "万": 10**4, "萬": 10**4, "만": 10**4, "億": 10**8, "亿": 10**8, "억": 10**8}
_GROUP = re.compile(rf"(\d,\d{{3}}|\d{{1,4}})([{''.join(_MYRIADS)}]{{0,2}}+)")
_IN_MYRIADS = re.compile(
    rf"(?<![\d.,])(?:{_GROUP.pattern}(?<!\d)(?: (?=\d++[천만]))?){{1,3}}{_GROUP.pattern}(?![.,]?\d)"
)
_MAX_DIGITS = 25
_MOST_EXPLAINED = 100
"""So many numbers without a match are not all in words, and looking for each would be slow."""
_MAX_SPELT = 10**12


class _Number(NamedTuple):
    written: str
    start: int
    values: set[Decimal]
    """What it may mean: 2 in "2 million" is also 2,000,000, and 3 in "3 pm" also 15."""
    parts: list[Decimal]
    """Its runs of digits, which are numbers of their own in a date or a time."""
    scale: int | None
    """What the next word multiplies it by, if that is spelt out as "million" is. No other value is then likely."""


class _Language:
    def __init__(self, tag: str) -> None:
        self._tag, self._locale = tag, locale_of(tag)
        self._decimal_mark = get_decimal_symbol(self._locale) if self._locale else "."
        self._spellings = lru_cache(4096)(self._spelt)

    def numbers(self, text: str) -> Iterator[_Number]:
        for found in _NUMBER.finditer(text):
            parts = [Decimal(part) for part in _DIGITS.findall(found[0])]
            value = self._value(found[0].translate(_GROUPING), arabic_mark="٫" in found[0])
            values = set() if value is None else {value, *self._meanings(value, text, found)}
            parts = parts if value is None or _is_composite(found) else [value]
            word = self._scale_word.match(text, found.end())
            scale = self._scale_words.get(word[1].lower()) if word else None
            yield _Number(found[0], found.start(), values, parts, scale)

    def spells(self, text: str, value: Decimal) -> bool:
        """Whether the text, in lower case, has the number in words."""
        pattern = self._spellings(int(value)) if value < _MAX_SPELT and value == int(value) else None
        return bool(pattern and pattern.search(text))

    def _value(self, digits: str, *, arabic_mark: bool) -> Decimal | None:
        """None for a date, a version or the like. Only three digits after a lone separator depend on the language."""
        marks = [char for char in digits if char in ".,"]
        if not marks:
            return Decimal(digits)
        whole, _, fraction = digits.rpartition(marks[-1])
        if _GROUPED.fullmatch(digits) and (len(marks) > 1 or not (arabic_mark or marks[0] == self._decimal_mark)):
            return Decimal(digits.replace(marks[0], ""))
        if len(marks) == 1 or (marks[0] != marks[-1] and _GROUPED.fullmatch(whole)):
            return Decimal(f"{whole.replace(marks[0], '')}.{fraction}")
        return None

    def _meanings(self, value: Decimal, text: str, found: re.Match[str]) -> Iterator[Decimal]:
        if value <= 12 and (clock := _CLOCK.match(text, found.end())):
            yield value % 12 + 12 if clock[2] in "pP" else value % 12
        if _DECADE.match(text, found.start()):
            yield value % 100
        following = text[found.end() : found.end() + 16].lstrip(" -").lower()
        if len(found[0]) <= _MAX_DIGITS:
            yield from (
                value * scale for word, scale in self._scales.get(following[:1], ()) if following.startswith(word)
            )

    @cached_property
    def _scales(self) -> dict[str, set[tuple[str, int]]]:
        """The starts of words such as "million" and 万 with what they multiply by, under their first letter."""
        scales: dict[str, set[tuple[str, int]]] = {}
        for word, scale in (*self._multipliers("short"), *self._multipliers("long")):
            scales.setdefault(word[0], set()).add((_stem(word), scale))
        return scales

    @cached_property
    def _scale_words(self) -> dict[str, int]:
        return dict(self._multipliers("long"))

    @cached_property
    def _scale_word(self) -> re.Pattern[str]:
        words = "|".join(map(re.escape, sorted(self._scale_words, key=len, reverse=True)))
        return re.compile(rf" ?({words})(?![a-zà-ӿ])", re.IGNORECASE)

    def _multipliers(self, style: str) -> Iterator[tuple[str, int]]:
        for patterns in self._locale.compact_decimal_formats.get(style, {}).values() if self._locale else ():
            for magnitude, pattern in patterns.items():
                if word := pattern.suffix[0].strip(" \xa0'.").lower():
                    yield word, int(magnitude) // 10 ** (pattern.pattern.count("0") - 1)

    @cached_property
    def _speller(self) -> RbnfEngine | None:
        known = RbnfEngine.get_supported_languages()
        names = (self._tag.replace("-", "_"), base_language(self._tag), {"nb": "no"}.get(base_language(self._tag), ""))
        return next((RbnfEngine.for_language(name) for name in names if name in known), None)

    def _spelt(self, value: int) -> re.Pattern[str] | None:
        words = set(_OTHER_WORDS.get(base_language(self._tag), {}).get(value, "").split())
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR) if self._speller else ():
            with suppress(RbnfError, ValueError, RecursionError):
                assert self._speller
                words |= set(self._speller.format_number(value, purpose).text_by_ruleset.values())
        if self._locale and 1 <= value <= 12:
            words |= {names["wide"][value] for names in self._locale.months.values()}
        return re.compile("|".join(_pattern(word.lower()) for word in sorted(words))) if words else None


# Common words for numbers that CLDR's rules do not spell.
_OTHER_WORDS = {
    "en": {1: "once single", 2: "twice double both", 3: "triple", 12: "dozen noon", 100: "hundred", 1000: "thousand"},
    "cs": {2: "dvou dvěma oba obě", 3: "tří třech třemi"},
    "de": {2: "beide doppelt", 12: "dutzend", 100: "hundert", 1000: "tausend"},
}


def _is_composite(number: re.Match[str]) -> bool:
    """Whether it may as well be a time (3.45), a date (3.4.) or two numbers (5 100)."""
    return bool(re.search(r"[.,]\d\d$|[ ,]\d{3}$", number[0])) or number.string.startswith(".", number.end())


def _stem(word: str) -> str:
    """Without the letters that an inflection may change."""
    return word[:-2] if len(word) > 6 else word[:-1] if len(word) > 4 else word


def _pattern(word: str) -> str:
    """Finds the word with any ending. Where words are set apart, a short one must not begin a long one."""
    stem = "[ -]?".join(map(re.escape, re.split("[ -]", _stem(word))))
    if word[0] > "\u058f":  # Hebrew and Arabic join articles to a word, and East Asian scripts leave no spaces
        return stem
    return rf"\b{stem}\w{{0,3}}\b" if len(stem) < 4 else rf"\b{stem}"


_language = lru_cache(64)(_Language)


def number_faults(source: str, target: str, source_lang: str, target_lang: str) -> str:
    """Says which numbers of two prose texts differ, if any."""
    if not (_DIGIT.search(source) or _DIGIT.search(target)):
        return ""
    source, target = _plain(source), _plain(target)
    of_source, of_target = _language(source_lang), _language(target_lang)
    wanted, given = list(of_source.numbers(source)), list(of_target.numbers(target))
    missing, extra = _unmatched(wanted, given)
    if 0 < len(missing) + len(extra) <= _MOST_EXPLAINED:
        ours, theirs = _Side(of_source, source.lower(), wanted, missing), _Side(of_target, target.lower(), given, extra)
        missing = [number for number in missing if not _is_said_otherwise(number, ours, theirs)]
        extra = [number for number in extra if not _is_said_otherwise(number, theirs, ours)]
        if not missing:  # a translation may say a number again, or write a word as a symbol such as CO2 or Q3
            values = set().union(*(number.values for number in wanted))
            extra = [n for n in extra if values.isdisjoint(n.values) and not _IN_SYMBOL.match(target, n.start)]
    if not (missing or extra) and (rescaled := _rescaled(wanted, given)) and _rescaled(given, wanted):
        return f"The word after {named(number.written for number in rescaled)} makes it another amount."
    unsigned = [] if re.search("[-−–‐]|[mм][iиeoí]n|moins", target) else wanted
    signs = [f"−{n.written}" for n in unsigned if _MINUS.search(source, max(0, n.start - 3), n.start)]
    return difference(dict.fromkeys([*(n.written for n in missing), *signs]), dict.fromkeys(n.written for n in extra))


def _rescaled(own: list[_Number], others: list[_Number]) -> list[_Number]:
    """Those such as "5 billion" for which the other text has no amount of that size."""
    amounts = {min(n.values) * n.scale for n in others if n.scale and n.values}
    amounts.update(value for n in others if not n.scale for value in n.values)
    return [n for n in own if n.scale and n.values and min(n.values) * n.scale not in amounts]


def _plain(text: str) -> str:
    """With ASCII digits and plain spaces, and 12万5000 as one number."""
    if text.isascii():
        return text
    text = normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞²³¹⁰-⁹])|(?<=\d，)", "\t", text))
    text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
    return _IN_MYRIADS.sub(_summed, text) if any(myriad in text for myriad in _MYRIADS) else text


def _summed(number: re.Match[str]) -> str:
    groups = _GROUP.findall(number[0])
    return str(sum(int(digits.replace(",", "")) * prod(_MYRIADS[unit] for unit in units) for digits, units in groups))


def _unmatched(wanted: list[_Number], given: list[_Number]) -> tuple[list[_Number], list[_Number]]:
    """What is left of each when numbers of one value are paired off."""
    places = defaultdict[Decimal | str, list[int]](list)
    for place, number in reversed(list(enumerate(given))):
        for value in number.values or [number.written]:
            places[value].append(place)
    missing, left = [], dict(enumerate(given))
    for number in wanted:
        values: Iterable[Decimal | str] = sorted(number.values) or [number.written]
        candidates = (places[value].pop() for value in values for _ in range(len(places[value])))
        if not any(left.pop(place, None) for place in candidates):
            missing.append(number)
    return missing, list(left.values())


class _Side:
    def __init__(self, language: _Language, text: str, numbers: list[_Number], unmatched: list[_Number]) -> None:
        self.text, self.spells = text, cache(partial(language.spells, text))
        self.parts = {part for number in unmatched for part in number.parts}
        self.digits = {tuple(number.parts) for number in unmatched if number.values}
        self.values = {value for number in numbers for value in number.values}


def _is_said_otherwise(number: _Number, own: _Side, other: _Side) -> bool:
    """Whether the other text has the number in words, or as the parts of a date or a time."""
    if any(map(other.spells, number.values)):
        return True
    if number.written == "00":  # minutes may go unsaid
        return own.text[number.start - 1 : number.start] in ":h"
    if number.values and tuple(number.parts) in other.digits:
        return False  # the same digits with another value, as 1,500 and 1.500 can be
    parts = number.parts[:1] if re.fullmatch(r"\d\d?[.,]00", number.written) else number.parts
    if len(number.parts) == 1:
        return parts[0] in other.parts
    return all(part in other.parts or part in other.values or other.spells(part) for part in parts)
