"""What must hold after every step. `look` reads a job as its manager does, and the rest judge what it saw."""

import csv
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal

from tests.agency import payroll
from tests.agency.documents import targets


@dataclass
class Sight:
    concerns: set
    progress: list
    statement: list
    rows: list
    report: dict


def look_at_text(office, job, touched):
    """Notes in the model what is delivered and what is in conflict. Returns the list before delivery."""
    delivered = targets(office.do("download", job.project, file=job.file))
    concerns = office.do("check-delivery", job.project)
    for concern in concerns:
        assert concern["target"] == delivered[concern["segment"] - 1].text, f"The list and the file differ: {concern}"
    listed = {(concern["segment"] - 1, concern["problem"]) for concern in concerns}
    for place, (segment, target) in enumerate(zip(job.segments, delivered, strict=True)):
        if place in touched or (target, (place, "conflict") in listed) != (segment.delivered, bool(segment.conflicts)):
            segment.delivered = target
            _read_history(segment, office.do("history", job.project, file=job.file, segment=place + 1)["changes"])
    return listed


def _read_history(segment, changes):
    known = {work.version for work in segment.work}
    for change in changes:
        if change["version"] not in known:
            unnamed = [work for work in segment.work if change["text"] in (work.text, work.held) and not work.version]
            assert unnamed, f"Nobody wrote this here: {change}"
            work = unnamed[-1]
            work.version, work.text, work.confirmed = change["version"], change["text"], change["confirmed"]
    segment.current = next((change["version"] for change in changes if change["state"] == "current"), "")
    segment.conflicts = {change["version"]: change["text"] for change in changes if change["state"] == "conflict"}


def look(office, job, touched, last):
    concerns = look_at_text(office, job, touched)
    statement = list(csv.DictReader(office.do("statement", job.project).decode("utf-8-sig").splitlines()))
    rows = [json.loads(line) for line in office.do("report", job.project, extension="jsonl").splitlines()]
    # The findings take longer than all else together, so they are read again when a segment has changed places.
    report = last.report if last and _places(last.rows) == _places(rows) else findings(office, job)
    return Sight(concerns, office.do("progress", job.project), statement, rows, report)


def findings(office, job, **options):
    (pair,) = json.loads(office.do("report", job.project, extension="json", **options))["pairs"]
    return pair


def _places(rows):
    return Counter(row["excluded"] or ("arm", row["engine"]) for row in rows)


def check(job, sight):
    no_text_is_lost(job, sight)
    counts_are_true(job, sight)
    pay_is_right(job, sight)
    each_segment_counts_once(job, sight)


def no_text_is_lost(job, sight):
    for place, segment in enumerate(job.segments):
        where = f"{job.name} {place + 1}"
        assert not segment.lost_texts(), f"{where}: lost {segment.lost_texts()}"
        assert ((place, "conflict") in sight.concerns) == bool(segment.conflicts), f"{where}: conflict not listed"
        standing = {work.text for work in segment.standing()} | {segment.unit.target}
        assert segment.delivered.text in standing, f"{where}: delivers “{segment.delivered.text}”"


def counts_are_true(job, sight):
    """Those of the manager's standing lists. Each step checks its own reply."""
    for place, segment in enumerate(job.segments):
        listed = {problem for at, problem in sight.concerns if at == place}
        assert ("untranslated" in listed) == (not segment.delivered.text), (place, listed)
        draft = bool(segment.delivered.text) and not segment.delivered.confirmed
        assert bool(listed & {"unconfirmed", "unconfirmed MT"}) == draft, (place, listed)
    covered = []
    for row in sight.progress:
        span = job.segments[row["first"] - 1 : row["last"]]
        own = [one for one in span if not one.locked]
        if row["translator"] in job.tokens or not row["translator"]:
            assert {one.holder for one in own} <= {row["translator"] or None}, row
        assert row["segments"] == len(own), row
        assert row["words"] == sum(one.words for one in own), row
        assert row["confirmed"] == len([one for one in own if one.delivered.confirmed]), row
        assert row["conflicts"] == len([one for one in span if one.conflicts]), row
        covered += own
    assert len(covered) == len([one for one in job.segments if not one.locked]), sight.progress


def pay_is_right(job, sight):
    lines, totals = defaultdict(dict), defaultdict(dict)
    for line in sight.statement:
        who, amount = line["translator"], Decimal(line["amount"] or 0)
        if amount and line["band"] == "total":
            totals[who][line["currency"]] = amount
        elif amount and who in job.tokens:
            share = Decimal(line["percent"]) if line["unit"] == "word" else None
            lines[who][line["band"], Decimal(line["rate"]), share, line["currency"]] = amount
    for who in job.tokens:
        assert lines[who] == payroll.statement(job, who), (
            f"{job.name}, {who}: {lines[who]} is not {payroll.statement(job, who)}"
        )
        assert totals.pop(who, {}) == payroll.totals(job, who)
    anonymous = [sorted(owed.items()) for owed in totals.values()]
    assert sorted(anonymous) == sorted(sorted(owed.items()) for owed in job.erased.values() if owed), (
        totals,
        job.erased,
    )


def each_segment_counts_once(job, sight):
    assert sorted(int(row["segment"]) for row in sight.rows) == list(range(1, len(job.segments) + 1))
    arms = {("arm", arm["engine"]): arm["segments"] for arm in sight.report["arms"] if arm["segments"]}
    assert arms | sight.report["excluded"] == _places(sight.rows)
    assert sight.report["segments"] == len(job.segments)
    for row in sight.rows:
        segment = job.segments[int(row["segment"]) - 1]
        saves = [work for work in segment.standing() if work.translating and (work.text or work.confirmed)]
        if segment.unit.excluded:
            assert row["excluded"] == segment.unit.excluded, row
        elif not row["excluded"]:
            assert any(work.confirmed for work in saves), f"In an arm, but nobody confirmed it: {row}"
            assert row["mt"] in {job.draws.get(work.draw) for work in saves}, f"In an arm that nobody saw: {row}"
            assert row["mt"].partition(":")[0] == (row["engine"] or ""), row
        elif saves and len({(work.who, work.draw) for work in saves}) == 1 and saves[0].draw in job.draws:
            delivered = [work for work in segment.ancestry(segment.current) if work in saves]
            assert not any(work.confirmed for work in delivered), f"Left out for no reason: {row}"
