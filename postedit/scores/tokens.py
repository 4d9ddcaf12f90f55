"""Words as the metrics see them.

The rules are those of Tercom's normaliser (TER) and of NIST's mteval-v13a (BLEU), as sacreBLEU applies them.
A tokeniser takes many texts and puts space between the tokens of each. It joins them as lines first, since one
search through a long string costs far less than one through each.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from postedit.errors import InputError, missing_extra
from postedit.languages import base_language
from postedit.tags import TAG

_SYMBOLS = '!"#$%&()*+/:;<=>?@[\\]^_`{|}~'
_ENTITIES = (("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"))
_STOPS_BEFORE_DIGIT = re.compile(r"[.,](?<![.,].)[.,]*+(?![^0-9])")
_FULL_STOP, _COMMA = re.compile(r"\.(?=[^0-9])"), re.compile(r",(?=[^0-9])")
_DASH_AFTER_DIGIT = re.compile(r"-(?<=[0-9]-)")
_SPLITS_FURTHER = re.compile(r"'s(?<=\S's)(?!\S)| [.,][0-9]")

_TERCOM_ASIAN = re.compile(
    "([\u2e80-\u2eff\u3001\u3002\u3008-\u3011\u3014-\u301f\u30fb\u31c0-\u31ef\u3200-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\ufe30-\ufe4f\uff01\uff02\uff08\uff09\uff0c\uff0e\uff1a\uff1b\uff1f\uff61-\uff65])"
)
# sacreBLEU's `zh` means to include plane 2, but in effect takes U+2001 to U+2A6D instead.
_SACREBLEU_CHINESE = re.compile(
    "([\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb\uf900-\ufa2d"
    "\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef])"
)
# Thai, Lao, Myanmar, Khmer and kana, which Tercom leaves in unsplit runs.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f])")
_UNSPACED_LANGUAGES = {"ja", "th", "lo", "my", "km"}
_CHINESE_LANGUAGES = {"zh", "cmn", "yue", "wuu", "nan", "hak", "lzh"}


class Tokeniser(NamedTuple):
    name: str
    spaced: Callable[[Sequence[str]], list[str]]


class Vocabulary(dict[str, str]):
    """Gives each distinct token one character, so that string algorithms in C can work on words."""

    def __init__(self) -> None:
        self._encoded: dict[str, str] = {}

    def __missing__(self, token: str) -> str:
        code = self[token] = chr(len(self))
        return code

    def encode(self, spaced: Iterable[str]) -> list[str]:
        """Each text once, as TER and BLEU cut most texts alike."""
        code, known = self.__getitem__, self._encoded
        return [known.get(text) or known.setdefault(text, "".join(map(code, text.split()))) for text in spaced]


def tokenise(text: str, language: str = "") -> list[str]:
    """Words, punctuation marks and tags, case kept. In scripts without spaces, each character is a token."""
    return tokenise_all([text], language)[0]


def tokenise_all(texts: Iterable[str], language: str = "") -> list[list[str]]:
    """`tokenise`, several times faster on many texts."""
    texts = list(map(prepared, texts))
    return [text.split() for text in ter_tokeniser(language).spaced(texts)] if texts else []


def prepared(text: str) -> str:
    """NFC, with space around each tag: what the tokenisers take."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text)
    return TAG.sub(r" \g<0> ", text) if TAG.search(text) else text


def ter_tokeniser(language: str) -> Tokeniser:
    if base_language(language) in _UNSPACED_LANGUAGES:
        return Tokeniser("tercom+char", lambda texts: _tercom([_set_apart(_UNSPACED, text) for text in texts]))
    return Tokeniser("tercom", _tercom)


def bleu_tokeniser(language: str, chosen: str = "") -> Tokeniser:
    """The one of sacreBLEU's that was chosen by name, or else ours for the language."""
    if chosen:
        return _from_sacrebleu(chosen)
    if base_language(language) in _UNSPACED_LANGUAGES:
        return Tokeniser("char", lambda texts: list(map(" ".join, texts)))
    return Tokeniser("zh", _chinese) if base_language(language) in _CHINESE_LANGUAGES else Tokeniser("13a", _mteval)


@cache
def _from_sacrebleu(name: str) -> Tokeniser:
    from sacrebleu.metrics.bleu import BLEU

    try:
        tokeniser = BLEU(tokenize=name).tokenizer
    except RuntimeError:  # MeCab or its dictionary is not installed
        raise InputError(missing_extra("mecab")) from None
    return Tokeniser(tokeniser.signature(), lambda texts: [tokeniser(text.rstrip()) for text in texts])


def split_further(spaced: Iterable[str]) -> list[str]:
    """A second pass of Tercom's rules, which splits the `'s` of "John's." sacreBLEU gives it to references only."""
    return [_tercom([" ".join(text.split())])[0] if _SPLITS_FURTHER.search(text) else text for text in spaced]


def _tercom(texts: Sequence[str]) -> list[str]:
    lines = _split_symbols(_lines(text.rstrip().replace("\n-", "") for text in texts))
    return _set_apart(_TERCOM_ASIAN, _split_stops(lines.replace("'s ", " 's "))).split("\n")


def _mteval(texts: Sequence[str]) -> list[str]:
    lines = _lines(text.rstrip().replace("<skipped>", "").replace("-\n", "") for text in texts)
    return _split_stops(_split_symbols(lines)).split("\n")


def _chinese(texts: Sequence[str]) -> list[str]:
    return [_split_stops(_split_symbols(_set_apart(_SACREBLEU_CHINESE, text.strip()))) for text in texts]


def _lines(texts: Iterable[str]) -> str:
    lines = "\n".join([" " + text.replace("\n", " ") + " " for text in texts])
    for entity, character in _ENTITIES:
        lines = lines.replace(entity, character)
    return lines


def _set_apart(characters: re.Pattern[str], text: str) -> str:
    return text if text.isascii() else " ".join(characters.split(text))


def _split_symbols(text: str) -> str:
    for symbol in _SYMBOLS:
        if symbol in text:
            text = text.replace(symbol, f" {symbol} ")
    return text


def _split_stops(text: str) -> str:
    """Full stops and commas stand alone unless they are between digits; so does a dash after a digit."""
    text = _STOPS_BEFORE_DIGIT.sub(_split_from_digit, text)
    return _DASH_AFTER_DIGIT.sub(" - ", _COMMA.sub(" , ", _FULL_STOP.sub(" . ", text)))


def _split_from_digit(stops: re.Match[str]) -> str:
    """The original rule takes characters two at a time, so it reaches every second stop of a run."""
    after_digit = not stops.start() or stops.string[stops.start() - 1] in "0123456789"
    return stops[0] if len(stops[0]) % 2 == after_digit else stops[0] + " "
