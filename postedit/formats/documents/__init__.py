"""Documents in and out: a format's module gives paragraphs, and these are cut into segments and merged back here.

To add a format, write a module whose `read(file, target_lang)` gives a `Document`, and list it in `kinds`.
"""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.characters import writable
from postedit.formats.documents.coding import Coded, Span, unnumbered
from postedit.formats.documents.paragraphs import Document, Paragraph
from postedit.formats.inline import TooMuchMarkup
from postedit.formats.kinds import JobDocument, document_kind
from postedit.formats.records import Change, Keys, Record, Records, Status
from postedit.languages import base_language
from postedit.segments import Segment
from postedit.words import first_word_at, has_words

_MAX_LABEL_CHARS = 300


class _Cut(NamedTuple):
    paragraph: Paragraph
    coded: Coded
    spans: list[Span]


class _Misfit(Exception):
    """The job's segments are not this reading's."""


def read(file: UserFile) -> Records:
    keys, records = Keys(), list[Record]()
    with _explained(file):
        document, cuts = _cut(file)
        for number, (paragraph, coded, spans) in enumerate(cuts, 1):
            name, note = _label(paragraph.name) or str(number), _label(paragraph.note)
            for count, span in enumerate(spans, 1):
                source, places = coded.source(span)
                tags = {char: _label(coded.marks[place].meaning) for char, place in places.items()}
                key = keys.unique(f"{name}/{count}" if len(spans) > 1 else name)
                records.append(Record(Segment(key, source, note=note, tags=tags)))
    return Records(document.format, None, None, records, warnings=document.warnings, left_out=document.left_out)


def write(file: UserFile, changes: Mapping[int, Change]) -> bytes:
    """A document has no states. A segment with no translation stays in the source language."""
    texts = {at: change.text for at, change in changes.items() if change.text or change.status is Status.CONFIRMED}
    if not texts:
        return file.data
    with _explained(file):
        (document, cuts), first = _cut(file), 0
        for paragraph, coded, spans in cuts:
            translations = [texts.get(position) for position in range(first, first + len(spans))]
            first += len(spans)
            if any(translation is not None for translation in translations):
                paragraph.replace(coded.merged(spans, translations))
        return document.save()


def fits(file: JobDocument) -> bool:
    """Whether the stored segments are the document's, whole and in order."""
    try:
        _cut(file)
    except (_Misfit, TooMuchMarkup, InputError):
        return False
    return True


def _cut(file: UserFile) -> tuple[Document, list[_Cut]]:
    job = file if isinstance(file, JobDocument) else JobDocument.of_job(file)
    document: Document = importlib.import_module(f"{__name__}.{document_kind(file)}").read(file, job.target_lang)
    paragraphs = [(paragraph, Coded(paragraph.pieces)) for paragraph in document.paragraphs]
    if job.sources is not None:
        return document, list(_as_stored(paragraphs, job.sources))
    # Not at the top: the agent only ever meets stored jobs, and does not have the splitter.
    from postedit.formats.documents.sentences import sentence_spans

    language = base_language(job.source_lang or "en")
    return document, [_Cut(at, coded, sentence_spans(coded, language, whole=at.whole)) for at, coded in paragraphs]


def _as_stored(paragraphs: Sequence[tuple[Paragraph, Coded]], sources: Sequence[str]) -> Iterator[_Cut]:
    """Finds the job's segments again, whichever splitter cut them: every word is in one, and they are in order."""
    waiting = iter(sources)
    for paragraph, coded in paragraphs:
        spans, done = list[Span](), 0
        while (word := first_word_at(coded.text, done)) is not None:
            source = next(waiting, "")
            start = word - (first_word_at(source) or 0)
            span = Span(start, start + len(source))
            if not (has_words(source) and start >= done and coded.text.startswith(unnumbered(source), start)):
                raise _Misfit
            spans.append(span)
            done = span.end
        yield _Cut(paragraph, coded, spans)
    if next(waiting, None) is not None:
        raise _Misfit


def _label(text: str) -> str:
    """A picture's address may hold the whole picture."""
    return writable(text if len(text) <= _MAX_LABEL_CHARS else f"{text[:_MAX_LABEL_CHARS]}…")


@contextmanager
def _explained(file: UserFile) -> Iterator[None]:
    try:
        yield
    except TooMuchMarkup as error:
        raise file.error(f"a paragraph {error}.") from None
    except _Misfit:
        raise file.error(
            "another version of tryandsee cut it into segments, so this one cannot place the translations. "
            "They are safe: update the agent, or download the file from the server."
        ) from None
