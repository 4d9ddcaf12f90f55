"""Small simulated logs."""

import csv
import io
from xml.sax.saxutils import escape, quoteattr

from reports.process.logs import Alignment, Change, Passage, Session, Token, Visit
from reports.process.study import Study


def typed(text, ms=1000, position=0, step_ms=100):
    return [Change(ms + step_ms * place, position + place, "", char) for place, char in enumerate(text)]


def tokens(text):
    words = text.split(" ")
    return [Token(word, sum(len(before) + 1 for before in words[:place]), 1) for place, word in enumerate(words)]


def passage(source, final, changes=(), *, mt="", length_ms=0, moves=(), fixations=(), links=None, **fields):
    """Word for word unless `links` says otherwise."""
    links = [(place, place) for place in range(len(source.split()))] if links is None else links
    return Passage(
        source=source,
        final=final,
        visits=[Visit(length_ms, mt, final, changes, moves, fixations)],
        alignment=Alignment(tokens(source), tokens(final), links),
        **{"engine": "alpha" if mt else None, **fields},
    )


def study(*passages):
    """Each by another translator."""
    return Study(
        [
            Session(name=f"S{n}", translator=f"P{n}", text="1", passages=[own], source_lang="en", target_lang="de")
            for n, own in enumerate(passages)
        ]
    )


def translog(source, final, changes):
    keys = "".join(
        f'<Key Time="{change.ms}" Cursor="{change.position}" Type="insert" Value={quoteattr(change.inserted)}/>'
        for change in changes
    )
    return (
        f"<LogFile><SourceTextUTF8>{escape(source)}</SourceTextUTF8><Events>{keys}</Events>"
        f"<FinalTextUTF8>{escape(final)}</FinalTextUTF8></LogFile>"
    )


def rows(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))
