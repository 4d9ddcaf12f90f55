"""The agent's folder: a journal for each job, and the address at which the agent is running."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import portalocker

from cat_plugin.agent.journal import Journal
from cat_plugin.agent.relay import Relay
from cat_plugin.agent.upstream import Link, RefusedError, UnreachableError, Upstream
from postedit.errors import InputError
from postedit.protocol import Job


class Address(NamedTuple):
    url: str
    key: str
    """Known only to those who can read the folder. It admits the OmegaT plugin and the command."""


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.address_file = self.folder / "address"
        self.log_file = self.folder / "agent.log"
        self.gateway_file = self.folder / "gateway"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / "jobs").mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: the agent cannot keep its files here: {error.strerror}.") from None

    def journals(self) -> list[Path]:
        return sorted(self.folder.glob("jobs/*.sqlite"))

    def address(self) -> Address | None:
        """Where the agent is, or was when it was killed."""
        try:
            return Address(*self.address_file.read_text().split())
        except (FileNotFoundError, PermissionError, TypeError):  # Windows refuses a file that is being removed
            return None

    @contextmanager
    def locked(self, wait_seconds: float = 0) -> Iterator[None]:
        """One process at a time runs the journals. The system frees the lock of one that is killed."""
        lock = portalocker.Lock(self.folder / "lock", timeout=wait_seconds, check_interval=0.02)
        try:
            lock.acquire()
        except portalocker.LockException:
            raise InputError(f"An agent is already running in {self.folder}. Stop it: tryandsee-cat stop") from None
        try:
            yield
        finally:
            lock.release()

    def journal_of(self, job_id: str) -> Path:
        return self.folder / "jobs" / f"{hashlib.sha256(job_id.encode()).hexdigest()[:16]}.sqlite"

    def enrol(self, link: Link, job: Job) -> Path:
        """Make the job's journal. A new link to a job that is already here takes over its unsent work."""
        path = self.journal_of(job.id)
        with explained(), closing(Journal(path)) as journal:
            journal.set("link", link)
            journal.set("job", job)
        self._left_mark(job.id).unlink(missing_ok=True)
        return path

    def join(self, link: Link, job: Job) -> Path:
        """Enrol a job, and fetch its files."""
        path = self.enrol(link, job)
        with explained(), closing(Relay(path)) as relay:
            relay.sync.run()
        return path

    def leave(self, job_id: str) -> None:
        """Delete a job's journal. Only `join` brings the job back."""
        journal = self.journal_of(job_id)
        for path in journal.parent.glob(f"{journal.stem}.*"):
            path.unlink()
        self._left_mark(job_id).touch()

    def was_left(self, job_id: str) -> bool:
        return self._left_mark(job_id).exists()

    def _left_mark(self, job_id: str) -> Path:
        return self.folder / f"{self.journal_of(job_id).stem}.left"


def invited_job(link: Link) -> Job:
    with explained():
        return Upstream(link).call("/job", Job)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (UnreachableError, RefusedError, sqlite3.Error) as error:
        raise InputError(f"Cannot join the job. {error}") from None
