"""Adding job files and memories, and following their progress."""

from typing import Annotated

from msgspec import Meta
from sqlmodel import select

from postedit.files import UserFile
from server.core.actions import Done, Scope, action
from server.files import intake, memory
from server.files.memory import best_matches, memory_pairs, read_memory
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
    assert scope.known is not None
    jobs = intake.read_uploads(files, scope.known)
    with scope.services.store.read() as db:
        pairs = memory_pairs(db, scope.known)
    matches = best_matches(pairs, intake.sources_of(jobs))
    added = intake.add_files(scope.db, scope.project, jobs, matches, replace_targets)
    return Done(f"Added {', '.join(file.name for file in added)}.")


@action()
def add_memory(scope: Scope, *, tmx: UserFile) -> Done:
    """Load a translation memory. Segments that it matches, and that have had no draw, leave the trial."""
    assert scope.known is not None
    pairs = read_memory(tmx, scope.known)
    with scope.services.store.read() as db:
        sources = db.exec(select(Segment.source).where(Segment.project_id == scope.known.id)).all()
    matches = best_matches(pairs, sources)
    left = memory.add_memory(scope.db, scope.project, pairs, matches)
    return Done(f"Loaded {len(pairs):,} translations. {left:,} segments match and leave the trial.")


@action(reads=True)
def progress(scope: Scope) -> list[FileProgress]:
    """Show who has which segments, and how many are confirmed."""
    return progress_of(scope.db, scope.project)
