"""A job with one translator, and its statement."""

import csv
import time

from tests.harness import Translator, download

TEN_WORDS = [f"Step {number} tells you how to keep the pump running." for number in range(1, 7)]


def now():
    """A moment strictly between what was done before and what is done next."""
    time.sleep(0.002)
    moment = time.time_ns() // 1_000_000
    time.sleep(0.002)
    return moment


class Job:
    """Ana has all segments. They get no MT unless engines are given."""

    def __init__(self, server, sources=TEN_WORDS, engines=(), **settings):
        self.server, self.project = server, server.project(sources, engines=engines, **settings)
        self.file = settings["files"][0].name if "files" in settings else "job.csv"
        self.ana = self.give("Ana")
        self.ids = [segment["id"] for segment in self.ana.segments()]

    def do(self, action, **fields):
        return self.server.do(action, self.project, **fields)

    def rate(self, amount, unit="word", currency="EUR", **fields):
        return self.do("set-rate", amount=amount, unit=unit, currency=currency, **fields)

    def give(self, name, **segment_range) -> Translator:
        translator = self.server.translator(self.project, name, self.file, **segment_range)
        translator.versions = {segment["id"]: segment.get("version", "") for segment in translator.segments()}
        return translator

    def offline(self, translator, number, text="Gut.", at=None, **visit):
        """A visit's events, dated by a clock that is right unless `at` is given."""
        return [event | {"at": at or now()} for event in translator.visit(self.ids[number - 1], text, **visit)]

    def work(self, translator, *numbers, **visit):
        for number in numbers:
            assert not translator.send(self.offline(translator, number, **visit))["rejected"]

    def statement(self, **fields):
        return list(csv.DictReader(download(self.server, "statement", self.project, **fields).splitlines()))

    def lines(self, name="Ana"):
        own = (line for line in self.statement() if line["translator"] == name and line["band"] != "total")
        return [(line["band"], line["amount"]) for line in own]

    def totals(self):
        totals = (line for line in self.statement() if line["band"] == "total")
        return [f"{line['translator']} {line['amount']} {line['currency']}" for line in totals]
