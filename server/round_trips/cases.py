"""Whose text survives when a segment comes back in a file: the first case in `CASES` that fits decides."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from postedit.events import Event, Save
from postedit.segments import Translation
from postedit.tags import TAG
from postedit.versions import History
from postedit.words import ignoring_spaces_and_tags


class Access(Enum):
    """Whether the sender may change the segment now."""

    OPEN = auto()
    LOCKED = auto()
    FINISHED = auto()
    HANDED_OVER = auto()
    NEVER_THEIRS = auto()


class Order(Enum):
    """How a file stands to one that its sender returned before."""

    LATER = auto()
    OLDER = auto()
    UNKNOWN = auto()


class Fate(Enum):
    UNCHANGED = auto()
    USED = auto()
    USED_BESIDE = auto()
    """Delivered, while the text that it displaces stays as a conflict."""
    SET_ASIDE = auto()
    """Not delivered, and kept as a conflict."""
    LEFT_OUT = auto()
    """Only in the returned file and its remarks."""


@dataclass(slots=True)
class Arrival:
    """One returned segment, beside what the server knows of it."""

    returned: Translation
    source: str
    proposal: str
    original: str
    """The file's own target."""
    access: Access
    delivered: Translation
    history: History
    sent: Sequence[Save]
    """The versions that the sender's earlier files made."""
    start: Save | None
    """The newest version that the sender's copy is known to have held. None for the file's own target."""
    went_out: Sequence[Translation]
    """What the copy holds if the sender has not touched the segment."""
    other_source: bool
    """Its source is not the job's, and nothing proves that the file is."""
    merged: bool
    """The tool has joined it with a neighbour, and the first of them holds the text of all."""
    order: Order = Order.LATER
    """Against the file that `start` came in, if it came in one."""
    maybe_unseen: bool = False
    """A review of an unknown copy, which may be older than the current text."""

    def holds(self, text: str | None, confirmed: bool) -> bool:
        """Whether the file says no more than this. It cannot have held a tag that the source lacks."""
        if text is None or (self.returned.confirmed and not confirmed):
            return False
        return self.returned.text in (text, TAG.sub(lambda tag: tag[0] if tag[0] in self.source else "", text))

    def among(self, versions: Iterable[Save]) -> Save | None:
        return next((version for version in versions if self.holds(version.text, version.confirmed)), None)

    @property
    def is_raw(self) -> bool:
        """Empty, or the proposal as it was."""
        return not self.returned.text.strip() or (
            bool(self.proposal)
            and ignoring_spaces_and_tags(self.returned.text) == ignoring_spaces_and_tags(self.proposal)
        )

    @property
    def is_senders_work(self) -> bool:
        """Whether it earns pay, whichever text is then delivered."""
        return self.access is Access.OPEN and not self.other_source

    @property
    def passed_over(self) -> bool:
        """A proposal that was left unconfirmed is nobody's work, and an empty draft must erase none."""
        return not self.returned.confirmed and self.is_raw

    @property
    def as_delivered(self) -> bool:
        return self.holds(*self.delivered)

    @property
    def as_it_went_out(self) -> bool:
        return any(self.holds(*translation) for translation in self.went_out)

    @property
    def changed_since(self) -> bool:
        current = self.history.current
        return current is not None and (self.start is None or self.start.text != current.text)

    @property
    def empties(self) -> bool:
        """Whether it would leave nothing of a translation."""
        had_text = bool(ignoring_spaces_and_tags(self.delivered.text))
        return had_text and not self.merged and not ignoring_spaces_and_tags(self.returned.text)

    @property
    def overruled(self) -> bool:
        """The sender has returned this text before, and someone then chose another."""
        settled = {id_ for version in self.history.lineage for id_ in version.replaces}
        settled -= {version.id for version in self.history.lineage}
        return self.among(version for version in self.sent if version.id in settled) is not None


class Case(NamedTuple):
    name: str
    fits: Callable[[Arrival], bool]
    fate: Fate
    asks: bool = False
    why: str = ""


AS_DELIVERED = Case("as_delivered", lambda a: a.as_delivered, Fate.UNCHANGED)
NEW = Case("new", lambda a: True, Fate.USED)

# fmt: off
CASES = (
    Case("passed_over", lambda a: a.passed_over, Fate.UNCHANGED),
    AS_DELIVERED,
    Case("as_it_went_out", lambda a: a.as_it_went_out, Fate.UNCHANGED),
    Case("not_assigned", lambda a: a.access is Access.NEVER_THEIRS, Fate.LEFT_OUT,
         why="not assigned to the sender"),
    Case("not_assigned", lambda a: a.access is Access.HANDED_OVER, Fate.SET_ASIDE,
         why="not assigned to the sender"),
    Case("locked", lambda a: a.access is Access.LOCKED, Fate.SET_ASIDE,
         why="locked in the job"),
    Case("finished", lambda a: a.access is Access.FINISHED, Fate.SET_ASIDE,
         why="the sender has finished the file"),
    Case("other_source", lambda a: a.other_source and bool(a.delivered.text), Fate.SET_ASIDE, asks=True,
         why="its source is not the job's"),
    Case("changed_since", lambda a: a.changed_since, Fate.SET_ASIDE, asks=True,
         why="changed since this copy went out"),
    Case("emptied", lambda a: a.empties, Fate.SET_ASIDE, asks=True,
         why="empty, where there is a translation"),
    Case("unknown_copy", lambda a: a.maybe_unseen, Fate.SET_ASIDE, asks=True,
         why="nothing shows that the reviewer saw its latest text"),
    Case("older_copy", lambda a: a.order is Order.OLDER, Fate.SET_ASIDE, asks=True,
         why="an older copy than one that came before"),
    Case("overruled", lambda a: a.overruled, Fate.SET_ASIDE, asks=True,
         why="returned before, and another text was chosen"),
    Case("undated_copy", lambda a: a.order is Order.UNKNOWN, Fate.USED_BESIDE, asks=True,
         why="nothing shows whether this copy or the one before is the later"),
    NEW,
)
# fmt: on

NOT_IN_JOB = "not_in_job"
"""The reason for a returned translation that has no segment, and so no case."""
REASONS = {case.name: case.why for case in CASES if case.why} | {NOT_IN_JOB: "not in the job"}


def case_of(arrival: Arrival) -> Case:
    return next(case for case in CASES if case.fits(arrival))


def versions_in(events: Mapping[str, Event]) -> list[Save]:
    return [event for event in events.values() if isinstance(event, Save) and event.text is not None]
