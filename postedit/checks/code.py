"""Compares the placeholders, markup and plural forms of a source and its translation."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from postedit import icu
from postedit.checks.findings import Finding, Problem, difference, named
from postedit.inline_code import Code, Role, as_tags, find_code, fixed_parts, without_code
from postedit.tags import TAG, Kind, Tag, pairs_cross, tags_intact

_PRINTF = re.compile(r"%(?:(\d+)\$)?([-+#0',]*[\d*]*(?:\.[\d*]+)?(?:hh?|ll?|[Lqzjt])?[diouxXeEfFgGaAcsSp@])")
# Formats as gettext reads them, where a PO entry's flag says that the text is one. "100% done" is then a format too.
_STRICT_PRINTF = re.compile(r"%(?:\d+\$|\([^()]*\))?[-+#0', ]*[\d*]*(?:\.[\d*]*)?(?:hh?|ll?|[Lqzjt])?.?", re.DOTALL)
_STRICT = {
    **dict.fromkeys(("c", "objc", "python", "php", "perl", "javascript", "java-printf", "awk"), _STRICT_PRINTF),
    **dict.fromkeys(("lua", "tcl", "go", "object-pascal", "gcc-internal", "gfc-internal"), _STRICT_PRINTF),
    **dict.fromkeys(("elisp", "librep", "d", "modula2"), _STRICT_PRINTF),
    **dict.fromkeys(("lisp", "scheme"), re.compile(r"~[%&~|\n]|(~[-+\d,#vV:@]*.?)", re.DOTALL)),  # ~% takes no value
    **dict.fromkeys(("ycp", "smalltalk"), re.compile(r"%.?", re.DOTALL)),
    "ruby": re.compile(r"%\{[^{}]*\}|%(?:\d+\$|<[^<>]*>)?[-+#0 ]*[\d*]*(?:\.[\d*]*)?.?", re.DOTALL),
    **dict.fromkeys(("python-brace", "csharp", "c++", "rust"), re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]")),
    **dict.fromkeys(("qt", "kde", "kde-kuit"), re.compile(r"%L?\d\d?")),
    "java": re.compile(r"'[^']*+'?|(\{\d+\})"),  # an apostrophe starts a quotation, in which braces are text
    "sh": re.compile(r"\$\{[^{}]*\}?|\$\w*"),
}
_NUMBERED = re.compile(r"%\d+")
_SIGIL_AND_NAME = re.compile(r"[:@$%][A-Za-z0-9_]+")
_LITERAL = ("", "%%", "{{", "}}")


class Coded(NamedTuple):
    """A text, read once for all checks."""

    text: str
    code: list[Code]
    prose: str

    @classmethod
    def of(cls, text: str, source: "Coded | None" = None) -> "Coded":
        """In the translation of a source without the like, %1 is prose: it is one per cent in Turkish."""
        code = find_code(text)
        if code and source and not any(_NUMBERED.fullmatch(piece.text) for piece in source.code):
            code = [piece for piece in code if not _NUMBERED.fullmatch(piece.text)]
        return cls(text, code, without_code(text, code))

    def written(self, role: Role) -> list[str]:
        return [piece.text for piece in self.code if piece.role is role]


def can_be_damaged(source: str) -> bool:
    """Whether the source holds any tag or code for an engine to lose."""
    return bool(TAG.search(source) or find_code(source))


def is_damaged(source: str, output: str) -> bool:
    """Whether an output that was made elsewhere has other tags or placeholders than its source."""
    ours = Coded.of(source)
    theirs = Coded.of(output, ours)
    return bool(placeholder_faults(ours, theirs, "") or tag_faults(ours, theirs))


def placeholder_faults(source: Coded, target: Coded, format_name: str) -> str:
    """Says which placeholders differ, if any. `format_name` is a PO entry's flag without `-format`."""
    if strict := _STRICT.get(format_name):
        wanted, given = ([it for it in strict.findall(side.text) if it not in _LITERAL] for side in (source, target))
        if faults := _compared(wanted, given):
            return faults
    if not (source.code or target.code):
        return ""
    wanted, given = source.written(Role.PLACEHOLDER), target.written(Role.PLACEHOLDER)
    if wanted != given:
        given = _as_in_source(wanted, given, target)
    if source.written(Role.SYNTAX):  # a language has as many branches as it needs
        wanted, given = _message_parts(source, wanted), _message_parts(target, given)
        return difference((part for part in wanted if part not in given), (p for p in given if p not in [*wanted, "#"]))
    return _compared(wanted, given) or _strays(source, target, wanted)


def _as_in_source(wanted: list[str], given: list[str], target: Coded) -> list[str]:
    """The target's placeholders, read in the light of the source's, since a translation may join words to them."""
    if not wanted:
        return [text for text in given if text[0] not in ":@"]
    known = set(wanted)
    printf = re.compile("|".join(re.escape(text) for text in sorted(known) if _PRINTF.fullmatch(text)) or "(?!)")
    given = [start[0] if text not in known and (start := printf.match(text)) else text for text in given]
    joined = (found[0] for found in _SIGIL_AND_NAME.finditer(target.prose))
    return [*given, *(text for text in joined if text in known)]


