"""A segment's history, and settling its conflicts."""

from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta, Struct
from sqlmodel import select

from assist.conditions import shown_as
from postedit.errors import InputError
from postedit.events import Save
from postedit.segments import Translation
from postedit.tags import labelled
from postedit.visits import visits
from server.core.actions import Done, Number, Scope, action
from server.core.names import named_or_new_person, segment_numbered
from server.files.export import delivered
from server.segments import versioning
from server.store.tables import Draw, Person, Segment

_LAST_DATE_MS = 253_402_300_799_000  # the end of 9999; an editor's clock can say anything


class Change(Struct):
    version: str
    who: str
    when: datetime
    text: str
    confirmed: bool
    state: str
    """`current`, `conflict`, `earlier` or `undone`."""
    began_from: str | None
    """The engine whose proposal the visit showed, the study's condition, `no MT`, or None if it showed no draw."""


class SegmentHistory(Struct):
    source: str
    original_target: str
    """The file's own target, also where the manager chose to replace it."""
    proposal: str | None
    changes: list[Change]
    target: str
    """What is delivered."""


@action(reads=True)
def history(scope: Scope, *, file: str, segment: Number) -> SegmentHistory:
    """Show every version of a segment, newest first: who, when and from which proposal."""
    with scope.reading() as (db, project):
        row = segment_numbered(db, project, file, segment)
        log = versioning.logs_of(db, [row.id])[row.id]
        draws = {draw.id: draw for draw in db.exec(select(Draw).where(Draw.segment_id == row.id))}
        began_from = {
            visit.saved.id: shown_as(draws[visit.draw].engine, draws[visit.draw].condition)
            for events in log.by_person().values()
            for visit in visits(events, row.words)
            if visit.saved and visit.draw
        }
        states = dict.fromkeys(log.stored.keys() - log.events.keys(), "undone") | {row.version: "current"}
        states |= {save.id: "conflict" for save in log.history().conflicts}
        saves = [event for event in log.stored.values() if isinstance(event, Save) and event.text is not None]
        changes = [
            Change(
                version=save.id,
                who=db.get_one(Person, log.authors[save.id]).name,
                when=datetime.fromtimestamp(min(save.at, _LAST_DATE_MS) // 1000, UTC),
                text=labelled(save.text or ""),
                confirmed=save.confirmed,
                state=states.get(save.id, "earlier"),
                began_from=began_from.get(save.id),
            )
            for save in sorted(saves, key=lambda save: (save.at, save.run, save.seq), reverse=True)
        ]
        shown = row.work_draw or row.shown_draw
        proposal = labelled(draws[shown].text) if shown else None
        return SegmentHistory(
            labelled(row.source), labelled(_own_target(row).text), proposal, changes, labelled(delivered(row).text)
        )


@action()
def restore_version(
    scope: Scope,
    *,
    file: str,
    segment: Number,
    version: Annotated[str, Meta(description="From the history. Without it, the current text stays.")] = "",
    original: Annotated[bool, Meta(description="Use the file's own target, in place of a version.")] = False,
) -> Done:
    """Make one version of a segment the current one. This settles its conflicts, and loses no version."""
    with scope.writing() as (db, project):
        row = segment_numbered(db, project, file, segment)
        if original and version:
            raise InputError("Choose either a version or the file's own target.")
        log, version = versioning.logs_of(db, [row.id])[row.id], "" if original else version or row.version
        chosen = log.stored.get(version)
        if isinstance(chosen, Save) and chosen.text is not None:
            text, confirmed = chosen.text, chosen.confirmed
        elif version:
            raise InputError(f"Segment {segment} of {file} has no version {version}.")
        elif original:
            text, confirmed = _own_target(row)
        else:
            text, confirmed = delivered(row)
        manager = named_or_new_person(db, project, scope.account.name, "manager")
        # A rival with the current text is no conflict now, but would become one.
        twins = [save.id for save in log.events.values() if isinstance(save, Save) and save.text == row.target]
        replaces = list(dict.fromkeys([row.version, *(save.id for save in log.history().conflicts), *twins]))[:100]
        versioning.revise(db, manager, row.id, text, confirmed, base=version, replaces=replaces)
    return Done(f"Segment {segment} of {file} now has the version that you chose.")


def _own_target(segment: Segment) -> Translation:
    if segment.replaced_target.strip():
        return Translation(segment.replaced_target, confirmed=True)
    return Translation(segment.original_target, segment.original_confirmed)
