"""The jobs' documents, and what a CAT tool does to them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lxml import etree

XLIFF, PHRASE = "urn:oasis:names:tc:xliff:document:1.2", "http://www.memsource.com/mxlf/2.0"
X, M = f"{{{XLIFF}}}", f"{{{PHRASE}}}"


class Unit(NamedTuple):
    source: str
    excluded: str | None = None
    """Why it is out of the trial from the start."""
    target: str = ""
    confirmed: bool = False


def document(subject):
    return [
        Unit(f"Open the {subject} slowly."),
        Unit(f"Never leave the {subject} running while you are away."),
        Unit(f"Open the {subject} slowly.", "repetition"),
        Unit(f"Our {subject} is patented.", "locked", "Gesperrt", True),
        Unit(f"Clean the {subject} once a week.", "already_translated", "Fertig", True),
        Unit(f"Oil the {subject} in spring and in autumn.", "tm_match", "Treffer"),
        Unit(f"Store the {subject} somewhere dry, please."),
    ]


def job_file(units, phrase):
    """As plain XLIFF, or as Phrase's, which holds dates and editing times."""
    root = etree.Element(f"{X}xliff", version="1.2", nsmap={None: XLIFF} | ({"m": PHRASE} if phrase else {}))
    languages = {"source-language": "en", "target-language": "de"}
    body = etree.SubElement(etree.SubElement(root, f"{X}file", languages, original="manual"), f"{X}body")
    for place, unit in enumerate(units):
        element = etree.SubElement(body, f"{X}trans-unit", id=f"t:{place}")
        etree.SubElement(element, f"{X}source").text = unit.source
        _write(element, unit.target, unit.confirmed)
        if unit.excluded == "locked":
            element.set(*((f"{M}locked", "true") if phrase else ("translate", "no")))
        elif unit.excluded == "tm_match" and phrase:
            element.attrib.update({f"{M}score": "0.88", f"{M}gross-score": "0.88", f"{M}trans-origin": "tm"})
        elif unit.excluded == "tm_match":
            match = etree.SubElement(element, f"{X}alt-trans", {"match-quality": "88"}, origin="tm")
            etree.SubElement(match, f"{X}target").text = unit.target
    return etree.tostring(root)


class Target(NamedTuple):
    text: str
    confirmed: bool


def targets(data):
    return [_read(unit) for unit in _units(etree.fromstring(data))]


def open_places(data):
    units = enumerate(_units(etree.fromstring(data)))
    return [place for place, unit in units if unit.get("translate") != "no" and unit.get(f"{M}locked") != "true"]


class Typed(NamedTuple):
    """What someone did to a segment of a file."""

    target: Target
    saw: frozenset
    total_ms: int


@dataclass(frozen=True)
class Copy:
    """A file on someone's disk. Each saving makes another."""

    job: str
    owner: str
    step: str
    data: bytes
    download: int
    """When it went out."""
    bases: list
    """The version of each segment then."""
    behind: list
    """The texts that each of those had replaced."""
    typed: dict = field(default_factory=dict)

    @property
    def stamp(self):
        return etree.fromstring(self.data)[0].get("{urn:tryandsee}package")

    def edited(self, place, target, ms, at):
        root = etree.fromstring(self.data)
        unit, earlier = _units(root)[place], self.typed.get(place, Typed(None, frozenset(), 0))
        typed = Typed(target, earlier.saw | {_read(unit).text}, earlier.total_ms + ms if _is_phrase(unit) else 0)
        _write(unit, *target)
        if typed.total_ms:
            unit.set(f"{M}modified-at", str(at))
            etree.strip_elements(unit, f"{M}editing-stats")
            stats = etree.SubElement(unit, f"{M}editing-stats")
            etree.SubElement(stats, f"{M}editing-time").text = str(typed.total_ms)
        return replace(self, data=etree.tostring(root), typed=self.typed | {place: typed})

    def unstamped(self):
        """As saved by a tool that drops what it does not know."""
        root = etree.fromstring(self.data)
        etree.strip_attributes(root, "{urn:tryandsee}*")
        return replace(self, data=etree.tostring(root))


def _units(root):
    return list(root.iter(f"{X}trans-unit"))


def _is_phrase(unit):
    return "m" in unit.nsmap


def _read(unit):
    target = unit.find(f"{X}target")
    if target is None or not target.text:
        return Target("", False)
    final = unit.get(f"{M}confirmed") == "1" if _is_phrase(unit) else target.get("state") in ("translated", "final")
    return Target(target.text, final)


def _write(unit, text, confirmed):
    if (target := unit.find(f"{X}target")) is None:
        target = etree.Element(f"{X}target")
        unit.insert(1, target)
    target.text = text
    if _is_phrase(unit):
        unit.set(f"{M}confirmed", "1" if confirmed else "0")
    elif text:
        target.set("state", "translated" if confirmed else "needs-review-translation")
