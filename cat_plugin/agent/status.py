"""What `tryandsee-cat status` reports."""

from collections.abc import Sequence

from msgspec import Struct

from cat_plugin.agent.home import Home
from cat_plugin.agent.process import troubles
from cat_plugin.agent.relay import Relay
from cat_plugin.gateways.unmatched import unmatched_notice
from postedit.protocol import FileSummary


class JobStatus(Struct):
    project: str
    translator: str
    server: str
    trouble: str | None
    """Why the server is not being kept up to date. None if it is, or if the agent is not running."""
    unsent: int
    refused: dict[str, int]
    editor: str | None
    files: list[FileSummary]
    unmatched: int
    """Requests to the gateway that matched no segment."""


class Status(Struct):
    url: str | None
    folder: str
    jobs: list[JobStatus]


def status_of(home: Home, relays: Sequence[Relay]) -> Status:
    running, address = troubles(home), home.address()
    url = address.url if address and running is not None else None
    jobs = []
    for relay in relays:
        job, (server, token), journal = relay.local_job(), relay.upstream.link, relay.journal
        trouble, editor = (running or {}).get(job.id) or None, url and f"{url}/editor/#{token}"
        unsent, refused, unmatched = journal.unsent(), journal.refusals(), relay.unmatched.requests
        jobs.append(
            JobStatus(job.project, job.translator, server, trouble, unsent, refused, editor, job.files, unmatched)
        )
    return Status(url, str(home.folder), jobs)


def describe(status: Status) -> str:
    lines = ["The agent is running." if status.url else "The agent is not running. Start it: tryandsee-cat start"]
    if not status.jobs:
        lines.append("You have joined no job. Run: tryandsee-cat join LINK")
    for job in status.jobs:
        lines += ["", f"{job.project}, as {job.translator}, at {job.server}"]
        for file in job.files:
            finished = ", finished" if file.finished else ""
            lines.append(f"  {file.name}: {file.confirmed} of {file.segments} segments confirmed{finished}")
        lines.append(f"  {job.unsent} events are only on this computer." if job.unsent else "  Nothing is unsent.")
        lines += [f"  The server refused {count} of them: {reason}" for reason, count in job.refused.items()]
        lines += [f"  {unmatched_notice(job.unmatched)}"] if job.unmatched else []
        lines += [f"  {job.trouble}"] if job.trouble else []
        lines += [f"  Browser editor that works offline: {job.editor}"] if job.editor else []
    return "\n".join(lines)
