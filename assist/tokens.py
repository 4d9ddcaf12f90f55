"""Text as the words, tags and punctuation marks that the aids work on."""

import re
from typing import NamedTuple
from unicodedata import normalize

import regex

from postedit.words import UNSPACED_SCRIPTS

# Scripts that leave no space between words go character by character.
_WORD = rf"[{UNSPACED_SCRIPTS}]\p{{M}}*|[\w--[{UNSPACED_SCRIPTS}]]+"
_WORDS = regex.compile(_WORD, regex.V1)
_ASCII_WORDS = re.compile(r"\w+", re.ASCII)
_TOKENS = regex.compile(rf"{_WORD}|\S", regex.V1)
_SPACED_WORD = regex.compile(rf"[\w--[{UNSPACED_SCRIPTS}]]", regex.V1)

MAX_TEXT_TOKENS, MAX_TEXT_CHARS = 500, 5000
"""Longer texts get no prediction or options, whose cost grows with the square of the length."""


class Span(NamedTuple):
    """In code points."""

    start: int
    end: int


def tokens(text: str) -> list[str]:
    return _TOKENS.findall(text)


def spans(text: str) -> list[Span]:
    return [Span(*found.span()) for found in _TOKENS.finditer(text)]


def is_short(*texts: str) -> bool:
    return all(len(text) <= MAX_TEXT_CHARS and len(tokens(text)) <= MAX_TEXT_TOKENS for text in texts)


def is_word(token: str) -> bool:
    return _WORDS.match(token) is not None


def is_spaced(token: str) -> bool:
    """Whether the token is a word that would run into the next without a space."""
    return _SPACED_WORD.match(token) is not None


def ends_in_word(text: str) -> bool:
    """Whether the text's last word could be unfinished."""
    return bool(text) and not text[-1].isspace() and is_spaced(tokens(text[-20:])[-1])


def fold(text: str) -> str:
    """The spelling under which text is looked up."""
    return normalize("NFC", text).replace("İ", "i").casefold()  # casefold would keep its dot, as a second character


def folded_words(text: str) -> list[str]:
    """Without tags and punctuation."""
    return _ASCII_WORDS.findall(text.lower()) if text.isascii() else _WORDS.findall(fold(text))
