"""XLIFF 1.2 and 2.x: finds the segments and writes their targets. `dialects` knows their states."""

import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy

from lxml import etree
from msgspec import Struct

from postedit.files import FirstReading, UserFile
from postedit.formats.characters import writable
from postedit.formats.dialects import Slot, Standard, dialect_of
from postedit.formats.inline import TAG_OR_TEXT, Inline, TooMuchMarkup
from postedit.formats.markers import KeptText, unwrap
from postedit.formats.records import LOCK, Change, Keys, Record, Records, Status, stated_language, stated_number
from postedit.formats.xml import (
    XML_SPACE,
    Children,
    Element,
    add_text,
    attributes_of,
    children_by_name,
    local_name,
    parse_xml,
    root_name,
    serialise,
    stream_xml,
    tag_beside,
    text_of,
)
from postedit.segments import PLURAL_NOTE, Constraints, JobFile, Segment
from postedit.tags import Kind, Tag
from postedit.words import has_words

_UNITS = ("trans-unit", "unit")
_NAMESPACE_1_2 = "urn:oasis:names:tc:xliff:document:1.2"
_MEMOQ_LENGTH = "{MQXliff}maxlengthchars"
_SIZE, _STORAGE = (f"{{urn:oasis:names:tc:xliff:sizerestriction:2.0}}{of}Restriction" for of in ("size", "storage"))
_LIMITS = {"maxwidth", "maxbytes", _MEMOQ_LENGTH, _SIZE, _STORAGE}
_CASE = "{urn:oasis:names:tc:xliff:pgs:1.0}case"
# Xcode's /n:dict/few:dict/:string and key|==|plural.few, Android's key[few] and i18next's key_few.
_PLURAL_NAME = re.compile(r"[\W_](zero|one|two|few|many|other)[:\]|]")
_SURELY_PLURAL = re.compile(r":dict/|plural|(\]|few|many)\|")
_COUNTED = re.compile(r"[%{#]")


class _Found(Struct):
    slot: Slot
    inline: Inline
    record: Record


class _Place(Struct):
    """Where a unit stands, and what it inherits there."""

    part: Element
    closed: bool
    """To translation."""
    attributes: dict[str, str]
    """Its own, over those of its group."""


class _Reader:
    """Takes a file's units in order, from a stream or from a tree, so that both count positions alike."""

    def __init__(self, file: UserFile) -> None:
        if (root := root_name(file)) != "xliff":
            kind = "a translation memory, not a job" if root == "tmx" else f"XML (<{root}>) but not XLIFF"
            raise file.error(f"this is {kind}.")
        self.file, self.dialect = file, Standard()
        self.languages: list[str | None] = [None, None]
        self.root: Element | None = None
        self.last_change = self.stamp = self._document = ""
        self.comments: list[str] = []
        self.left_out: list[str] = []
        self._part: Element | None = None
        self._originals: dict[str, str] = {}
        self._keys = Keys()
        self._keeps_marked_text = not isinstance(file, FirstReading)

    def units(self, elements: Iterable[Element]) -> Iterator[list[_Found]]:
        for unit in elements:
            if (kind := local_name(unit)) in _UNITS and (place := _place_of(unit)) is not None:
                if place.part is not self._part:
                    self._enter(place.part, unit)
                try:
                    yield [] if self.dialect.skips(unit) else self._segments(unit, place, version_2=kind == "unit")
                except TooMuchMarkup as error:
                    raise self.file.error(f"the unit “{unit.get('id')}” {error}.") from None

    def _enter(self, part: Element, unit: Element) -> None:
        if self.root is None:
            self.root, self.dialect = part.getroottree().getroot(), dialect_of(unit, part)
        self._part, self._originals = part, self.dialect.originals(part)
        self._document = part.get("original", "")
        self.stamp = self.stamp or self.dialect.stamp_of(part)
        self.comments += self.dialect.file_comments(part)
        for side, (old, new) in enumerate((("source-language", "srcLang"), ("target-language", "trgLang"))):
            known, stated = self.languages[side], stated_language(part.get(old) or self.root.get(new))
            if known and stated and known != stated:
                raise self.file.error(f"its parts differ in language ({known}, {stated}). Export one pair to a file.")
            self.languages[side] = known or stated

    def _segments(self, unit: Element, place: _Place, *, version_2: bool) -> list[_Found]:
        dialect, children, originals, found = self.dialect, children_by_name(unit), self._originals, []
        for data in children.get("originalData", ()):
            originals = {f"data {original.get('id')}": original.text or "" for original in data}
        notes = children.get("note") or [note for group in children.get("notes", ()) for note in group.iter("{*}note")]
        note, unit_key = "\n".join(map(_text, notes)), dialect.key(unit)
        limits, unit_form = _limits(place.attributes), _plural_form(unit_key, place.attributes, children)
        kept = (KeptText(), KeptText()) if version_2 and self._keeps_marked_text else None
        dialect.enter(children)
        for slot in _segments_2(unit, children) if version_2 else _segments_1(unit, children):
            source, stated, form = slot.source, slot.target, unit_form
            if version_2 and slot.holder is not None:
                form = slot.holder.get(_CASE) or form
            if kept:
                source, stated = kept[0].wrapped(source), None if stated is None else kept[1].wrapped(stated)
            inline = Inline(source, dialect.text_tags, originals)
            if not inline.source.strip():
                continue
            state, target = dialect.read(slot), inline.target(stated)
            if state.changed_at > self.last_change:
                self.last_change = state.changed_at
            key = self._keys.unique(f"{unit_key}/{slot.name}" if slot.name else unit_key)
            locked = place.closed or state.locked
            if inline.has_nested_markup and not locked:
                self.left_out += _untranslated_flows(slot)
            shown = f"{PLURAL_NOTE}{form}\n{note}".strip() if form else note
            record = Record(
                Segment(key, inline.source, target, locked, state.match, shown, inline.meanings(), limits),
                state.confirmed,
                state.origin,
                state.system,
                "" if state.mt is None else self._offer(source, state.mt, originals),
                "" if state.tm is None else self._offer(source, state.tm, originals),
                state.total_ms,
                state.translator,
                self._document,
                dialect.comments(slot),
                target == inline.source and not state.confirmed and not _awaits_review(slot),
            )
            found.append(_Found(slot, inline, record))
        return found

    def _offer(self, source: Element, offer: Element, originals: dict[str, str]) -> str:
        """Coded apart, so that its tags do not replace the target's."""
        return Inline(source, self.dialect.text_tags, originals).target(offer)


