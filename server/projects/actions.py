"""Starting, setting up, continuing and ending a project."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct
from sqlmodel import col, delete
from werkzeug.exceptions import Forbidden

from broker.race import Race, RaceSettings
from broker.spec import EngineSpec
from postedit.errors import InputError
from postedit.events import Level
from postedit.files import UserFile
from postedit.formats import read_job
from postedit.languages import language_tag
from postedit.protocol import MAX_LOOK_AHEAD
from server.core import access
from server.core.actions import Done, Name, Number, Scope, action
from server.engines.outputs import engines_of, refuse_unfit
from server.engines.roster import engine_named, enter_engine
from server.files import intake
from server.files.memory import add_memory, best_matches, read_memory
from server.race.continuation import continuable, has_begun
from server.race.state import pending_of, race_of, replace_race
from server.race.tables import RaceState
from server.segments import versioning
from server.store.columns import now_ms
from server.store.tables import Manages, Project, Segment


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
    return [
        ProjectSummary(p.id, p.name, p.client, p.source_lang, p.target_lang, p.ended_at is not None)
        for p in access.projects_of(scope.db, scope.account)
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
    client: Name = "",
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
        client=client.strip(),
        source_lang=language_tag(source_lang),
        target_lang=language_tag(target_lang),
        effort=effort,
        level=level,
        match_threshold=match_threshold,
        local_only=local_only,
    )
    race = Race(
        RaceSettings(risk=risk, margin=margin, time_margin=time_margin, no_mt_share=no_mt_share, measure=measure)
    )
    jobs = intake.read_uploads(files or [], project)
    pairs = read_memory(memory, project) if memory else []
    matches = best_matches(pairs, intake.sources_of(jobs))
    db = scope.db
    db.add(project)
    db.flush()
    db.add_all(
        [
            RaceState(project_id=project.id, state=race.dumps()),
            Manages(account_id=scope.account.id, project_id=project.id),
        ]
    )
    add_memory(db, project, pairs, matches)
    intake.add_files(db, project, jobs, matches, replace_targets)
    scope.known = project
    return Done(f"Created project {project.id}, “{project.name}”.", project=project.id)


@action()
def configure(
    scope: Scope,
    *,
    name: Name | None = None,
    client: Name | None = None,
    level: Level | None = None,
    idle_seconds: Annotated[int, Meta(ge=5, le=3600, description="The longest gap that counts as work.")] | None = None,
    look_ahead: Annotated[int, Meta(ge=1, le=MAX_LOOK_AHEAD, description="Proposals held in advance.")] | None = None,
    keystroke_days: Annotated[int, Meta(ge=1, le=3650, description="How long keystrokes are kept.")] | None = None,
    local_only: bool | None = None,
    spending_cap: Annotated[str, Meta(description="An amount, or none.")] | None = None,
    share_text: Annotated[bool, Meta(description="Let vendors see the client's text.")] | None = None,
) -> Done:
    """Change a project's settings. Those not given stay."""
    project = scope.project
    if spending_cap is not None and not re.fullmatch(r"none|[0-9]{1,12}([.,][0-9]{1,2})?", spending_cap):
        raise InputError("The spending cap must be an amount such as 250 or 19.50, or “none”.")
    retimed = idle_seconds not in (None, project.idle_seconds)
    given = {
        "name": name,
        "client": client,
        "level": level,
        "idle_seconds": idle_seconds,
        "look_ahead": look_ahead,
        "keystroke_days": keystroke_days,
        "local_only": local_only,
        "share_text": share_text,
    }
    project.sqlmodel_update({setting: value for setting, value in given.items() if value is not None})
    if spending_cap is not None:
        project.spending_cap = None if spending_cap == "none" else spending_cap.replace(",", ".")
    for engine in engines_of(scope.db, project):
        refuse_unfit(project, EngineSpec.parse(engine.spec))
    if retimed:
        versioning.rebuild(scope.db, project)
    project.revision += 1
    return Done("Saved the settings.")


@action()
def end_trial(
    scope: Scope, *, engine: Annotated[str, Meta(description="The engine to go on with. Without it, no MT.")] = ""
) -> Done:
    """End the trial and let the job go on with one engine or none. Nobody is interrupted."""
    project = scope.project
    project.final_engine = engine_named(scope, engine).name if engine else None
    project.ended_at = project.ended_at or now_ms()
    project.epoch += 1
    project.revision += 1
    return Done(f"The trial has ended. The job goes on with {project.final_engine or 'no MT'}.")


@action()
def delete_project(scope: Scope, *, name: Annotated[str, Meta(description="Its name, as a safeguard.")]) -> Done:
    """Delete a project with all its text and measurements, for good."""
    project = scope.project
    if name.strip() != project.name:
        raise InputError(f"Nothing was deleted: the project's name is “{project.name}”.")
    scope.db.exec(delete(Segment).where(col(Segment.project_id) == project.id))
    scope.db.delete(project)
    return Done(f"Deleted “{name}”.")


@action()
def continue_trial(scope: Scope, *, earlier: Annotated[Number, Meta(description="The earlier project's id.")]) -> Done:
    """Go on with an earlier project's trial: its engines, evidence and settings. New engines challenge its winner."""
    db, project = scope.db, scope.project
    if has_begun(db, project):
        raise InputError("Proposals have been drawn in this project, so it has a trial of its own. Make a new project.")
    before = next((found for found in continuable(db, scope.account, project) if found.id == earlier), None)
    if before is None:
        raise InputError(f"You have no other project {earlier} with this language pair and kind of post-editing.")
    added = _add_engines_of(scope, before)
    race = race_of(db, before)
    decision = race.carry_over(pending_of(db, before, race.frozen), before.name)
    for arm in race_of(db, project).standing().arms:
        race.enter(arm.engine, arm.price)
    replace_race(db, project, race)
    project.simulated |= before.simulated
    lacking = [spec.name for spec in added if spec.kind == "file" and spec.name in race.surviving]
    warning = f"Upload this job's outputs for {', '.join(lacking)}." if lacking else ""
    return Done(decision.sentence, warning=warning)


def _add_engines_of(scope: Scope, earlier: Project) -> list[EngineSpec]:
    """Pruned ones too, so that the manager can put them back. Gives those that this project lacked."""
    own = {engine.name.casefold(): engine for engine in engines_of(scope.db, scope.project)}
    added = []
    for engine in engines_of(scope.db, earlier):
        if namesake := own.get(engine.name.casefold()):
            same = namesake.fingerprint == engine.fingerprint or (namesake.uploaded and engine.uploaded)
            if not same or namesake.name != engine.name:
                raise InputError(
                    f"{namesake.name} is set up differently in “{earlier.name}”, so its evidence cannot be carried "
                    "over. A new version needs a name of its own."
                )
            continue
        spec = EngineSpec.parse(f"{engine.name}=file" if engine.uploaded else engine.spec)
        if spec.needs_administrator and not scope.account.administrator:
            raise Forbidden(f"{spec.name} has an address, a path or a key. Ask an administrator to add it here first.")
        enter_engine(scope, spec)
        added.append(spec)
    return added
