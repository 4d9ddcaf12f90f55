"""Gettext PO. A plural entry gives one segment for each form of the target language."""

import gettext
import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import polib

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.characters import plain
from postedit.formats.records import LOCK, Change, Keys, Record, Records, Status, stated_language, stated_number
from postedit.segments import Constraints, Segment, Translation

_STAMP = "X-Tryandsee-Package"
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_UNCLOSED = re.compile(r'^(msg\S++)?[ \t]*+"(\\.|[^"\\\n])*+\\?$', re.MULTILINE)
_ESCAPES = re.compile(r"\\\\|(\\(?:[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|[a']))+")
_LEGACY_CHARSET = re.compile(
    rb"Content-Type:[^\n]{0,100}?charset=((?i:iso|latin|koi8|cp|windows|euc|shift|gb|big5|tis|johab)[\w-]{0,20})"
)


def read(file: UserFile) -> Records:
    catalogue, keys = _parse(file), Keys()
    forms, records = _plural_forms(catalogue), []
    for entry in _entries(catalogue):
        name = f"{entry.msgctxt}|{entry.msgid}" if entry.msgctxt else entry.msgid
        for form, (source, target, hint) in enumerate(_texts(entry, forms)):
            note = "\n".join(filter(None, (entry.msgctxt, entry.comment, entry.tcomment, hint)))
            key = keys.unique(f"{name}[{form}]" if entry.msgid_plural else name)
            # msgfmt lets a form go without the plural's placeholders only if few counts take it.
            plural = (
                entry.msgid_plural
                if source != entry.msgid_plural and entry.msgid_plural and forms and len(forms[form]) > 3
                else ""
            )
            segment = Segment(key, source, target, note=note, constraints=_constraints(entry.flags, plural))
            records.append(Record(segment, bool(target) and not entry.fuzzy))
    revised = catalogue.metadata.get("PO-Revision-Date", "")
    languages = (stated_language(catalogue.metadata.get(name)) for name in ("X-Source-Language", "Language"))
    last_change, stamp = revised if revised[:4].isdigit() else "", catalogue.metadata.get(_STAMP, "")
    return Records("PO", next(languages), next(languages), records, last_change, stamp)


def write(file: UserFile, changes: Mapping[int, Change], stamp: str = "") -> bytes:
    catalogue, position, locked = _parse(file), 0, set()
    forms = _plural_forms(catalogue)
    for entry in _entries(catalogue):
        texts, drafts, changed = _texts(entry, forms), False, False
        targets = [target for _, target, _ in texts]
        for form, (source, target, _) in enumerate(texts):
            change = changes.get(position + form)
            held = Change.of(Translation(target, bool(target) and not entry.fuzzy))
            if change is None or change in (LOCK, held):
                drafts |= entry.fuzzy and bool(target)
            else:
                targets[form] = target if change.text == target else _with_breaks_of(source, plain(change.text, source))
                drafts |= change.status is not Status.CONFIRMED and bool(change.text)
                changed = True
        if all(changes.get(position + form) == LOCK for form in range(len(texts))):
            locked.add(id(entry))
        position += len(texts)
        if changed:
            _translate(entry, targets, fuzzy=drafts)
    catalogue[:] = [entry for entry in catalogue if id(entry) not in locked]
    if stamp:
        catalogue.metadata[_STAMP] = stamp
    return _serialise(catalogue, file)


def prepare(file: UserFile, target_lang: str) -> bytes:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    catalogue = _parse(file)
    header = dict(catalogue.metadata)
    if not stated_language(header.get("Language")):
        catalogue.metadata["Language"] = target_lang.replace("-", "_")
    # Forms that are translated already follow some rule, and ours might order them differently.
    if not _plural_forms(catalogue) and not any(any(entry.msgstr_plural.values()) for entry in catalogue):
        with suppress(UnknownLocaleError, ValueError):
            catalogue.metadata["Plural-Forms"] = str(get_plural(target_lang.replace("-", "_")))
            for entry in _entries(catalogue):
                if entry.msgid_plural:
                    entry.msgstr_plural = dict.fromkeys(range(len(_plural_forms(catalogue))), "")
    return file.data if catalogue.metadata == header else _serialise(catalogue, file)


