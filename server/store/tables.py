"""The tables that nearly every feature uses. A change to any table needs a migration in `migrations/versions`."""

import secrets

from sqlalchemy import JSON, BigInteger, Index, UniqueConstraint, select, text
from sqlmodel import Field, Relationship, SQLModel, col

from postedit.eligibility import MATCH_THRESHOLD
from server.store.columns import moment, now_ms, owner, serial


class Account(SQLModel, table=True):
    """A manager. An administrator sees every project and may give engines an address."""

    id: int = serial()
    name: str = Field(unique=True)
    password_hash: str | None = None
    administrator: bool = False
    spender: bool = False

    @property
    def may_spend(self) -> bool:
        """Whether they may set up engines that bill the operator, and raise a cap on them."""
        return self.administrator or self.spender


class Manages(SQLModel, table=True):
    account_id: int = owner("account", primary_key=True)
    project_id: int = owner("project", primary_key=True)


class Linguist(SQLModel, table=True):
    """One translator or reviewer across projects. The race knows them by this id."""

    id: int = serial()
    name: str
    level: str | None = None
    """The most that they let any project log. None until they choose."""


class Person(SQLModel, table=True):
    """A translator, reviewer or vendor in one project. A manager who changes a text gets a row too."""

    __table_args__ = (UniqueConstraint("project_id", "role", "name"),)

    id: int = serial()
    project_id: int = owner("project")
    linguist_id: int | None = Field(default=None, foreign_key="linguist.id", index=True)
    """None for a vendor or manager."""
    name: str
    role: str
    key: str = Field(default_factory=lambda: secrets.token_hex(16))
    finished: bool = False
    engine: str | None = None
    """The name of a vendor's own engine."""
    erased: bool = False


class Link(SQLModel, table=True):
    """A manager's token, or with an expiry, one browser's sign-in. To revoke it is to delete it."""

    token_hash: str = Field(primary_key=True)
    account_id: int = owner("account")
    created_at: int = moment()
    expires_at: int | None = moment(default=None)


class JobLink(SQLModel, table=True):
    """One job that the link of a translator, reviewer or vendor opens. `server.core.links` has the rules."""

    token_hash: str = Field(primary_key=True)
    person_id: int = Field(foreign_key="person.id", ondelete="CASCADE", primary_key=True, index=True)
    made_for: int
    """The id of the person whom the link was made for. The link outlives their project."""
    maker_id: int | None = Field(default=None, foreign_key="account.id", ondelete="SET NULL", index=True)
    """The manager who saw the token. None if they are unknown or removed."""
    opened_at: int = moment()


class SignInAttempt(SQLModel, table=True):
    id: int = serial()
    name: str = Field(index=True)
    at: int = moment()


class Share(SQLModel, table=True):
    """A translator has, or once had, segments in a file. Who has each one now stands on the segment."""

    person_id: int = owner("person", primary_key=True)
    file_id: int = owner("file", primary_key=True)
    finished: bool = False


class Trial(SQLModel, table=True):
    """One question, asked of any number of projects. It owns the engines, the race and the cap."""

    __table_args__ = (UniqueConstraint("name", "source_lang", "target_lang", "effort"),)

    id: int = serial()
    name: str | None = None
    """None for the trial that a project gets when it names none."""
    source_lang: str
    target_lang: str
    effort: str = "full"
    starter_id: int | None = Field(default=None, foreign_key="account.id", ondelete="SET NULL")
    """The manager who may go on steering it when others' projects have joined."""
    spending_cap: str | None = None
    """A decimal, in the currency of the engines' prices."""
    simulated: bool = False
    created_at: int = moment()
    epoch: int = 0
    """Rises whenever the arms change."""
    revision: int = moment(default=0)
    """Rises whenever a report on the trial or one of its projects would change."""
    opened: int = 0
    """How many segments have been numbered for the race."""
    ended: bool = False
    """Jobs that join are not measured, and translators may see the engines' names."""
    final_engine: str | None = None
    """What the jobs get that join once it has ended."""


class Client(SQLModel, table=True):
    """Whose text a project is."""

    id: int = serial()
    name: str = Field(unique=True)
    local_only: bool = False
    """Its text may not leave the network, whatever a project says."""


