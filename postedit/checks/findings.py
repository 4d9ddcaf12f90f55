"""What a check can find."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from postedit.tags import labelled

_MOST_NAMED = 6
_MAX_NAME_CHARS = 60


class Problem(StrEnum):
    """The gravest come first. The values are stored with dismissals."""

    NUMBERS = "numbers differ"
    PLACEHOLDERS = "placeholders differ"
    TAGS = "tags differ"
    PLURALS = "plural forms missing"
    LENGTH = "too long"
    FORBIDDEN_TERM = "forbidden term"
    MISSING_TERM = "missing term"
    COPY = "same as source"
    LINE_BREAKS = "line breaks differ"
    OUTER_SPACES = "outer spaces differ"
    DOUBLED_WORD = "doubled word"
    DOUBLED_SPACE = "doubled space"
    REPETITION = "inconsistent repetition"


class Finding(Struct, frozen=True):
    problem: Problem
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.problem}: {self.detail}" if self.detail else self.problem.value


def named(items: Iterable[str]) -> str:
    """A list that stays short."""
    names = [labelled(item if len(item) <= _MAX_NAME_CHARS else f"{item[:_MAX_NAME_CHARS]}…") for item in items]
    return ", ".join([*names[:_MOST_NAMED], "…"] if len(names) > _MOST_NAMED else names)


def difference(missing: Iterable[str], extra: Iterable[str]) -> str:
    """Such as "Missing: 12.5. Not in the source: 125." Empty if there is neither."""
    sides = ("Missing", named(missing)), ("Not in the source", named(extra))
    return " ".join(f"{label}: {names}." for label, names in sides if names)
