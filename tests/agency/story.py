"""What all steps share: the jobs, the dice, and the invariants that follow each step."""

from itertools import count
from random import Random
from string import ascii_lowercase

from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.agency import invariants
from tests.agency.office import DAY, MINUTE

SEEDS = st.integers(0, 2**32)
_EVERYDAY = []


def rare_step(method):
    """A rule that acts on one job, draws its details from a seed, and returns what came of it, if anything."""

    def run(self, seed):
        self.dice, self.steps = Random(f"{seed} {self.steps}"), self.steps + 1
        self.clock.now += self.dice.choice([MINUTE, 5 * MINUTE, 90 * MINUTE, DAY // 2])
        # Hypothesis leaves rules out of each story, so the one that it picks may have nothing to act on.
        for kind in method, *self.dice.sample(_EVERYDAY, len(_EVERYDAY)):
            if outcome := kind(self, self.pick(self.jobs.values())):
                self.tally[kind.__name__, outcome] += 1
                break

    run.__name__ = method.__name__
    return rule(seed=SEEDS)(run)


def step(method):
    """As `rare_step`, and it may stand in for one that has nothing to act on."""
    _EVERYDAY.append(method)
    return rare_step(method)


class Story(RuleBasedStateMachine):
    def __init__(self, office, tally):
        super().__init__()
        self.office, self.clock, self.tally = office, office.clock, tally
        self.steps, self.numbers = 0, count(1)
        self.jobs, self.sights, self.checked = {}, {}, {}
        self.editors, self.copies = {}, []
        self.touched = {}
        """By job, the segments to read again. A job is here if the server has been asked to change it."""

    def chance(self, share):
        return self.dice.random() < share

    def pick(self, options):
        options = list(options)
        return self.dice.choice(options) if options else None

    def some(self, options, most=3):
        return self.dice.sample(options, min(len(options), self.dice.randint(1, most)))

    def translator(self, job):
        """Mostly someone who has work in it."""
        busy = [who for who in job.tokens if job.share(who) and who not in job.finished]
        return self.pick(busy if busy and self.chance(0.85) else job.tokens)

    def new_text(self, there=""):
        """A correction of what is there, or a text that is like no other."""
        if there and self.chance(0.5):
            return f"{there} {next(self.numbers)}"
        return "".join(self.dice.choices(ascii_lowercase, k=12)) + str(next(self.numbers))

    def tell(self, job, what):
        note(f"  {job.name}: {what}")

    def do(self, job, action, **fields):
        self.touch(job)
        self.tell(job, f"{action} { ({key: value for key, value in fields.items() if not isinstance(value, tuple)}) }")
        return self.office.do(action, job.project, **fields)

    def touch(self, job, places=()):
        self.touched.setdefault(job.name, set()).update(places)

    def touch_everything(self):
        for job in self.jobs.values():
            self.touch(job, range(len(job.segments)))

    def look(self, job, places=()):
        """Brings the model's view of the job up to date, for a step that has a reply to judge."""
        places = {*places, *self.touched.pop(job.name, ())}
        self.sights[job.name] = invariants.look(self.office, job, places, self.sights.get(job.name))

    @invariant()
    def all_is_accounted_for(self):
        for job in self.jobs.values():
            if job.name in self.touched:
                self.look(job)
            if self.checked.get(job.name) is not self.sights[job.name]:
                invariants.check(job, self.sights[job.name])
                self.checked[job.name] = self.sights[job.name]
