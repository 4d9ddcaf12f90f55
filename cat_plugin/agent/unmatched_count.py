"""Counts a job's unmatched gateway requests on this computer, and keeps the server told."""

import threading

from cat_plugin.agent.journal import Journal
from cat_plugin.agent.upstream import Upstream
from cat_plugin.agent.worker import Worker
from cat_plugin.gateways.unmatched import Unmatched

_REPEAT_SECONDS = 300
"""A restored server may have forgotten the count."""


class UnmatchedCount:
    def __init__(self, journal: Journal, upstream: Upstream) -> None:
        self.worker = Worker(self._report)
        self._journal, self._upstream = journal, upstream
        self._counting = threading.Lock()

    @property
    def requests(self) -> int:
        return self._journal.setting("unmatched", int) or 0

    def add(self) -> None:
        with self._counting:
            self._journal.set("unmatched", self.requests + 1)
        self.worker.nudge()

    def _report(self) -> float:
        if requests := self.requests:
            self._upstream.fetch("/unmatched", Unmatched(self._journal.device, requests))
        return _REPEAT_SECONDS
