"""The text of a PO file, read as gettext reads it and edited in place, so that all else keeps its layout.

Neither polib nor Translate Toolkit reads a plural form that starts on the line after its keyword, which gettext allows.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from postedit.errors import InputError
from postedit.files import UserFile

_STRING = re.compile(r'"((?:[^"\\\r\n]++|\\[^\r\n])*+)"')
_TOKEN = re.compile(
    r"\s*+(?:(?P<comment>#[^\r\n]*+)|(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*(?P<form>\d{1,3})\s*\])?)"
    rf"(?P<strings>(?:\s*+{_STRING.pattern})++))"
)
_ESCAPE = re.compile(r"""\\([\\"'abfnrtv])|(?:\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}))+""")
_ESCAPED = dict(zip("\\\"'abfnrtv", "\\\"'\a\b\f\n\r\t\v", strict=True))
_ESCAPING = str.maketrans({char: f"\\{letter}" for letter, char in _ESCAPED.items() if char != "'"})
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LINE_END = re.compile(r"\r\n?|\n")
_SPACE = re.compile(r"\s*")
_LEGACY_CHARSET = re.compile(
    rb"Content-Type:[^\n]{0,100}?charset=((?i:iso|latin|koi8|cp|windows|euc|shift|gb|big5|tis|johab)[\w-]{0,20})"
)


class _Piece(NamedTuple):
    """A comment, or a keyword with its strings."""

    text: str
    start: int
    end: int


@dataclass
class Entry:
    start: int
    end: int = 0
    comments: list[_Piece] = field(default_factory=list)
    originals: dict[str, _Piece] = field(default_factory=dict)
    """By keyword."""
    translations: dict[int | None, _Piece] = field(default_factory=dict)
    """By plural form, or under None."""

    def original(self, keyword: str) -> str:
        return self.originals[keyword].text if keyword in self.originals else ""

    def translation(self, form: int | None) -> str:
        return self.translations[form].text if form in self.translations else ""

    @property
    def flags(self) -> list[str]:
        return [flag.strip() for line in self.marked(",") for flag in line.text[2:].split(",") if flag.strip()]

    @property
    def notes(self) -> list[str]:
        """The programmer's comments, and the translator's."""
        extracted = (line.text[2:].removeprefix(" ") for line in self.marked(".") if line.text != "#.")
        own = (line.text for line in self.comments if line.text[1:2] not in (".", ":", ",", "|"))
        return ["\n".join(extracted), "\n".join(text.lstrip("#").removeprefix(" ") for text in own).lstrip("\n")]

    def marked(self, mark: str) -> list[_Piece]:
        return [line for line in self.comments if line.text[1:2] == mark]


class Catalogue:
    def __init__(self, file: UserFile) -> None:
        charset = _LEGACY_CHARSET.search(file.data)
        self._file, self._text = file, file.text(charset[1].decode() if charset else "")
        self._newline = ending[0] if (ending := _LINE_END.search(self._text)) else "\n"
        self._edits: list[tuple[int, int, str]] = []
        entries = list(self._parse())
        self.entries = [entry for entry in entries if entry.original("msgid").strip()]
        """Without the header and the obsolete ones."""
        self._header = next((e for e in entries if not e.original("msgid") and "msgctxt" not in e.originals), None)
        lines = _LINE.findall(self._header.translation(None) if self._header else "")
        self._header_lines = [line.removesuffix("\n") for line in lines]
        self.header = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        """What is changed here is written."""
        self._header_as_read = dict(self.header)

    def translate(self, entry: Entry, texts: Mapping[int | None, str]) -> None:
        """Give the entry exactly these translations. One that it has already keeps its layout."""
        for form, old in entry.translations.items():
            if form not in texts:
                self._remove_line(old)
            elif texts[form] != old.text:
                self._edits.append((old.start, old.end, self._written(form, texts[form])))
        added = (self._written(form, text) for form, text in texts.items() if form not in entry.translations)
        self._edits += [(entry.end, entry.end, self._newline + lines) for lines in added]

    def set_fuzzy(self, entry: Entry, fuzzy: bool) -> None:
        """An entry that is no longer fuzzy loses its previous source too, as in any PO editor."""
        if fuzzy == ("fuzzy" in entry.flags):
            return
        lines, previous = entry.marked(","), entry.marked("|")
        flags = ", ".join(["fuzzy", *entry.flags] if fuzzy else [flag for flag in entry.flags if flag != "fuzzy"])
        if flags and lines:
            line = lines.pop()
            self._edits.append((line.start, line.end, f"#, {flags}"))
        elif flags:
            start = min(piece.start for piece in (*previous, *entry.originals.values()))
            self._edits.append((start, start, f"#, {flags}{self._newline}"))
        for line in lines if fuzzy else lines + previous:
            self._remove_line(line)

    def remove(self, entry: Entry) -> None:
        self._edits.append((entry.start, self._after_space(entry.end), ""))

    @property
    def changed(self) -> bool:
        return bool(self._edits) or self.header != self._header_as_read

    def as_utf_8(self) -> bytes:
        """With the edits so far, and a header that states the encoding."""
        kind = self.header.get("Content-Type", "text/plain")
        if not re.search("charset=utf-8", kind, re.IGNORECASE):
            self.header["Content-Type"] = f"{kind.partition(';')[0]}; charset=UTF-8"
        pieces, done = [], 0
        for start, end, text in sorted([*self._header_edits(), *self._edits], key=lambda edit: edit[:2]):
            pieces += [self._text[done:start], text]
            done = max(done, end)
        return "".join([*pieces, self._text[done:]]).encode(errors="replace")

    def _header_edits(self) -> Iterator[tuple[int, int, str]]:
        changed = {name: value for name, value in self.header.items() if value != self._header_as_read.get(name)}
        if not changed:
            return
        lines = [
            f"{name}: {changed.pop(name)}" if (name := line.partition(":")[0].strip()) in changed else line
            for line in self._header_lines
        ]
        lines += [f"{name}: {value}" for name, value in changed.items()]
        written = self._written(None, "".join(f"{line}\n" for line in lines))
        if self._header is None:
            yield 0, 0, self._newline.join(['msgid ""', written, "", ""])
        elif old := self._header.translations.get(None):
            yield old.start, old.end, written
        else:
            yield self._header.end, self._header.end, self._newline + written

    def _written(self, form: int | None, text: str) -> str:
        lines = _LINE.findall(text)
        strings = (f'"{line.translate(_ESCAPING)}"' for line in (lines if len(lines) == 1 else ["", *lines]))
        return f"msgstr{'' if form is None else f'[{form}]'} {self._newline.join(strings)}"

    def _remove_line(self, piece: _Piece) -> None:
        ending = _LINE_END.match(self._text, piece.end)
        self._edits.append((piece.start, ending.end() if ending else piece.end, ""))

    def _after_space(self, place: int) -> int:
        space = _SPACE.match(self._text, place)
        return space.end() if space else place

    def _parse(self) -> Iterator[Entry]:
        entry: Entry | None = None
        comments, place = list[_Piece](), 0
        while token := _TOKEN.match(self._text, place):
            keyword, start, place = token["keyword"], token.start("comment"), token.end()
            if keyword is None:
                if token["comment"].startswith("#~"):
                    comments = []  # those were an obsolete entry's
                else:
                    comments.append(_Piece(token["comment"].rstrip(), start, place))
                continue
            piece = _Piece(_unescaped(token["strings"]), token.start("keyword"), place)
            if keyword == "msgctxt" or (keyword == "msgid" and (entry is None or "msgid" in entry.originals)):
                if entry:
                    yield entry
                entry, comments = Entry((comments or [piece])[0].start, comments=comments), []
            form = int(token["form"]) if token["form"] else None
            if entry is None or (keyword not in ("msgctxt", "msgid") and "msgid" not in entry.originals):
                raise self._damaged(piece.start)
            if not keyword.startswith("msgstr"):
                if entry.translations:
                    raise self._damaged(piece.start)
                entry.originals[keyword] = piece
            elif (
                piece.text and (form is None) == bool(entry.original("msgid_plural"))
            ) or entry.translations.setdefault(form, piece) is not piece:
                raise self._damaged(piece.start)
            entry.end = place
        if (place := self._after_space(place)) < len(self._text):
            raise self._damaged(place)
        if entry:
            yield entry

    def _damaged(self, place: int) -> InputError:
        line = len(_LINE_END.findall(self._text, 0, place)) + 1
        return self._file.error(f"this is not a PO file, or it is damaged at line {line}.")


def _unescaped(strings: str) -> str:
    return "".join(_ESCAPE.sub(_meaning, string) if "\\" in string else string for string in _STRING.findall(strings))


def _meaning(escape: re.Match[str]) -> str:
    """A run of escapes by number holds the bytes of UTF-8."""
    if escape[1]:
        return _ESCAPED[escape[1]]
    return escape[0].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
