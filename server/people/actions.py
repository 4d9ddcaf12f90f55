"""Inviting people, giving them work, taking access away, and their rights to their data."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Meta
from sqlmodel import Session, col, func, select, update

from postedit.errors import InputError
from postedit.files import UserFile
from reports.output.tables import counted
from server.core import access, links
from server.core.actions import Done, Name, Number, Question, Scope, action
from server.core.names import file_named, find_person, new_person, person_named
from server.engines.roster import engine_named
from server.notices.invitations import Email, by_email
from server.people import invitations, privacy, roster
from server.store import lock_project
from server.store.tables import IN_JOB, Linguist, Person, Project, Segment, Share

Role = Literal["translator", "reviewer", "vendor"]
LinguistId = Annotated[Number, Meta(description="An id from the action linguists.")]


def _replacing_link(
    scope: Scope, *, name: str, role: str, linguist: int | None, replace: bool, **_: Any
) -> Question | None:
    with scope.reading() as (db, project):
        person = None if linguist else invitations.by_name(db, project, name, role, replace)
        if person is None or not any(links.is_open(db, part) for part in links.parts_of(db, person, scope.account)):
            return None
    consequence = "The link that they hold stops working in all your projects, and you must send them the new one."
    return Question(f"Replace the link of {person.name}?", f"{consequence} Their work stays.", "Replace link")


@action(asks=_replacing_link)
def invite(
    scope: Scope,
    *,
    name: Annotated[Name, Meta(description="Needed unless a linguist is given.")] = "",
    role: Role = "translator",
    engine: Annotated[str, Meta(description="A vendor's own engine.")] = "",
    linguist: LinguistId | None = None,
    replace: Annotated[bool, Meta(description="Whether a name that is here already gets a new link.")] = True,
    email: Email = "",
) -> Done:
    """Make a person's link. Inviting them again replaces it in all your projects, and their work stays.

    A name always means a person of this project. Give a linguist to add the job to the link that they already hold.
    """
    return by_email(scope, email, _subject(scope, role), partial(_invite, scope, name, role, engine, linguist, replace))


def _subject(scope: Scope, role: Role) -> str:
    """A project's name often gives its client away, which a vendor is not to know."""
    return "You are invited to follow a trial" if role == "vendor" else f"You are invited to “{scope.project.name}”"


def _invite(scope: Scope, name: str, role: Role, engine: str, linguist: int | None, replace: bool) -> Done:
    with scope.writing() as (db, project):
        if linguist is not None:
            person = invitations.by_linguist(db, scope.account, project, linguist, name, role)
            if links.let_in(db, person, scope.account):
                return Done(f"{person.name} finds this job under the link that they already hold.")
            return _with_new_link(db, scope, person)
        known = invitations.by_name(db, project, name, role, replace)
        person = known or new_person(db, project, name, role)
        if role == "vendor":
            if not (engine or person.engine):
                raise InputError("Say which engine is this vendor's.", field="engine")
            person.engine = engine_named(db, project.trial, engine or person.engine or "").name
        warning = "" if known else invitations.namesake_warning(db, scope.account, person, on_page=scope.on_page)
        return _with_new_link(db, scope, person, warning, replacing=True)


def _with_new_link(db: Session, scope: Scope, person: Person, warning: str = "", *, replacing: bool = False) -> Done:
    settings, token = scope.services.settings, links.new_token(db, person, scope.account, replacing=replacing)
    jobs = len(links.jobs_of(db, token))
    reach = f" It opens their {jobs} jobs with you." if jobs > 1 else ""
    return Done(
        f"Send {person.name} this link. It is shown only now.{reach}",
        link=access.link_to(token, settings),
        warning=f"{warning} {settings.loopback_warning}".strip(),
    )


@action(asks=Question("Close this job to {name}?", "Their link stops working here. Their work stays.", "Revoke"))
def revoke(scope: Scope, *, name: str, role: Role = "translator") -> Done:
    """Close this job to a person, by whichever link. Their work stays, and so do their other jobs."""
    with scope.writing() as (db, project):
        links.close(db, person := person_named(db, project, name, role))
    return Done(f"The link of {person.name} no longer works for this project.")


@action(reads=True, on_project=False)
def linguists(scope: Scope) -> list[roster.KnownLinguist]:
    """List the translators and reviewers of your projects."""
    with scope.view() as db:
        return roster.known_linguists(db, scope.account)