def read(file: UserFile) -> Records:
    reader = _Reader(file)
    records = [found.record for unit in reader.units(stream_xml(file, *_UNITS, "group")) for found in unit]
    if reader.root is not None and (people := reader.dialect.people(reader.root)):
        records = [record._replace(translator=people.get(record.translator, record.translator)) for record in records]
    source_lang, target_lang = reader.languages
    details = reader.last_change, reader.stamp, tuple(reader.comments)
    return Records(reader.dialect.name, source_lang, target_lang, records, *details, left_out=tuple(reader.left_out))


def write(file: UserFile, changes: Mapping[int, Change], stamp: str = "") -> bytes:
    reader, root, first = _Reader(file), parse_xml(file), 0
    ends = etree.iterwalk(root, tag=[f"{{*}}{name}" for name in _UNITS])
    for unit in reader.units([element for _, element in ends]):
        wanted = [changes.get(position) for position in range(first, first + len(unit))]
        first += len(unit)
        if any(wanted):
            _write_unit(unit, wanted, reader.dialect)
    if stamp:
        for part in root.iterchildren("{*}file"):
            reader.dialect.stamp(part, stamp)
    return serialise(root, file)


def prepare(file: UserFile, target_lang: str) -> bytes:
    """XLIFF 2 allows no target without `trgLang`, and CAT tools want the language in 1.2 too."""
    reader = _Reader(file)
    if not any(reader.units(stream_xml(file, *_UNITS))) or reader.languages[1]:
        return file.data
    root = parse_xml(file)
    if root.get("version", "").startswith("2"):
        root.set("trgLang", target_lang)
    else:
        for part in root.iterchildren("{*}file"):
            part.set("target-language", target_lang)
    return serialise(root, file)


