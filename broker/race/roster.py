"""Changes the field at the manager's word."""

from collections.abc import Collection, Mapping

import numpy as np
from msgspec.structs import replace

from broker.race import standing
from broker.race.batches import Column
from broker.race.decisions import put_back, reopen
from broker.race.estimates import Estimates
from broker.race.records import MAX_ENGINES, Decision
from broker.race.seeding import risk_weights
from broker.race.state import Entrant, State
from postedit.errors import InputError
from postedit.observations import NO_MT


def enter(state: State, name: str, price: float) -> None:
    if name == NO_MT:
        raise InputError("An engine needs a name.")
    place = len(state.entrants) if len(state.entrants) < MAX_ENGINES else _retire_one(state)
    if state.result:
        state.forget_seed()
        for entrant in state.entrants:
            entrant.past = entrant.pruned is not None
    column = Column(place - MAX_ENGINES if place < len(state.entrants) else None)
    # With the least weight, a latecomer adds no more risk than it does to an even split.
    weight = min((entrant.weight for entrant in state.entrants), default=1.0)
    state.entrants[place : place + 1] = [Entrant(name, price, entered=state.epoch + 1, weight=weight)]
    state.retired = [arm for arm in state.retired if arm.engine != name]
    for evidence in state.versions:
        evidence.admit(column)
    _change_field(state)


def seed(state: State, behind: Mapping[str, float], left_out: Collection[str]) -> None:
    """Start from a shortlist, in place of any earlier one. An engine that `behind` lacks is taken to be average."""
    if state.opened:
        raise InputError("Work has begun, so it is too late to start from a shortlist.")
    field = [e for e in state.entrants if e.name not in left_out and (e.name in behind or not e.pruned)]
    if not field:
        raise InputError("Keep at least one engine.")
    average = float(np.mean([behind[entrant.name] for entrant in field if entrant.name in behind] or 0))
    expected = np.array([behind.get(entrant.name, average) for entrant in field]) - average
    weights = risk_weights(expected)
    for entrant in state.entrants:
        if entrant.name in left_out and not entrant.pruned:
            entrant.pruned, entrant.kept = "withdrawn", False
            state.record(Decision(entrant.name, "withdrawn", f"The shortlist left {entrant.name} out.", 0))
        entrant.expected, entrant.weight, entrant.past = 0.0, float(weights.min()), entrant not in field
    for entrant, gap, weight in zip(field, expected, weights, strict=True):
        entrant.expected, entrant.weight = float(gap), float(weight)
        if entrant.pruned:
            put_back(state, entrant, f"{entrant.name} is back, from the shortlist.")
    _change_field(state)


def withdraw(state: State, engine: int) -> Decision:
    """Take an engine out. Those that it had beaten come back, since one of them may be the best of the rest."""
    entrant = state.entrants[engine]
    verdict_stands = state.chosen not in (None, engine)
    beaten = [other for other in state.entrants if other.beaten_by == entrant.name and not verdict_stands]
    if state.surviving() == [engine] and not beaten:
        raise InputError(f"{entrant.name} is the last engine in the race. Add another first, or end the trial.")
    entrant.pruned, entrant.beaten_by, entrant.kept = "withdrawn", None, False
    sentence = f"The manager took {entrant.name} out."
    decision = state.record(Decision(entrant.name, "withdrawn", sentence, state.evidence.segments))
    for other in beaten:
        put_back(state, other, f"{other.name} is back, because it had lost to {entrant.name}, which was taken out.")
    if beaten or engine == state.chosen:
        _change_field(state)
    return decision


def restore(state: State, engine: int) -> Decision:
    """Put an engine back for good."""
    entrant, in_field = state.entrants[engine], engine in state.field()
    entrant.kept = True
    sentence = f"The manager put {entrant.name} back. It stays until the manager takes it out."
    decision = put_back(state, entrant, sentence)
    if not in_field:
        _change_field(state)
    return decision


def _retire_one(state: State) -> int:
    """Free the column of the engine that has been out for longest, preferring one that no longer matters."""
    last_decided = {decision.arm: place for place, decision in enumerate(state.decisions)}
    out, field = [index for index, entrant in enumerate(state.entrants) if entrant.pruned], state.field()
    if not out:
        raise InputError(f"At most {MAX_ENGINES} engines can be in a race at once. Take one out first.")
    engine = min(out, key=lambda index: (index in field, last_decided[state.entrants[index].name]))
    state.retired.append(replace(standing.arms(Estimates(state))[engine], share=0.0, watched=False))
    if state.paying_engine == engine:
        state.mt_pays = state.paying_engine = None
    return engine


def _change_field(state: State) -> None:
    """The question is a new one, and each bound has another share of the risk."""
    reopen(state)
    for evidence in state.versions:
        evidence.case.effort.reset(state.risks.effort)
        evidence.case.discards.reset(state.risks.discards)