@action(on_project=False)
def join_linguists(scope: Scope, *, linguist: LinguistId, into: LinguistId) -> Done:
    """Say that two linguists are one person, with one link, logging level and erasure."""
    if linguist == into:
        raise InputError("Give two different linguists.")
    with scope.transaction() as db:
        _lock(db, db.exec(select(Person).where(col(Person.linguist_id).in_((linguist, into)))).all())
        both = {id_: roster.known_linguist(db, scope.account, id_) for id_ in sorted((linguist, into))}
        parts = roster.join(db, scope.account, both[linguist], both[into])
        message = f"{both[into].name} is now one linguist with {len(parts)} jobs."
        if (newest := links.lacking_one_link(db, parts)) is None:
            return Done(f"{message} One link that they hold opens all that are open to them.")
        done = _with_new_link(db, scope, newest)
    done.message = f"{message} Their links still work, but none opens all. {done.message}"
    return done


@action()
def separate_linguist(scope: Scope, *, name: str, role: Literal["translator", "reviewer"] = "translator") -> Done:
    """Undo a wrong choice of linguist, or a wrong join: this job is another person's than the other jobs."""
    with scope.writing() as (db, project):
        person = person_named(db, project, name, role)
        was_open = [part for part in links.parts_of(db, person, scope.account) if links.is_open(db, part)]
        if len(links.parts_of(db, person)) == 1:
            return Done(f"{person.name} has no other job, so there is nothing to separate.")
        if links.opens_beyond(db, person, scope.account):
            raise InputError("Their link for this job also opens projects that are not yours. Ask an administrator.")
        links.part_company(db, person)
        roster.part(db, [person], person.name)
        shut_out = [part for part in was_open if not links.is_open(db, part)]
        others = ", ".join(str(part.project_id) for part in shut_out if part is not person)
        warning = others and f"The other person came in by this job's link, and needs a new one for project {others}."
        if person in shut_out:
            done = _with_new_link(db, scope, person, warning)
        else:
            done = Done("Its link opens no other job now. Replace it if the wrong person has it.", warning=warning)
    done.message = f"{person.name} is a linguist of their own. {done.message}"
    return done


@action()
def assign(
    scope: Scope,
    *,
    file: str,
    translator: str,
    first: Annotated[Number, Meta(description="The first segment, counted from 1.")] = 1,
    last: Annotated[Number, Meta(description="The last segment. Without it, to the end.")] | None = None,
) -> Done:
    """Give a file, or a range of it, to a translator. Whoever had it can no longer change it."""
    with scope.writing() as (db, project):
        job_file, person = file_named(db, project, file), _worker_named(db, project, translator)
        size = db.exec(select(func.count()).where(Segment.file_id == job_file.id)).one()
        last = last or size
        if not first <= last <= size:
            raise InputError(
                f"{file} has segments 1 to {size}, so {first} to {last} is no range in it.",
                field="last" if last > size else "first",
            )
        in_range = col(Segment.file_id) == job_file.id, col(Segment.position).between(first - 1, last - 1)
        _hand_over(db, project, person, [job_file.id], *in_range)
    return Done(f"{person.name} has segments {first} to {last} of {file}.", warning=_finished_warning(person))


@action()
def staff(
    scope: Scope,
    *,
    name: Annotated[Name, Meta(description="Needed unless a linguist is given.")] = "",
    linguist: LinguistId | None = None,
    email: Email = "",
) -> Done:
    """Give a translator every segment that nobody has, and invite them if they are new here."""
    return by_email(scope, email, _subject(scope, "translator"), partial(_staff, scope, name, linguist))


def _staff(scope: Scope, name: str, linguist: int | None) -> Done:
    with scope.writing() as (db, project):
        unassigned = col(Segment.project_id) == project.id, col(Segment.translator_id).is_(None), IN_JOB
        if not (file_ids := db.exec(select(Segment.file_id).where(*unassigned).distinct()).all()):
            raise InputError("Every segment has a translator already. To move work, assign it on the Job tab.")
        person = None if linguist else find_person(db, project, name, "translator")
        done = Done("") if person else invite(dataclasses.replace(scope, shared=db), name=name, linguist=linguist)
        if linguist:
            person = invitations.by_linguist(db, scope.account, project, linguist, name, "translator")
        person = person if linguist and person else _worker_named(db, project, name)
        given = _hand_over(db, project, person, file_ids, *unassigned)
    done.message = f"{person.name} has {counted(given, 'segment')}. {done.message}".strip()
    done.warning = done.warning or _finished_warning(person)
    return done


