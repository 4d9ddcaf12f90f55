"""SRT and WebVTT (https://www.w3.org/TR/webvtt1/): each cue is a segment, with its line breaks as text."""

import html
import re
from functools import partial

from postedit.files import UserFile
from postedit.formats.characters import encode_like
from postedit.formats.documents.coding import Span
from postedit.formats.documents.paragraphs import Document, Mark, Piece
from postedit.formats.documents.spliced import Spliced, line_ending
from postedit.formats.documents.tagged import Tagged

_TIME = r"\d++(?::\d++){1,2}(?:[,.:]\d++)?"
_TIMING = re.compile(rf"(?<![^\r\n])[ \t]*+({_TIME})[ \t]*+-->[ \t]*+({_TIME})[^\r\n]*+")
_BREAK = re.compile(r"\r\n?|\n")
_BLANK_LINE = re.compile(r"(?>\r\n?|\n){2}")
_NEXT_NUMBER = re.compile(r"[\r\n][ \t]*+\ufeff?\d++[ \t]*+(?:\r\n?|\n)\Z")
_WEBVTT_TAG = re.compile(r"<(?P<closes>/)?(?P<name>[A-Za-z]++|(?=\d+:))[^<>\n]*+>")
_SRT_TAG = re.compile(r"<(?P<closes>/)?(?P<name>[bius]|font)(?:\s[^<>\n]*+)?>|\{(?:\\[^{}\n]*+|/?[biu])\}", re.I)
_WORD_JOINER = "\u2060"


def read(file: UserFile, target_lang: str) -> Document:
    text = Spliced(file.text())
    webvtt = text.text.lstrip().startswith("WEBVTT") or file.suffix == ".vtt"
    timings = list(_TIMING.finditer(text.text))
    if not timings:
        raise file.error("no subtitle was found. Each needs a line of times, as 00:00:01,000 --> 00:00:04,000.")
    write = partial(_written, webvtt, line_ending(text.text))
    paragraphs = []
    for timing, end in zip(timings, [*(later.start() for later in timings[1:]), len(text.text)], strict=True):
        # SRT has nothing between its cues, so text after a stray blank line is still the cue's.
        follows = (_BLANK_LINE if webvtt else _NEXT_NUMBER).search(text.text, timing.end(), end)
        cue = text.text[timing.end() : follows.start() if follows else end].rstrip()
        span = Span(timing.end() + len(cue) - len(cue.lstrip()), timing.end() + len(cue))
        pieces = _pieces(_BREAK.sub("\n", cue.lstrip()), webvtt)
        paragraphs.append(text.paragraph(span, pieces, write, note=f"{timing[1]} --> {timing[2]}", whole=True))
    return Document("WebVTT" if webvtt else "SRT", paragraphs, lambda: encode_like(file, text.written()))


def _pieces(cue: str, webvtt: bool) -> list[Piece]:
    tagged, done, plain = Tagged(), 0, html.unescape if webvtt else str
    for tag in (_WEBVTT_TAG if webvtt else _SRT_TAG).finditer(cue):
        tagged.pieces.append(plain(cue[done : tag.start()]))
        (tagged.close if tag["closes"] else tagged.open)((tag["name"] or "").lower(), tag[0], tag[0])
        done = tag.end()
    return [*tagged.pieces, plain(cue[done:])]


def _written(webvtt: bool, ending: str, pieces: list[Piece]) -> str:
    """A blank line would end the cue, and a line of times start another."""
    cue = "".join(piece.markup if isinstance(piece, Mark) else _escaped(piece, webvtt) for piece in pieces)
    lines = filter(None, map(str.strip, _BREAK.split(cue)))
    return ending.join(line.replace("-->", f"--{_WORD_JOINER}>") if _TIMING.match(line) else line for line in lines)


def _escaped(text: str, webvtt: bool) -> str:
    """SRT has no escapes, so a character that does not show keeps text from being taken for a tag."""
    if webvtt:
        return html.escape(text, quote=False)
    return _SRT_TAG.sub(lambda tag: tag[0][0] + _WORD_JOINER + tag[0][1:], text)
