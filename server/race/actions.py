"""Reading the race, and planning it."""

from typing import Annotated

from msgspec import Meta

from broker.race import Plan, Standing
from postedit.errors import InputError
from server.core.actions import Scope, action
from server.race.state import race_of, words_left


@action(reads=True)
def standing(scope: Scope) -> Standing:
    """Show the race: the verdict, each engine's interval and every decision."""
    with scope.reading() as (db, project):
        return race_of(db, project.trial).standing()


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
        return race.plan(words_left(db, project.trial) if words is None else words)
