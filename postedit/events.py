"""What an editor reports. Events are the truth: they may arrive late, twice or out of order."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

MAX_TEXT_CHARS = 100_000

Level = Literal["text", "timing", "keystrokes"]
LEVELS: tuple[Level, ...] = ("text", "timing", "keystrokes")

Id = Annotated[str, Meta(pattern=r"^[\w.-]{1,64}\Z")]
VersionId = Annotated[str, Meta(pattern=r"^([\w.-]{1,64}:\d{1,10})?\Z")]
Serial = Annotated[int, Meta(ge=0, lt=2**31)]
Millis = Annotated[int, Meta(ge=0, lt=2**47)]
Text = Annotated[str, Meta(max_length=MAX_TEXT_CHARS)]
Name = Annotated[str, Meta(max_length=200)]
Phrase = Annotated[str, Meta(max_length=200, pattern=r"^[^\x00-\x20][^\x00-\x1f]*\Z")]
Comment = Annotated[str, Meta(max_length=2000, pattern=r"^[^\x00]*\Z")]


class Event(Struct, tag_field="kind", tag=str.lower, kw_only=True, frozen=True, omit_defaults=True):
    device: Id
    run: Id
    """Random, and new each time an editor starts. With `seq` it identifies the event."""
    seq: Serial
    """Rises within the run."""
    segment: Serial
    at: Millis
    """The computer's clock, since 1970. It may jump, so it dates events but never times them."""
    ms: Millis | None = None
    """Monotonic time within the run. None at the `text` level and while paused."""
    check: Name = ""
    """The segment's own `check`. After a restored backup its id may be another text's. This is not stored."""

    @property
    def id(self) -> str:
        return f"{self.run}:{self.seq}"


class Open(Event, kw_only=True, frozen=True):
    """A visit begins."""

    draw: Id | None = None
    """The draw that was shown, or None if none had arrived."""
    level: Level = "timing"


class Edit(Event, kw_only=True, frozen=True):
    """The translator changed the field. Showing the proposal is no edit. Places and lengths count code points."""

    length: Serial
    """Of the field, afterwards. The other fields are sent at the `keystrokes` level only."""
    position: Serial | None = None
    deleted: Text = ""
    inserted: Text = ""
    origin: Literal["key", "paste", "click", "tab"] = "key"


class Key(Event, kw_only=True, frozen=True):
    """A key that changed no text, at the `keystrokes` level."""

    key: Name


class Mouse(Event, kw_only=True, frozen=True):
    """A click in the segment, at the `keystrokes` level."""

    position: Serial | None = None


class Focus(Event, kw_only=True, frozen=True):
    """The editor's window gained or lost the focus."""

    gained: bool


class Aid(Event, kw_only=True, frozen=True):
    """The translator used some help. `other_mt` takes the segment out of the trial."""

    name: Literal["concordance", "glossary", "memory", "option", "prediction", "propagation", "tag", "other_mt"]
    query: Text = ""
    """At the `keystrokes` level only."""


class Discard(Event, kw_only=True, frozen=True):
    """The translator threw the proposal away with the shortcut."""


class Pause(Event, kw_only=True, frozen=True):
    """Timing stopped in mid-visit. The visit is untimed."""


class Offer(Event, kw_only=True, frozen=True):
    """A draw was handed to another CAT tool, by gateway or in a file. The segment keeps it, but this is no visit."""

    draw: Id


class Save(Event, kw_only=True, frozen=True):
    """Any event that can make a new version of the target. The version takes the event's id."""

    text: Text | None = None
    """None if there is nothing to keep, as when a segment was only passed through."""
    confirmed: bool = False
    base: VersionId = ""
    """The version that the field held at the start; empty for the file's own target."""
    replaces: Annotated[tuple[VersionId, ...], Meta(max_length=100)] = ()
    """Conflicting versions that this one settles."""
    dismissed: Annotated[tuple[Name, ...], Meta(max_length=50)] | None = None
    """The checks' problems that the translator accepts in this text. None keeps the base's, if its text is the same."""


class Close(Save, kw_only=True, frozen=True):
    """A visit ends."""

    bulk: bool = False
    """There was no visit: the text was changed with others, as by Replace All. It takes no time and earns nothing."""


class Return(Save, kw_only=True, frozen=True):
    """A segment came back from another CAT tool: a whole visit, of which only the total time is known."""

    draw: Id | None = None
    total_ms: Millis | None = None
    """The tool's running total, so a later return of the segment replaces it."""
    other_origin: bool = False
    unmatched: bool = False
    """Split, merged or with a changed source: delivered, but in no arm."""
    contested: bool = False
    """Set aside only because it clashes with another text. The work was the sender's to do, so it is paid."""


class Revise(Save, kw_only=True, frozen=True):
    """A reviewer or manager changed the text. It is delivered, but it is not the translator's post-edit."""


class Undo(Event, kw_only=True, frozen=True):
    """Events of this segment were taken back. They stay on record, and count for nothing: see `postedit.undo`."""

    undone: tuple[VersionId, ...]


class Aside(Event, kw_only=True, frozen=True):
    """Something said to the manager. It is sent at every level, and is no part of a visit."""


class Query(Aside, kw_only=True, frozen=True):
    """The translator asks about the segment."""

    question: Comment


class Suggest(Aside, kw_only=True, frozen=True):
    """The translator adds a term to the job, for the manager to accept into the glossary."""

    source: Phrase
    target: Phrase
    note: Comment = ""


class Withdraw(Aside, kw_only=True, frozen=True):
    """The translator is done with a query of theirs in this segment, or takes back a term."""

    withdrawn: VersionId


EditorEvent = Open | Edit | Key | Mouse | Focus | Aid | Discard | Pause | Offer | Close | Query | Suggest | Withdraw
"""What a translator's editor may send."""
AnyEvent = EditorEvent | Return | Revise | Undo


def is_contested(event: Event) -> bool:
    return isinstance(event, Return) and event.contested


def is_bulk(event: Event) -> bool:
    return isinstance(event, Close) and event.bulk


def lowest_level(level: Level, *others: Level | None) -> Level:
    return min((level, *filter(None, others)), key=LEVELS.index)


def recorded_at(event: Event, level: Level) -> bool:
    """Whether the level records this kind of event at all. Even an empty one would tell when a key was pressed."""
    if isinstance(event, Key | Mouse):
        return level == "keystrokes"
    return level != "text" or not isinstance(event, Edit | Focus)


def at_level(event: Event, level: Level) -> Event:
    """The event with no more than the level records. It is the same object if nothing had to go."""
    if level == "keystrokes":
        return event
    if isinstance(event, Edit) and (event.position is not None or event.deleted or event.inserted):
        event = replace(event, position=None, deleted="", inserted="", origin="key")
    elif isinstance(event, Key) and event.key:
        event = replace(event, key="")
    elif isinstance(event, Mouse) and event.position is not None:
        event = replace(event, position=None)
    elif isinstance(event, Aid) and event.query:
        event = replace(event, query="")
    elif isinstance(event, Open) and event.level not in ("text", level):
        event = replace(event, level=level)
    if level == "text" and isinstance(event, Return):
        return replace(event, total_ms=None)
    return replace(event, ms=None) if level == "text" and event.ms is not None else event
