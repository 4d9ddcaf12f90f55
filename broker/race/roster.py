"""Changes the field at the manager's word."""

from msgspec.structs import replace

from broker.race import standing
from broker.race.batches import Column
from broker.race.decisions import put_back, reopen
from broker.race.estimates import Estimates
from broker.race.records import MAX_ENGINES, Decision
from broker.race.state import Entrant, State
from postedit.errors import InputError
from postedit.observations import NO_MT


def enter(state: State, name: str, price: float) -> None:
    if name == NO_MT:
        raise InputError("An engine needs a name.")
    place = len(state.entrants) if len(state.entrants) < MAX_ENGINES else _retire_one(state)
    if state.result:
        for entrant in state.entrants:
            entrant.past = entrant.pruned is not None
    column = Column(place - MAX_ENGINES if place < len(state.entrants) else None)
    state.entrants[place : place + 1] = [Entrant(name, price, entered=state.epoch + 1)]
    state.retired = [arm for arm in state.retired if arm.engine != name]
    for evidence in state.versions:
        evidence.admit(column)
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
