"""What a TMS knows, in the one shape that every connector gives."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

Role = Literal["translator", "reviewer"]
Unit = Literal["word", "character", "page", "hour"]
UNITS: dict[str, Unit] = {
    "word": "word", "words": "word", "character": "character", "chars": "character", "page": "page", "hour": "hour",
}  # fmt: skip
"""The TMSs' names for the units that we can price. A rate in any other is left out."""


class Member(Struct, frozen=True):
    id: str
    name: str
    aliases: tuple[str, ...] = ()
    """The user name and the e-mail address."""

    @property
    def label(self) -> str:
        """Two people can have one name."""
        handle = next(filter(None, self.aliases), self.id)
        return self.name if handle == self.name else f"{self.name} ({handle})"


class Task(Struct, frozen=True, kw_only=True):
    """One file of one job, into one language. What the TMS does not know is empty."""

    id: str
    client: str = ""
    project: str = ""
    job: str = ""
    file: str
    source_lang: str = ""
    target_lang: str = ""
    words: int | None = None
    translators: tuple[str, ...] = ()
    """Members' ids."""
    reviewers: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    """Other names that the TMS gives the file, as on a download."""

    @property
    def place(self) -> tuple[str, str, str]:
        """The same for all files of one job."""
        return self.client, self.project, self.job

    @property
    def label(self) -> str:
        place = " › ".join(dict.fromkeys(filter(None, (*self.place, self.file))))
        return f"{place} ({self.source_lang or 'any'} → {self.target_lang})" if self.target_lang else place


class Rate(Struct, frozen=True, kw_only=True):
    """The full price of one unit, before any discount for matches. An empty field means any."""

    price_list: str = ""
    project: str = ""
    job: str = ""
    client: str = ""
    source_lang: str = ""
    target_lang: str = ""
    member: str = ""
    role: Role
    unit: Unit
    amount: Decimal
    currency: str = ""

    def covers(self, task: Task) -> bool:
        scope = (self.client, task.client), (self.project, task.project), (self.job, task.job)
        return all(own in ("", other) for own, other in scope)


class Edit(Struct, frozen=True, kw_only=True):
    """A person saved a translation in the TMS's own editor."""

    id: int
    task: str
    unit: str
    member: str
    at: int
    """Milliseconds since 1970."""
    context: str
    sources: tuple[str, ...]
    """The singular, and the plural if there is one."""
    before: tuple[str, ...]
    """One text for each plural form."""
    after: tuple[str, ...]
    confirmed: bool


class Snapshot(Struct, frozen=True):
    tasks: list[Task] = []
    members: list[Member] = []
    rates: list[Rate] = []
    edits: list[Edit] = []
    """Oldest first."""
    notes: list[str] = []
    """What could not be read or understood, though the rest is complete."""
