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
        except (FileNotFoundError, TypeError):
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

    def join(self, link: Link, job: Job) -> Path:
        """Fetch the job's files. A new link to a job that is already here takes over its unsent work."""
        path = self.folder / "jobs" / f"{hashlib.sha256(job.id.encode()).hexdigest()[:16]}.sqlite"
        with _explained():
            with closing(Journal(path)) as journal:
                journal.set("link", link)
                journal.set("job", job)
            with closing(Relay(path)) as relay:
                relay.sync.run()
        return path


def invited_job(link: Link) -> Job:
    with _explained():
        return Upstream(link).call("/job", Job)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (UnreachableError, RefusedError, sqlite3.Error) as error:
        raise InputError(f"Cannot join the job. {error}") from None
