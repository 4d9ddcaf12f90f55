"""The upkeep of the store."""

from server.core.scheduler import every
from server.core.services import Services


@every(60, leased=False)
def scrub_store(services: Services) -> None:
    services.store.scrub()


@every(1, leased=False)
def keep_up_store(services: Services) -> None:
    services.store.keep_up()
