"""Keeps a journal and the server in step: events go up, and the job's files come down."""

import threading
import time
from collections.abc import Callable, Iterable

import msgspec

from cat_plugin.agent.journal import Journal
from cat_plugin.agent.upstream import RefusedError, Upstream
from postedit.errors import InputError
from postedit.protocol import Batch, FileContent, FileSummary, Job, Receipt

_BATCH_EVENTS = 1000
# Under nginx's default limit. A proxy may hang up on a larger request, which would look like an outage for ever.
_BATCH_BYTES = 900_000
_CHECK_SECONDS = 15
# A reviewer's change alters none of the job's counts, so now and then every file is read again.
_REREAD_SECONDS = 300
# Refusals that one event can cause. The others are about the link or the address.
_CONTENT_STATUSES = {400, 413, 422, 500}


class Sync:
    def __init__(self, journal: Journal, upstream: Upstream, job: Job, on_epoch: Callable[[int], None]) -> None:
        self.job = job
        self.revision = 0
        """Rises whenever the server has changed a file."""
        self._stale: set[int] = set()
        self._journal, self._upstream, self._on_epoch = journal, upstream, on_epoch
        self._turn = threading.Lock()
        self._check_at = self._reread_at = 0.0

    def recheck(self, file_ids: Iterable[int]) -> None:
        """Have the next `run` look at the job, and read these files again."""
        self._stale.update(file_ids)
        self._check_at = 0

    def run(self) -> float:
        """Do whatever is due, and say in how many seconds more will be."""
        with self._turn:
            if time.monotonic() < self._check_at:
                self._deliver()
                return self._check_at - time.monotonic()
            self._check_at = time.monotonic() + _CHECK_SECONDS
            stale, self._stale = self._stale, set()
            try:
                stale |= self._check_job()
                self._journal.release("postponed")
                self._deliver()
                self._read_files(stale)
            except BaseException:
                self.recheck(stale)
                raise
            return self._check_at - time.monotonic()

    def _check_job(self) -> set[int]:
        """Gives the files that may have changed."""
        job = self._upstream.call("/job", Job)
        if job.id != self.job.id:
            raise InputError("The link now belongs to another job. Ask your project manager for a new one.")
        if rereading := time.monotonic() >= self._reread_at:
            self._journal.release("refused")
            self._reread_at = time.monotonic() + _REREAD_SECONDS
        here = {file.id: file for file in self._journal.files()}
        before = {file.id: file for file in self.job.files}
        self._journal.set("job", job)
        self.job = job
        return {file.id for file in job.files if rereading or _moved(file, before.get(file.id), here.get(file.id))}

    def _deliver(self) -> None:
        most = _BATCH_EVENTS
        while events := self._journal.outbox(most):
            if len(events) > 1 and sum(map(len, events.values())) > _BATCH_BYTES:
                most = len(events) // 2
                continue
            try:
                receipt = self._send(list(events.values()))
            except RefusedError as refusal:
                if refusal.status not in _CONTENT_STATUSES:
                    raise
                # If an empty batch fails too, the fault is the server's. If not, halve until it is one event's.
                self._send([])
                most = max(1, len(events) // 2)
                if len(events) == 1:
                    self._journal.settle(events, dict.fromkeys(events, str(refusal)), "postponed")
                continue
            numbers = list(events)
            self._journal.settle(numbers, {numbers[bad.index]: bad.reason for bad in receipt.rejected}, "refused")
            if receipt.conflicts:
                self.recheck(filter(None, map(self._journal.file_of, receipt.conflicts)))
            most = min(_BATCH_EVENTS, 2 * most)

    def _send(self, events: list[msgspec.Raw]) -> Receipt:
        receipt = self._upstream.call("/events", Receipt, Batch(events))
        self._on_epoch(receipt.epoch)
        return receipt

    def _read_files(self, stale: set[int]) -> None:
        current = {file.id for file in self.job.files}
        for file_id in sorted(stale & current):
            self.revision += self._journal.store_file(self._upstream.call(f"/files/{file_id}", FileContent))
        for file_id in current.intersection(self._journal.lacking_originals()):
            self._journal.store_original(file_id, self._upstream.fetch(f"/files/{file_id}/original"))
        for file in self._journal.files():
            if file.id not in current and not self._journal.unsent():
                self._journal.drop_file(file.id)
                self.revision += 1


def _moved(now: FileSummary, before: FileSummary | None, here: FileSummary | None) -> bool:
    """Whether the server's counts have changed in a way that this computer's own work does not explain."""
    if before is None or here is None:
        return True
    if (now.segments, now.words, now.finished) != (before.segments, before.words, here.finished):
        return True
    return now.confirmed not in (before.confirmed, here.confirmed)
