"""Whether a word in a text is a form of a term's word. All words are folded."""

import re
from contextlib import suppress
from functools import lru_cache
from unicodedata import normalize

from rapidfuzz.distance import Prefix
from Stemmer import Stemmer

from assist.tokens import fold
from postedit.languages import base_language

# With no stemmer for the language, a word of some length may take an ending.
_MIN_STEM_CHARS = 4
_MAX_ENDING_CHARS = 2
_MAX_PARTICLE_CHARS = 3
_KEPT_WORDS = 10_000
# A shorter rest is more often an affix than a word: ein|fach, Aus|druck, mehr|fach.
_MIN_PART_CHARS, _MIN_PART_CHARS_BESIDE_SHORT_TERM = 4, 5
_SNOWBALL_NAMES = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr", "ms": "id"}
_COMPOUNDING = {"", "af", "da", "de", "et", "fi", "hu", "is", "nb", "nl", "nn", "no", "sv"}
_WITH_DOTLESS_I = {"az", "tr"}
# Arabic and Hebrew write conjunctions, prepositions and the article as part of the next word.
_JOINED_ARABIC = re.compile(r"([وف]?)([بكل]?)((?:ال|(?<=ل)ل)?)(?=\w{2})")
_JOINED_HEBREW = re.compile(r"(ו?)(ש?)([בכלמ]?)(ה?)(?=\w{2})")
_HEBREW_ENDING = re.compile(r"(?<=\w\w)(?:ים|ות|ה|ת)$")
_HEBREW_FINALS = str.maketrans("ךםןףץ", "כמנפצ")


class WordForms:
    """Uses the language's Snowball stemmer, if it has one. Not safe for several threads at once."""

    def __init__(self, language: str) -> None:
        self._language = base_language(language)
        self._stemmer: Stemmer | None = None
        with suppress(KeyError):
            self._stemmer = Stemmer(_SNOWBALL_NAMES.get(self._language, self._language))
        self.key, self.keys = lru_cache(_KEPT_WORDS)(self._key), lru_cache(_KEPT_WORDS)(self._keys)

    def fold(self, text: str) -> str:
        """As `assist.tokens.fold`, by this language's capitals."""
        return fold(normalize("NFC", text).replace("I", "ı") if self._language in _WITH_DOTLESS_I else text)

    def _key(self, word: str) -> str:
        """What a term's word is filed under."""
        if "א" <= word[0] <= "ת":
            return _HEBREW_ENDING.sub("", word).translate(_HEBREW_FINALS)
        return str(self._stemmer.stemWord(word)) if self._stemmer else word

    def _keys(self, word: str) -> list[str]:
        """The keys of all the words that this may be a form of."""
        if "א" <= word[0] <= "ي" and (joined := (_JOINED_HEBREW if word[0] <= "ת" else _JOINED_ARABIC).match(word)):
            starts = {0, *(joined.end(group) for group in range(1, len(joined.groups()) + 1))}
            return [self.key(word[start:]) for start in sorted(starts)]
        if self._stemmer:
            return [self.key(word)]
        least, most = (2, _MAX_PARTICLE_CHARS) if "가" <= word[0] <= "힣" else (_MIN_STEM_CHARS, _MAX_ENDING_CHARS)
        return [word, *(word[:-cut] for cut in range(1, most + 1) if len(word) - cut >= least)]

    def is_form(self, term: str, word: str) -> bool:
        """English stems also join words of other meanings, as operator and operation, so their endings count."""
        if term == word or self.key(term) not in self.keys(word):
            return term == word
        if self._language != "en":
            return True
        shared = Prefix.similarity(term, word)
        return term[shared:] in ("", "e", "y", "s", "es", "ies") and _is_english_ending(word[shared:])

    def may_hold(self, term: str, word: str) -> bool:
        """Whether the word could be the term in a compound, or in a form that the stemmer does not know."""
        if self._language in _COMPOUNDING:
            stem = self.key(term)
            if word.endswith(term) or (len(term) > 2 and word.startswith(term)) or (len(stem) > 3 and stem in word):
                return True
        return self._starts_like(term, word)

    def holds(self, term: str, word: str) -> bool:
        """A stricter `may_hold`: the term takes only a short ending, and other parts have a word's length."""
        if self._language in _COMPOUNDING and len(term) > 2 and term in word:
            least = _MIN_PART_CHARS if len(term) > _MIN_STEM_CHARS else _MIN_PART_CHARS_BESIDE_SHORT_TERM
            before, _, after = word.partition(term)
            return not (0 < len(before) < least or _MAX_ENDING_CHARS < len(after) < least)
        return self._starts_like(term, word) and len(word) <= len(term) + _MAX_ENDING_CHARS

    def _starts_like(self, term: str, word: str) -> bool:
        if self._language == "en":
            return False
        kept = len(term) - (1 if self._stemmer and len(term) < 7 else _MAX_ENDING_CHARS)
        return word.startswith(term[: max(_MIN_STEM_CHARS, kept)]) and len(term) >= _MIN_STEM_CHARS


def _is_english_ending(ending: str) -> bool:
    return re.fullmatch(r"|y|[ie]*[sd]|\w?(?:ed|ing)", ending) is not None
