"""Forgets the requests that CAT tools no longer come back for."""

from sqlmodel import col, delete

from server.cat_tools.tables import HeldRequest
from server.core.scheduler import every
from server.core.services import Services
from server.store.columns import now_ms

_HELD_MS = 35 * 60_000  # as long as Phrase's own sample adapter keeps a result


@every(10 * 60)
def drop_held_requests(services: Services) -> None:
    with services.store.write() as db:
        db.exec(delete(HeldRequest).where(col(HeldRequest.created_at) < now_ms() - _HELD_MS))
