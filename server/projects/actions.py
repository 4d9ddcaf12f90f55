"""Starting, setting up and deleting a project."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct
from sqlalchemy import exists
from sqlmodel import col, delete

from broker.race import RaceSettings
from broker.spec import EngineSpec
from postedit.eligibility import MATCH_THRESHOLD
from postedit.errors import InputError
from postedit.events import Level
from postedit.files import UserFile
from postedit.protocol import MAX_LOOK_AHEAD
from reports.vendor.rivals import ShowRivals
from server.clients import linking
from server.core import access
from server.core.actions import Done, Name, NameOrNothing, Question, Scope, action
from server.core.names import file_named, same_name
from server.core.prebuilt import forget_prebuilt
from server.core.steering import is_shared, must_steer
from server.engines import rights
from server.engines.outputs import refuse_unfit, refuse_unpriced
from server.engines.roster import current_engines
from server.files import archives
from server.files.memory import rematch
from server.projects import removal
from server.projects.creation import Order, create_projects, domain_spelt
from server.projects.languages import sorted_upload
from server.race import ledger
from server.race.state import race_of
from server.segments import versioning
from server.store.columns import now_ms
from server.store.tables import Linguist, Person, Segment
from server.trials import briefing, membership


class ProjectSummary(Struct):
    id: int
    name: str
    client: str
    source_lang: str
    target_lang: str
    ended: bool
    domain: str
    trial: int
    """The id of its trial."""


@action(reads=True, on_project=False)
def projects(scope: Scope) -> list[ProjectSummary]:
    """List your projects."""
    with scope.view() as db:
        return [
            ProjectSummary(
                p.id, p.name, p.client_name, p.source_lang, p.target_lang, bool(p.ended_at), p.domain, p.trial_id
            )
            for p in access.projects_of(db, scope.account)
        ]


def _race_setting(description: str, name: str) -> Meta:
    return Meta(description=f"{description}. Default: the trial's, or {getattr(RaceSettings(), name)} in a new one.")


@action(on_project=False)
def create_project(
    scope: Scope,
    *,
    name: Name,
    files: list[UserFile] | None = None,
    source_lang: Annotated[str, Meta(description="Needed if the files do not state it.")] = "",
    target_lang: Annotated[str, Meta(description="Needed if the files do not state it. Several: de,fr")] = "",
    memory: Annotated[UserFile | None, Meta(description="A TMX file, for match bands.")] = None,
    trial: Annotated[Name, Meta(description="Join the trial of this name, or start it.")] = "",
    client: Annotated[Name, Meta(description="Made if new. The job starts with its memory and glossary.")] = "",
    domain: Annotated[Name, Meta(description="The content type, such as legal.")] = "",
    effort: Literal["full", "light"] = "full",
    level: Annotated[Level, Meta(description="The most that is logged.")] = "timing",
    no_mt_share: Annotated[float, _race_setting("The fraction that gets no MT", "no_mt_share")] | None = None,
    match_threshold: Annotated[
        int, Meta(ge=50, le=102, description="Matches from here up stay out.")
    ] = MATCH_THRESHOLD,
    risk: Annotated[float, _race_setting("The accepted chance of a wrong verdict", "risk")] | None = None,
    margin: Annotated[float, _race_setting("An edit distance too small to matter", "margin")] | None = None,
    time_margin: Annotated[float, _race_setting("The same in time, as a fraction", "time_margin")] | None = None,
    measure: Annotated[Literal["distance", "time"], _race_setting("What the engines race on", "measure")] | None = None,
    local_only: Annotated[bool, Meta(description="Refuse engines that send text to others.")] = False,
    replace_targets: Annotated[bool, Meta(description="Put segments that have a target into the trial.")] = False,
) -> Done:
    """Create a project for each target language, all or none."""
    race = {"risk": risk, "margin": margin, "time_margin": time_margin, "no_mt_share": no_mt_share, "measure": measure}
    own = {"effort": effort, "level": level, "match_threshold": match_threshold, "local_only": local_only}
    order = Order(
        settings={"name": name.strip(), **own},
        race_settings={setting: value for setting, value in race.items() if value is not None},
        trial=trial.strip(),
        client=client,
        domain=domain,
        memory=memory,
        replace_targets=replace_targets,
    )
    return create_projects(scope, sorted_upload(files or [], source_lang, target_lang), order)


@action()
def configure(
    scope: Scope,
    *,
    name: Name | None = None,
    client: Annotated[NameOrNothing, Meta(description="Empty for none.")] | None = None,
    domain: Annotated[NameOrNothing, Meta(description="Empty for none.")] | None = None,
    level: Level | None = None,
    idle_seconds: Annotated[int, Meta(ge=5, le=3600, description="The longest gap that counts as work.")] | None = None,
    look_ahead: Annotated[int, Meta(ge=1, le=MAX_LOOK_AHEAD, description="Proposals held in advance.")] | None = None,
    keystroke_days: Annotated[int, Meta(ge=1, le=3650, description="How long keystrokes are kept.")] | None = None,
    local_only: bool | None = None,
    spending_cap: Annotated[str, Meta(description="An amount for the whole trial, or none.")] | None = None,
    share_text: Annotated[bool, Meta(description="Let vendors see the client's text.")] | None = None,
    show_rivals: Annotated[ShowRivals, Meta(description="When vendors see rivals' figures.")] | None = None,
) -> Done:
    """Change a project's settings. Those not given stay."""
    if spending_cap is not None and not re.fullmatch(r"none|[0-9]{1,12}([.,][0-9]{1,2})?", spending_cap):
        raise InputError("The spending cap must be an amount such as 250 or 19.50, or “none”.", field="spending_cap")
    with scope.writing() as (db, project):
        retimed = idle_seconds not in (None, project.idle_seconds)
        if retimed:
            project.earlier_idle_seconds = [*project.earlier_idle_seconds, [now_ms(), project.idle_seconds]]
        was_local_only, stayed_local = project.local_only, project.stays_local
        given = {
            "name": name and name.strip(),
            "domain": domain and domain_spelt(db, domain),
            "level": level,
            "idle_seconds": idle_seconds,
            "look_ahead": look_ahead,
            "keystroke_days": keystroke_days,
            "local_only": local_only,
            "share_text": share_text,
            "show_rivals": show_rivals,
        }
        project.sqlmodel_update({setting: value for setting, value in given.items() if value is not None})
        if spending_cap is not None:
            cap = None if spending_cap == "none" else spending_cap.replace(",", ".")
            if cap != project.trial.spending_cap:
                must_steer(db, scope.account, project.trial, "change its spending cap")
                rights.check_cap(db, scope.account, project.trial, cap)
                project.trial.spending_cap = cap
        new_client = client is not None and not same_name(client, project.client_name)
        warnings = [linking.set_client(db, scope.account, project, client or "")] if new_client else []
        alone = not is_shared(db, project.trial)
        in_use = [project.final_engine] if project.ended_at else race_of(db, project.trial).surviving
        for spec in (EngineSpec.parse(engine.spec) for engine in current_engines(db, project.trial)):
            refuse_unpriced(project.trial, spec)
            # In a shared trial, a local-only project draws among the local engines.
            if alone and project.local_only and not was_local_only and spec.name in in_use:
                refuse_unfit(project, spec)
        if project.stays_local != stayed_local:
            project.epoch += 1
        if retimed:
            versioning.rebuild(db, project)
        if local_only:
            warnings += briefing.obstacles(db, project)
    if new_client:
        rematch(scope)
    return Done("Saved the settings.", warning=" ".join(warnings).strip())


