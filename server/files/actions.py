"""Adding job files and memories, and following their progress."""

from typing import Annotated

from msgspec import Meta
from sqlmodel import select

from postedit.files import UserFile
from server.core.actions import Done, Scope, action
from server.files import intake, memory
from server.files.progress import FileProgress, progress_of
from server.store.tables import Segment


@action()
def upload(
    scope: Scope,
    *,
    files: list[UserFile],
    replace_targets: Annotated[bool, Meta(description="Put segments that have a target into the trial.")] = False,
) -> Done:
    """Add job files. If one cannot be read, none is added."""
    jobs = intake.read_uploads(files, scope.project)
    with scope.reading() as (db, project):
        pairs = memory.memory_pairs(db, project)
    matches = memory.best_matches(pairs, intake.sources_of(jobs))
    with scope.writing() as (db, project):
        added = intake.add_files(db, project, jobs, matches, replace_targets)
    return Done(f"Added {', '.join(file.name for file in added)}.")


@action()
def add_memory(scope: Scope, *, tmx: UserFile) -> Done:
    """Load a translation memory. Segments that it matches, and that have had no draw, leave the trial."""
    pairs = memory.read_memory(tmx, scope.project)
    with scope.reading() as (db, project):
        sources = db.exec(select(Segment.source).where(Segment.project_id == project.id)).all()
    matches = memory.best_matches(pairs, sources)
    with scope.writing() as (db, project):
        left = memory.add_memory(db, project, pairs, matches)
    return Done(f"Loaded {len(pairs):,} translations. {left:,} segments match and leave the trial.")


@action(reads=True)
def progress(scope: Scope) -> list[FileProgress]:
    """Show who has which segments, and how many are confirmed."""
    with scope.reading() as (db, project):
        return progress_of(db, project)
