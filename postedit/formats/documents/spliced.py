"""Text files are never written afresh: stretches of them are replaced, and every other character stays."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from postedit.formats.documents.coding import Span
from postedit.formats.documents.paragraphs import Paragraph, Piece


class Spliced:
    def __init__(self, text: str) -> None:
        self.text = text
        self._edits: dict[Span, Callable[[], str]] = {}
        self._order: list[tuple[int, int]] = []

    @property
    def changed(self) -> bool:
        return bool(self._edits)

    def replace(self, span: Span, written: Callable[[], str]) -> None:
        """The new text is asked for last of all, as it may hold a stretch that is replaced too, such as an `alt`."""
        self._edits[span], self._order = written, []

    def paragraph(
        self, span: Span, pieces: list[Piece], write: Callable[[list[Piece]], str], name: str = "", note: str = "",
        *, whole: bool = False,
    ) -> Paragraph:  # fmt: skip
        """The paragraph that stands in this stretch. If its translation is the same, so is its spelling."""

        def replace(new: list[Piece]) -> None:
            if joined(new) != joined(pieces):
                self.replace(span, lambda: write(joined(new)))

        return Paragraph(pieces, replace, name, note, whole)

    def written(self, markup: Span | str | None = None) -> str:
        """A mark's markup, or else the whole text, with what was replaced in it."""
        if isinstance(markup, str):
            return markup
        done, end = markup or (0, len(self.text))
        self._order = self._order or sorted((span.start, -span.end) for span in self._edits)
        parts: list[str] = []
        for start, negated_end in self._order[
            bisect_left(self._order, (done, -end)) : bisect_left(self._order, (end,))
        ]:
            if start >= done:
                parts += [self.text[done:start], self._edits[Span(start, -negated_end)]()]
                done = -negated_end
        return "".join(parts) + self.text[done:end]


def joined(pieces: Sequence[Piece]) -> list[Piece]:
    """With no two texts side by side, so that what they spell together is escaped."""
    result: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, str) and result and isinstance(result[-1], str):
            result[-1] += piece
        elif piece:
            result.append(piece)
    return result


def line_ending(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\r" if "\r" in text and "\n" not in text else "\n"
