"""A cursor that follows the translator and keeps the next few proposals on disk."""

import threading
import time
from collections.abc import Callable, Sequence

from cat_plugin.agent.journal import Journal
from cat_plugin.agent.upstream import Upstream
from cat_plugin.agent.worker import Worker
from postedit.protocol import MAX_LOOK_AHEAD, ProposalRequest, Proposals

_WAITING_SECONDS = 0.02
# While the translator rests, others' work may prune an engine, and an outage may end.
_RENEW_SECONDS = 15
# Asking in vain, as at the spending cap, the next wait is this share of the time spent so far.
_BACK_OFF, _LONGEST_WAIT_SECONDS = 0.5, 60


class LookAhead:
    def __init__(self, journal: Journal, upstream: Upstream, depth: Callable[[], int]) -> None:
        self.epoch = self._heard_epoch = journal.setting("epoch", int) or 0
        self.worker = Worker(self.fetch)
        self._journal, self._upstream, self._depth = journal, upstream, depth
        self._cursor = journal.setting("cursor", int)
        self._asked: Sequence[int] = ()
        self._now: int | None = None
        self._renew_at = 0.0
        self._awaited: tuple[object, float] = (None, 0.0)
        """What was last pending, and since when."""
        self._arrival = threading.Condition()

    def follow(self, segment: int) -> None:
        self._cursor = segment
        self.worker.nudge()

    def renew(self) -> None:
        """Ask again for all that is held. A restored server has forgotten its draws, whatever its epoch."""
        self._renew_at, self._awaited = 0, (None, 0.0)
        self.worker.wake()

    def note_epoch(self, epoch: int) -> None:
        """Ask for a redraw if the epoch is new. The old proposals serve until there are new ones."""
        self._heard_epoch = epoch
        if epoch != self.epoch:
            self.worker.wake()

    def proposals(self, wanted: ProposalRequest, wait_seconds: float = 0) -> Proposals:
        """What is cached. The rest is fetched in the background; only `wanted.now` is waited for."""
        segments = list(dict.fromkeys(wanted.segments if wanted.now is None else [wanted.now, *wanted.segments]))
        found = self._cached(segments)
        if found.pending:
            is_new = (self._asked, self._now) != (found.pending, wanted.now)
            self._asked, self._now = found.pending, wanted.now
            if is_new or (wait_seconds and wanted.now is not None):
                self.worker.wake()
        outdated = wanted.now in found.pending or self._heard_epoch != found.epoch
        if outdated and wanted.now is not None and wait_seconds and not self.worker.trouble:
            with self._arrival:
                self._arrival.wait_for(lambda: self._ready(segments[0]), wait_seconds)
            found = self._cached(segments)
        return found

    def _ready(self, segment: int) -> bool:
        return self._heard_epoch == self.epoch and not self._cached([segment]).pending

    def _cached(self, segments: Sequence[int]) -> Proposals:
        epoch = self.epoch
        at_hand = self._journal.proposals(segments, epoch)
        found = [at_hand[segment] for segment in segments if segment in at_hand]
        return Proposals(epoch, found, [segment for segment in segments if segment not in at_hand])

    def fetch(self) -> float:
        """Ask for what is missing, and say in how many seconds to look again."""
        now, heard = self._now, self._heard_epoch
        asked = self._cached(self._asked).pending
        ahead = self._journal.unopened(self._cursor, self._depth())
        renewing = heard != self.epoch or time.monotonic() >= self._renew_at
        wanted = list(dict.fromkeys(asked + (ahead if renewing else self._cached(ahead).pending)))[:MAX_LOOK_AHEAD]
        if not wanted and heard == self.epoch:
            return _RENEW_SECONDS
        reply = self._upstream.call("/proposals", Proposals, ProposalRequest(wanted, now if now in asked else None))
        if reply.proposals:
            self._journal.store_proposals(reply.proposals, reply.epoch)
        changed, self.epoch = reply.epoch != self.epoch, reply.epoch
        with self._arrival:
            if self._heard_epoch == heard:
                self._heard_epoch = reply.epoch
            self._arrival.notify_all()
        self._journal.set("epoch", reply.epoch)
        if renewing:
            self._renew_at = time.monotonic() + _RENEW_SECONDS
            self._journal.set("cursor", self._cursor or 0)
        if reply.pending:
            if self._awaited[0] != (pending := (now, reply.pending)):
                self._awaited = pending, time.monotonic()
            backed_off = min(_BACK_OFF * (time.monotonic() - self._awaited[1]), _LONGEST_WAIT_SECONDS)
            return max(backed_off, _WAITING_SECONDS if now in reply.pending else reply.wait_seconds)
        return 0 if changed or len(reply.proposals) == MAX_LOOK_AHEAD else _RENEW_SECONDS
