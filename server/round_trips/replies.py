"""What the sender of a file is told, as data and in words."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from reports.output.tables import counted
from server.core.actions import Done
from server.round_trips.cases import REASONS
from server.round_trips.questions import Choice

_REMEDIES = {
    "not_assigned": "Once the manager has assigned them, return the file again.",
    "finished": "Once it is unlocked, return it again.",
}
_TIMER_ADVICE = {
    "SDLXLIFF": "Trados records none by itself. Return Qualitivity's export too; it may come later.",
    "MQXLIFF": "Switch it on in memoQ before the next file: Options, Miscellaneous, Editing time.",
    "MXLIFF": "Return the file that Phrase's editor saved, from the translation step.",
}
_NO_TIMER = "If you used Trados or MateCat, return Qualitivity's export or the quality report too."
_MOST_QUOTED, _QUOTED_CHARS = 2, 80


class Outcome(Struct):
    """What became of one file. Each segment that was open in it counts once: used, unchanged or not used."""

    id: int
    """For `answer-return` and `undo-return`."""
    name: str
    used: int
    """Segments that now deliver a new text from it."""
    unchanged: int
    """Those that it left alone, or that have its text already."""
    not_used: dict[str, int]
    """By reason."""
    remaining: int
    """Of its segments, those that the sender has yet to confirm."""
    question: list[Choice]


class Imported(Done, kw_only=True):
    files: list[Outcome]
    remaining: int
    """The segments that the sender has yet to confirm in the whole job."""


def segments(count: int) -> str:
    return counted(count, "segment")


def success_of(outcome: Outcome, *, again: bool) -> str:
    """Empty where nothing was used that should have been: that is no success."""
    if outcome.not_used and not outcome.used:
        return ""
    if again:
        return f"{outcome.name} was imported before, so nothing changed."
    return f"{outcome.name}: {segments(outcome.used)} taken in."


def warnings_of(outcome: Outcome, problems: Mapping[str, int], *, quoting: bool) -> list[str]:
    """`quoting` spells the question out, for a reader who has no page that shows it."""
    warnings = []
    if outcome.not_used:
        reasons = "; ".join(f"{REASONS[reason]} ({count:,})" for reason, count in outcome.not_used.items())
        warnings.append(f"{segments(sum(outcome.not_used.values()))} not used: {reasons}.")
        warnings += [_REMEDIES[reason] for reason in outcome.not_used if reason in _REMEDIES]
    if outcome.remaining:
        warnings.append(
            f"{segments(outcome.remaining)} of it {'remains' if outcome.remaining == 1 else 'remain'} to be confirmed."
        )
    if problems:
        warnings.append(f"To check: {', '.join(f'{name} ({count:,})' for name, count in problems.items())}.")
    if outcome.question:
        warnings.append(f"In {segments(len(outcome.question))} it clashes with earlier text. Which is to be delivered?")
        if quoting:
            warnings += _quoted(outcome.question)
            warnings.append(f"Answer under Delivery, or: answer-return --number {outcome.id} --use returned|earlier.")
    return [f"{outcome.name}:", *warnings] if warnings else []


def no_times(name: str, file_format: str, untimed: int, total: int) -> str:
    return (
        f"{name} has no editing time for {untimed:,} of {total:,} segments, "
        f"so they say nothing about speed. {_TIMER_ADVICE.get(file_format, _NO_TIMER)}"
    )


def _quoted(question: Sequence[Choice]) -> list[str]:
    lines = [
        f"Segment {choice.segment}: returned “{_cut(choice.returned)}”, earlier “{_cut(choice.earlier)}”; "
        f"for now the {choice.delivered} text is delivered."
        for choice in question[:_MOST_QUOTED]
    ]
    return [*lines, "list-returns has the rest."] if question[_MOST_QUOTED:] else lines


def _cut(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARS else f"{text[:_QUOTED_CHARS]}…"
