"""Pairs the start and end tags of a language that lets them overlap or stay open, as HTML and subtitles do."""

from collections import Counter

from postedit.formats.documents.paragraphs import Mark, Piece
from postedit.tags import Kind


class Tagged:
    """A paragraph's pieces as they are met. A tag that finds no partner stands alone, and keeps its order."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self._opened: list[tuple[str, Mark, bool]] = []
        self._names = Counter[str]()

    def open(self, name: str, meaning: str, markup: object, *, essential: bool = False) -> None:
        self.pieces.append(mark := Mark(meaning, markup, ordered=True))
        self._opened.append((name, mark, essential))
        self._names[name] += 1

    def close(self, name: str, meaning: str, markup: object) -> None:
        self.pieces.append(end := Mark(meaning, markup, ordered=True))
        while self._names[name]:
            opened, start, essential = self._opened.pop()
            self._names[opened] -= 1
            if opened == name:
                start.kind, end.kind = Kind.OPEN, Kind.CLOSE
                start.essential = end.essential = essential
                start.ordered = end.ordered = False
                return
