"""Edits made in the TMS's own editor become events, joined to the draws that the gateway handed out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlmodel import Session, col, select

from postedit.events import MAX_TEXT_CHARS, Event, Return, Revise
from postedit.words import ignoring_punctuation
from reports.tms import Snapshot
from reports.tms.linking import Directory
from reports.tms.snapshot import Edit
from server.segments import versioning
from server.store.tables import Draw, File, Person, Project, Segment
from server.tms.tables import TmsConnection

_RUN = "tms"


class _Step(NamedTuple):
    """An edit of one plural form, which to us is one segment."""

    edit: Edit
    before: str
    after: str


def team_of(db: Session, project: Project) -> Sequence[Person]:
    """Those who can be someone in the TMS."""
    roles = col(Person.role).in_(("translator", "reviewer"))
    return db.exec(select(Person).where(Person.project_id == project.id, roles)).all()


def record_edits(db: Session, project: Project, stored: TmsConnection, snapshot: Snapshot) -> list[str]:
    """Reading the same edits again changes nothing. Returns a note for the manager on those left out."""
    directory, left_out = Directory(snapshot), Counter[str]()
    by_task, people = defaultdict[str, list[Edit]](list), defaultdict[str | None, list[Person]](list)
    for edit in snapshot.edits:
        by_task[edit.task].append(edit)
    persons = {person.id: person for person in team_of(db, project)}
    for person in persons.values():
        people[directory.person(person.name, stored.people.get(person.name)).id].append(person)
    events = defaultdict[int, list[Event]](list)
    files, taken = select(File).where(File.project_id == project.id), set[str]()
    for file in db.exec(files.order_by(col(File.removed), col(File.id).desc())).all():
        task = directory.file(file.name, project.source_lang, project.target_lang, stored.files.get(file.name)).id
        if task is None or task not in by_task or (file.removed and task in taken):
            continue
        taken.add(task)  # so that an edit is not paid both here and in a file that this one has replaced
        with_draws = select(Segment, Draw).outerjoin(Draw, col(Draw.id) == Segment.shown_draw)
        rows = db.exec(with_draws.where(Segment.file_id == file.id)).all()
        steps, unmatched = _steps([segment for segment, _ in rows], by_task[task])
        left_out[f"they fit no single segment of {file.name}"] += unmatched
        for segment, draw in rows:
            own_steps = steps.get(segment.id, [])
            for place, step in enumerate(own_steps):
                if author := _author(segment, people[step.edit.member]):
                    events[author.id].append(_event(segment, draw, own_steps, place, author))
                else:
                    name = directory.members[step.edit.member].name
                    left_out[f"their author, {name}, is linked to no translator or reviewer here"] += 1
    for person_id, own in events.items():
        refused = versioning.record(db, persons[person_id], dict(enumerate(own))).rejected
        known = versioning.logs_of(db, {own[rejection.index].segment for rejection in refused})
        new = [event for event in (own[r.index] for r in refused) if event.id not in known[event.segment].events]
        left_out[f"{persons[person_id].name} has no share in their file"] += len(new)
    return [f"Edits left out because {cause}: {count:,}." for cause, count in left_out.items() if count]


def _steps(segments: Sequence[Segment], edits: Sequence[Edit]) -> tuple[dict[int, list[_Step]], int]:
    """Each segment's edits in order, and how many fit none. The source must be the same, whatever the key."""
    by_source = defaultdict[str, dict[str, int]](dict)
    for segment in segments:
        by_source[segment.source][segment.key] = segment.id
    steps, unmatched = defaultdict[int, list[_Step]](list), 0
    for edit in edits:
        name, plural = f"{edit.context}|{edit.sources[0]}" if edit.context else edit.sources[0], len(edit.sources) > 1
        by_key = {key: id_ for source in edit.sources for key, id_ in by_source.get(source, {}).items()}
        for form, after in enumerate(edit.after):
            # PO files are keyed by context, source and form; XLIFF by the unit's id, which is the context.
            keys = (f"{name}[{form}]",) if plural else (name, edit.context)
            found = next((by_key[key] for key in keys if key in by_key), None)
            if found is None or len(after) > MAX_TEXT_CHARS:
                unmatched += 1
            else:
                steps[found].append(_Step(edit, "".join(edit.before[form : form + 1]), after))
    return steps, unmatched


def _author(segment: Segment, linked: Sequence[Person]) -> Person | None:
    """Someone who both translates and reviews here is the translator of their own segments only."""
    return min(linked, key=lambda person: (person.id != segment.translator_id, person.role != "reviewer"), default=None)


def _event(segment: Segment, draw: Draw | None, steps: Sequence[_Step], place: int, author: Person) -> Event:
    """It builds on the TMS's previous edit, so one made here in between shows as a conflict."""
    edit, _, text = steps[place]
    saved: dict[str, Any] = {"device": _RUN, "run": _RUN, "seq": edit.id, "segment": segment.id, "at": edit.at}
    saved |= {"text": text, "confirmed": edit.confirmed and bool(text)}
    saved["base"] = f"{_RUN}:{steps[place - 1].edit.id}" if place else ""
    if author.role == "reviewer":
        return Revise(**saved)
    first = next(step for step in steps if step.edit.member == edit.member)
    if draw is None or draw.created_at > first.edit.at:
        return Return(**saved)
    # Weblate mends the spaces and punctuation of a suggestion as it saves it.
    other_origin = ignoring_punctuation(first.before) not in ("", ignoring_punctuation(draw.text))
    return Return(**saved, draw=draw.id, other_origin=other_origin)
