"""Checking and downloading the translation."""

from postedit.files import UserFile
from server.core.actions import Scope, action
from server.core.names import file_named
from server.delivery.concern import Concern
from server.files.archives import delivered_archive
from server.files.export import translation_of
from server.files.memory import confirmed_pairs, memory_file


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
    from server.delivery.checked import checked_now
    from server.delivery.checks import checklist, concerns_in

    with scope.reading() as (db, project):
        return concerns_in(db, checklist(db, project, checked_now(db, project)))


@action(reads=True)
def export_memory(scope: Scope) -> UserFile:
    """Get the confirmed translations as TMX."""
    with scope.reading() as (db, project):
        return memory_file("confirmed.tmx", project, confirmed_pairs(db, project))
