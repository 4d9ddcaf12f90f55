"""The JSON that editors exchange with the server or the agent. Nothing here may name or hint at an engine.

Both answer the calls of `cat_plugin.wire.TranslatorApi` under `PREFIX`, with the translator's token as
`Authorization: Bearer`. A refusal is a `Problem` with status 400 or above.
"""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from postedit.events import Level, Name, Serial
from postedit.segments import Constraints

PREFIX = "/api/v1"
MAX_BATCH_EVENTS = 5000
MAX_LOOK_AHEAD = 50
FOLLOW_SECONDS = 3.0
ASK_AGAIN_SECONDS = 0.25
KEEP_SENT_DAYS = 30
"""How long an editor keeps acknowledged events, for a server that is restored from a backup."""

Condition = Literal["unassisted", "postedit", "marked", "options", "prediction", "both"]
"""The kind of help that a segment gets in a study of assistance."""
TermDecision = Literal["open", "accepted", "rejected", "withdrawn"]


class FileSummary(Struct):
    """Counts cover the translator's own share of the file."""

    id: int
    name: str
    segments: int
    words: int
    confirmed: int
    finished: bool


class QueryState(Struct):
    id: str
    """Of its event."""
    segment: int
    file: int
    position: int
    question: str
    answer: str
    settled: bool
    own: bool
    """False if it came with a segment that was handed over."""


class TermState(Struct):
    id: str
    """Of its event."""
    segment: int
    source: str
    target: str
    note: str
    state: TermDecision
    own: bool


class Job(Struct):
    id: str
    """Random, and the same for every link of one translator in one project. Local stores are filed under it."""
    project: str
    translator: str
    source_lang: str
    target_lang: str
    source_rtl: bool
    target_rtl: bool
    level: Level
    """The most that may be logged: the lower of `project_level` and the translator's own choice."""
    no_mt_share: float
    look_ahead: int
    """How many unopened proposals to hold. More would blunt the pruning."""
    finished: bool
    files: list[FileSummary]
    instructions: str = ""
    """The client's or the manager's, to be read before starting."""
    rate: str = ""
    """What the translator is paid, in words, if the manager has set it."""
    hourly: bool = False
    """Whether they are paid for their time, so that an editor can say what a pause costs them."""
    conditions: list[Condition] = []
    """Empty unless the project studies assistance."""
    project_level: Level | None = None
    """The most that the translator can choose."""
    watching: bool = False
    """After a verdict, a few segments still get a rival's proposal or, if `no_mt_share` is not 0, none."""
    queries: list[QueryState] = []
    terms: list[TermState] = []
    """Those that translators have added in this job."""


class Version(Struct):
    id: str
    text: str
    confirmed: bool


class Proposal(Struct):
    segment: int
    kind: Literal["mt", "no_mt", "assisted", "none"]
    """`no_mt` is the deliberate control. `none` means that the segment gets no proposal and is in no arm."""
    draw: str | None = None
    text: str = ""
    condition: Condition = "postedit"
    outputs: list[str] = []
    """Every engine's output, sorted and unlabelled, only where the condition uses them."""


class SegmentState(Struct, omit_defaults=True):
    id: int
    position: int
    """The place among the file's segments, from 0."""
    source: str
    target: str = ""
    version: str = ""
    confirmed: bool = False
    editable: bool = True
    """False for a locked segment, and for another translator's, which is sent as context."""
    in_trial: bool = True
    """False where no proposal will come, so that none need be asked for."""
    shown: Proposal | None = None
    """What the segment was opened with, if it ever was. It keeps that."""
    conflicts: list[Version] = []
    note: str = ""
    tags: dict[str, str] = {}
    check: str = ""
    """Follows from the source. Events repeat it."""
    code: list[str] = []
    """The placeholders and markup that stand in the source as text. An editor keeps each whole."""
    constraints: Constraints | None = None
    dismissed: list[str] = []
    """The checks' problems that the translator has accepted in this target."""
    left_out: str = ""
    """Why it is not `in_trial`: `tm_match`, `repetition`, `already_translated`, `tag_only` or `locked`."""
    match: int | None = None
    """In per cent, if that is why."""


class FileContent(Struct):
    id: int
    name: str
    finished: bool
    segments: list[SegmentState]


class Since(Struct):
    cursor: Name = ""
    """From the last `Changes`. Empty at the start."""
    mark: Name = ""
    """From the last `Receipt`."""


class Changes(Struct):
    cursor: str
    epoch: int
    segments: list[SegmentState] = []
    """Those of the translator's files that have changed, as they stand now."""
    reread: bool = False
    """The changes cannot be listed: read the files again."""
    forgotten: bool = False
    """As in a `Receipt`."""
    job: Job | None = None
    """Only if more has changed in it than the counts of confirmed segments."""
    unsent: int = 0
    trouble: str = ""
    """From the agent: why it cannot keep the server up to date."""
    wait_seconds: float = FOLLOW_SECONDS
    """When to ask again."""


class ProposalRequest(Struct):
    segments: Annotated[list[Serial], Meta(max_length=MAX_LOOK_AHEAD)]
    now: Serial | None = None
    """The one that the translator is waiting in, if any. It waits only for engines that can be in time."""


class Proposals(Struct):
    epoch: int
    """When this changes, the arms have changed: ask again for every unopened segment."""
    proposals: list[Proposal]
    pending: list[int]
    """Segments that engines are still working on."""
    wait_seconds: float = ASK_AGAIN_SECONDS
    """When to ask again for those."""


class Batch(Struct):
    events: Annotated[list[Raw], Meta(max_length=MAX_BATCH_EVENTS)]
    """Each an `EditorEvent`, read one by one so that a bad one does not block the others."""
    mark: Name | None = None
    """From the last receipt, or empty at first. Without it, the receipt has no `mark` and no `forgotten`."""


class Rejection(Struct):
    index: int
    reason: str


class Receipt(Struct):
    """Every event of the batch that is not rejected is now on disk, once."""

    epoch: int
    rejected: list[Rejection] = []
    conflicts: list[int] = []
    """Segments of this batch that now have conflicting versions."""
    unsent: int = 0
    """From the agent: events that it holds and the server does not."""
    mark: str | UnsetType = UNSET
    """Stands for every event acknowledged so far. Keep it with them."""
    forgotten: bool | UnsetType = UNSET
    """The server has lost events that it acknowledged, as after a restored backup: send all of them again."""


class FinishRequest(Struct):
    versions: dict[Serial, str] = {}
    """The editor's version of each segment. Finishing is refused until the server has them all."""
    leave_unconfirmed: bool = False


class Finished(Struct):
    finished: bool
    unconfirmed: list[int] = []
    """Unless `leave_unconfirmed` is set, these stop the finish."""
    unsynchronised: list[int] = []
    conflicts: list[int] = []
    """These stop the finish, until a version names the others in `replaces`."""


class Problem(Struct):
    error: str
