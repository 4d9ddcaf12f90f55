"""Keeps a journal and the server in step: events go up, and changes come down."""

import threading
import time
from collections.abc import Callable, Iterable

import msgspec
from msgspec.structs import replace

from cat_plugin.agent.journal import Journal
from cat_plugin.agent.lookahead import LookAhead
from cat_plugin.agent.segment_states import ServedFile
from cat_plugin.agent.upstream import RefusedError, Upstream
from postedit.errors import InputError
from postedit.events import Level, lowest_level
from postedit.files import UserFile
from postedit.linguists import LevelChoice
from postedit.protocol import FOLLOW_SECONDS, Batch, Changes, Job, Receipt, Since

_BATCH_EVENTS = 1000
# Under nginx's default limit. A proxy may hang up on a larger request, which would look like an outage for ever.
_BATCH_BYTES = 900_000
_IDLE_SECONDS = 15
_RETRY_SECONDS = 300
# Refusals that one event can cause. The others are about the link or the address.
_CONTENT_STATUSES = {400, 413, 422, 500}


class Sync:
    def __init__(
        self, journal: Journal, upstream: Upstream, job: Job, look_ahead: LookAhead, export: Callable[[int], UserFile]
    ) -> None:
        self.job = job
        self.revision = 0
        """Rises whenever a whole file has been replaced or dropped."""
        self.wait_seconds = FOLLOW_SECONDS
        """How often the server wishes to be asked while an editor is at work."""
        self._stale: set[int] = set()
        self._journal, self._upstream, self._look_ahead, self._export = journal, upstream, look_ahead, export
        self._turn = threading.Lock()
        self._check_at = self._retry_at = 0.0
        self._choosing = threading.Lock()
        self._choice = journal.setting("level", LevelChoice)
        """One that the server has not heard yet."""

    @property
    def level(self) -> Level:
        """The most that may be logged now."""
        choice, job = self._choice, self.job
        if choice is None:
            return job.level
        return lowest_level(choice.level, job.project_level if choice.was == job.level else job.level)

    def choose_level(self, choice: LevelChoice) -> None:
        """It holds here at once, and everywhere when the next `run` has told the server."""
        with self._choosing:
            if choice.was not in (None, self.level):
                choice = LevelChoice(lowest_level(choice.level, self.level))
            self._choice = LevelChoice(choice.level, self.job.level)
            self._journal.set("level", self._choice)
        self.recheck([])

    @property
    def behind(self) -> bool:
        """Whether an editor that is at work should hear from the server again by now."""
        return time.monotonic() >= self._check_at - _IDLE_SECONDS + self.wait_seconds

    def recheck(self, file_ids: Iterable[int]) -> None:
        """Have the next `run` ask what has changed, and read these files again."""
        self._stale.update(file_ids)
        self._check_at = 0

    def run(self) -> float:
        """Do whatever is due, and say in how many seconds more will be."""
        with self._turn:
            if time.monotonic() < self._check_at:
                self._deliver()
                return self._check_at - time.monotonic()
            self._check_at = time.monotonic() + _IDLE_SECONDS
            stale, self._stale = self._stale, set()
            try:
                self._follow(stale)
            except BaseException:
                self.recheck(stale)
                raise
            return self._check_at - time.monotonic()

    def _follow(self, stale: set[int]) -> None:
        journal = self._journal
        if journal.setting("mark", str) is None:
            journal.resend()  # without a mark, nothing says that the server still has it all
        self._deliver_choice()
        if time.monotonic() >= self._retry_at:
            self._own(self._upstream.call("/job", Job))
            self._deliver()  # before any other write, which a full disk would stop
            journal.expire_sent()
            journal.release("refused")
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        journal.release("postponed")
        # The server's word is taken only once it has had the chance to hear all of ours.
        while True:
            self._deliver()
            since = Since(journal.setting("followed", str) or "", journal.setting("mark", str) or "")
            changes = self._upstream.call("/changes", Changes, since)
            if not changes.forgotten:
                break
            journal.resend()
        self.wait_seconds = changes.wait_seconds
        if changes.job:
            journal.store_job(self._own(changes.job))
            journal.release("refused")
            self.job = changes.job
        current = {file.id for file in self.job.files}
        for file_id in sorted(current) if changes.reread else ():
            self._read_file(file_id)
        if changes.cursor != since.cursor or journal.has_unserved():
            journal.store_changes(changes.segments, changes.cursor)
        for file_id in () if changes.reread else sorted(stale & current):
            self._read_file(file_id)
        self._look_ahead.note_epoch(changes.epoch)
        if changes.reread or changes.job:
            self._look_ahead.renew()
            self._deliver()  # what was refused may be taken now
        for file_id in current.intersection(journal.lacking_originals()):
            journal.store_original(file_id, self._upstream.fetch(f"/files/{file_id}/original"))
        for file_id in journal.file_ids():
            if file_id not in current and not journal.unsent():
                journal.drop_file(file_id)
                self.revision += 1

    def _deliver_choice(self) -> None:
        if (sent := self._choice) is None:
            return
        self._own(self._upstream.call("/job", Job))
        if lowest_level(sent.level, self.job.level) == sent.level:
            self._deliver()  # the server would drop the times of earlier work, which may be paid by them
        level = self._upstream.call("/level", LevelChoice, sent).level
        with self._choosing:
            self.job = replace(self.job, level=level)
            self._journal.store_job(self.job)
            if self._choice is sent:
                self._choice = None
                self._journal.forget("level")
            elif self._choice:  # made while this one was on its way
                self._choice.was = level

    def _own(self, job: Job) -> Job:
        if job.id != self.job.id:
            raise InputError("The link now belongs to another job. Ask your project manager for a new one.")
        return job

    def _read_file(self, file_id: int) -> None:
        content = self._upstream.call(f"/files/{file_id}", ServedFile)
        for displaced in self._journal.displaced_by(content):
            if self._journal.original(displaced):
                self._journal.rescue(self._export(displaced))
            self._journal.drop_file(displaced)
        self.revision += self._journal.store_file(content)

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
                    self._journal.postpone(next(iter(events)), str(refusal))
                continue
            numbers = list(events)
            self._journal.settle(events, {numbers[bad.index]: bad.reason for bad in receipt.rejected}, receipt)
            if receipt.conflicts or receipt.forgotten:
                self.recheck([])
            most = min(_BATCH_EVENTS, 2 * most)

    def _send(self, events: list[msgspec.Raw]) -> Receipt:
        receipt = self._upstream.call("/events", Receipt, Batch(events, self._journal.setting("mark", str) or ""))
        self._look_ahead.note_epoch(receipt.epoch)
        return receipt
