"""Downloading the project's logs as TPR-DB tables."""

from typing import Literal

from postedit.errors import InputError
from postedit.files import UserFile
from server.core.actions import Scope, action


@action(reads=True)
def process_table(scope: Scope, *, table: Literal["kd", "pu", "au", "st", "tt", "sg", "activities"]) -> UserFile:
    """Download a TPR-DB table of the timed segments in the trial. Its clock is active time."""
    from reports.process import tables
    from reports.process.study import Study
    from server.research.process.sessions import TIMED_IN_ARM, sessions_of

    with scope.reading() as (db, project):
        sessions = sessions_of(db, project, TIMED_IN_ARM)
        if not sessions:
            raise InputError("No segment of the trial has been timed yet.")
        return UserFile(f"{table}.tsv", tables.tsv_bytes(tables.table(Study(sessions), table)))