def as_xliff(name: str, job: JobFile) -> UserFile:
    """A table or a document as XLIFF 1.2, for CAT tools to open."""

    def add(parent: Element, tag: str, attributes: Mapping[str, str | None], text: str = "") -> Element:
        given = {key: writable(value) for key, value in attributes.items() if value}
        element = etree.SubElement(parent, f"{{{_NAMESPACE_1_2}}}{tag}", given)
        element.text, element.tail = writable(text), "\n"
        return element

    root = etree.fromstring(f'<xliff version="1.2" xmlns="{_NAMESPACE_1_2}"/>')
    languages = {"source-language": job.source_lang, "target-language": job.target_lang}
    body = add(add(root, "file", {"original": name, "datatype": "plaintext", **languages}), "body", {})
    for segment in job.segments:
        unit = add(body, "trans-unit", {"id": segment.key, XML_SPACE: "preserve"})
        _spell_out(add(unit, "source", {}), segment)
        for tag, text in (("target", segment.target), ("note", segment.note)):
            if text:
                add(unit, tag, {}, text)
    return UserFile(f"{name}.xlf", etree.tostring(root, encoding="utf-8", xml_declaration=True))


def _spell_out(source: Element, segment: Segment) -> None:
    """Fill a `source` with the segment's text and tags, which nest."""
    parents, text = [source], writable(segment.source)
    for piece in TAG_OR_TEXT.split(text if text.strip() else "\ufffd"):
        if piece not in segment.tags:
            add_text(parents[-1], piece)
        elif (tag := Tag.of(piece)).kind is Kind.CLOSE:
            parents.pop()
        else:
            name, attributes = "g" if tag.kind is Kind.OPEN else "x", {"equiv-text": segment.tags[piece]}
            element = etree.SubElement(parents[-1], f"{{{_NAMESPACE_1_2}}}{name}", attributes, id=str(tag.number))
            parents += [element] if tag.kind is Kind.OPEN else []


def _place_of(unit: Element) -> _Place | None:
    """None for a copy of a unit inside a tool's own data."""
    attributes, parent, nearest = attributes_of(unit), unit.getparent(), True
    translate = attributes.get("translate")
    while parent is not None and (name := local_name(parent)) in ("group", "body", "bin-unit", "file"):
        if name == "file":
            return _Place(parent, (translate or parent.get("translate")) == "no", attributes)
        if inherited := attributes_of(parent):
            translate = translate or inherited.get("translate")
            if nearest and name == "group":
                attributes = inherited | attributes
        parent, nearest = parent.getparent(), False
    return None


def _limits(stated: Mapping[str, str]) -> Constraints | None:
    """From the unit or its group. A width in pixels, the default unit, allows no more characters than that either."""
    if _LIMITS.isdisjoint(stated):
        return None
    width, size = stated_number(stated.get("maxwidth")), stated_number(stated.get("maxbytes"))
    if stated.get("size-unit") == "byte":
        width, size = None, size or width
    elif stated.get("size-unit", "char") not in ("char", "glyph", "col", "pixel"):
        width = None
    width = width or stated_number(stated.get(_MEMOQ_LENGTH)) or stated_number(stated.get(_SIZE, "").split(",")[-1])
    size = size or stated_number(stated.get(_STORAGE, "").split(",")[-1])
    return Constraints(width, size) if width or size else None


def _plural_form(key: str, attributes: Mapping[str, str], children: Children) -> str:
    """Which plural form of a message the unit is, if its name says that it is one."""
    if key.endswith("]") and attributes.get("restype") == "x-gettext-plurals":
        return key.rpartition("[")[2][:-1]
    if not (found := _PLURAL_NAME.search(names := f"{key}|{attributes.get('resname', '')}|")):
        return ""
    sources = children.get("source") or [s for part in children.get("segment", ()) for s in part.iter("{*}source")]
    counted = any(len(source) or _COUNTED.search(source.text or "") for source in sources)
    return found[1] if counted or _SURELY_PLURAL.search(names) else ""


def _awaits_review(slot: Slot) -> bool:
    return slot.holder is not None and slot.holder.get("state", "").startswith("needs-review")


def _untranslated_flows(slot: Slot) -> Iterator[str]:
    """The text of each `sub`, such as a picture's description, which lies inside a tag and goes where that goes."""
    for flow in slot.source.iter("{*}sub"):
        text = _text(flow)
        translated = [] if slot.target is None else list(map(_text, slot.target.iter("{*}sub")))
        if has_words(text) and not flow.get("xid") and (text in translated or not translated):
            yield text


def _text(element: Element) -> str:
    return text_of(element).strip()


def _first(children: Children, name: str) -> Element | None:
    return children[name][0] if name in children else None


def _marked(parent: Element | None) -> dict[Element, str | None]:
    """The outermost segment marks, with their names."""
    marks: dict[Element, str | None] = {}
    for child in () if parent is None else parent:
        if child.get("mtype") == "seg" and local_name(child) == "mrk":
            marks[child] = child.get("mid")
        elif len(child):
            marks |= _marked_within(child)
    return marks


