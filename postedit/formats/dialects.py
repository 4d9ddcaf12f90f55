"""Where XLIFF, and each CAT tool's dialect of it, keeps a segment's state."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from lxml import etree
from msgspec import Struct

from postedit.formats.inline import NO_TEXT_TAGS
from postedit.formats.records import OUR_SYSTEM, Origin, Status, stated_number
from postedit.formats.xml import Children, Element, attributes_of, local_name, text_of

_SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_SDL_EXPORT = "{http://schemas.sdl.com/xliff}"
_MQ = "{MQXliff}"
_PHRASE = "{http://www.memsource.com/mxlf/2.0}"
_WORDFAST = "{http://www.gs4tr.org/schema/xliff-ext}"
_OURS = "urn:tryandsee"
_STAMP, _TRADOS_STAMP = f"{{{_OURS}}}package", f"{OUR_SYSTEM}:package"
etree.register_namespace(OUR_SYSTEM, _OURS)

_MACHINE = re.compile(r"\bn?mt\b|machine|automatic-translation", re.IGNORECASE)
_TRUE = ("true", "True", "yes", "1", "locked")
_ORIGINS = {
    **dict.fromkeys(("tm", "document-match", "auto-aligned", "alignment"), Origin.TM),
    **dict.fromkeys(("auto-propagated", "repetition", "ap"), Origin.PROPAGATED),
}


class Slot(Struct):
    """Where one segment stands in the tree."""

    unit: Element
    name: str
    """Within the unit. Empty where the unit is the segment."""
    source: Element
    target: Element | None
    holder: Element | None
    """What has the standard `state`: the unit's `target` in XLIFF 1.2, the `segment` in XLIFF 2."""


class State(Struct):
    confirmed: bool = False
    locked: bool = False
    match: int | None = None
    origin: Origin | None = None
    system: str = ""
    mt: Element | None = None
    tm: Element | None = None
    total_ms: int | None = None
    translator: str = ""
    changed_at: str = ""


@lru_cache(maxsize=256)
def origin_named(name: str | None) -> Origin | None:
    return (Origin.MT if _MACHINE.search(name) else _ORIGINS.get(name)) if name else None


def trados_confirmed(level: str | None) -> bool:
    return level in ("Translated", "ApprovedTranslation", "ApprovedSignOff")


class Standard:
    """XLIFF 1.2 and 2.x as specified. One instance serves one file."""

    name = "XLIFF"
    text_tags = NO_TEXT_TAGS
    states_each_segment = False
    """Whether the segments of an XLIFF 1.2 unit have states of their own."""

    def enter(self, children: Children) -> None:
        """Index what a unit holds, once for all its segments, of which there may be thousands."""
        self._offers = children.get("alt-trans", [])
        self._matches = defaultdict[str | None, list[Element]](list)
        for matches in children.get("matches", ()):
            for match in matches.iterchildren("{*}match"):
                self._matches[match.get("ref", "").lstrip("#")].append(match)

    def key(self, unit: Element) -> str:
        return unit.get("id", "")

    def skips(self, unit: Element) -> bool:
        return False

    def originals(self, file: Element) -> dict[str, str]:
        """The markup behind the file's inline tags, for `Inline`."""
        return {}

    def read(self, slot: Slot) -> State:
        said = {} if slot.holder is None else attributes_of(slot.holder)
        filled = slot.target is not None and (bool(slot.target.text) or len(slot.target) > 0)
        approved = slot.unit.get("approved")
        if "state" in said:
            done = said["state"] in ("translated", "reviewed", "signed-off", "final")
        else:  # a bare target is done in XLIFF 1.2, but version 2 has the default `initial`, which tools leave out
            done = filled and approved is None and local_name(slot.unit) != "unit"
        state = State(done or approved == "yes")
        for offer in () if slot.name else self._offers:
            text = offer.find("{*}target")
            if _MACHINE.search(offer.get("origin", "")):
                state.mt = text
            elif (rate := stated_number(offer.get("match-quality")) or 0) > (state.match or 0):
                state.match, state.tm = rate, text
        for name in _marks(slot) if self._matches else ():
            for offer in self._matches.get(name, ()):
                if offer.get("type") == "mt":
                    state.mt, state.system = offer.find("{*}target"), offer.get("origin", "")
                elif (rate := stated_number(offer.get("similarity")) or 0) > (state.match or 0):
                    state.match, state.tm = rate, offer.find("{*}target")
        qualifier = said.get("state-qualifier") or said.get("subState")
        if qualifier and _MACHINE.search(qualifier):
            state.origin = Origin.MT
        elif qualifier in ("exact-match", "id-match", "fuzzy-match", "leveraged-tm", "tm-suggestion"):
            state.origin = Origin.TM
            state.match = 100 if qualifier == "exact-match" else state.match
        return state

    def mark(self, slot: Slot, status: Status, *, empty: bool, rewritten: bool) -> None:
        assert slot.holder is not None
        confirmed = status is Status.CONFIRMED
        if local_name(slot.holder) == "segment":
            _set(slot.holder, {"state": "translated" if confirmed else "initial", "subState": None})
            return
        slot.holder.set("state", "translated" if confirmed else "new" if empty else "needs-review-translation")
        if rewritten:
            _set(slot.holder, {"state-qualifier": "mt-suggestion" if status is Status.PROPOSAL and not empty else None})
        if "approved" in slot.unit.attrib:
            slot.unit.set("approved", "yes" if confirmed else "no")

    def lock(self, slot: Slot) -> None:
        slot.unit.set("translate", "no")

    def people(self, root: Element) -> dict[str, str]:
        """Names for the ids that `State.translator` holds."""
        return {}

    def stamp(self, file: Element, stamp: str) -> None:
        """XLIFF 1.2 (section 2.5.2) and 2.x both allow attributes of other namespaces on `file`."""
        file.set(_STAMP, stamp)

    def stamp_of(self, file: Element) -> str:
        return file.get(_STAMP, "")

    def file_comments(self, file: Element) -> tuple[str, ...]:
        """Called once before a file's units."""
        return ()

    def comments(self, slot: Slot) -> tuple[str, ...]:
        return ()