def _removing(scope: Scope, *, file: str) -> Question:
    with scope.reading() as (db, project):
        kept = removal.has_been_out(db, file_named(db, project, file))
    consequence = (
        "Translators lose it, and it is not delivered. Work done in it is paid, counts in the trial and stays in the "
        "memory, and you can still download it."
        if kept
        else "Nobody has opened it, so it is deleted. You can upload it again."
    )
    return Question(f"Remove {file}?", consequence, "Remove")


@action(asks=_removing)
def remove_file(scope: Scope, *, file: str) -> Done:
    """Take a file out of the job, which frees its name. Work done in it is still paid, and counts in the trial."""
    with scope.writing() as (db, project):
        removal.remove(db, project, stored := file_named(db, project, file))
        forget_prebuilt(db, project)
    if stored.removed:
        return Done(f"Removed {file}. Any work in it is kept, as “{stored.name}”.")
    return Done(f"Removed {file}.")


@action()
def delete_project(
    scope: Scope,
    *,
    name: Annotated[str, Meta(description="Its name, as a safeguard.")],
    keep_memory: Annotated[bool, Meta(description="Leave its confirmed translations in its client's memory.")] = False,
) -> Done:
    """Delete a project with all its text and measurements, for good. Its client keeps the TMX files and glossary."""
    with scope.writing() as (db, project):
        if not same_name(name, project.name, case=True):
            raise InputError(f"Nothing was deleted: the project's name is “{project.name}”.", field="name")
        linking.leave_to_client(db, project, keep_memory)
        ledger.detach_project(db, project)
        db.exec(delete(Segment).where(col(Segment.project_id) == project.id))
        forget_prebuilt(db, project)
        db.delete(project)
        db.flush()
        db.exec(delete(Linguist).where(~exists().where(col(Person.linguist_id) == Linguist.id)))
        archives.forget_unused(db)
        linking.after_deleting(db, project)
        stays = membership.after_leaving(db, project.trial)
    scope.services.store.scrub()
    return Done(f"Deleted “{name}”." + (" Its trial goes on without it." if stays else ""))
