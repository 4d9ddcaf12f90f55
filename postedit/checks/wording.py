"""Slips of the hand: spaces, line breaks, doubled words, text left as it was, and text that is too long."""

import re
from collections.abc import Iterator
from unicodedata import normalize

import regex

from postedit.checks.code import Coded
from postedit.checks.findings import Finding, Problem, named
from postedit.inline_code import ADDRESS, Role
from postedit.languages import base_language, same_language
from postedit.segments import Constraints
from postedit.tags import without_tags
from postedit.words import UNSPACED_SCRIPTS, ignoring_spacing

_BREAK = re.compile(r"\r\n?|[\n\u2028]")
_DOUBLED_SPACE = re.compile(r"\S[ \xa0]{2,}+\S")
_UNSPACED_END = regex.compile(rf"[{UNSPACED_SCRIPTS}\u3000-\u303f\uff00-\uffef]")
# A word that would be translated, unlike OK, PDF or X200.
_WORD = regex.compile(rf"\b(?:\p{{L}}\p{{Ll}}[\p{{L}}\p{{M}}]+|\p{{Lu}}{{6,}})\b|[\p{{Lo}}{UNSPACED_SCRIPTS}]")
_EDGE_MARKS = ".,;:!?…\"'()“”„«»"
# Words that grammar doubles, as in "die die" or "nous nous".
_MAY_DOUBLE = {
    "cs": "se je si", "da": "det der for om", "de": "das dem den der die sie ihr ist sein", "en": "had that",
    "fr": "nous vous en faire", "nb": "det for om", "nl": "dat die je het ze zijn", "pt": "se", "ro": "mai",
    "sv": "det för om var",
}  # fmt: skip
_REDUPLICATING = {
    "af",
    "bn",
    "fa",
    "gu",
    "hi",
    "id",
    "kn",
    "mr",
    "ms",
    "ne",
    "pa",
    "sw",
    "ta",
    "te",
    "tr",
    "ur",
    "vi",
    "yo",
}


def length_findings(target: Coded, constraints: Constraints) -> Iterator[Finding]:
    """Tags take no room. Nor does a message's syntax, of which only one branch shows, so it is not measured."""
    if (constraints.max_chars or constraints.max_bytes) and not target.written(Role.SYNTAX):
        text = without_tags(target.text)
        if constraints.max_chars and (size := len(normalize("NFC", text))) > constraints.max_chars:
            yield Finding(Problem.LENGTH, f"{size:,} characters, and the limit is {constraints.max_chars:,}.")
        elif constraints.max_bytes and (size := len(text.encode(errors="replace"))) > constraints.max_bytes:
            yield Finding(Problem.LENGTH, f"{size:,} bytes, and the limit is {constraints.max_bytes:,}.")


def wording_findings(source: Coded, target: Coded, source_lang: str, target_lang: str) -> Iterator[Finding]:
    if _is_copy(source, target) and not same_language(source_lang, target_lang):
        yield Finding(Problem.COPY)
    if faults := _break_faults(source, target):
        yield Finding(Problem.LINE_BREAKS, faults)
    if faults := _edge_faults(source.text, target.text):
        yield Finding(Problem.OUTER_SPACES, faults)
    language = base_language(target_lang)
    allowed = _MAY_DOUBLE.get(language, "").split()
    doubled = [] if language in _REDUPLICATING else [word for word in _doubled(target.text) if word not in allowed]
    if doubled and not any(_doubled(source.text.replace(",", ""))):
        yield Finding(Problem.DOUBLED_WORD, named(f"{word} {word}" for word in doubled))
    if _DOUBLED_SPACE.search(target.text) and not _DOUBLED_SPACE.search(source.text):
        yield Finding(Problem.DOUBLED_SPACE)


def _is_copy(source: Coded, target: Coded) -> bool:
    if source.prose.strip()[:1] != target.prose.strip()[:1]:
        return False
    same = ignoring_spacing(source.text) == ignoring_spacing(target.text)
    return same and _WORD.search(ADDRESS.sub("", source.prose)) is not None


def _break_faults(source: Coded, target: Coded) -> str:
    for edge, has in (("starts", str.startswith), ("ends", str.endswith)):
        if (wanted := has(source.text, "\n")) != has(target.text, "\n"):
            return f"Only the {'source' if wanted else 'target'} {edge} with a line break."
    ours, theirs = (
        len(_BREAK.findall(side.text)) + side.written(Role.ESCAPE).count("\\n") for side in (source, target)
    )
    if ours == theirs or source.written(Role.SYNTAX):
        return ""
    return f"The source has {ours}, and the target {theirs}."


def _edge_faults(source: str, target: str) -> str:
    for edge, place in (("starts", 0), ("ends", -1)):
        ours, theirs = (text.strip("\r\n")[place:][:1] for text in (source, target))
        # Chinese and Japanese need no space between one text and the next.
        if ours.isspace() != theirs.isspace() and not (_UNSPACED_END.match(ours) or _UNSPACED_END.match(theirs)):
            return f"Only the {'source' if ours.isspace() else 'target'} {edge} with a space."
    return ""


def _doubled(text: str) -> Iterator[str]:
    """Words that come twice running. Except at the start, a capital makes another word, as in "Leben leben"."""
    previous = ""
    for place, word in enumerate(text.split()):
        bare = word.rstrip(_EDGE_MARKS)
        if (bare == previous or (place == 1 and bare == previous.lower())) and bare[:1].isalpha() and _is_word(bare):
            yield bare.lower()
        previous = word.lstrip(_EDGE_MARKS)


def _is_word(text: str) -> bool:
    return regex.fullmatch(rf"[[\p{{L}}\p{{M}}'’-]--[{UNSPACED_SCRIPTS}]]+", text, regex.V1) is not None