class Trados(Standard):
    name = "SDLXLIFF"
    states_each_segment = True

    def enter(self, children: Children) -> None:
        self._definitions = {seg.get("id"): seg for group in children.get("seg-defs", ()) for seg in group}

    def skips(self, unit: Element) -> bool:
        """Such units hold the document's structure, and Trados does not show them."""
        return unit.get("translate") == "no"

    def originals(self, file: Element) -> dict[str, str]:
        return {
            f"{local_name(part)} {tag.get('id')}": part.text or ""
            for tag in file.iterfind(f"{{*}}header/{_SDL}tag-defs/*")
            for part in tag.iterchildren("{*}bpt", "{*}ept", "{*}ph")
        }

    def read(self, slot: Slot) -> State:
        if (seg := self._definition(slot)) is None:
            return State()
        state = State(trados_confirmed(seg.get("conf")), seg.get("locked") in _TRUE)
        began = seg
        while (origin := began.get("origin")) == "interactive":
            if (earlier := began.find(f"{_SDL}prev-origin")) is None:
                break
            began = earlier
        state.origin, state.system = origin_named(origin), began.get("origin-system", "")
        if (percent := began.get("percent")) and state.origin is not Origin.MT:
            state.match = stated_number(percent)
        for value in reversed(seg):  # Trados writes these two late
            if (key := value.get("key")) == "last_modified_by":
                state.translator = value.text or ""
            elif key == "modified_on" and (date := value.text):
                state.changed_at = date[6:10] + date[:5] + date[10:]  # from 02/25/2020 09:15:11
            if state.translator and state.changed_at:
                break
        return state

    def mark(self, slot: Slot, status: Status, *, empty: bool, rewritten: bool) -> None:
        if not slot.name:  # not segmented yet: Trados does that when it opens the file
            return
        seg = self._definition(slot, create=True)
        assert seg is not None
        _set(seg, _trados_state("", status, empty, rewritten))
        if rewritten:
            etree.strip_elements(seg, f"{_SDL}prev-origin", with_tail=False)

    def lock(self, slot: Slot) -> None:
        if slot.name and (seg := self._definition(slot, create=True)) is not None:
            seg.set("locked", "true")

    def stamp(self, file: Element, stamp: str) -> None:
        """Trados writes a file anew when it saves, but `file-info` is where its filters keep values of any name."""
        super().stamp(file, stamp)
        if (info := file.find(f"{{*}}header/{_SDL}file-info")) is not None:
            if (value := info.find(f"{_SDL}value[@key='{_TRADOS_STAMP}']")) is None:
                info.insert(0, value := info.makeelement(f"{_SDL}value", key=_TRADOS_STAMP))
            value.text = stamp

    def stamp_of(self, file: Element) -> str:
        kept = file.findtext(f"{{*}}header/{_SDL}file-info/{_SDL}value[@key='{_TRADOS_STAMP}']")
        return kept or super().stamp_of(file)

    def file_comments(self, file: Element) -> tuple[str, ...]:
        definitions = file.getroottree().iterfind(f"{_SDL}doc-info/{_SDL}cmt-defs/*")
        self._comments = {found.get("id"): _texts(found.iter("{*}Comment")) for found in definitions}
        return self._cited(cited.get("id") for cited in file.iterfind(f"{{*}}header/{_SDL}cmt"))

    def comments(self, slot: Slot) -> tuple[str, ...]:
        if not self._comments:
            return ()
        sides = (side for side in (slot.source, slot.target) if side is not None)
        ids = [mark.get(f"{_SDL}cid") for side in sides for mark in side.iter("{*}mrk")]
        if self._definition(slot) is next(iter(self._definitions.values()), None):  # a paragraph's go with its first
            ids += (cited.get("id") for cited in slot.unit.iterchildren(f"{_SDL}cmt"))
        return self._cited(ids)

    def _cited(self, ids: Iterable[str | None]) -> tuple[str, ...]:
        return tuple(text for id_ in dict.fromkeys(ids) for text in self._comments.get(id_, ()))

    def _definition(self, slot: Slot, *, create: bool = False) -> Element | None:
        # A segment split in two is `5_x0020_a` in its mark and `5 a` in its definition.
        name = slot.name.replace("_x0020_", " ")
        if (seg := self._definitions.get(name)) is None:
            seg = self._definitions.get(slot.name)
        if seg is None and create:
            if (group := slot.unit.find(f"{_SDL}seg-defs")) is None:
                group = etree.SubElement(slot.unit, f"{_SDL}seg-defs")
            seg = self._definitions[name] = etree.SubElement(group, f"{_SDL}seg", id=name)
        return seg


