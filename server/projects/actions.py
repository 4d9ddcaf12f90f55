"""Starting, setting up, continuing and ending a project."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct
from sqlalchemy import exists
from sqlmodel import col, delete

from broker.race import RaceSettings
from broker.spec import EngineSpec
from postedit.errors import InputError
from postedit.events import Level
from postedit.files import UserFile
from postedit.formats import read_job
from postedit.languages import language_tag
from postedit.protocol import MAX_LOOK_AHEAD
from server.clients.roster import client_named
from server.core import access
from server.core.actions import Done, Name, Number, Scope, action
from server.engines.outputs import engines_of, refuse_unfit, refuse_unpriced
from server.engines.roster import engine_named
from server.files import intake
from server.files.memory import add_memory, best_matches, read_memory
from server.race.continuation import continuable, has_begun
from server.race.state import race_of
from server.segments import versioning
from server.store import lock_project
from server.store.columns import now_ms
from server.store.tables import Linguist, Manages, Person, Project, Segment
from server.trials import membership


class ProjectSummary(Struct):
    id: int
    name: str
    client: str
    source_lang: str
    target_lang: str
    ended: bool


@action(reads=True, on_project=False)
def projects(scope: Scope) -> list[ProjectSummary]:
    """List your projects."""
    with scope.view() as db:
        return [
            ProjectSummary(p.id, p.name, p.client_name, p.source_lang, p.target_lang, p.ended_at is not None)
            for p in access.projects_of(db, scope.account)
        ]


@action(on_project=False)
def create_project(
    scope: Scope,
    *,
    name: Name,
    files: list[UserFile] | None = None,
    source_lang: Annotated[str, Meta(description="Needed if the files do not state it.")] = "",
    target_lang: Annotated[str, Meta(description="Needed if the files do not state it.")] = "",
    memory: Annotated[UserFile | None, Meta(description="A TMX file, for match bands.")] = None,
    trial: Annotated[Name, Meta(description="Join the trial of this name, or start it.")] = "",
    client: Annotated[Name, Meta(description="Made if new.")] = "",
    domain: Annotated[Name, Meta(description="The content type, such as legal.")] = "",
    effort: Literal["full", "light"] = "full",
    level: Annotated[Level, Meta(description="The most that is logged.")] = "timing",
    no_mt_share: Annotated[float, Meta(description="The fraction of segments that get no MT.")] = 0.15,
    match_threshold: Annotated[int, Meta(ge=50, le=102, description="Matches from here up stay out.")] = 75,
    risk: Annotated[float, Meta(description="The accepted chance of a wrong verdict.")] = 0.05,
    margin: Annotated[float, Meta(description="A difference in edit distance too small to matter.")] = 0.02,
    time_margin: Annotated[float, Meta(description="The same for a race on time, as a fraction.")] = 0.05,
    measure: Annotated[Literal["distance", "time"], Meta(description="What the engines race on.")] = "distance",
    local_only: Annotated[bool, Meta(description="Refuse engines that send text to others.")] = False,
    replace_targets: Annotated[bool, Meta(description="Put segments that have a target into the trial.")] = False,
) -> Done:
    """Create a project for one language pair."""
    if not (source_lang and target_lang):
        stated = [read_job(file) for file in files or ()]
        source_lang = source_lang or next((job.source_lang for job in stated if job.source_lang), "")
        target_lang = target_lang or next((job.target_lang for job in stated if job.target_lang), "")
    if not (source_lang and target_lang):
        unstated = " and ".join(side for side, lang in (("source", source_lang), ("target", target_lang)) if not lang)
        raise InputError(f"No file states the {unstated} language, so give it (to `trial`, with --from and --to).")
    project = Project(
        name=name.strip(),
        domain=domain.strip(),
        source_lang=language_tag(source_lang),
        target_lang=language_tag(target_lang),
        effort=effort,
        level=level,
        match_threshold=match_threshold,
        local_only=local_only,
    )
    settings = RaceSettings(risk=risk, margin=margin, time_margin=time_margin, no_mt_share=no_mt_share, measure=measure)
    jobs = intake.read_uploads(files or [], project)
    pairs = read_memory(memory, project) if memory else []
    matches = best_matches(pairs, intake.sources_of(jobs))
    with scope.transaction() as db:
        project.client = client_named(db, client)
        membership.enter(db, project, trial.strip(), settings)
        db.add(Manages(account_id=scope.account.id, project_id=project.id))
        add_memory(db, project, pairs, matches)
        intake.add_files(db, project, jobs, matches, replace_targets)
    scope.checked = project
    return Done(f"Created project {project.id}, “{project.name}”.", project=project.id)


@action()
def configure(
    scope: Scope,
    *,
    name: Name | None = None,
    client: Name | None = None,
    domain: Name | None = None,
    level: Level | None = None,
    idle_seconds: Annotated[int, Meta(ge=5, le=3600, description="The longest gap that counts as work.")] | None = None,
    look_ahead: Annotated[int, Meta(ge=1, le=MAX_LOOK_AHEAD, description="Proposals held in advance.")] | None = None,
    keystroke_days: Annotated[int, Meta(ge=1, le=3650, description="How long keystrokes are kept.")] | None = None,
    local_only: bool | None = None,
    spending_cap: Annotated[str, Meta(description="An amount for the whole trial, or none.")] | None = None,
    share_text: Annotated[bool, Meta(description="Let vendors see the client's text.")] | None = None,
) -> Done:
    """Change a project's settings. Those not given stay."""
    if spending_cap is not None and not re.fullmatch(r"none|[0-9]{1,12}([.,][0-9]{1,2})?", spending_cap):
        raise InputError("The spending cap must be an amount such as 250 or 19.50, or “none”.")
    with scope.writing() as (db, project):
        retimed = idle_seconds not in (None, project.idle_seconds)
        was_local_only = project.local_only
        given = {
            "name": name,
            "domain": domain,
            "level": level,
            "idle_seconds": idle_seconds,
            "look_ahead": look_ahead,
            "keystroke_days": keystroke_days,
            "local_only": local_only,
            "share_text": share_text,
        }
        project.sqlmodel_update({setting: value for setting, value in given.items() if value is not None})
        if spending_cap is not None:
            project.trial.spending_cap = None if spending_cap == "none" else spending_cap.replace(",", ".")
        if client is not None:
            project.client = client_named(db, client)
        alone = len(membership.projects_in(db, project.trial)) == 1
        for spec in (EngineSpec.parse(engine.spec) for engine in engines_of(db, project.trial)):
            refuse_unpriced(project.trial, spec)
            if alone:  # in a shared trial, a local-only project draws among the local engines
                refuse_unfit(project, spec)
        if project.local_only != was_local_only:
            project.epoch += 1
        if retimed:
            versioning.rebuild(db, project)
    return Done("Saved the settings.")


