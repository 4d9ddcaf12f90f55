"""Checking and downloading the translation."""

from postedit.files import UserFile
from server.core.actions import Scope, action
from server.delivery.checks import Concern, concerns_of
from server.files.export import translation_of
from server.files.memory import confirmed_pairs, memory_file


@action(reads=True)
def download(scope: Scope, *, file: str) -> UserFile:
    """Get a file with everyone's translations merged into it."""
    return translation_of(scope.db, scope.file(file))


@action(reads=True)
def check_delivery(scope: Scope) -> list[Concern]:
    """List unconfirmed MT, inconsistent repetitions, conflicts, tag differences and untranslated segments."""
    return concerns_of(scope.db, scope.project)


@action(reads=True)
def export_memory(scope: Scope) -> UserFile:
    """Get the confirmed translations as TMX."""
    return memory_file("confirmed.tmx", scope.project, confirmed_pairs(scope.db, scope.project))
