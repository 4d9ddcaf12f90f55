"""What editors and the server say of a link and its holder, across jobs."""

from typing import NamedTuple

from msgspec import Struct

from postedit.events import Level


class Credential(NamedTuple):
    """The bearer token. `TOKEN` stands for the job that the link was made for, and `TOKEN.ID` for any that it opens."""

    token: str
    job: str = ""
    """A job's id."""

    @classmethod
    def parse(cls, text: str) -> "Credential":
        """From a credential or a whole link."""
        token, _, job = text.strip().rpartition("#")[2].partition(".")
        return cls(token, job)

    def __str__(self) -> str:
        return f"{self.token}.{self.job}" if self.job else self.token


class JobSummary(Struct):
    id: str
    project: str
    role: str
    """`translator`, or `reviewer` for a job that only the server's pages open."""
    source_lang: str
    target_lang: str
    finished: bool
    first: bool
    """The link was made for this job, so the token alone stands for it."""


class LevelChoice(Struct, omit_defaults=True):
    level: Level
    was: Level | None = None
    """The job's level when the choice was made. If it has changed since, this choice can only lower it."""
