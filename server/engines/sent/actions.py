"""Seeing what engines are sent."""

from postedit.files import UserFile
from server.core.actions import Number, Scope, action
from server.core.names import segment_numbered
from server.engines.roster import engine_named
from server.engines.sent.record import Sending, sendings
from server.engines.sent.requests import EngineRequest, request_for


@action(reads=True)
def engine_request(scope: Scope, *, engine: str, file: str, segment: Number) -> EngineRequest:
    """Show exactly what an engine is sent for a segment, context included. Nothing is sent."""
    with scope.reading() as (db, project):
        stored, row = engine_named(db, project.trial, engine), segment_numbered(db, project, file, segment)
        return request_for(scope.services, db, project, stored, row)


@action(reads=True)
def sent_text(scope: Scope) -> UserFile:
    """Download the record of which text and context went to which engine and address, and when."""
    from reports.output.sheets import Sheet, csv_bytes

    with scope.reading() as (db, project):
        return UserFile("sent-text.csv", csv_bytes(Sheet("Sent", Sending._fields, sendings(db, project))))
