"""Gettext PO. A plural entry gives one segment for each form of the target language."""

import gettext
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from postedit.files import UserFile
from postedit.formats.catalogue import Catalogue, Entry
from postedit.formats.characters import plain
from postedit.formats.records import LOCK, Change, Keys, Record, Records, Status, stated_language, stated_number
from postedit.segments import Constraints, Segment, Translation

_STAMP = "X-Tryandsee-Package"
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_FEW_COUNTS = 3


class _Text(NamedTuple):
    """One of an entry's segments."""

    form: int | None
    source: str
    target: str
    hint: str = ""
    plural: str = ""
    """As in `Constraints`."""


def read(file: UserFile) -> Records:
    catalogue, keys = Catalogue(file), Keys()
    forms, records = _plural_forms(catalogue), []
    for entry in catalogue.entries:
        context, flags = entry.original("msgctxt"), entry.flags
        name = f"{context}|{entry.original('msgid')}" if context else entry.original("msgid")
        for form, source, target, hint, plural in _texts(entry, forms):
            note = "\n".join(filter(None, (context, *entry.notes, hint)))
            key = keys.unique(name if form is None else f"{name}[{form}]")
            segment = Segment(key, source, target, note=note, constraints=_constraints(flags, plural))
            records.append(Record(segment, bool(target) and "fuzzy" not in flags))
    revised = catalogue.header.get("PO-Revision-Date", "")
    languages = (stated_language(catalogue.header.get(name)) for name in ("X-Source-Language", "Language"))
    last_change, stamp = revised if revised[:4].isdigit() else "", catalogue.header.get(_STAMP, "")
    return Records("PO", next(languages), next(languages), records, last_change, stamp)


def write(file: UserFile, changes: Mapping[int, Change], stamp: str = "") -> bytes:
    catalogue, position = Catalogue(file), 0
    forms = _plural_forms(catalogue)
    for entry in catalogue.entries:
        texts = _texts(entry, forms)
        wanted = [changes.get(position + place) for place in range(len(texts))]
        position += len(texts)
        if all(change == LOCK for change in wanted):
            catalogue.remove(entry)
        elif any(wanted):
            _write_entry(catalogue, entry, texts, wanted)
    if stamp:
        catalogue.header[_STAMP] = stamp
    return catalogue.as_utf_8()


def prepare(file: UserFile, target_lang: str) -> bytes:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    catalogue = Catalogue(file)
    if not stated_language(catalogue.header.get("Language")):
        catalogue.header["Language"] = target_lang.replace("-", "_")
    plurals = [entry for entry in catalogue.entries if entry.original("msgid_plural")]
    # Forms that are translated already follow some rule, and ours might order them differently.
    if not _plural_forms(catalogue) and not any(any(map(entry.translation, entry.translations)) for entry in plurals):
        with suppress(UnknownLocaleError, ValueError):
            rule = get_plural(target_lang.replace("-", "_"))
            catalogue.header["Plural-Forms"] = str(rule)
            for entry in plurals:
                catalogue.translate(entry, dict.fromkeys(range(rule.num_plurals), ""))
    return catalogue.as_utf_8() if catalogue.changed else file.data


def _write_entry(catalogue: Catalogue, entry: Entry, texts: list[_Text], changes: list[Change | None]) -> None:
    fuzzy, drafts, written = "fuzzy" in entry.flags, False, dict[int | None, str]()
    for (form, source, target, *_), change in zip(texts, changes, strict=True):
        if change is None or change in (LOCK, Change.of(Translation(target, bool(target) and not fuzzy))):
            drafts |= fuzzy and bool(target)
        else:
            written[form] = target if change.text == target else _with_breaks_of(source, plain(change.text, source))
            drafts |= change.status is not Status.CONFIRMED and bool(change.text)
    if written:
        surplus = {form: piece.text for form, piece in entry.translations.items() if piece.text}
        catalogue.translate(entry, surplus | {text.form: text.target for text in texts} | written)
        catalogue.set_fuzzy(entry, drafts)


def _plural_forms(catalogue: Catalogue) -> list[list[int]]:
    """For each form, the first counts that take it. Empty if the header has no rule."""
    if not (rule := _PLURAL_FORMS.search(catalogue.header.get("Plural-Forms", ""))):
        return []
    counts = defaultdict[int, list[int]](list)
    with suppress(ValueError, ArithmeticError, SyntaxError):
        form_of = gettext.c2py(rule[2].strip())
        for count in (*range(130), 1_000_000):
            counts[form_of(count)].append(count)
    return [counts[form][: _FEW_COUNTS + 1] for form in range(int(rule[1]))]


def _texts(entry: Entry, forms: list[list[int]]) -> list[_Text]:
    msgid, plural = entry.original("msgid"), entry.original("msgid_plural")
    if not plural:
        return [_Text(None, msgid, entry.translation(None))]
    forms = forms or [[] for _ in range(max(2, len(entry.translations)))]
    singular = next((form for form, counts in enumerate(forms) if 1 in counts), 0) if len(forms) > 1 else None
    return [
        _Text(
            form,
            msgid if form == singular else plural,
            entry.translation(form),
            f"Plural form {form + 1} of {len(forms)}" + (f", as for {', '.join(map(str, counts))}" if counts else ""),
            # msgfmt lets a form go without the plural's placeholders only if few counts take it.
            plural if form == singular and msgid != plural and len(counts) > _FEW_COUNTS else "",
        )
        for form, counts in enumerate(forms)
    ]


def _constraints(flags: list[str], plural: str) -> Constraints | None:
    """`max-length:N` is Weblate's flag."""
    formats = [flag.removesuffix("-format") for flag in flags if flag.endswith("-format") and flag[:3] != "no-"]
    lengths = [stated_number(flag.partition(":")[2]) for flag in flags if flag.startswith("max-length:")]
    constraints = Constraints(next(iter(lengths), None), None, next(iter(formats), ""), plural)
    return None if constraints == Constraints() else constraints


def _with_breaks_of(source: str, target: str) -> str:
    """msgfmt refuses a file in which only one of the two starts, or ends, with a line break."""
    if not target.strip("\n"):
        return ""
    if source.startswith("\n") != target.startswith("\n"):
        target = f"\n{target}" if source.startswith("\n") else target.lstrip("\n")
    if source.endswith("\n") != target.endswith("\n"):
        target = f"{target}\n" if source.endswith("\n") else target.rstrip("\n")
    return target
