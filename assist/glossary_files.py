"""Glossaries as TBX (2008 and version 3) or as a table."""

import re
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
_NOT_TO_USE = (
    "deprecated",
    "superseded",
    "notrecommended",
    "obsolete",
    "forbidden",
    "prohibited",
    "rejected",
    "donotuse",
)
_STATUS_NAMES = re.compile("status|authorization|usage$")


def read_glossary(file: UserFile, source_lang: str, target_lang: str) -> list[Term]:
    read = _from_tbx if file.suffix in (".tbx", ".xml") else _from_table
    terms = list(dict.fromkeys(read(file, source_lang, target_lang)))
    if not any(term.source for term in terms):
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
    for source_term, target_term, note, status in zip(*map(table.texts, [*columns, "status"]), strict=True):
        term = Term(_tidy(source_term), _tidy(target_term), _tidy(note), _forbids(status))
        if term.target and (term.source or term.forbidden):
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
        targets = [(_text(term), _is_forbidden(term)) for term in _terms(sections, target_lang, source_lang)]
        notes = (node for node in entry.iter("{*}descrip", "{*}note") if node.get("type", "definition") == "definition")
        note = next(map(_text, notes), "")
        for source, (target, forbidden) in product(list(filter(None, sources)) or [""], targets):
            if target and (source or forbidden):
                yield Term(source, target, note, forbidden)


def _terms(sections: list[tuple[str, Element]], wanted: str, other: str) -> list[Element]:
    """Another region's terms serve only where the wanted one has none."""
    related = [section for tag, section in sections if tag not in ("", other) and same_language(tag, wanted)]
    chosen = [section for tag, section in sections if tag == wanted] or related
    return [term for section in chosen for term in section.iter("{*}term")]


def _is_forbidden(term: Element) -> bool:
    """TBX-Basic states a status in a `termNote`, MultiTerm in a `descrip`, and the DCT style in an element of its own.

    Phrase has a `termNote` of the type `forbidden`, whose text is true or false.
    """
    group = term.getparent()
    if group is not None and local_name(group) == "termGrp":
        group = group.getparent()
    for node in () if group is None else group.iter("{*}*"):
        name = (node.get("type") or local_name(node)).lower()
        if name == "forbidden" and _text(node).lower() in ("true", "yes", "1"):
            return True
        if (local_name(node) == "termNote" or _STATUS_NAMES.search(name)) and _forbids(_text(node)):
            return True
    return False


def _forbids(status: str) -> bool:
    return "".join(filter(str.isalpha, status.lower())).startswith(_NOT_TO_USE)


def _text(node: Element) -> str:
    return _tidy("".join(map(str, node.itertext())))


def _tidy(text: str) -> str:
    return " ".join(text.split())
