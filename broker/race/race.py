"""The race as its callers see it."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Self, TypeVar

import numpy as np
from msgspec.structs import replace

from broker.race import counting, decisions, drawing, planning, roster, standing, storage
from broker.race.batches import NO_ENGINE, Draws, Entries, Offers, Outcomes
from broker.race.estimates import Estimates
from broker.race.evidence import Evidence
from broker.race.records import Context, Decision, Draw, Opened, RaceSettings, Revision, Standing
from broker.race.state import State
from postedit.errors import InputError
from postedit.observations import NO_MT

_SEGMENTS_AT_ONCE = 2000
_Item = TypeVar("_Item")


class Race:
    def __init__(self, settings: RaceSettings | None = None) -> None:
        self._state = State(settings or RaceSettings(), Evidence.new())
        self._estimates: Estimates | None = None

    def dumps(self) -> bytes:
        return storage.dumps(self._state)

    @classmethod
    def loads(cls, data: bytes) -> Self:
        race = cls()
        race._state = storage.loads(data)
        return race

    @property
    def settings(self) -> RaceSettings:
        return self._state.settings

    @property
    def epoch(self) -> int:
        """Rises whenever the arms change."""
        return self._state.epoch

    @property
    def frozen(self) -> int:
        """The segments before this number are in the sums, and are read again only if they are revised."""
        return self._state.frozen

    @property
    def engines(self) -> list[str]:
        """In the order of a batch's columns."""
        return self._state.names

    @property
    def surviving(self) -> list[str]:
        return [self.engines[engine] for engine in self._state.surviving()]

    @property
    def drawable(self) -> list[str]:
        """The engines to ask: the survivors, and the rival that a verdict is watched against."""
        engines = self.engines
        return [engines[engine] for engine in self._state.drawable()]

    @property
    def chosen(self) -> str | None:
        """The recommended engine, while the race between engines is over."""
        return None if self._state.chosen is None else self.engines[self._state.chosen]

    @property
    def settled(self) -> bool:
        """Whether every question has its verdict."""
        state = self._state
        engines_settled = state.result is not None or len(state.field()) == 1
        return state.mt_pays is False or (engines_settled and bool(state.mt_pays or not state.no_mt_share))

    @property
    def no_mt_share(self) -> float:
        return self._state.no_mt_share

    @property
    def estimates(self) -> Estimates:
        if self._estimates is None:
            self._estimates = Estimates(self._state)
        return self._estimates

    def enter(self, engine: str, price: float = 0.0) -> None:
        """Add an engine at any time, or set its price. After a verdict, it challenges the recommended engine."""
        state = self._state
        if engine in self.engines:
            state.entrants[self.engines.index(engine)].price = float(price)
        elif any(arm.engine == engine for arm in state.retired):
            state.retired = [replace(arm, price=float(price)) if arm.engine == engine else arm for arm in state.retired]
        else:
            roster.enter(state, engine, float(price))
            self._decide()

    def seed(self, behind: Mapping[str, float], left_out: Collection[str] = ()) -> None:
        """Before a segment is opened, say how far each engine is expected to be behind in edit distance.

        That sets the first shares, and gives the likely winners more of the risk. It is never taken as evidence.
        Engines that are `left_out` take none of the risk, unless they are put back.
        """
        roster.seed(self._state, behind, left_out)
        self._decide()

    def overrule(self, engine: str, pruned: bool) -> Decision:
        """Take an engine out, or put it back for good. One that was retired comes back with no evidence."""
        if retired := next((arm for arm in self._state.retired if arm.engine == engine), None):
            if pruned:
                raise InputError(f"{engine} is out of the race already.")
            roster.enter(self._state, engine, retired.price)
        if engine not in self.engines:
            raise InputError(f"No engine in this race is named “{engine}”.")
        decision = (roster.withdraw if pruned else roster.restore)(self._state, self.engines.index(engine))
        self._decide()
        return decision

    def forget(self, engine: str) -> None:
        """Go on as if the engine had never entered. Only before anything is drawn, since draws go by its column."""
        before, self._estimates = self._state, None
        self._state = state = State(before.settings, Evidence.new(), epoch=before.epoch + 1, ended=before.ended)
        others = [entrant for entrant in before.entrants if entrant.name != engine]
        for entrant in others:
            roster.enter(state, entrant.name, entrant.price)
        state.retired = [arm for arm in before.retired if arm.engine != engine]
        if any(not entrant.pruned for entrant in others):  # or else those that were out come back
            state.entrants = others
            state.decisions = [decision for decision in before.decisions if decision.arm != engine]
        self._decide()

    def set_watching(self, watching: bool) -> None:
        state, share = self._state, self.no_mt_share
        state.settings = replace(state.settings, watch=watching)
        if self.no_mt_share != share:
            state.epoch += 1
        self._decide()

    def expect(self, words: int, files: int, ended: bool = False) -> None:
        """Say how much work is still to come, which a verdict also speaks for. The next update acts on it."""
        state, self._estimates = self._state, None
        state.words_left, state.files_left, state.ended = words, files, ended

    def draw(self, context: Context, outputs: Mapping[str, str], rng: np.random.Generator) -> Draw:
        """Choose among no MT and the drawable engines that answered. The race does not change."""
        return self.draw_each([context], [outputs], rng)[0]

    def draw_each(
        self, contexts: Sequence[Context], outputs: Sequence[Mapping[str, str]], rng: np.random.Generator
    ) -> list[Draw]:
        """As `draw`, for several segments in about the time of one."""
        engines, drawable, no_mt_share = self.engines, self.drawable, self.no_mt_share
        texts = [[own.get(engine) if engine in drawable else None for engine in engines] for own in outputs]
        draws, drawn = self.draw_batch(Offers.of(contexts, texts), rng), []
        for row, chances in enumerate((draws.chances() * (1 - no_mt_share)).tolist()):
            by_arm = zip([*engines, NO_MT], [*chances, no_mt_share], strict=True)
            arm = NO_MT if draws.engine[row] == NO_ENGINE else engines[draws.engine[row]]
            drawn.append(Draw(arm, {name: chance for name, chance in by_arm if chance}, self.epoch, draws.notes(row)))
        return drawn

    def update(self, read: Callable[[int], Iterable[Opened]], revisions: Iterable[Revision] = ()) -> list[Decision]:
        """Take in the work as it stands, and give the new decisions.

        `read` gives the opened segments from a number on, in order. `revisions` are all those whose outcomes have
        changed since the last update. Both are taken a part at a time, as a draw's notes are far smaller in arrays.
        """

        def entries(opened: Sequence[Opened]) -> Entries:
            return Entries.of([replace(each, draw=storage.current(each.draw)) for each in opened], len(self.engines))

        def read_entries(first: int) -> Entries:
            return Entries.joined([entries(part) for part in _parts(read(first))] or [entries([])])

        before, after, revised = [], [], None
        for part in _parts(revisions):
            before += [revision.before for revision in part]
            after.append(entries([revision.opened for revision in part]))
        if after:
            now = Entries.joined(after)
            after.clear()
            revised = counting.Revised(dataclasses.replace(now, outcomes=Outcomes.of(before)), now)
        return self.update_batch(read_entries, revised)

    def draw_batch(self, offers: Offers, rng: np.random.Generator) -> Draws:
        return drawing.draw(self.estimates, offers, rng)

    def update_batch(self, read: counting.Reader, revised: counting.Revised | None = None) -> list[Decision]:
        state, known = self._state, len(self._state.decisions)
        if not state.entrants:
            return []
        if revised:
            counting.revise(state, revised)
        if state.incomplete:
            storage.complete(state, read)
        counting.count(state, read)
        is_revised = revised is not None and not revised.before.unconfirmed.all()
        cause = "with revised segments" if is_revised else "with later segments"
        if state.chosen is not None and decisions.has_changed(estimates := Estimates(state), is_revised):
            decisions.raise_alarm(estimates)
            counting.start_case(state, estimates.suspicion.since, read)
            cause = "since the change"
        self._decide(cause, known)
        return state.decisions[known:]

    def standing(self) -> Standing:
        if not self.engines:
            return Standing("not_enough_data", "No engine has entered.", None, None, None, None, 0, 0, 0, [], [], [])
        return standing.standing(self.estimates)

    def plan(self, words: int) -> planning.Plan:
        """What a verdict is likely to need, and what this many more words can show. Needs an engine."""
        return planning.plan(self.estimates, words)

    def _decide(self, cause: str = "among the engines now in the race", known: int | None = None) -> None:
        state = self._state
        known = len(state.decisions) if known is None else known
        if state.entrants:
            self._estimates = decisions.decide(state, cause)
            standing.note_history(self._estimates, len(state.decisions) > known)


def _parts(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, _SEGMENTS_AT_ONCE)), [])
