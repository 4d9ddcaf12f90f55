import msgspec
import numpy as np
from msgspec.structs import replace

from broker.race import Context, Draw, Opened, Outcome, Race, RaceSettings, Revision
from postedit.observations import NO_MT


class Desk:
    """Drives a race as a server does: through stored bytes, one draw at a time."""

    def __init__(self, distances, prices=(), **settings):
        self.race = Race(RaceSettings(**{"no_mt_share": 0, **settings}))
        self.distances, self.seconds, self.discard_rates = dict(distances), {}, {}
        for engine in distances:
            self.race.enter(engine, dict(prices).get(engine, 0))
        self.rng, self.opened, self.revisions, self.file = np.random.default_rng(0), [], [], 0

    def draw(self, outputs=None):
        outputs = outputs or {engine: f"Text of {engine}" for engine in self.race.drawable}
        draw = self.race.draw(Context("T1", "manual", "Start the pump.", 3), outputs, self.rng)
        return msgspec.json.decode(msgspec.json.encode(draw), type=Draw)

    def outcome(self, arm):
        seconds = self.seconds[arm] * self.rng.lognormal(0, 0.2) if self.seconds else None
        if arm == NO_MT:
            return Outcome(None, seconds, None)
        discarded = bool(self.rng.random() < self.discard_rates[arm]) if self.discard_rates else None
        return Outcome(self.distances[arm] + self.rng.uniform(-0.05, 0.05), seconds, discarded)

    def open(self, draw, outcome):
        self.opened.append(Opened(len(self.opened), draw, outcome, self.file))

    def revise(self, opened, outcome):
        self.opened[opened.number] = replace(opened, outcome=outcome)
        self.revisions.append(Revision(self.opened[opened.number], opened.outcome))

    def update(self):
        decisions = self.race.update(lambda first: self.opened[first:], self.revisions)
        self.race, self.revisions = Race.loads(self.race.dumps()), []
        return decisions

    def work(self, segments, outputs=None):
        for start in range(0, segments, 20):
            for _ in range(min(20, segments - start)):
                draw = self.draw(outputs)
                self.open(draw, self.outcome(draw.arm))
            self.update()
        return self.race.standing()

    def finish(self):
        while not self.race.settled:
            assert len(self.opened) < 3000, self.race.standing().sentence
            self.work(20)
        return self.race.standing()

    def kinds(self):
        return [(decision.kind, decision.arm) for decision in self.race.standing().decisions]
