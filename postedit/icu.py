"""ICU messages: arguments such as `{n, plural, one {…} other {…}}`, whose branches are text.

The grammar is that of https://unicode-org.github.io/icu-docs/apidoc/released/icu4j/com/ibm/icu/text/MessageFormat.html.
Java's older `{0,choice,0#…|1#…}` is read in the same way.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

MAX_DEPTH = 10
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
HEAD = re.compile(r"\{\s*+([\w.]++)\s*+,\s*+(plural|selectordinal|select|choice)\s*+,\s*+(?:offset\s*:\s*(\d{1,3}))?")

_SELECTOR = re.compile(r"\s*+(=?[\w.-]++)\s*+\{")
_END = re.compile(r"\s*+\}")
_LIMIT = re.compile(r"\s*+(-?(?:[\d.]++|∞))\s*+[#<≤]")
_SYNTAX = re.compile(r"'[{}#|]'|[{}#|]")
_STAND_IN = re.compile(r"\{#(\d*)\}")
# French and Spanish have a form for whole millions, and Czech one for fractions. Messages rightly leave those out.
_COUNTS = range(200)


class Branch(NamedTuple):
    """`start` and `end` enclose its text."""

    selector: str
    start: int
    end: int
    arguments: list["Argument"]
    counts: list[int]
    """Where `#` stands for the number."""


class Argument(NamedTuple):
    name: str
    kind: str
    offset: int
    start: int
    end: int
    branches: list[Branch]

    @property
    def is_plural(self) -> bool:
        return self.kind in ("plural", "selectordinal")


def arguments(text: str) -> list[Argument]:
    """The outermost arguments that have branches, up to the first that is malformed."""
    found, place = [], 0
    while (head := HEAD.search(text, place)) and (argument := _argument(head, 0, in_plural=False)):
        found.append(argument)
        place = argument.end
    return found


def nested(outermost: Sequence[Argument]) -> Iterator[Argument]:
    """These arguments and all within them."""
    for argument in outermost:
        yield argument
        for branch in argument.branches:
            yield from nested(branch.arguments)


def _argument(head: re.Match[str], depth: int, *, in_plural: bool) -> Argument | None:
    text, place, choice = head.string, head.end(), head[2] == "choice"
    in_plural = in_plural or head[2] in ("plural", "selectordinal")
    branches = []
    while depth < MAX_DEPTH and (selector := (_LIMIT if choice else _SELECTOR).match(text, place)):
        if not (branch := _branch(selector, depth, "|}" if choice else "}", in_plural=in_plural)):
            return None
        branches.append(branch)
        place = branch.end + 1
        if end := _END.match(text, branch.end if choice else place):
            return Argument(head[1], head[2], int(head[3] or 0), head.start(), end.end(), branches)
    return None


def _branch(selector: re.Match[str], depth: int, enders: str, *, in_plural: bool) -> Branch | None:
    text, place, braces = selector.string, selector.end(), 0
    inner, counts = list[Argument](), list[int]()
    while found := _SYNTAX.search(text, place):
        place = found.end()
        if head := HEAD.match(text, found.start()):
            if not (argument := _argument(head, depth + 1, in_plural=in_plural)):
                return None
            inner.append(argument)
            place = argument.end
        elif found[0] in enders and not braces:
            return Branch(selector[1], selector.end(), found.start(), inner, counts)
        elif found[0] in "{}":
            braces += 1 if found[0] == "{" else -1
        elif found[0] == "#" and in_plural and not braces:
            counts.append(found.start())
    return None


def take_apart(text: str) -> list[str]:
    """The text around the arguments, then each branch, to be translated one by one. Placeholders stand for the rest."""
    texts: list[str] = []

    def add(branch: Branch) -> None:
        texts.append("")
        own, pieces, done = len(texts) - 1, [], branch.start
        holes = [(place, place + 1, "{#}") for place in branch.counts]
        holes += [(inner.start, inner.end, f"{{#{number}}}") for number, inner in enumerate(branch.arguments)]
        for start, end, stand_in in sorted(holes):
            pieces += [text[done:start], stand_in]
            done = end
        texts[own] = "".join(pieces) + text[done : branch.end]
        for argument in branch.arguments:
            for inner in argument.branches:
                add(inner)

    add(Branch("", 0, len(text), arguments(text), []))
    return texts


def put_together(text: str, translations: Sequence[str]) -> str:
    """The message with translations of what `take_apart` gave. An argument whose place was lost goes last."""
    remaining = iter(translations)

    def filled(inner: Sequence[Argument]) -> str:
        translation = next(remaining)
        written = {
            str(number): _rewritten(text, each, lambda b: filled(b.arguments)) for number, each in enumerate(inner)
        }
        translation = _STAND_IN.sub(lambda found: written.pop(found[1], found[0]) if found[1] else "#", translation)
        return " ".join([translation, *written.values()])

    return filled(arguments(text))


def _rewritten(text: str, argument: Argument, wording: Callable[[Branch], str]) -> str:
    pieces, done = [], argument.start
    for branch in argument.branches:
        pieces += [text[done : branch.start], wording(branch)]
        done = branch.end
    return "".join(pieces) + text[done : argument.end]


def missing_categories(argument: Argument, language: str) -> list[str]:
    """The language's plural forms for which the argument has no branch."""
    selectors = {branch.selector for branch in argument.branches}
    needed = set() if argument.kind == "choice" else {"other"}
    if argument.is_plural and (forms := _forms(language, argument.kind)):
        needed |= {forms.of_count[count] for count in _COUNTS if f"={count + argument.offset}" not in selectors}
    return [category for category in CATEGORIES if category in needed - selectors]