class TradosExport(Standard):
    """What Trados's XLIFF Manager writes: the same states, on the unit."""

    def read(self, slot: Slot) -> State:
        def said(name: str) -> str:
            return slot.unit.get(_SDL_EXPORT + name, "")

        origin = origin_named(said("origin"))
        match = None if origin is Origin.MT else stated_number(said("percent"))
        return State(trados_confirmed(said("conf")), said("locked") in _TRUE, match, origin, said("origin-system"))

    def mark(self, slot: Slot, status: Status, *, empty: bool, rewritten: bool) -> None:
        _set(slot.unit, _trados_state(_SDL_EXPORT, status, empty, rewritten))

    def lock(self, slot: Slot) -> None:
        slot.unit.set(f"{_SDL_EXPORT}locked", "True")


class MemoQ(Standard):
    name = "MQXLIFF"
    _REVIEWER_ROLES = ("2", "4")

    def key(self, unit: Element) -> str:
        """A unit's id is its row number, which moves when an earlier row is split."""
        return unit.get(f"{_MQ}segmentguid") or super().key(unit)

    def read(self, slot: Slot) -> State:
        unit = slot.unit
        status = unit.get(f"{_MQ}status")
        state = State(status in ("ManuallyConfirmed", "Reviewer1Confirmed", "Proofread"))
        state.locked = unit.get(f"{_MQ}locked") in _TRUE
        state.translator = unit.get(f"{_MQ}translatorcommitusername") or unit.get(f"{_MQ}lastchanginguser", "")
        state.changed_at = unit.get(f"{_MQ}lastchangedtimestamp", "")
        if (inserted := unit.find(f"{_MQ}insertedmatch")) is not None:
            state.system = inserted.get("source", "").removeprefix("MT / ")
            if inserted.get("matchtype") == "1":
                state.origin, state.mt = Origin.MT, inserted.find("{*}target")
            else:
                state.origin, state.tm = Origin.TM, inserted.find("{*}target")
        elif status == "MachineTranslated":
            state.origin = Origin.MT
        if state.origin is not Origin.MT:
            state.match = stated_number(unit.get(f"{_MQ}percent"))
        commits = [c for c in unit.iterfind(f"{_MQ}commitinfos/*") if c.get("role") not in self._REVIEWER_ROLES]
        state.total_ms = sum(stated_number(commit.get("editingtime")) or 0 for commit in commits) or None
        return state

    def mark(self, slot: Slot, status: Status, *, empty: bool, rewritten: bool) -> None:
        draft = "MachineTranslated" if status is Status.PROPOSAL else "PartiallyEdited"
        name = "ManuallyConfirmed" if status is Status.CONFIRMED else "NotStarted" if empty else draft
        slot.unit.set(f"{_MQ}status", name)
        if rewritten:
            for inserted in slot.unit.findall(f"{_MQ}insertedmatch"):
                slot.unit.remove(inserted)

    def lock(self, slot: Slot) -> None:
        _set(slot.unit, {"translate": "no", f"{_MQ}locked": "locked"})

    def comments(self, slot: Slot) -> tuple[str, ...]:
        comments = slot.unit.iterfind(f"{_MQ}comments/{_MQ}comment")
        return _texts(comment for comment in comments if comment.get("deleted") not in _TRUE)


