"""TMX translation memories."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from postedit.files import UserFile
from postedit.formats.characters import writable
from postedit.formats.inline import Inline, TooMuchMarkup
from postedit.formats.records import OUR_SYSTEM, stated_language
from postedit.formats.xml import XML_LANG, Element, local_name, root_name, stream_xml, without_controls
from postedit.languages import closest_language
from postedit.tags import TAG, Kind, Tag, tags_intact

_CODES = ('<bpt i="{0}" x="{0}"/>', '<ept i="{0}"/>', '<ph x="{0}"/>')


class Unit(NamedTuple):
    texts: dict[str, str]
    """Coded text by language tag."""
    properties: dict[str, str]
    """The unit's attributes, such as `creationid`, and its `prop` elements by type."""
    source_lang: str | None
    """As the unit or the header states it."""


def read_units(file: UserFile) -> Iterator[Unit]:
    return _units(file, None)


def read_tmx(file: UserFile, source_lang: str, target_lang: str) -> list[tuple[str, str]]:
    """Source and target of each unit that has both. `de` and `de-AT` serve for each other if nothing is closer."""
    pairs, chosen = [], dict[tuple[str, ...], tuple[str | None, str | None]]()
    for unit in _units(file, source_lang):
        if (languages := tuple(unit.texts)) not in chosen:
            source = closest_language(source_lang, [tag for tag in languages if tag != target_lang])
            chosen[languages] = source, closest_language(target_lang, [tag for tag in languages if tag != source])
        source, target = chosen[languages]
        if source and target and unit.texts[source].strip() and unit.texts[target].strip():
            pairs.append((unit.texts[source], unit.texts[target]))
    if not pairs:
        held = ", ".join(sorted({tag for languages in chosen for tag in languages})[:20])
        raise file.error(f"no unit has both {source_lang} and {target_lang}." + (f" It holds {held}." if held else ""))
    return pairs


def tmx_warning(file: UserFile) -> str:
    """What reading the memory leaves out, if anything."""
    if not (count := without_controls(file)[1]):
        return ""
    return f"{file.name}: left out {count:,} control character{'s' if count > 1 else ''} that XML does not allow."


def write_tmx(pairs: Iterable[tuple[str, str]], source_lang: str, target_lang: str) -> bytes:
    source, target = quoteattr(source_lang), quoteattr(target_lang)
    units = (
        f"<tu><tuv xml:lang={source}>{_seg(pair[0])}</tuv><tuv xml:lang={target}>{_seg(pair[1])}</tuv></tu>\n"
        for pair in pairs
    )
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="{OUR_SYSTEM}" creationtoolversion="1" segtype="sentence" o-tmf="{OUR_SYSTEM}" '
        f'adminlang="en" srclang={source} datatype="unknown"/>\n<body>\n{"".join(units)}</body>\n</tmx>\n'
    ).encode()


def _units(file: UserFile, numbering_lang: str | None) -> Iterator[Unit]:
    """Tags are numbered in their order in `numbering_lang`, or else in the unit's source language."""
    file, _ = without_controls(file)
    if (root := root_name(file)) != "tmx":
        raise file.error(f"this is XML (<{root}>) but not a TMX translation memory.")
    header_lang = None
    for element in stream_xml(file, "header", "tu"):
        if local_name(element) == "header":
            header_lang = stated_language(element.get("srclang"))
            continue
        properties, segs = {str(name): str(value) for name, value in element.items()}, dict[str, Element]()
        for child in element:
            if (name := local_name(child)) == "prop":
                properties[child.get("type", "")] = child.text or ""
            elif name == "tuv" and (language := stated_language(child.get(XML_LANG) or child.get("lang"))):
                for seg in child.iterchildren("{*}seg"):
                    segs.setdefault(language, seg)
        source_lang = stated_language(element.get("srclang")) or header_lang
        try:
            yield Unit(_texts(segs, numbering_lang or source_lang), properties, source_lang)
        except TooMuchMarkup as error:
            raise file.error(f"the unit at line {element.sourceline} {error}.") from None


def _texts(segs: dict[str, Element], numbering_lang: str | None) -> dict[str, str]:
    if not any(len(seg) or TAG.search(seg.text or "") for seg in segs.values()):
        return {language: seg.text or "" for language, seg in segs.items()}
    first = segs[closest_language(numbering_lang or "", list(segs)) or next(iter(segs))]
    return {language: Inline(first).target(seg) for language, seg in segs.items()}


def _seg(text: str) -> str:
    text = escape(writable(text), {"\r": "&#13;"})
    if tags := TAG.findall(text):
        kinds = [(tag.number, tag.kind) for tag in map(Tag.of, tags)]
        starts, ends = ([n for n, kind in kinds if kind is wanted] for wanted in (Kind.OPEN, Kind.CLOSE))
        # TMX wants each `bpt` once and with its `ept`.
        paired = sorted(starts) == sorted(set(ends)) == sorted(ends) and tags_intact(text, text)
        text = TAG.sub(lambda found: _code(Tag.of(found[0]), paired), text)
    return f"<seg>{text}</seg>"


def _code(tag: Tag, paired: bool) -> str:
    return _CODES[tag.kind if paired else Kind.ALONE].format(tag.number)
