"""Translog-II logs, in the layout of 2012 and in the later one."""

from operator import attrgetter
from typing import cast

from postedit.files import UserFile
from postedit.formats.records import stated_language
from postedit.formats.xml import Element, parse_xml, stream_xml
from reports.process.logs import (
    SOURCE,
    TARGET,
    UNKNOWN,
    Change,
    Fixation,
    Hand,
    Move,
    Passage,
    Session,
    Visit,
    whole_number,
)
from reports.process.readers.tprdb import named_session

# Each text may be written out, or given a character at a time.
_ROLES = {
    **dict.fromkeys(("SourceTextUTF8", "SourceTextChar"), "source"),
    **dict.fromkeys(("TargetTextUTF8", "TargetTextChar", "TranslationChar"), "proposal"),
    **dict.fromkeys(("FinalTextUTF8", "FinalText", "FinalTextChar"), "final"),
    "Subject": "translator",
}
_EVENTS = ("Key", "Fix", "Mouse", "System", "Eye")
_WINDOWS = {"1": SOURCE, "2": TARGET}
_STREAMED_BYTES = 4 * 2**20
"""A smaller log is parsed whole, which is faster and lets other threads run."""


def read(file: UserFile) -> Session:
    changes: list[Change] = []
    moves: list[Move] = []
    fixations: dict[int, Fixation] = {}
    texts: dict[str, str] = {}
    pair, system = ("", ""), ""
    end_ms = 0
    names = (*_EVENTS, "Languages", *_ROLES)
    for element in parse_xml(file).iter(*names) if len(file.data) < _STREAMED_BYTES else stream_xml(file, *names):
        tag = element.tag
        try:
            if tag == "Key":
                if isinstance(key := key_of(element), Change):
                    changes.append(key)
                else:
                    moves.append(key)
            elif tag == "Fix":
                if fixation := _fixation(element):
                    fixations[fixation.ms] = fixation
            elif tag == "Mouse":
                if element.get("Value") == "Down":
                    moves.append(Move(whole_number(element.get("Time")), Hand.CLICK))
            elif tag == "System":
                end_ms = max(end_ms, whole_number(element.get("Time")))
            elif tag == "Languages":
                pair, system = languages(element), element.get("system", "")
            elif tag != "Eye" and not texts.get(_ROLES[tag]):
                spelt = "".join(cast(list[str], element.xpath("CharPos/@Value", smart_strings=False)))
                texts[_ROLES[tag]] = spelt if len(element) else element.text or ""
        except ValueError:
            cause = f"the <{tag}> on line {element.sourceline} lacks a whole number for its time or place."
            raise file.error(f"{cause} Use the log as Translog saved it.") from None
    if "final" not in texts:
        raise file.error("the log has no final text. Use a log of Translog-II that was stopped and saved.")
    source, proposal, final = texts.get("source", ""), texts.get("proposal", ""), texts["final"]
    visit = Visit(end_ms, proposal, final, changes, moves, sorted(fixations.values(), key=attrgetter("ms")))
    engine = (system or "MT") if proposal.strip() else None
    passage = Passage(source=source, final=final, visits=[visit], engine=engine, whole_text=True)
    session = named_session(file.name, passage, texts.get("translator", ""))
    session.source_lang, session.target_lang = pair
    return session


def languages(element: Element | None) -> tuple[str, str]:
    stated = {} if element is None else {str(name).lower(): str(value) for name, value in element.items()}
    return stated_language(stated.get("source")) or "", stated_language(stated.get("target")) or ""


def key_of(element: Element) -> Change | Move:
    get = element.get
    kind, ms = get("Type"), whole_number(get("Time"))
    if kind == "insert":
        deleted, inserted = get("Text", ""), get("Value", "")
    elif kind == "delete":
        deleted, inserted = get("Text") or UNKNOWN, ""
    elif kind == "return":
        deleted, inserted = get("Text", ""), "\n"
    elif kind == "edit" and get("Value") != "[Ctrl+C]":
        deleted, inserted = get("Text", ""), get("Paste", "")
    else:
        deleted = inserted = ""
    if not deleted and not inserted:
        return Move(ms, Hand.KEY)
    return Change(ms, whole_number(get("Cursor")), deleted, inserted)


def _fixation(element: Element) -> Fixation | None:
    """None for the element that only ends one, and for gaze outside the texts or before the start.

    A cursor of 0 is not written.
    """
    get = element.get
    if (duration := get("Dur")) is None or get("Block") == "0":
        return None
    time, window = get("Time", ""), _WINDOWS.get(get("Win", ""))
    if window is None or time.startswith("-"):
        return None
    return Fixation(whole_number(time), whole_number(duration), window, whole_number(get("Cursor", "0")))
