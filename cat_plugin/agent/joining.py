"""Finding the jobs behind a link: when it is joined, and whenever a manager adds one."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from cat_plugin.agent.home import Home, explained, invited_job
from cat_plugin.agent.relay import Relay
from cat_plugin.agent.upstream import Link, Upstream
from cat_plugin.agent.worker import Worker
from postedit.errors import InputError
from postedit.linguists import Credential, JobSummary

_LOOK_SECONDS = 30


def jobs_behind(link: Link) -> dict[Link, JobSummary]:
    """The link's translation jobs, each under the link that stands for it."""
    token = Credential.parse(link.token).token
    with explained():
        jobs = Upstream(link).call("/jobs", list[JobSummary])
    return {
        Link(link.base, str(Credential(token, "" if job.first else job.id))): job
        for job in jobs
        if job.role == "translator"
    }


def join_all(home: Home, jobs: dict[Link, JobSummary]) -> None:
    """Finished jobs stay on the server, unless they are here already or there is no other."""
    if not jobs:
        raise InputError("This link has no job to translate. Open it in a browser.")
    wanted = [link for link, job in jobs.items() if not job.finished or home.journal_of(job.id).exists()]
    for link in wanted or list(jobs)[:1]:
        home.join(link, invited_job(link))


class LaterJobs:
    """Joins what has been added to the running jobs' links, and hands each new journal to `serve`."""

    def __init__(self, home: Home, relays: Sequence[Relay], serve: Callable[[Path], None]) -> None:
        self.worker = Worker(self._look)
        self._home, self._relays, self._serve = home, relays, serve
        self._turn, self._stopped = threading.Lock(), False

    def stop(self) -> None:
        self.worker.stop()
        with self._turn:
            self._stopped = True

    def _look(self) -> float:
        # Former links too: one that another manager's link has taken over from still gets its own manager's jobs.
        held = ((relay.upstream.link.base, token) for relay in self._relays for token in relay.tokens)
        for link in {Link(base, Credential.parse(token).token) for base, token in held}:
            # Each job reports its own trouble with the link, and one that fails must not keep out the next.
            with suppress(InputError):
                for own_link, job in jobs_behind(link).items():
                    with suppress(InputError, sqlite3.Error):
                        self._join_if_new(own_link, job)
        return _LOOK_SECONDS

    def _join_if_new(self, link: Link, job: JobSummary) -> None:
        if job.finished or self._home.was_left(job.id) or any(relay.sync.job.id == job.id for relay in self._relays):
            return
        described = invited_job(link)
        with self._turn:
            if not self._stopped:
                self._serve(self._home.enrol(link, described))