def categories_of(language: str, given: Collection[str]) -> list[str]:
    """The plural forms that a message needs in the language, and those of the given ones that it can use."""
    if (forms := _forms(language, "plural")) is None:
        return list(given)
    wanted = {"other", *forms.of_count, *forms.categories.intersection(given)}
    return [category for category in CATEGORIES if category in wanted]


def with_categories_of(language: str, text: str) -> str:
    """Give each plural the language's forms. A new one starts as a copy of `other`; one that it lacks is dropped."""

    def adapted(start: int, end: int, inner: Sequence[Argument]) -> str:
        pieces = []
        for argument in inner:
            pieces += [text[start : argument.start], written(argument)]
            start = argument.end
        return "".join(pieces) + text[start:end]

    def written(argument: Argument) -> str:
        wordings = {b.selector: adapted(b.start, b.end, b.arguments) for b in argument.branches}
        if argument.is_plural and "other" in wordings and (forms := _forms(language, argument.kind)):
            # Rails and Apple use `zero` for 0 in any language.
            kept = [name for name in wordings if name not in CATEGORIES[1:-1] or name in forms.categories]
            if (added := missing_categories(argument, language)) or len(kept) < len(wordings):
                order = sorted([*kept, *added], key=lambda name: CATEGORIES.index(name) if name in CATEGORIES else -1)
                branches = " ".join(f"{name} {{{wordings.get(name, wordings['other'])}}}" for name in order)
                offset = f"offset:{argument.offset} " if argument.offset else ""
                return f"{{{argument.name}, {argument.kind}, {offset}{branches}}}"
        return _rewritten(text, argument, lambda branch: adapted(branch.start, branch.end, branch.arguments))

    return adapted(0, len(text), arguments(text))


class _Forms(NamedTuple):
    categories: frozenset[str]
    of_count: list[str]


@cache
def _forms(language: str, kind: str) -> _Forms | None:
    from postedit.locales import locale_of

    if (locale := locale_of(language)) is None:
        return None
    rule = locale.plural_form if kind == "plural" else locale.ordinal_form
    return _Forms(rule.tags, [rule(count) for count in _COUNTS])