def _compared(wanted: list[str], given: list[str]) -> str:
    if wanted == given:
        return ""
    ours, theirs = _arguments(wanted), _arguments(given)
    if ours.keys() == theirs.keys():
        return "Number all of them or none." if _half_numbered(given) and not _half_numbered(wanted) else ""
    if Counter(wanted) == Counter(given):
        return f"Their order has changed: {named(given)}. Number them, as in %2$s, to move them."
    missing, extra = Counter(wanted) - Counter(given), Counter(given) - Counter(wanted)
    return difference(missing.elements(), extra.elements())


def _half_numbered(placeholders: list[str]) -> bool:
    return len({found[1] is None for text in placeholders if (found := _PRINTF.fullmatch(text))}) > 1


def _arguments(placeholders: list[str]) -> dict[object, str]:
    """By the value that each takes. One without a number or name takes the next, so its place matters."""
    arguments, unnumbered = dict[object, str](), 0
    for text in placeholders:
        printf = _PRINTF.fullmatch(text)
        if printf and printf[1]:
            arguments[int(printf[1]), printf[2]] = text
        elif printf or text in ("{}", "%") or text.startswith(("{:", "% ")):
            unnumbered += 1
            arguments[unnumbered, printf[2] if printf else text] = text
        elif text.startswith(("{{", "{%", "{$", "{ $")):  # templates and Fluent allow space around the name
            arguments[text.replace(" ", "")] = text
        else:  # Laravel's :Name is :name with a capital
            arguments[text.lower() if text[0] == ":" else text] = text
    return arguments


def _strays(source: Coded, target: Coded, placeholders: list[str]) -> str:
    """Signs that a program would take for the start of a placeholder."""
    signs = "{}" if any("{" in text for text in placeholders) else ""
    if "%%" in source.text or any(_PRINTF.fullmatch(text) or text.startswith("%(") for text in placeholders):
        signs += "%"
    stray = [sign for sign in signs if sign in target.prose and sign not in source.prose]
    return f"A stray {named(stray)} would be read as code." if stray else ""


def _message_parts(message: Coded, placeholders: list[str]) -> list[str]:
    """Once each: the placeholders, the arguments, and the branches that are not the language's own affair."""
    parts = [text.replace(" ", "") for text in placeholders]
    arguments = list(icu.nested(icu.arguments(message.text)))
    for argument in arguments:
        parts.append(f"{{{argument.name}, {argument.kind}, …}}")
        own = (branch.selector for branch in argument.branches)
        parts += [f"{name} {{…}}" for name in own if not argument.is_plural or not _is_plural_selector(name)]
    if not arguments:
        parts += [text.strip("| ") for text in message.written(Role.SYNTAX) if "inflect" in text]
    if stray := sorted(set(message.prose) & set("{}")):
        parts += stray
    return list(dict.fromkeys(parts))


def _is_plural_selector(name: str) -> bool:
    return name in icu.CATEGORIES or name.startswith("=")


def plural_findings(source: Coded, target: Coded, language: str) -> Iterator[Finding]:
    if source.written(Role.SYNTAX):
        arguments = icu.nested(icu.arguments(target.text))
        if lacking := dict.fromkeys(name for each in arguments for name in icu.missing_categories(each, language)):
            yield Finding(Problem.PLURALS, f"Add a branch for: {named(lacking)}.")


def tag_faults(source: Coded, target: Coded) -> str:
    """Says how the tags differ, if they do: those of the file, and those that are written as text."""
    wanted, given = TAG.findall(source.text), TAG.findall(target.text)
    if wanted != given:
        if faults := _counted(wanted, given, source):
            return faults
        if not source.written(Role.SYNTAX) and not tags_intact(source.text, target.text):
            return "A pair closes before it opens."
        if pairs_cross(source.text, target.text):
            return "Two pairs overlap."
    ours, theirs = ([piece for piece in side.code if piece.role is Role.MARKUP] for side in (source, target))
    wanted, given = (["…".join(fixed_parts(piece)) for piece in side] for side in (ours, theirs))
    if [*map(_spelling, wanted)] == [*map(_spelling, given)]:
        return ""
    spellings = {_spelling(text): text for text in wanted}
    faults = _counted(wanted, [spellings.get(_spelling(text), text) for text in given], source)
    return faults or ("They are out of order." if _disorder(theirs, target.text) > _disorder(ours, source.text) else "")


def _counted(wanted: list[str], given: list[str], source: Coded) -> str:
    ours, theirs = (
        Counter(dict.fromkeys(side, 1) if source.written(Role.SYNTAX) else side) for side in (wanted, given)
    )
    return difference((ours - theirs).elements(), (theirs - ours).elements())


def _spelling(tag: str) -> str:
    """The same for ways of writing one tag, such as `<br>` and `<br />`."""
    return re.sub(r"\s+|/(?=>$)", "", tag).replace("'", '"')


def _disorder(markup: Sequence[Code], text: str) -> int:
    """How many closing tags do not close the innermost pair that is open."""
    opened, faults = list[int](), 0
    _, meanings = as_tags(text, markup)
    for piece, tag in zip(markup, map(Tag.of, meanings), strict=False):
        if tag.kind is Kind.OPEN:
            opened.append(tag.number)
        elif piece.kind is Kind.CLOSE and (tag.kind is Kind.ALONE or opened.pop() != tag.number):
            faults += 1
    return faults
