"""Ranking a trial's engines against a memory, and starting the trial from the result."""

from decimal import Decimal
from typing import Annotated, Any

from msgspec import Meta
from sqlmodel import Session

from broker.spec import EngineSpec
from postedit.errors import InputError
from postedit.files import UserFile
from server.core.actions import Done, Scope, action
from server.core.steering import must_steer
from server.engines import rights
from server.engines.outputs import usable_spec
from server.engines.roster import current_engines, engine_named
from server.engines.shortlist.tables import ShortlistRun
from server.race.state import changing_race
from server.store.tables import Project

_DEED = "shortlist its engines"


@action()
def plan_shortlist(
    scope: Scope,
    *,
    memory: Annotated[UserFile | None, Meta(description="A TMX or table. By default the job's own memory.")] = None,
    sample: Annotated[int, Meta(ge=1, le=10_000, description="How many sentences.")] = 1000,
    engines: Annotated[list[str] | None, Meta(description="By default, all that may have the job's text.")] = None,
) -> Done:
    """Sample a memory for a shortlist of the trial's engines, and work out the cost. Nothing is sent yet."""
    from server.engines.shortlist.running import Turn, refuse_ended
    from server.engines.shortlist.status import candidates, status_of

    with scope.writing() as (db, project):
        must_steer(db, scope.account, project.trial, _DEED)
        refuse_ended(project)
        if status_of(db, project).state in ("running", "stopping"):
            raise InputError("A shortlist is running. Stop it first, or wait for it.")
        names = candidates(db, project) if engines is None else _named(db, project, engines)
        if len(names) < 2:
            raise InputError("A shortlist needs at least two of the trial's engines.", field="engines")
        specs = [str(usable_spec(project, engine_named(db, project.trial, name))) for name in names]
        run = db.get(ShortlistRun, project.id) or ShortlistRun(project_id=project.id, state="", memory="", specs=[])
        run.plan, run.memory, run.specs = run.plan + 1, memory.name if memory else "", specs
        run.sample = run.costs = run.result = None
        turn = Turn(scope.services, run, "sampling")
        db.add(run)
    turn.start_sampling(memory, sample)
    return Done("Working out the cost. Nothing is sent until you run the shortlist.")


@action()
def run_shortlist(
    scope: Scope, *, plan: Annotated[int | None, Meta(description="Refuse if `shortlist` has another by now.")] = None
) -> Done:
    """Have the engines translate the sample, in the background. Run it again to ask for what is still missing."""
    from server.engines.shortlist.answers import refuse_beyond_cap
    from server.engines.shortlist.running import Turn, refuse_ended
    from server.engines.shortlist.status import planned_specs, status_of

    with scope.writing() as (db, project):
        must_steer(db, scope.account, project.trial, _DEED)
        refuse_ended(project)
        status = status_of(db, project)
        if status.state in ("running", "stopping"):
            raise InputError("The shortlist is running already.")
        if not status.costs or plan not in (None, status.plan):
            raise InputError("Look at the shortlist's cost first: it has changed, or has not been worked out yet.")
        run = db.get_one(ShortlistRun, project.id)
        for spec in planned_specs(db, project, run):
            rights.check_spending(scope.account, spec)
        refuse_beyond_cap(db, project, sum((Decimal(str(cost.most or 0)) for cost in status.costs), Decimal(0)))
        turn = Turn(scope.services, run, "running")
    turn.start_translating()
    return Done("The shortlist is running.")


@action()
def stop_shortlist(scope: Scope) -> Done:
    """Send no more of the sample. What has been translated is kept and ranked."""
    with scope.writing() as (db, project):
        must_steer(db, scope.account, project.trial, _DEED)
        run = db.get(ShortlistRun, project.id)
        if run is None or run.state != "running":
            return Done("No shortlist is running.")
        run.state = "stopping"
    return Done("The shortlist stops once the calls under way are answered.")


@action(reads=True)
def shortlist(scope: Scope) -> Any:
    """The shortlist's state, cost, progress and result."""
    from server.engines.shortlist.status import status_of

    with scope.reading() as (db, project):
        return status_of(db, project)


@action()
def start_from_shortlist(
    scope: Scope, *, keep: Annotated[list[str] | None, Meta(description="By default, those that it keeps.")] = None
) -> Done:
    """Take the other engines out of the race, and give the likely winners more of the first draws."""
    from reports.output.tables import listed
    from server.engines.shortlist.status import status_of

    with scope.writing() as (db, project), changing_race(db, project.trial) as race:
        must_steer(db, scope.account, project.trial, _DEED)
        status = status_of(db, project)
        if status.busy or not (result := status.result) or not result.yardstick:
            raise InputError("There is no finished shortlist to start from.")
        if project.trial.opened:
            raise InputError("Work has begun, so it is too late to start from a shortlist. Take engines out instead.")
        present = {engine.name: engine.fingerprint for engine in current_engines(db, project.trial)}
        for spec in map(EngineSpec.parse, db.get_one(ShortlistRun, project.id).specs):
            if present.get(spec.name, spec.fingerprint) != spec.fingerprint:
                raise InputError(f"{spec.name} no longer translates as it did in the shortlist. Make a new one.")
        kept = [row.engine for row in result.engines if row.keep] if keep is None else _named(db, project, keep)
        race.seed(result.expected(), {row.engine for row in result.engines} - (present.keys() & kept))
        return Done(f"The trial starts with {listed(race.surviving, 10)}.")


def _named(db: Session, project: Project, names: list[str]) -> list[str]:
    """As the trial spells them, each once. A form sends an empty name, so that no ticks is not the default."""
    return list(dict.fromkeys(engine_named(db, project.trial, name).name for name in names if name))
