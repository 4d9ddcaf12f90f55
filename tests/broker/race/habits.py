"""Made-up translators with ordinary habits, in a job that is built to let those habits mislead the race.

Steady's proposals all need some editing. Erratic's are nearly perfect or useless, and worse on average by just over
the margin. All arms take the same time on average, so MT does not pay. A habit sends events to a job, which is a real
server in the tests, and `JobInMemory` where a thousand trials are needed.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from broker.race import Context, Race, RaceSettings
from broker.race.batches import NO_ENGINE, Draws, Entries, Offers, Outcomes
from broker.race.counting import Revised
from broker.race.outcomes import outcome_of, with_scrolling
from postedit.events import Close, Open
from postedit.versions import history
from postedit.work import joint_work, work_on

MARGIN = 0.05
OUTPUTS = {"Steady": "s" * 100, "Erratic": "e" * 100}
SOURCE = "Sentence {} tells how the pump works."
LOOK_AHEAD = 40

_USELESS_SHARE, _SECONDS = 0.25, 26


class Task(NamedTuple):
    """A segment with its proposal, and what finishing it takes."""

    place: int
    proposal: str
    text: str
    seconds: float
    useless: bool


class Job:
    """A subclass has `proposals`, `send`, `look`, `hand_over`, `finish` and `erase`."""

    def __init__(self, segments, rng):
        self.segments, self.rng, self.translator = segments, rng, "T1"
        self.standings, self._events, self._versions, self._draws = [], [], {}, {}
        self._seq = self._ms = 0

    def tasks(self, first=0, last=None):
        """Each segment in turn, drawn a few at a time."""
        for places in self.in_batches(range(first, last or self.segments), whole=True):
            for place, (draw, proposal) in zip(places, self.proposals(places), strict=True):
                self._draws[place] = draw
                yield self._task(place, proposal)

    def in_batches(self, items, whole=False):
        """The race sees the work after each batch."""
        for start in range(0, len(items), LOOK_AHEAD):
            batch = items[start : start + LOOK_AHEAD]
            yield from [batch] if whole else batch
            self.send(self._events)
            self._events = []
            self.standings.append(self.look())

    def visit(self, task, seconds, text=None, confirmed=False):
        """Without `seconds`, at the text level."""

        def header(after_ms):
            self._seq, self._ms = self._seq + 1, self._ms + after_ms
            clocks = {"at": 1_798_000_000_000 + self._ms, "ms": self._ms if seconds else None}
            return {"device": "test", "run": self.translator, "seq": self._seq, "segment": task.place, **clocks}

        base = self._versions.get(task.place, "")
        self._events.append(Open(**header(0), draw=self._draws[task.place], level="timing" if seconds else "text"))
        close = Close(**header(round(1000 * (seconds or 1))), text=text, confirmed=confirmed, base=base)
        self._events.append(close)
        if text is not None:
            self._versions[task.place] = close.id

    def do(self, task, part=1.0):
        self.visit(task, part * task.seconds, task.text, confirmed=True)

    def _task(self, place, proposal):
        useless = proposal == OUTPUTS["Erratic"] and self.rng.random() < _USELESS_SHARE
        edits, seconds = self.rng.integers(8, 25), _SECONDS
        if proposal == OUTPUTS["Erratic"]:
            edits, seconds = (80, 59) if useless else (self.rng.integers(5), 15)
        seconds *= self.rng.lognormal(-0.045, 0.3)
        return Task(place, proposal, "#" * edits + proposal[edits:], seconds, useless)


def put_off(job):
    """Leaves useless proposals at a glance, and does them at the end."""
    later = []
    for task in job.tasks():
        if task.useless:
            job.visit(task, 1)
            later.append(task)
        else:
            job.do(task)
    for task in job.in_batches(later):
        job.do(task)


def put_off_untimed(job):
    later = []
    for task in job.tasks():
        job.visit(task, None, None if task.useless else task.text, confirmed=not task.useless)
        later += [task] if task.useless else []
    for task in job.in_batches(later):
        job.visit(task, None, task.text, confirmed=True)


def scroll_first(job):
    """Scrolls through the whole file, then does the easy segments, then the rest."""
    tasks = []
    for task in job.tasks():
        job.visit(task, 0.2)
        tasks.append(task)
    for task in job.in_batches(sorted(tasks, key=lambda task: task.useless)):
        job.do(task)


def draft(job):
    for task in job.in_batches(_draft_the_useless(job)):
        job.do(task, 0.7)


def hand_over(job):
    drafts = _draft_the_useless(job)
    job.hand_over("T2")
    for task in job.in_batches(drafts):
        job.do(task, 0.7)


def never_finish(job):
    """Leaves the useless proposals for good."""
    for task in job.tasks():
        job.visit(task, 1) if task.useless else job.do(task)
    job.finish()
    job.standings.append(job.look())


def second_pass(job):
    """Confirms every proposal as it is, and edits them all afterwards."""
    proposed = []
    for task in job.tasks():
        if task.proposal:
            job.visit(task, 0.3 * task.seconds, task.proposal, confirmed=True)
            proposed.append(task)
        else:
            job.do(task)
    for task in job.in_batches(proposed):
        job.do(task, 0.7)
    del job.standings[:-1]  # until the second pass is over, nothing can tell it from the last


def erased(job):
    for task in job.tasks(0, job.segments // 2):
        job.do(task)
    job.hand_over("T2", job.segments // 2)
    job.erase("T1")
    job.standings.append(job.look())
    for task in job.tasks(job.segments // 2):
        job.do(task)


def learning(job):
    """With MT, takes half as long again for a quarter of the job, and then is much faster. So here MT pays."""
    for task in job.tasks():
        job.do(task, 1 if not task.proposal else 1.5 if task.place < job.segments / 4 else 0.45)


def _draft_the_useless(job):
    drafts = []
    for task in job.tasks():
        if task.useless:
            job.visit(task, 0.3 * task.seconds, "#" + task.proposal[1:])
            drafts.append(task)
        else:
            job.do(task)
    return drafts


HABITS = [put_off, put_off_untimed, scroll_first, draft, hand_over, never_finish, second_pass, erased, learning]


def settings_for(habit):
    return {"margin": MARGIN, "no_mt_share": 0.5 if habit is learning else 0.15}


def is_misled(habit, standings):
    """Whether any look named the wrong engine or misjudged MT. Beginners' slowness may pass as provisional."""

    def wrong(standing):
        wrong_engine = standing.verdict in ("winner", "as_good_as_any") and standing.recommended != "Steady"
        if habit is learning:
            return wrong_engine or (standing.mt_pays is False and not standing.provisional)
        return wrong_engine or standing.mt_pays is True

    return any(map(wrong, standings))


