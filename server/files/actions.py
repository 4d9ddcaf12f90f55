"""Adding job files and memories, and following their progress."""

from typing import Annotated

from msgspec import Meta
from sqlmodel import col, delete

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.archives.unpacking import unpack
from postedit.formats.tmx import tmx_warning
from server.core.actions import Done, Question, Scope, action
from server.files import archives, intake, memory
from server.files.assets import changing_assets
from server.files.progress import FileProgress, progress_of
from server.files.tables import MemoryEntry


@action()
def upload(
    scope: Scope,
    *,
    files: list[UserFile],
    replace_targets: Annotated[bool, Meta(description="Put segments that have a target into the trial.")] = False,
) -> Done:
    """Add job files, loose or in packages and zip files. If one cannot be read, none is added."""
    unpacked, targets = unpack(files, "job"), [scope.project.target_lang]
    jobs = intake.read_uploads(unpacked.files(targets), scope.project)
    loaded, message, warnings = archives.read_memories(unpacked, scope.project)
    with scope.reading() as (db, project):
        pairs = memory.memory_pairs(db, project)
    matches = memory.best_matches([*pairs, *loaded], intake.sources_of(jobs))
    with scope.writing() as (db, project):
        added = archives.add_files(db, project, jobs, archives.keep(db, unpacked), matches, replace_targets)
        memory.add_memory(db, project, loaded)
        warnings += [*unpacked.notes(targets), *intake.warnings_of(jobs), *intake.copied_targets(db, project, added)]
    if loaded:
        memory.rematch(scope)
    return Done(f"Added {', '.join(file.name for file in added)}. {message}".strip(), warning=" ".join(warnings))


@action()
def add_memory(scope: Scope, *, tmx: UserFile) -> Done:
    """Load a translation memory. Segments that it matches, and that have had no draw, leave the trial."""
    pairs = memory.read_memory(tmx, scope.project)
    matches = memory.current_matches(scope, pairs)
    with scope.writing() as (db, project):
        memory.add_memory(db, project, pairs)
        left = max(0, memory.apply_matches(db, project, matches))
    whose = f" into the memory of {project.client_name}" if project.shares_assets else ""
    message = f"Loaded {len(pairs):,} translations{whose}. {left:,} segments match and leave the trial."
    return Done(message, warning=tmx_warning(tmx))


@action(
    asks=Question(
        "Take out the memories loaded here?", "To have them back, you will need their TMX files.", "Take them out"
    )
)
def remove_memory(scope: Scope) -> Done:
    """Take out the translation memories that were loaded in this project, and match unopened segments again."""
    with scope.writing() as (db, project):
        removed = db.exec(delete(MemoryEntry).where(col(MemoryEntry.project_id) == project.id)).rowcount
        if not removed:
            raise InputError("No translation memory was loaded in this project.")
        changing_assets(db, project)
    memory.rematch(scope)
    return Done(f"Took out {removed:,} translations.")


@action(reads=True)
def progress(scope: Scope) -> list[FileProgress]:
    """Show who has which segments, and how many are confirmed."""
    with scope.reading() as (db, project):
        return progress_of(db, project)