def _worker_named(db: Session, project: Project, name: str) -> Person:
    if (person := person_named(db, project, name)).erased:
        raise InputError(f"“{person.name}” stands for erased work, and can be given no more.")
    return person


def _hand_over(db: Session, project: Project, person: Person, file_ids: Sequence[int], *conditions: Any) -> int:
    """Give the person those `Segment`s of these files, and return how many they are."""
    for file_id in file_ids:
        db.merge(Share(person_id=person.id, file_id=file_id, finished=False))
    project.reloads += 1
    return db.exec(update(Segment).where(*conditions).values(translator_id=person.id)).rowcount


def _finished_warning(person: Person) -> str:
    return f"{person.name} has finished the project. Unlock it so that they can start." if person.finished else ""


@action()
def unlock(scope: Scope, *, translator: str) -> Done:
    """Undo a translator's Finish Project and Finish File."""
    with scope.writing() as (db, project):
        person = person_named(db, project, translator)
        person.finished = False
        db.exec(update(Share).where(col(Share.person_id) == person.id).values(finished=False))
    return Done(f"{person.name} can edit again.")


@action(reads=True)
def export_person(scope: Scope, *, name: str, role: Role = "translator") -> UserFile:
    """Get everything that your projects store about a person, as JSON. `other_jobs` holds those beside this one."""
    with scope.reading() as (db, project):
        person = person_named(db, project, name, role)
        own = links.parts_of(db, person, scope.account)
        data = privacy.data_of(db, person)
        data["other_jobs"] = [privacy.data_of(db, part) for part in own if part is not person]
        data["jobs_of_other_managers"] = len(links.parts_of(db, person)) - len(own)
        return UserFile("personal-data.json", privacy.export_json(data))


def _erasing(scope: Scope, *, name: str, role: str, statement_kept: bool) -> Question:
    from server.pay.erasure import announce_pay

    with scope.reading() as (db, project):
        person = person_named(db, project, name, role)
        parts = links.parts_of(db, person, scope.account)
        owed = " ".join(announce_pay(db, parts, statement_kept))
    lost = f"Their name, link, times and logs go for good from {counted(len(parts), 'job')}. Their translations stay."
    return Question(f"Erase {person.name}?", f"{lost} {owed}", "Erase for good")


@action(asks=_erasing)
def erase_person(
    scope: Scope,
    *,
    name: str,
    role: Role = "translator",
    statement_kept: Annotated[bool, Meta(description="Needed if they are owed for hours, which are erased.")] = False,
) -> Done:
    """Erase a person's name, times and logs from all your projects, for good. Their translations stay."""
    from server.pay.erasure import announce_pay, keeping_what_is_owed

    with scope.transaction() as db:
        person = person_named(db, scope.project, name, role)
        projects = _lock(db, people := list(links.parts_of(db, person, scope.account)))
        warnings = announce_pay(db, people, statement_kept)
        remaining = len(links.parts_of(db, person)) - len(people)
        if remaining:  # or their other jobs would tell whose the erased work was
            roster.part(db, people, "")
        for part in people:
            project = projects[part.project_id]
            with keeping_what_is_owed(db, project, part):
                freed = privacy.erase(db, project, part)
            if freed:
                warnings.append(f"In “{project.name}”, their unconfirmed segments ({freed:,}) need a translator.")
        if person.linguist_id:
            db.get_one(Linguist, person.linguist_id).sqlmodel_update({"name": person.name, "level": None})
    if remaining:
        warnings.append(f"Other managers hold {remaining} more of their jobs. An administrator can erase those.")
    where = f" from {len(projects)} projects" if len(projects) > 1 else ""
    return Done(f"Erased{where}. The translations now stand under “{person.name}”.", warning=" ".join(warnings))


def _lock(db: Session, people: Sequence[Person]) -> dict[int, Project]:
    """Lock the trials of these people's projects, in one order for all writers, and mark their reports as stale."""
    theirs = select(Project.id).where(col(Project.id).in_({person.project_id for person in people}))
    projects = {id_: lock_project(db, id_) for id_ in db.exec(theirs.order_by(col(Project.trial_id))).all()}
    for project in projects.values():
        project.trial.revision += 1
    return projects
