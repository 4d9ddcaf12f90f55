"""Planning the race, and watching its verdict."""

from typing import Annotated

from msgspec import Meta

from broker.race import Plan
from postedit.errors import InputError
from server.core.actions import Done, Scope, action
from server.core.steering import must_steer
from server.race.state import changing_race, race_of, words_left


@action(reads=True)
def plan(
    scope: Scope,
    *,
    words: Annotated[int, Meta(ge=0, le=10**9, description="Without it, those left in this job.")] | None = None,
) -> Plan:
    """Estimate the words that a verdict still needs, and what so many words can show."""
    with scope.reading() as (db, project):
        race = race_of(db, project.trial)
        if not race.engines:
            raise InputError("Add the engines first: the plan depends on how many there are.")
        if project.trial.ended and words is None:
            return Plan(0, None, None, None, None, None, ["The trial has ended, so no more work is measured."])
        return race.plan(words_left(db, project.trial) if words is None else words)


@action()
def set_watching(
    scope: Scope, *, watch: Annotated[bool, Meta(description="Keep small shares for the nearest rival and no MT.")]
) -> Done:
    """Say whether the trial watches its verdict. If not, the recommended engine gets every segment."""
    with scope.writing() as (db, project):
        must_steer(db, scope.account, project.trial)
        with changing_race(db, project.trial) as race:
            race.set_watching(watch)
    if watch:
        return Done("After a verdict, a few segments go to the nearest rival or without MT, to check that it holds.")
    return Done("The trial no longer watches its verdict, and will not notice if the engine gets worse.")