class Assets(SQLModel, table=True):
    """The memory, glossary and instructions of a client in one pair, or of one project that shares with none."""

    __table_args__ = (UniqueConstraint("client_id", "source_lang", "target_lang"),)

    id: int = serial()
    client_id: int | None = Field(default=None, foreign_key="client.id", ondelete="CASCADE")
    source_lang: str
    target_lang: str
    instructions: str = ""
    instructed_by: int | None = None
    """The project in which they were last saved. If it leaves, the earlier ones hold again."""
    earlier_instructions: str = ""
    open_instructions: str = ""
    earlier_open_instructions: str = ""
    """Those two without what other local-only projects saved. The first may leave unless `instructed_by` is one."""
    revision: int = 0
    """Rises whenever any of the three changes other than by confirming a segment."""
    memory_revision: int = 0
    """As `revision`, for the memory alone."""


class Project(SQLModel, table=True):
    """One job in one language pair, in exactly one trial."""

    id: int = serial()
    trial_id: int = Field(default=None, foreign_key="trial.id", index=True)
    client_id: int | None = Field(default=None, foreign_key="client.id", index=True)
    assets_id: int | None = Field(default=None, foreign_key="assets.id", index=True)
    name: str
    domain: str = ""
    """The content type, such as legal."""
    batch: int | None = None
    """The same number in all projects that one upload made for several languages."""
    spent: str = "0"
    """A decimal: what its calls to engines have cost."""
    source_lang: str
    target_lang: str
    effort: str = "full"
    level: str = "timing"
    keystroke_days: int = 90
    match_threshold: int = MATCH_THRESHOLD
    idle_seconds: int = 120
    earlier_idle_seconds: list[list[int]] = Field(default_factory=list, sa_type=JSON)
    """Until when each earlier limit held, and the limit, oldest first. Hours are paid by the limit of their day."""
    look_ahead: int = 10
    local_only: bool = False
    share_text: bool = False
    """Whether vendors may see the client's text."""
    show_rivals: str = "several"
    """When vendors see their rivals' figures, as `reports.vendor.rivals.ShowRivals`."""
    conditions: list[str] = Field(default_factory=list, sa_type=JSON)
    design: str = "random"
    created_at: int = moment()
    ended_at: int | None = moment(default=None)
    """When it left the race, alone or with all. It stays out even if a later job takes the trial up again."""
    final_engine: str | None = None
    epoch: int = 0
    """Rises whenever this project alone must draw its unopened segments again."""
    reloads: int = 0
    """Rises whenever editors must fetch the job again, though no draw changes."""

    trial: Trial = Relationship(sa_relationship_kwargs={"lazy": "joined", "innerjoin": True})
    client: Client | None = Relationship(sa_relationship_kwargs={"lazy": "joined"})
    assets: Assets | None = Relationship(sa_relationship_kwargs={"lazy": "joined"})

    @property
    def stays_local(self) -> bool:
        """Whether its own setting or its client's bars hosted engines."""
        return self.local_only or (self.client is not None and self.client.local_only)

    @property
    def shares_assets(self) -> bool:
        """Whether it works with its client's memory, glossary and instructions."""
        return self.assets is not None and self.assets.client_id is not None

    @property
    def instructions(self) -> str:
        return self.assets.instructions if self.assets else ""

    @property
    def client_name(self) -> str:
        return self.client.name if self.client else ""

    @property
    def draw_epoch(self) -> int:
        """An unopened segment's draw holds for as long as this stays the same."""
        return self.trial.epoch + self.epoch

    @property
    def editor_epoch(self) -> int:
        """The protocol's epoch: when it changes, editors ask again for the job and for unopened segments."""
        return self.draw_epoch + self.reloads


