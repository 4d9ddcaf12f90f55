"""Clears up after servers that have died and engines that are gone."""

from sqlmodel import col, select

from server.core.scheduler import every
from server.core.services import Services
from server.engines import calls
from server.engines.tables import Engine


@every(2, leased=False)
def settle_lost_calls(services: Services) -> None:
    calls.settle_lost_calls(services)


@every(30, leased=False)
def release_engines(services: Services) -> None:
    """Free the connections, processes and models of engines that were deleted or changed."""
    started = {str(spec): spec for spec in services.fanout.specs}
    with services.store.read() as db:
        in_use = set(db.exec(select(Engine.spec).where(col(Engine.spec).in_(started))))
    for name in started.keys() - in_use:
        services.fanout.release(started[name])
