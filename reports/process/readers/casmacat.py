"""Logs that the CASMACAT workbench exports in Translog's form, with a field for each segment."""

import html
from pathlib import Path

from postedit.files import UserFile
from postedit.formats.xml import Element, local_name, parse_xml, stream_xml
from reports.process.logs import Change, Hand, Move, Passage, Session, Visit, whole_number
from reports.process.readers import translog
from reports.process.readers.tprdb import SESSION_NAME


def is_segmented(file: UserFile) -> bool:
    """Only the start is parsed: a segment ends before the source text that holds it."""
    first = next(stream_xml(file, "Seg", "SourceText", "SourceTextUTF8", "CharPos", "Key"), None)
    return first is not None and local_name(first) == "Seg"


def read(file: UserFile) -> Session:
    root = parse_xml(file)
    sources, proposals, finals = (root.findall(f".//{part}/Seg") for part in ("SourceText", "TargetText", "FinalText"))
    if not len(sources) == len(proposals) == len(finals) > 0:
        raise file.error("its source, target and final text differ in their segments. Use the log as it was exported.")
    # A source's id is unrelated to its target's, so they pair by position.
    passages = {
        proposal.get("Id", ""): Passage(
            key=str(number),
            source=source.text or "",
            final=_text(final),
            visits=[],
            engine="MT" if _text(proposal).strip() else None,
        )
        for number, (source, proposal, final) in enumerate(zip(sources, proposals, finals, strict=True), 1)
    }
    try:
        _add_visits(root, passages)
    except ValueError:
        raise file.error(
            "an event lacks a whole number for its time or place. Use the log as it was exported."
        ) from None
    for passage, proposal in zip(passages.values(), proposals, strict=True):
        if passage.visits:
            passage.visits[0].before, passage.visits[-1].after = _text(proposal), passage.final
    if not (visited := [passage for passage in passages.values() if passage.visits]):
        raise file.error("none of its events names a segment. Use the log as it was exported.")
    name = Path(file.name).stem
    parts = SESSION_NAME.fullmatch(name)
    translator, text = (parts["translator"], parts["text"]) if parts else (root.findtext("Subject") or name, name)
    session = Session(name=name, translator=translator, text=text, passages=visited)
    session.source_lang, session.target_lang = translog.languages(root.find(".//Languages"))
    return session


def _add_visits(root: Element, passages: dict[str, Passage]) -> None:
    """A visit lasts from the move to a segment, or the first event in it, until the next one's begins."""
    current: Passage | None = None
    changes: list[Change] = []
    moves: list[Move] = []
    opened_ms = sitting_ms = 0
    for event in root.iterfind("Events/*[@Time]"):
        ms, value = whole_number(event.get("Time")), event.get("Value")
        if event.tag == "System":
            ms += sitting_ms if value == "STOP" else 0  # it alone is timed from the start of its sitting
            sitting_ms, there = ms, passages.get(f"t{event.get('StartTid')}")
        else:
            there = passages.get(event.get("NewSegId") or event.get("SegId") or "", current)
        if current:
            current.visits[-1].length_ms = max(current.visits[-1].length_ms, ms - opened_ms)
        if there and there is not current:
            opened_ms, changes, moves = ms, [], []
            there.visits.append(Visit(0, None, None, changes, moves))
        if (current := there) and event.tag == "Key":
            key = translog.key_of(event)
            key.ms = max(0, ms - opened_ms)
            if isinstance(key, Change):
                changes.append(key)
            else:
                moves.append(key)
        elif current and event.tag == "MouseUp":
            moves.append(Move(max(0, ms - opened_ms), Hand.CLICK))


def _text(segment: Element) -> str:
    """The workbench saved its field as HTML."""
    return html.unescape(segment.text or "").replace("\xa0", " ")
