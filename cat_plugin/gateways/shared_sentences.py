"""Which joined job a tool means, when it asks by source text alone and jobs share sentences."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from cat_plugin.agent.recorder import Recorder
from cat_plugin.agent.relay import Relay
from cat_plugin.gateways.placeholders import Found, SourceIndex
from cat_plugin.gateways.trados_tags import WORDS, with_tag_words
from postedit.events import Aid, Offer
from postedit.protocol import ProposalRequest

# A request continues the last one if it comes this soon, and is this few segments further on.
_SITTING_SECONDS, _STRIDE = 1800, 10


class Place(NamedTuple):
    job: "Job"
    found: Found
    rank: int
    """Among the job's segments that are in the trial."""

    @property
    def segment(self) -> int:
        return self.found.segment


class Job:
    def __init__(self, relay: Relay) -> None:
        self.relay = relay
        self._recorder = Recorder(relay, "gateway")
        self._lock = threading.Lock()
        self._ranks: dict[int, int] = {}
        self._in_trial = self._others = SourceIndex([])
        self._excluded: set[int] = set()
        self._revision = -1

    def find(self, source: str) -> Place | None:
        """The segment with this source that is in the trial. Its repetitions get the same proposal."""
        with self._lock:
            self._catch_up()
            found = self._in_trial.find(source)
            return Place(self, found, self._ranks[found.segment]) if found else None

    def holds(self, source: str) -> bool:
        """Whether any segment has this source, even a colleague's or one that is out of the trial."""
        with self._lock:
            self._catch_up()
            return bool(self._others.find(source) or self._in_trial.find(source))

    def _catch_up(self) -> None:
        if self._revision == (revision := self.relay.sync.revision):
            return
        eligible, others = list[tuple[int, str]](), list[tuple[int, str]]()
        for file in self.relay.local_job().files:
            for state in self.relay.content(file.id).segments:
                (eligible if state.editable and state.in_trial else others).append((state.id, state.source))
        self._ranks = {segment: rank for rank, (segment, _) in enumerate(eligible)}
        self._in_trial, self._others = SourceIndex(eligible, WORDS), SourceIndex(others, WORDS)
        self._revision = revision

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
        return proposal.text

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

    def suggestion(self, jobs: Sequence[Job], source: str) -> str | None:
        """None if no job has the source in its trial.

        Where the job is in doubt, the likeliest answers, and the sentence leaves the others' trials.
        """
        places = self._candidates(jobs, source)
        if len(places) == 1:
            self._last, self._last_at = places[0], time.monotonic()
        if not places:
            return None
        last_job = self._last and self._last.job
        likeliest = max(places, key=lambda place: (place.job is last_job, place.job.is_tied(place.segment)))
        for place in places:
            if place is not likeliest:
                place.job.exclude(place.segment)
        return with_tag_words(likeliest.found, likeliest.job.offer(likeliest.segment))

    def likely_jobs(self, jobs: Sequence[Job]) -> Sequence[Job]:
        """The job that the translator is working through, if it is one of these, or else all of them."""
        last = self._recent()
        return [last.job] if last and last.job in jobs else jobs

    def _candidates(self, jobs: Sequence[Job], source: str) -> list[Place]:
        places = [place for job in jobs if (place := job.find(source))]
        if len(places) < 2:
            return places
        continuing = [place for place in places if self._continues(place)]
        return continuing or [place for place in places if place.job.is_to_do(place.segment)] or places

    def _continues(self, place: Place) -> bool:
        last = self._recent()
        return last is not None and place.job is last.job and 0 <= place.rank - last.rank <= _STRIDE

    def _recent(self) -> Place | None:
        return self._last if time.monotonic() - self._last_at < _SITTING_SECONDS else None
