"""Glossaries as TBX (2008 and version 3) or as a table."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from operator import eq

from assist.messages import Term
from postedit.files import UserFile
from postedit.formats.records import stated_language
from postedit.formats.xml import XML_LANG, Element, local_name, root_name, stream_xml, text_of, without_controls
from postedit.languages import language_name, likeliest_locale, same_language
from postedit.tables import column_names, in_languages, read_tables
from postedit.words import ignoring_spacing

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
_MAX_HEADING_CHARS = 60
_SIDES = ("source_term", "target_term")
_TERM = re.compile(r"terms?[\s_:-]*\((.+)\)|terms?[\s_:-]+(.+)|(.+?)(?:[\s_-]+terms?)?", re.IGNORECASE)
_OTHER_FIELD = re.compile("note|comment|defin|descr|context|example|status|usage|gender|part of", re.IGNORECASE)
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
    tables = read_tables(file, ["source", "target"], partial(language_columns, source_lang, target_lang)).found
    for table in in_languages(tables, source_lang, target_lang):
        note = next((name for name in ("comment", "definition") if name in table), "note")
        for *texts, status in zip(*map(table.texts, ("source", "target", note, "status")), strict=True):
            source, target, remark = map(ignoring_spacing, texts)
            if target and (source or _forbids(status)):
                yield Term(source, target, remark, _forbids(status))


def language_columns(source_lang: str, target_lang: str, headings: Sequence[str]) -> list[str]:
    """Names the columns of the two languages `source` and `target`. Another region's serves if there is none closer."""
    names = [name.removesuffix("_term") if name in _SIDES else name for name in column_names(headings)]
    free = {place: tag for place, heading in enumerate(headings) if (tag := _heading_language(heading))}
    sides = [(side, wanted) for side, wanted in (("source", source_lang), ("target", target_lang)) if side not in names]
    for fits in (eq, lambda one, other: likeliest_locale(one) == likeliest_locale(other), same_language):
        for side, wanted in sides:
            places = [place for place, tag in free.items() if fits(tag, wanted)]
            # `ID` and `No` head a column of numbers more often than one of Indonesian or Norwegian.
            if places and side not in names:
                place = min(places, key=lambda place: names[place] in ("id", "no"))
                names[place] = side
                del free[place]
    return names


def _heading_language(heading: str) -> str | None:
    """For `es-MX`, `Spanish (Spain)` or `Term (Spanish)`, but not for `Spanish definition`."""
    if len(heading) > _MAX_HEADING_CHARS or _OTHER_FIELD.search(heading):
        return None
    found = _TERM.fullmatch(heading.strip())
    return stated_language(found[found.lastindex or 0]) if found else None


def _from_tbx(file: UserFile, source_lang: str, target_lang: str) -> Iterator[Term]:
    if (root := root_name(file)) not in ("martif", "tbx"):
        raise file.error(f"this is XML (<{root}>) but not a TBX glossary.")
    for entry in stream_xml(without_controls(file)[0], "termEntry", "conceptEntry"):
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
    return ignoring_spacing(text_of(node))
