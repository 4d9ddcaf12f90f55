"""Exports of Qualitivity, the Trados plugin that times each visit to a segment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from postedit.files import UserFile
from postedit.formats.dialects import origin_named, trados_confirmed
from postedit.formats.inline import coded_log_texts
from postedit.formats.records import Origin, Record, Records, stated_language, stated_number
from postedit.formats.xml import Element, stream_xml
from postedit.segments import Segment
from postedit.tables import read_table

_STATE_COLUMNS = ("confirmation_level", "origin_type", "origin_system", "translation_status")
_STATE_ATTRIBUTES = ("confirmationLevel", "originType", "originSystem", "translationStatus")


class _State(NamedTuple):
    text: str
    level: str
    origin: str
    system: str
    match: str


class Keystroke(NamedTuple):
    """The attributes of a `ks` element."""

    created: str
    position: str
    selection: str
    text: str
    origin: str


class Visit(NamedTuple):
    document: str
    source_lang: str
    target_lang: str
    key: str
    started: str
    ms: int
    source: str
    before: _State
    after: _State
    keystrokes: tuple[Keystroke, ...] = ()
    """Only the XML export has them."""

    @property
    def inserted(self) -> str:
        """A suggestion that Trados put in during the visit."""
        return next((key.text for key in self.keystrokes if origin_named(key.origin)), "")


def read(files: Iterable[UserFile]) -> list[Records]:
    """By document. An export names nobody, so its own name stands in."""
    return documents_of((file.name, visit) for file in files for visit in visits_in(file))


def documents_of(visits: Iterable[tuple[str, Visit]]) -> list[Records]:
    """From visits, each with its export's name. A visit that several exports hold counts once."""
    documents = defaultdict[tuple[str, ...], dict[str, dict[str, Visit]]](lambda: defaultdict(dict))
    exports: dict[str, str] = {}
    for export, visit in visits:
        documents[visit[:3]][visit.key][visit.started] = visit
        exports.setdefault(visit.key, export)
    return [
        Records(
            "Qualitivity",
            stated_language(source_lang),
            stated_language(target_lang),
            [_record([visit for _, visit in sorted(own.items())], exports[key]) for key, own in segments.items()],
        )
        for (_, source_lang, target_lang), segments in documents.items()
    ]


def visits_in(file: UserFile) -> list[Visit]:
    """Without those of reviewers."""
    visits = list(_from_workbook(file) if file.data.startswith(b"PK") else _from_xml(file))
    if not visits:
        raise file.error("the Qualitivity export holds no segments. Export it with the document activities.")
    return [visit for visit in visits if not visit.after.level.startswith(("Approved", "Rejected"))]


def _record(visits: list[Visit], translator: str) -> Record:
    first, last = visits[0], visits[-1]
    began, suggestion = first.before, first.before.text
    if not origin_named(began.origin):
        began, suggestion = first.after, first.inserted
    origin = origin_named(began.origin)
    source, target, suggestion = coded_log_texts(first.source, last.after.text or last.before.text, suggestion)
    return Record(
        Segment(first.key, source, target, match=None if origin is Origin.MT else stated_number(began.match)),
        trados_confirmed(last.after.level or last.before.level),
        origin,
        began.system,
        mt=suggestion if origin is Origin.MT else "",
        tm=suggestion if origin is Origin.TM else "",
        total_ms=sum(visit.ms for visit in visits) or None,
        translator=translator,
        document=first.document,
    )


def _from_xml(file: UserFile) -> Iterator[Visit]:
    def state(record: Element, text: str, origins: str) -> _State:
        said = record.find(f"translationOrigins/{origins}")
        details = ("" if said is None else said.get(name, "") for name in _STATE_ATTRIBUTES)
        return _State(record.findtext(f"contentText/{text}") or "", *details)

    def keystroke(key: Element) -> Keystroke:
        return Keystroke._make(key.get(name, "") for name in Keystroke._fields)

    for record in stream_xml(file, "Record"):
        if (document := record.getparent()) is None:
            continue
        yield Visit(
            document.get("name", ""),
            document.get("sourceLang", ""),
            document.get("targetLang", ""),
            f"{record.get('paragraphId')}/{record.get('segmentId')}",
            record.get("started", "").replace("T", " "),
            stated_number(record.get("activeMiliseconds")) or 0,  # spelt so
            record.findtext("contentText/source") or "",
            state(record, "targetOriginal", "original"),
            state(record, "targetUpdated", "updated"),
            tuple(map(keystroke, record.iterfind("keyStrokes/ks"))),
        )


def _from_workbook(file: UserFile) -> Iterator[Visit]:
    table = read_table(file, ["segment_id", "source_(text)", "updated_(text)", "start_date", "active_milliseconds"])

    def states(text: str, prefix: str) -> Iterator[_State]:
        return map(_State, table.texts(text), *(table.texts(f"{prefix}_{name}") for name in _STATE_COLUMNS))

    return map(
        Visit,
        *map(table.texts, ("document_name", "source_lang", "target_lang")),
        map("{}/{}".format, table.texts("paragraph_id"), table.texts("segment_id")),
        table.texts("start_date"),
        (stated_number(str(ms)) or 0 for ms in table.numbers("active_milliseconds")),
        table.texts("source_(text)"),
        states("target_(text)", "original"),
        states("updated_(text)", "updated"),
    )
