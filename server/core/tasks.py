"""Keeps the store tidy."""

from server.core.scheduler import every
from server.core.services import Services


@every(60, leased=False)
def tidy_store(services: Services) -> None:
    services.store.tidy()
