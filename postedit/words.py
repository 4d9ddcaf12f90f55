"""Word counts, the scripts that leave no space between words, and the ways in which two texts can be the same."""

from unicodedata import normalize

import regex

from postedit.inline_code import find_code, without_code
from postedit.tags import TAG, Kind, Tag, without_tags

# Characters to a word, from GMX-V 2.0 (ETSI GS LIS 004).
_CHINESE, _JAPANESE, _THAI = 2.8, 3.0, 6.0

# For use inside a character class of `regex`.
HAN_AND_KANA = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_THAI_LIKE = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED_SCRIPTS = HAN_AND_KANA + _THAI_LIKE

# Searches that every segment meets are not `concurrent`: to let go of the interpreter so often starves other threads.
_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]+")
_THAI_LETTER = regex.compile(f"[{_THAI_LIKE}]")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_LETTER = regex.compile(r"\p{L}")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")
_NOT_WORDING = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_TYPEWRITER = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "…": "..."})


def count_words(text: str) -> int:
    """Runs between white space. Tags and code are not words, and unspaced scripts are counted by their characters."""
    if code := find_code(text):
        text = " ".join(filter(has_words, without_code(text, code).split()))
    if text.isascii():
        return len(text.split())
    text = " ".join(word for run in text.split() for word in _parted(run)) if TAG.search(text) else text
    unspaced = "".join(_UNSPACED.findall(text, concurrent=False))
    if not unspaced:
        return len(text.split())
    thai = len(_THAI_LETTER.findall(unspaced))
    words = thai / _THAI + (len(unspaced) - thai) / (_JAPANESE if _KANA.search(unspaced) else _CHINESE)
    return max(1, round(words)) + sum(has_words(run) for run in _UNSPACED.sub(" ", text).split())


def _parted(run: str) -> list[str]:
    """A run without its tags. One that stands alone, such as a line break, parts the words on its two sides."""
    words: list[str] = []
    for piece in TAG.sub(lambda tag: " " if Tag.of(tag[0]).kind is Kind.ALONE else "", run).split():
        if words and not (has_words(words[-1]) and has_words(piece)):
            words[-1] += piece
        else:
            words.append(piece)
    return words


def has_words(text: str) -> bool:
    """False for text of only tags, punctuation and space."""
    return _ALPHANUMERIC.search(text, concurrent=False) is not None


def has_letters(text: str) -> bool:
    return _LETTER.search(text, concurrent=False) is not None


def first_word_at(text: str, start: int = 0) -> int | None:
    """The place of the first letter or digit from `start` on."""
    return found.start() if (found := _ALPHANUMERIC.search(text, start)) else None


def has_prose(text: str) -> bool:
    """As `has_words`, and also false for text whose only words are in code."""
    return has_words(without_code(text))


# Two texts are the same, but for what a function's name says, if it gives one key for both.


def ignoring_spacing(text: str) -> str:
    """A key that ignores Unicode form, and the kind and amount of space between and around words."""
    return " ".join(normalize("NFC", text).split())


def ignoring_typography(text: str) -> str:
    """As `ignoring_spacing`, and also tags and the forms of quotes, dashes and ellipses that a spreadsheet changes."""
    return ignoring_spacing(without_tags(text).translate(_TYPEWRITER))


def ignoring_spaces_and_tags(text: str) -> str:
    """A key that stays the same when a CAT tool joins, splits or re-indents segments."""
    return "".join(normalize("NFC", without_tags(text)).split())


def ignoring_punctuation(text: str) -> str:
    """A key of only the letters, marks and digits."""
    return _NOT_WORDING.sub("", normalize("NFC", text))