def _parse(file: UserFile) -> polib.POFile:
    charset = _LEGACY_CHARSET.search(file.data)
    text = file.text(charset[1].decode() if charset else "")
    if unclosed := _UNCLOSED.search(text):
        raise _damaged(file, text.count("\n", 0, unclosed.start()) + 1)
    # Given a string, polib opens any file of that name, and ends lines at separators that are text here.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.po")
        path.write_bytes(_ESCAPES.sub(_known_to_polib, text).encode(errors="replace"))
        try:
            catalogue = polib.pofile(str(path), encoding="utf-8", wrapwidth=0)
        except (OSError, ValueError, IndexError) as error:
            line = re.search(r"\(line (\d+)\)", str(error))
            raise _damaged(file, int(line[1]) if line else None) from None
    for entry in catalogue:
        if entry.msgstr if entry.msgid_plural else entry.msgstr_plural:
            raise _damaged(file, entry.linenum)
    return catalogue


def _damaged(file: UserFile, line: int | None) -> InputError:
    return file.error(f"this is not a PO file, or it is damaged{f' at line {line}' if line else ''}.")


def _known_to_polib(escapes: re.Match[str]) -> str:
    """polib would take `\\033` for four characters, and write back another msgid."""
    raw = escapes[0].encode().decode("unicode_escape").encode("latin-1")
    return polib.escape(raw.decode(errors="replace"))


def _serialise(catalogue: polib.POFile, original: UserFile) -> bytes:
    catalogue.metadata["Content-Type"] = re.sub(
        r"charset=(?!utf-8)[\w-]*", "charset=UTF-8", catalogue.metadata.get("Content-Type", "text/plain; charset="),
        flags=re.IGNORECASE,
    )  # fmt: skip
    return str(catalogue).replace("\n", "\r\n" if b"\r\n" in original.data else "\n").encode()


def _entries(catalogue: polib.POFile) -> list[polib.POEntry]:
    return [entry for entry in catalogue if entry.msgid.strip() and not entry.obsolete]


def _plural_forms(catalogue: polib.POFile) -> list[list[int]]:
    """For each form, the first counts that take it. Empty if the header has no rule."""
    if not (rule := _PLURAL_FORMS.search(catalogue.metadata.get("Plural-Forms", ""))):
        return []
    counts = defaultdict[int, list[int]](list)
    with suppress(ValueError, ArithmeticError, SyntaxError):
        form_of = gettext.c2py(rule[2].strip())
        for count in (*range(130), 1_000_000):
            counts[form_of(count)].append(count)
    return [counts[form][:4] for form in range(int(rule[1]))]


def _texts(entry: polib.POEntry, forms: list[list[int]]) -> list[tuple[str, str, str]]:
    """The source, the target and a hint for each of the entry's segments."""
    if not entry.msgid_plural:
        return [(entry.msgid, entry.msgstr, "")]
    forms = forms or [[] for _ in range(max(2, len(entry.msgstr_plural)))]
    singular = next((form for form, counts in enumerate(forms) if 1 in counts), 0) if len(forms) > 1 else None
    return [
        (
            entry.msgid if form == singular else entry.msgid_plural,
            entry.msgstr_plural.get(form, ""),
            f"Plural form {form + 1} of {len(forms)}" + (f", as for {', '.join(map(str, counts))}" if counts else ""),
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


def _translate(entry: polib.POEntry, targets: list[str], *, fuzzy: bool) -> None:
    if entry.msgid_plural:
        entry.msgstr_plural = entry.msgstr_plural | dict(enumerate(targets))
    else:
        entry.msgstr = targets[0]
    if fuzzy and not entry.fuzzy:
        entry.flags.insert(0, "fuzzy")
    elif entry.fuzzy and not fuzzy:
        entry.flags = [flag for flag in entry.flags if flag != "fuzzy"]
        entry.previous_msgctxt = entry.previous_msgid = entry.previous_msgid_plural = None