@action()
def end_trial(
    scope: Scope, *, engine: Annotated[str, Meta(description="The engine to go on with. Without it, no MT.")] = ""
) -> Done:
    """End the trial and let its jobs go on with one engine or none. Nobody is interrupted."""
    with scope.writing() as (db, project):
        final_engine = engine_named(db, project.trial, engine).name if engine else None
        for member in membership.projects_in(db, project.trial):
            member.final_engine, member.ended_at = final_engine, member.ended_at or now_ms()
        project.trial.epoch += 1
    return Done(f"The trial has ended. The job goes on with {final_engine or 'no MT'}.")


@action()
def delete_project(scope: Scope, *, name: Annotated[str, Meta(description="Its name, as a safeguard.")]) -> Done:
    """Delete a project with all its text and measurements, for good."""
    with scope.writing() as (db, project):
        if name.strip() != project.name:
            raise InputError(f"Nothing was deleted: the project's name is “{project.name}”.")
        db.exec(delete(Segment).where(col(Segment.project_id) == project.id))
        db.delete(project)
        db.flush()
        db.exec(delete(Linguist).where(~exists().where(col(Person.linguist_id) == Linguist.id)))
        membership.after_leaving(db, project.trial)
    return Done(f"Deleted “{name}”.")


@action()
def continue_trial(scope: Scope, *, earlier: Annotated[Number, Meta(description="The earlier project's id.")]) -> Done:
    """Join an earlier project's trial, with its engines, evidence and settings. New engines challenge its winner."""
    with scope.writing() as (db, project):
        before = access.managed_project(db, scope.account, earlier)
        if before and before.id != project.id and before.trial_id == project.trial_id:
            return Done(f"This project is in the trial of “{before.name}” already.")
        if has_begun(db, project):
            raise InputError(
                "Proposals have been drawn in this project, so it has a trial of its own. Make a new project."
            )
        if before is None or before not in continuable(db, scope.account, project):
            raise InputError(f"You have no other project {earlier} with this language pair and kind of post-editing.")
        membership.move(db, project, lock_project(db, before.id).trial)
        segments = race_of(db, project.trial).standing().segments
        return Done(
            f"The trial goes on from “{before.name}”, with the evidence of {segments:,} segments.",
            warning=membership.outputs_wanted(db, project),
        )