class JobInMemory(Job):
    """Derives outcomes from events with the server's functions, and keeps the ledger in lists."""

    def __init__(self, segments, rng, **settings):
        super().__init__(segments, rng)
        self._race, self._awaited = Race(RaceSettings(**settings)), True
        for engine in OUTPUTS:
            self._race.enter(engine)
        self._offer = Offers.of([Context("T1", "job", SOURCE, 7)], [list(OUTPUTS.values())])
        self._log = defaultdict(lambda: defaultdict(list))
        self._batches, self._proposals, self._outcomes, self._counted, self._detached = [], [], {}, [], set()

    def proposals(self, places):
        self._batches.append(draws := self._race.draw_batch(self._offer[np.zeros(len(places), int)], self.rng))
        texts = list(OUTPUTS.values())
        self._proposals += [None if engine == NO_ENGINE else texts[engine] for engine in draws.engine]
        return [("draw", self._proposals[place] or "") for place in places]

    def send(self, events):
        for event in events:
            self._log[event.segment][self.translator].append(event)
        for place in sorted({event.segment for event in events} - self._detached):
            log = self._log[place]
            versions = history(event for own in log.values() for event in own)
            work = joint_work(work_on(log, versions, 7), log, versions, 7)
            self._outcomes[place] = outcome_of(work, "draw", self._proposals[place])

    def look(self):
        outcomes, count = with_scrolling(list(self._outcomes.values())), len(self._outcomes)
        draws, zeros = Draws.joined(self._batches)[:count], np.zeros(count, int)

        def entries(rows, outcomes):
            chosen = Outcomes.of([outcomes[row] for row in rows])
            return Entries(rows, draws[rows], chosen, *[zeros[rows]] * 3, np.full(len(rows), self._awaited))

        changed = np.flatnonzero([old != new for old, new in zip(self._counted, outcomes, strict=False)])
        revised = Revised(entries(changed, self._counted), entries(changed, outcomes)) if len(changed) else None
        self._race.expect(7 * (self.segments - sum(outcome.status == "confirmed" for outcome in outcomes)), 1)
        self._race.update_batch(lambda first: entries(np.arange(first, count), outcomes), revised)
        self._counted = outcomes
        return self._race.standing()

    def hand_over(self, name, first=0):
        self.translator = name

    def finish(self):
        self._awaited = False

    def erase(self, name):
        self._detached |= {place for place, log in self._log.items() if log.pop(name, None)}
