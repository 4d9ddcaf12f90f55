"""The keystrokes in Qualitivity's XML export."""

from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path

from postedit.files import UserFile
from postedit.formats import qualitivity
from postedit.formats.dialects import origin_named
from postedit.formats.inline import coded_log_texts
from postedit.formats.records import Origin, Record
from postedit.tags import without_tags
from reports.process.logs import Change, Detail, Hand, Passage, Session, Visit, whole_number


def read(file: UserFile) -> list[Session]:
    """One for each document. An export names nobody, so its own name stands in."""
    logged = qualitivity.visits_in(file)
    visits = defaultdict[tuple[str, str], list[Visit]](list)
    for visit in sorted(set(logged), key=lambda visit: visit.started):
        try:
            visits[visit.document, visit.key].append(_visit(visit))
        except (ValueError, TypeError):
            cause = f"a keystroke of segment {visit.key.rpartition('/')[2]} lacks its time or position."
            raise file.error(f"{cause} Export it again from a newer Qualitivity.") from None
    translator = Path(file.name).stem
    detail = Detail.KEYSTROKES if any(visit.keystrokes for visit in logged) else Detail.NONE
    return [
        Session(
            name=f"{translator}_{document.records[0].document}",
            translator=translator,
            text=document.records[0].document,
            source_lang=document.source_lang or "",
            target_lang=document.target_lang or "",
            passages=[_passage(r, visits[r.document, r.segment.key], detail) for r in document.records],
        )
        for document in qualitivity.documents_of((file.name, visit) for visit in logged)
    ]


def _passage(record: Record, visits: list[Visit], detail: Detail) -> Passage:
    return Passage(
        key=record.segment.key.rpartition("/")[2],
        source=without_tags(record.segment.source),
        final=visits[-1].after or "",
        visits=visits,
        engine=(record.system or "MT") if record.origin is Origin.MT else "TM" if record.origin is Origin.TM else None,
        detail=detail,
    )


def _visit(visit: qualitivity.Visit) -> Visit:
    """Qualitivity counts positions without the tags, so they are left out of every text."""

    def plain(text: str) -> str:
        return without_tags(coded_log_texts(visit.source, text)[1]) if "<" in text else text

    started = datetime.fromisoformat(visit.started) if visit.keystrokes else datetime.min
    before = text = plain(visit.before.text)
    changes: list[Change] = []
    for key in visit.keystrokes:
        ms = max(0, (datetime.fromisoformat(key.created) - started) // timedelta(milliseconds=1))
        inserted, origin = plain(key.text), key.origin
        if origin_named(origin):  # a suggestion, logged as the whole new text
            if not changes and not before:
                before = text = inserted
                continue
            change = Change(ms, 0, text, inserted)
        else:
            hand = Hand.TAB if origin == "auto-suggest" else Hand.KEY
            position = whole_number(key.position)
            change = Change(ms, position, plain(key.selection), inserted, hand)
        text = text[: change.position] + inserted + text[change.position + len(change.deleted) :]
        changes.append(change)
    return Visit(visit.ms, before, plain(visit.after.text) or (text if not text.strip() else before), changes)