def _marked_within(element: Element) -> dict[Element, str | None]:
    """As `_marked`, at any depth."""
    marks: dict[Element, str | None] = {}
    for mark in element.iter("{*}mrk"):
        if mark.get("mtype") == "seg" and marks.keys().isdisjoint(mark.iterancestors()):
            marks[mark] = mark.get("mid")
    return marks


def _segments_2(unit: Element, children: Children) -> Iterator[Slot]:
    for number, segment in enumerate(children.get("segment", ()), 1):
        sides = children_by_name(segment)
        if (source := _first(sides, "source")) is not None:
            yield Slot(unit, segment.get("id") or str(number), source, _first(sides, "target"), segment)


def _segments_1(unit: Element, children: Children) -> Iterator[Slot]:
    target, sources = _first(children, "target"), _marked(_first(children, "seg-source"))
    targets = {name: mark for mark, name in _marked(target).items()} if sources else {}
    # If the target ignores the segmentation, or it is ambiguous, the unit can only be kept as a whole.
    if sources and (targets or target is None or not _text(target)) and len(set(sources.values())) == len(sources):
        for source, name in sources.items():
            yield Slot(unit, name or "", source, targets.get(name), target)
    elif (whole := _first(children, "source")) is not None:
        yield Slot(unit, "", whole, target, target)


def _write_unit(unit: list[_Found], changes: list[Change | None], dialect: Standard) -> None:
    slots = [found.slot for found in unit]
    separate = dialect.states_each_segment or local_name(slots[0].unit) == "unit"
    locks = [change == LOCK for change in changes]
    for slot, lock in zip(slots, locks, strict=True):
        if lock and (dialect.states_each_segment or all(locks)):
            dialect.lock(slot)
    due = {
        place: change
        for place, (change, found) in enumerate(zip(changes, unit, strict=True))
        if change and not locks[place] and not _holds(found.record, change)
    }
    if any(slots[place].target is None for place in due):
        _add_targets(slots, due)
    whole = separate or _all_confirmed(unit, changes)
    for place, change in due.items():
        slot, inline, record = unit[place].slot, unit[place].inline, unit[place].record
        assert slot.target is not None
        if rewritten := change.text != record.segment.target:
            inline.fill(slot.target, change.text)
            unwrap(slot.target)
        status = Status.DRAFT if change.status is Status.CONFIRMED and not whole else change.status
        empty = not change.text and (separate or len(unit) == 1)
        dialect.mark(slot, status, empty=empty, rewritten=rewritten or status is Status.PROPOSAL)


def _holds(record: Record, change: Change) -> bool:
    same = change.text == record.segment.target and record.confirmed == (change.status is Status.CONFIRMED)
    return same and not (change.status is Status.PROPOSAL and change.text)


def _all_confirmed(unit: list[_Found], changes: list[Change | None]) -> bool:
    return all(
        change.status is Status.CONFIRMED if change else found.record.confirmed
        for found, change in zip(unit, changes, strict=True)
    )


def _add_targets(slots: list[Slot], due: Iterable[int]) -> None:
    if local_name(slots[0].source) == "source":
        for slot in (slots[place] for place in due if slots[place].target is None):
            slot.target = _new_target(slot.source)
            slot.holder = slot.target if slot.holder is None else slot.holder
        return
    # The target of a segmented unit mirrors its `seg-source`, with the space and tags between the segments.
    segmented = slots[0].unit.find("{*}seg-source")
    assert segmented is not None
    target = _new_target(segmented) if slots[0].holder is None else slots[0].holder
    existing, mirror = {mark.get("mid"): mark for mark in _marked(target)}, deepcopy(segmented)
    copies = dict(zip(_marked(segmented), _marked(mirror), strict=True))
    translatable = {slot.source for slot in slots}
    for source, mark in copies.items():
        if (old := existing.get(mark.get("mid"))) is not None:
            mark.text, mark[:] = old.text, list(old)
        elif source in translatable:
            mark.text, mark[:] = None, []
    target.text, target[:] = mirror.text, list(mirror)
    for slot in slots:
        slot.target, slot.holder = copies[slot.source], target


def _new_target(source: Element) -> Element:
    target = source.makeelement(tag_beside(source, "target"))
    if space := source.get(XML_SPACE):
        target.set(XML_SPACE, space)
    target.tail = source.tail
    source.addnext(target)
    return target