class File(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: int = serial()
    project_id: int = owner("project")
    name: str
    format: str
    removed: bool = False
    """It has left the job, and is kept for the work done in it."""
    fetched: bool = False
    """A translator's editor has had it, and may hold work in it that the server has yet to get."""


class Original(SQLModel, table=True):
    """A file as it was uploaded. Deliveries are written into it."""

    file_id: int = owner("file", primary_key=True)
    data: bytes


class Segment(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("file_id", "position"),
        Index(None, "project_id", "race_order"),
        Index(None, "project_id", "revision"),
        Index(None, "project_id", "changed_at"),
        Index("ix_segment_work_left", "project_id", "excluded", "file_id", "words"),
        Index("ix_segment_copies", "project_id", "digest"),
        Index(
            "ix_segment_progress",
            *("project_id", "confirmed", "locked", "translator_id", "file_id", "conflicted", "ineligible"),
            *("position", "words"),
        ),
        Index(
            "ix_segment_conflicted",
            "project_id",
            sqlite_where=text("conflicted = 1"),
            postgresql_where=text("conflicted"),
        ),
    )

    id: int = serial()
    project_id: int = owner("project")
    file_id: int = owner("file")
    position: int
    key: str
    source: str
    digest: str
    """Of the source. Engines' outputs are filed under it."""
    words: float
    original_target: str = ""
    replaced_target: str = ""
    """The file's own target, where the manager chose to replace it."""
    original_ms: int | None = Field(default=None, sa_type=BigInteger)
    """Editing time that the file came with."""
    original_confirmed: bool = False
    note: str = ""
    tags: dict[str, str] = Field(default_factory=dict, sa_type=JSON)
    constraints: dict[str, int | str] | None = Field(default=None, sa_type=JSON)
    """As `postedit.segments.Constraints`."""
    locked: bool = False
    stated_match: int | None = None
    """What the file says. `match` is the better of this and the memory's."""
    match: int | None = None
    ineligible: str | None = None
    """An `Exclusion`, settled before any draw."""
    translator_id: int | None = Field(default=None, foreign_key="person.id", index=True)

    shown_draw: str | None = None
    """The first draw that reached a translator's eyes or tool. The segment keeps it."""
    race_order: int | None = None
    """Its place among all of the trial's opened segments."""
    race_draw: str | None = None
    """The draw that the race knows this segment by."""

    changed_at: int | None = moment(default=None, sa_column_kwargs={"onupdate": now_ms})
    """Unlike a revision, it can be compared across a client's trials."""

    # The rest follows from the events, and `server.segments.versioning` can rebuild it.
    revision: int = moment(default=0)
    """The trial's revision when they last changed."""
    target: str = ""
    version: str = ""
    confirmed: bool = False
    conflicted: bool = False
    dismissed: list[str] | None = Field(default=None, sa_type=JSON)
    """The problems that the translator has dismissed for this target."""
    worker_id: int | None = Field(default=None, foreign_key="person.id", index=True)
    work_draw: str | None = None
    began_at: int | None = moment(default=None)
    post_edit: str = ""
    edit_distance: float | None = None
    raw_ms: int | None = Field(default=None, sa_type=BigInteger)
    active_ms: int | None = Field(default=None, sa_type=BigInteger)
    discarded: bool | None = None
    discard_ms: int | None = Field(default=None, sa_type=BigInteger)
    excluded: str | None = None


IN_JOB = col(Segment.file_id).not_in(select(col(File.id)).where(col(File.removed)).correlate(None))
"""Selects the `Segment`s whose file has not been removed."""
REPEATABLE = ~col(Segment.locked) & (IN_JOB | col(Segment.shown_draw).is_not(None) | col(Segment.confirmed))
"""Those that make a later copy a repetition: someone will translate them, or has already seen to them."""


class Draw(SQLModel, table=True):
    """Never changed once made. Its id is random, because translators see it."""

    id: str = Field(default_factory=lambda: secrets.token_hex(12), primary_key=True)
    segment_id: int = owner("segment")
    person_id: int = owner("person")
    epoch: int
    engine: str | None = None
    text: str = ""
    record: bytes | None = None
    """The race's own draw, with its probabilities and predictions. None outside the race."""
    condition: str = "postedit"
    outputs: list[str] = Field(default_factory=list, sa_type=JSON)
    created_at: int = moment()


class StoredEvent(SQLModel, table=True):
    """Only ever added, except that expiry and erasure redact the body."""

    __tablename__ = "event"
    __table_args__ = (
        Index(None, "received_at", sqlite_where=text("keystrokes = 1"), postgresql_where=text("keystrokes")),
        Index(None, "person_id", "segment_id"),
    )

    segment_id: int = owner("segment", primary_key=True)
    run: str = Field(primary_key=True)
    seq: int = Field(primary_key=True)
    person_id: int = Field(foreign_key="person.id")
    body: bytes
    late: bool = False
    """It arrived when the segment was locked, or no longer this person's."""
    keystrokes: bool = False
    """It holds what only the `keystrokes` level records, which expires."""
    received_at: int = moment()


class ServerValue(SQLModel, table=True):
    """The key that signs cookies, the address that a server last gave out, and the time of the last restore."""

    name: str = Field(primary_key=True)
    value: str


class JobLease(SQLModel, table=True):
    name: str = Field(primary_key=True)
    due_at: int = moment(default=0)
