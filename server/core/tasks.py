"""Rids the store's files of deleted text."""

from server.core.scheduler import every
from server.core.services import Services


@every(60, leased=False)
def scrub_store(services: Services) -> None:
    services.store.scrub()
