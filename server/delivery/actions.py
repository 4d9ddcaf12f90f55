"""Checking and downloading the translation."""

from sqlmodel import col

from postedit.files import UserFile
from server.core.actions import Scope, action
from server.core.background import in_child_process
from server.core.names import file_named
from server.delivery.concern import Concern
from server.files.archives import delivered_archive
from server.files.export import translation_of
from server.files.memory import confirmed_pairs, memory_file
from server.store.reading import has_more_segments
from server.store.tables import Segment

_CHECKED_HERE = 20_000
"""More segments are checked in another process: the patterns' short matches keep others from the interpreter."""


@action(reads=True)
def download(scope: Scope, *, file: str) -> UserFile:
    """Get a file or an archive with everyone's translations in it. A Trados package gives its return package."""
    with scope.reading() as (db, project):
        return delivered_archive(db, project, file) or translation_of(
            db, file_named(db, project, file, even_removed=True)
        )


@action(reads=True)
def check_delivery(scope: Scope) -> list[Concern]:
    """List what to look at before delivery: conflicts, unfinished and unfit segments, failed checks and comments."""
    from server.delivery.checks import all_concerns

    with scope.reading() as (db, project):
        if scope.shared or not has_more_segments(db, _CHECKED_HERE, col(Segment.project_id) == project.id):
            return all_concerns(db, project.id)
    return in_child_process(scope.services.store, all_concerns, project.id)


@action(reads=True)
def export_memory(scope: Scope) -> UserFile:
    """Get the confirmed translations as TMX."""
    with scope.reading() as (db, project):
        return memory_file("confirmed.tmx", project, confirmed_pairs(db, project))
