"""Glossaries as TBX (2008 and version 3) or as a table."""

from collections.abc import Iterator
from itertools import product

import langcodes

from assist.messages import Term
from postedit.files import UserFile
from postedit.formats.records import stated_language
from postedit.formats.xml import XML_LANG, Element, local_name, root_name, stream_xml
from postedit.languages import base_language, language_name, same_language
from postedit.tables import column_name, read_table

MAX_TERM_CHARS = 500
_NOT_TO_USE = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden")


def read_glossary(file: UserFile, source_lang: str, target_lang: str) -> list[Term]:
    read = _from_tbx if file.suffix in (".tbx", ".xml") else _from_table
    terms = list(dict.fromkeys(read(file, source_lang, target_lang)))
    if not terms:
        raise file.error(f"no entry has a term in both {language_name(source_lang)} and {language_name(target_lang)}.")
    for term in terms:
        if max(len(term.source), len(term.target)) > MAX_TERM_CHARS:
            raise file.error(f"“{term.source[:40]}…” has over {MAX_TERM_CHARS} characters, too many for a term.")
    return terms


def _from_table(file: UserFile, source_lang: str, target_lang: str) -> Iterator[Term]:
    source, target = _headings("source", source_lang), _headings("target", target_lang)
    sides = [h for h in source if h not in target], [h for h in target if h not in source]
    table = read_table(file, ["|".join(side) for side in sides])
    columns = [next((name for name in names if name in table), "note") for names in (*sides, ["comment", "definition"])]
    for cells in zip(*map(table.texts, columns), strict=True):
        term = Term(*map(_tidy, cells))
        if term.source and term.target:
            yield term


def _headings(side: str, tag: str) -> list[str]:
    base = base_language(tag)
    usual = f"{base}-{langcodes.get(base).maximize().territory}"
    names = (side, f"{side} term", tag, base, usual, language_name(tag), language_name(base))
    return list(dict.fromkeys(map(column_name, names)))


def _from_tbx(file: UserFile, source_lang: str, target_lang: str) -> Iterator[Term]:
    if (root := root_name(file)) not in ("martif", "tbx"):
        raise file.error(f"this is XML (<{root}>) but not a TBX glossary.")
    for entry in stream_xml(file, "termEntry", "conceptEntry"):
        sections = [(stated_language(s.get(XML_LANG)) or "", s) for s in entry.iter("{*}langSet", "{*}langSec")]
        sources = [_text(term) for term in _terms(sections, source_lang, target_lang)]
        targets = [_text(term) for term in _terms(sections, target_lang, source_lang) if _is_allowed(term)]
        notes = (node for node in entry.iter("{*}descrip", "{*}note") if node.get("type", "definition") == "definition")
        note = next(map(_text, notes), "")
        yield from (Term(source, target, note) for source, target in product(sources, targets) if source and target)


def _terms(sections: list[tuple[str, Element]], wanted: str, other: str) -> list[Element]:
    """Another region's terms serve only where the wanted one has none."""
    related = [section for tag, section in sections if tag not in ("", other) and same_language(tag, wanted)]
    chosen = [section for tag, section in sections if tag == wanted] or related
    return [term for section in chosen for term in section.iter("{*}term")]


def _is_allowed(term: Element) -> bool:
    """TBX-Basic states a term's status in a `termNote`, and the DCT style in an element of its own."""
    notes = (node for sibling in term.itersiblings() for node in sibling.iter())
    statuses = (_text(node).lower() for node in notes if local_name(node) in ("termNote", "administrativeStatus"))
    return not any(status.startswith(_NOT_TO_USE) for status in statuses)


def _text(node: Element) -> str:
    return _tidy("".join(map(str, node.itertext())))


def _tidy(text: str) -> str:
    return " ".join(text.split())
