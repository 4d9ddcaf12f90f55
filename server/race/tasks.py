"""Keeps every race abreast of its trial's work."""

from functools import partial

from sqlmodel import select

from server.core.failures import for_each
from server.core.scheduler import every
from server.core.services import Services
from server.race.state import advance
from server.race.tables import RaceState
from server.store.tables import Trial


@every(1, leased=False)
def advance_races(services: Services) -> None:
    with services.store.read() as db:
        behind = db.exec(select(Trial.id).join(RaceState).where(RaceState.revision != Trial.revision)).all()
    held = services.store.held(behind)
    free = (trial_id for trial_id in behind if trial_id not in held)
    for_each(services.store, "advance_races", "trial_id", free, partial(advance, services.store), idle=held)
