"""Keeps the portfolio abreast of the trials' reports."""

import threading

from server.core.scheduler import every
from server.core.services import Services


@every(600)
def search_content_types(services: Services) -> None:
    from server.trials.content_reversals import refresh

    # Not in the scheduler's own thread, which a server that is stopping waits for.
    threading.Thread(target=refresh, args=(services.store,), name="reversals", daemon=True).start()