class Phrase(Standard):
    name = "MXLIFF"
    # Paired tags, formatting, single tags, and the mark where two segments were joined.
    text_tags = re.compile(
        rf"\{{(?P<open>\d+|[biu_^]{{1,4}})>|<(?P<close>\d+|[biu_^]{{1,4}})\}}|\{{(?:\d+|j)\}}|{NO_TEXT_TAGS.pattern}"
    )

    def read(self, slot: Slot) -> State:
        unit = slot.unit
        state = State(unit.get(f"{_PHRASE}confirmed", "0") not in ("0", "false"), unit.get(f"{_PHRASE}locked") in _TRUE)
        state.origin = origin_named(unit.get(f"{_PHRASE}trans-origin"))
        state.translator = unit.get(f"{_PHRASE}modified-by", "")
        state.changed_at = unit.get(f"{_PHRASE}modified-at", "")
        engine = memory = ""
        for offer in self._offers:
            if offer.get("origin") == "machine-trans":
                state.mt, engine = offer.find("{*}target"), offer.get(f"{_PHRASE}mt-id", "")
            elif offer.get("origin") == "memsource-tm":
                state.tm, memory = offer.find("{*}target"), offer.get("tm-id", "")
                state.match = stated_number(offer.get("match-quality"), 100)
        state.system = {Origin.MT: engine, Origin.TM: memory, None: engine or memory}.get(state.origin, "")
        if state.origin is Origin.TM:  # for MT, the score is an estimate of quality and no match
            state.match = stated_number(unit.get(f"{_PHRASE}score"), 100) or state.match
        # Editing time includes thinking time. Phrase leaves it out where there is none, so here 0 is a time.
        if time := unit.findtext(f"{_PHRASE}editing-stats/{_PHRASE}editing-time"):
            state.total_ms = 0 if time == "0" else stated_number(time)
        return state

    def mark(self, slot: Slot, status: Status, *, empty: bool, rewritten: bool) -> None:
        slot.unit.set(f"{_PHRASE}confirmed", "1" if status is Status.CONFIRMED else "0")
        if rewritten:  # not `mt`: if that comes back, it then shows that Phrase's own MT was inserted
            slot.unit.set(f"{_PHRASE}trans-origin", "null")
        if slot.holder is not None and "state" in slot.holder.attrib:
            super().mark(slot, status, empty=empty, rewritten=False)

    def lock(self, slot: Slot) -> None:
        slot.unit.set(f"{_PHRASE}locked", "true")

    def comments(self, slot: Slot) -> tuple[str, ...]:
        return _texts(slot.unit.iterchildren(f"{_PHRASE}comment"))

    def people(self, root: Element) -> dict[str, str]:
        users = root.iterfind(f"{_PHRASE}extra/{_PHRASE}users/*")
        return {user.get("id", ""): name for user in users if (name := user.get("fullname") or user.get("username"))}


class Wordfast(Standard):
    name = "TXLF"

    def read(self, slot: Slot) -> State:
        state = super().read(slot)
        if slot.holder is not None:
            if state.origin is not Origin.MT:
                state.match = stated_number(slot.holder.get(f"{_WORDFAST}score"))
            if user := re.search(r'\busername="([^"*]+)"', slot.holder.get(f"{_WORDFAST}seginfo", "")):
                state.translator = user[1]
        return state


_BY_NAMESPACE = {_SDL: Trados, _SDL_EXPORT: TradosExport, _MQ: MemoQ, _PHRASE: Phrase, _WORDFAST: Wordfast}


def dialect_of(unit: Element, file: Element) -> Standard:
    """By the namespace that is in use nearest to the unit. Converters declare some that they never use."""
    names = [*unit.attrib, *(child.tag for child in unit), *file.attrib, *file.getroottree().getroot().attrib]
    names += (child.tag for child in file.iterfind("{*}header/*"))
    namespaces = (name[: name.find("}") + 1] for name in names if isinstance(name, str))
    return next((_BY_NAMESPACE[name] for name in namespaces if name in _BY_NAMESPACE), Standard)()


def _trados_state(namespace: str, status: Status, empty: bool, rewritten: bool) -> dict[str, str | None]:
    state = {"conf": "Translated" if status is Status.CONFIRMED else None if empty else "Draft"}
    if rewritten:
        proposal = status is Status.PROPOSAL and not empty
        state["origin"] = "mt" if proposal else None if empty else "interactive"
        state["origin-system"] = OUR_SYSTEM if proposal else None
        state |= dict.fromkeys(("percent", "text-match", "struct-match"))
    return {namespace + name: value for name, value in state.items()}


def _marks(slot: Slot) -> list[str | None]:
    """The ids by which a match can point at the segment."""
    return [slot.name, *(mark.get("id") for mark in slot.source.iter("{*}mrk", "{*}sm"))]


def _texts(elements: Iterable[Element]) -> tuple[str, ...]:
    return tuple(filter(None, (text_of(element).strip() for element in elements)))


def _set(element: Element, attributes: dict[str, str | None]) -> None:
    for name, value in attributes.items():
        if value is not None:
            element.set(name, value)
        elif name in element.attrib:
            del element.attrib[name]
