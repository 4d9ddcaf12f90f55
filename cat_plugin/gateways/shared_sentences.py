"""Which joined job a tool means, when it asks by source text alone and jobs share sentences."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from cat_plugin.agent.recorder import Recorder
from cat_plugin.agent.relay import Relay
from postedit.events import Aid, Offer
from postedit.protocol import ProposalRequest
from postedit.tags import without_tags
from postedit.words import ignoring_spaces_and_tags

# A request continues the last one if it comes this soon, and is this few segments further on.
_SITTING_SECONDS, _STRIDE = 1800, 10


class Place(NamedTuple):
    job: "Job"
    segment: int
    rank: int
    """Among the job's segments that are in the trial."""


class Job:
    def __init__(self, relay: Relay) -> None:
        self.relay = relay
        self._recorder = Recorder(relay, "gateway")
        self._lock = threading.Lock()
        self._places: dict[str, Place] = {}
        self._excluded: set[int] = set()
        self._revision = -1

    def find(self, source: str) -> Place | None:
        """The segment with this source that is in the trial. Its repetitions get the same proposal."""
        with self._lock:
            if self._revision != (revision := self.relay.sync.revision):
                files = map(self.relay.content, (file.id for file in self.relay.local_job().files))
                eligible = [state for file in files for state in file.segments if state.editable and state.in_trial]
                self._places = {
                    ignoring_spaces_and_tags(state.source): Place(self, state.id, rank)
                    for rank, state in reversed(list(enumerate(eligible)))
                }
                self._revision = revision
            return self._places.get(ignoring_spaces_and_tags(source))

    def is_to_do(self, segment: int) -> bool:
        journal = self.relay.journal
        state = journal.segment(segment)
        return state is not None and not state.confirmed and not journal.finished(journal.file_of(segment) or 0)

    def is_tied(self, segment: int) -> bool:
        state = self.relay.journal.segment(segment)
        return state is not None and state.shown is not None

    def offer(self, segment: int) -> str:
        """The segment's proposal, which it keeps from now on."""
        self.relay.proposals(ProposalRequest([], segment))
        # Read again under the lock, so that two requests cannot hand out two draws.
        with self._lock:
            state = self.relay.journal.segment(segment)
            proposal = self.relay.journal.proposal(segment, self.relay.look_ahead.epoch)
            if not (state and proposal and proposal.draw and proposal.kind in ("mt", "no_mt")):
                return ""
            if state.shown is None:
                self.relay.keep([Offer(**self._recorder.stamp(segment, time.time_ns() // 10**6), draw=proposal.draw)])
        return without_tags(proposal.text)

    def exclude(self, segment: int) -> None:
        """Note that the tool was given another job's proposal for a sentence that has had none here."""
        with self._lock:
            if segment not in self._excluded and not self.is_tied(segment):
                self.relay.keep([Aid(**self._recorder.stamp(segment, time.time_ns() // 10**6), name="other_mt")])
                self._excluded.add(segment)


class Follower:
    """Follows the translator from request to request."""

    def __init__(self) -> None:
        self._last: Place | None = None
        """The last request whose job was certain."""
        self._last_at = 0.0

    def suggestion(self, jobs: Sequence[Job], source: str) -> str:
        """Where the job is in doubt, the likeliest answers, and the sentence leaves the others' trials."""
        places = self._candidates(jobs, source)
        if len(places) == 1:
            self._last, self._last_at = places[0], time.monotonic()
        if not places:
            return ""
        last_job = self._last and self._last.job
        likeliest = max(places, key=lambda place: (place.job is last_job, place.job.is_tied(place.segment)))
        for place in places:
            if place is not likeliest:
                place.job.exclude(place.segment)
        return likeliest.job.offer(likeliest.segment)

    def _candidates(self, jobs: Sequence[Job], source: str) -> list[Place]:
        places = [place for job in jobs if (place := job.find(source))]
        if len(places) < 2:
            return places
        continuing = [place for place in places if self._continues(place)]
        return continuing or [place for place in places if place.job.is_to_do(place.segment)] or places

    def _continues(self, place: Place) -> bool:
        last = self._last
        recent = time.monotonic() - self._last_at < _SITTING_SECONDS
        return last is not None and recent and place.job is last.job and 0 <= place.rank - last.rank <= _STRIDE
