"""Listing trials, and joining, naming, leaving and ending one."""

from typing import Annotated

import msgspec
from msgspec import Meta
from sqlmodel import Session, col

from postedit.errors import InputError
from postedit.files import UserFile
from reports.output.tables import counted
from server.core import access
from server.core.actions import Done, Name, Number, Question, Scope, action
from server.core.pooling import kind_of
from server.core.steering import count_projects, is_shared, must_steer
from server.engines.roster import engine_named
from server.race.continuation import has_begun
from server.race.state import changing_race, feed, race_of
from server.store import lock_project, lock_trial
from server.store.columns import now_ms
from server.store.tables import Account, Project, Trial
from server.trials import briefing, listing, membership, names
from server.trials.attention import concerns
from server.trials.portfolio import portfolio_rows, workbook


@action(reads=True, on_project=False)
def trials(scope: Scope) -> list[listing.TrialSummary]:
    """List the trials that your projects are in, each with its verdict."""
    with scope.view() as db:
        return listing.summaries(db, scope.account)


@action(reads=True, on_project=False)
def portfolio(scope: Scope) -> UserFile:
    """Download the engine to use for each language pair and content type, and all trials, as xlsx."""
    with scope.view() as db:
        summaries = listing.summaries(db, scope.account)
        rows = portfolio_rows(db, scope.account, summaries, concerns(scope.services, db, scope.account))
    return UserFile("portfolio.xlsx", workbook(rows, summaries))


@action()
def name_trial(scope: Scope, *, name: Name) -> Done:
    """Name or rename the project's trial. Any manager can then put jobs into it by that name."""
    with scope.writing() as (db, project):
        must_steer(db, scope.account, project.trial, "rename it")
        names.give_name(db, project.trial, name.strip())
    return Done(f"The trial is named “{name.strip()}”. Later jobs join it by that name.")


@action()
def join_trial(scope: Scope, *, trial: Annotated[Name, Meta(description="Its name. It is started if new.")]) -> Done:
    """Move a project that has not begun into a named trial. One that has ended is taken up again."""
    with scope.reading() as (db, project):
        wanted = names.find(db, scope.account, trial.strip(), project)
    with scope.writing([wanted.id] if wanted else []) as (db, project):
        settings = race_of(db, project.trial).settings
        joined = membership.trial_for(db, scope.account, project, trial.strip(), settings)
        return _moved(db, scope.account, project, joined)


@action()
def continue_trial(scope: Scope, *, earlier: Annotated[Number, Meta(description="The earlier project's id.")]) -> Done:
    """Join an earlier project's trial, with its engines, evidence and settings. New engines challenge its winner."""
    with scope.reading() as (db, project):
        before = access.managed_project(db, scope.account, earlier)
    if before is None or before.id == project.id or kind_of(before) != kind_of(project):
        raise InputError(f"You have no other project {earlier} with this language pair and kind of post-editing.")
    with scope.writing([before.trial_id]) as (db, project):
        own, trial = project.trial, lock_project(db, before.id).trial
        if own.id != trial.id:
            membership.refuse_begun(db, project)
            if count_projects(db, own) > 1 or membership.has_evidence(db, own):
                raise InputError(
                    "This project has joined another trial already, and two races cannot be added up. "
                    "To change trials, have it leave that one first."
                )
        return _moved(db, scope.account, project, trial)


@action()
def leave_trial(scope: Scope) -> Done:
    """Give a project that has not begun a trial of its own. Engines that other jobs use stay behind."""
    with scope.writing() as (db, project):
        if not is_shared(db, project.trial):
            return Done("This project has a trial of its own already.")
        own = membership.trial_for(db, scope.account, project, "", race_of(db, project.trial).settings)
        membership.move(db, scope.account, project, own)
    return Done("This project now has a trial of its own.")


def _ending(scope: Scope, *, engine: str, only_this_project: bool) -> Question | None:
    with scope.reading() as (db, project):
        if project.trial.ended or (project.ended_at and only_this_project):
            return None
        jobs = 1 if only_this_project else count_projects(db, project.trial, col(Project.ended_at).is_(None))
    return Question(
        f"End the trial for {'this job' if jobs == 1 else counted(jobs, 'job')}?",
        f"The work goes on with {engine or 'no MT'}, and is no longer measured. A job that has begun cannot come back "
        "into the trial.",
        "End the trial",
    )


@action(asks=_ending)
def end_trial(
    scope: Scope,
    *,
    engine: Annotated[str, Meta(description="The engine to go on with. Without it, no MT.")] = "",
    only_this_project: Annotated[bool, Meta(description="Let the trial's other jobs race on.")] = False,
) -> Done:
    """End the trial and let its jobs go on with one engine or none. Nobody is interrupted."""
    with scope.writing() as (db, project):
        trial, members = project.trial, [project]
        final_engine = engine_named(db, trial, engine).name if engine else None
        if not only_this_project:
            must_steer(db, scope.account, trial, "end it for all of them")
            # While it runs, jobs that left it earlier keep the engine that was chosen for them.
            members = [m for m in membership.projects_in(db, trial) if trial.ended or not m.ended_at or m is project]
        now = now_ms()
        for member in members:
            member.final_engine, member.ended_at = final_engine, member.ended_at or now
            member.epoch += 1
        hindered = sum(any(briefing.obstacles(db, member)) for member in members)
        # A trial with a name waits for later jobs, even if none is racing now.
        goes_on = only_this_project and (trial.name or count_projects(db, trial, col(Project.ended_at).is_(None)))
        if not goes_on:
            trial.ended, trial.final_engine = True, final_engine
            with changing_race(db, trial) as race:
                feed(db, trial, race)
    jobs = "The job goes" if len(members) == 1 else f"Its {len(members):,} jobs go"
    return Done(
        f"The trial has ended{' for this project' if goes_on else ''}. {jobs} on with {final_engine or 'no MT'}.",
        warning=f"{final_engine} has no outputs or is not allowed in {counted(hindered, 'job')}." if hindered else "",
    )


@action(
    on_project=False,
    administrator=True,
    asks=Question("Delete the trial?", "Its engines and all its evidence go for good.", "Delete for good"),
)
def delete_trial(scope: Scope, *, trial: Annotated[Number, Meta(description="Its id.")]) -> Done:
    """Delete a trial whose projects are all gone, with its engines and evidence, for good."""
    with scope.transaction() as db:
        if (found := lock_trial(db, trial)) is None:
            raise InputError(f"There is no trial {trial}.")
        if projects := count_projects(db, found):
            raise InputError(f"Nothing was deleted: the trial still has {counted(projects, 'project')}.")
        db.delete(found)
    return Done(f"Deleted the trial “{found.name}”.")


def _moved(db: Session, account: Account, project: Project, trial: Trial) -> Done:
    if trial.id == project.trial_id and (not project.ended_at or has_begun(db, project)):
        return Done("This project is in that trial already.")
    own_settings, own_cap = race_of(db, project.trial).settings, project.trial.spending_cap
    cap_before = trial.spending_cap
    membership.move(db, account, project, trial)
    warnings = list(briefing.warnings(db, project))
    if differences := briefing.differences(race_of(db, trial).settings, msgspec.structs.asdict(own_settings)):
        warnings.append(f"The trial's settings now apply: {differences}.")
    if not own_cap == cap_before == trial.spending_cap:
        warnings.append(f"The spending cap for all of its jobs together is {trial.spending_cap or 'none'}.")
    return Done(briefing.welcome(db, project) or "The trial goes on.", warning=" ".join(warnings))
