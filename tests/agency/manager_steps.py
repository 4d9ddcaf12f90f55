"""The manager: staffing, rates, conflicts, erasure, and the day that the disk is lost."""

import re
from copy import deepcopy
from datetime import UTC, datetime
from decimal import Decimal
from random import Random

import pytest
from hypothesis.stateful import initialize, precondition

from tests.agency import payroll
from tests.agency.documents import document, job_file
from tests.agency.model import Job, Segment
from tests.agency.office import DAY, Refused
from tests.agency.rates import SHARES, Rate
from tests.agency.story import SEEDS, Story, rare_step, step

AMOUNTS = {"word": ["0.085", "0.1", "0.125"], "hour": ["33.33", "40", "450"]}
BANDS = {"mt": "MT", "repetition": "repetition", "match_85": "85–94% match", "translated": "already translated"}


class ManagerSteps(Story):
    backup = None
    backed_up_at = erased_at = 0

    @initialize(seed=SEEDS)
    def open_for_business(self, seed):
        """Two jobs in one trial, now and then of the same document, and three linguists who work in both."""
        self.dice = Random(seed)
        self.office.clear()
        for name, subject in ("Pumps", "pump"), ("Valves", self.pick(["valve", "valve", "pump"])):
            self.jobs[name] = job = self.create(name, document(subject), phrase=self.chance(0.5))
            if self.chance(0.8):
                self.set_rate(job, None, self.clock.now + 1, {})
        for who in "Ana", "Ben", "Cem":
            self.hire(who)
        for job in self.jobs.values():
            self.assign(job, self.pick(job.tokens), 0, len(job.segments))
            self.assign(job, self.pick(job.tokens), self.dice.randrange(1, len(job.segments)), len(job.segments))
        self.touch_everything()

    def create(self, name, units, phrase):
        file = "manual.mxliff" if phrase else "manual.xlf", job_file(units, phrase)
        project = self.office.do("create-project", name=name, files=file, trial="Manuals", no_mt_share=0.3)["project"]
        for engine in "alpha", "omega":
            rows = dict.fromkeys(f'"{unit.source}","{engine}: {unit.source}"\n' for unit in units)
            self.office.do(
                "add-engine", project, spec=f"{engine}=file", outputs=("mt.csv", f"source,mt\n{''.join(rows)}".encode())
            )
        return Job(name, project, file[0], [Segment(unit) for unit in units])

    def hire(self, who):
        first, *others = self.jobs.values()
        token = self.do(first, "invite", name=who)["link"].partition("#")[2]
        (linguist,) = (one["id"] for one in self.office.do("linguists") if one["name"] == who)
        for job in others:
            self.do(job, "invite", linguist=linguist)
        for job in self.office.call(token, "/jobs"):
            self.jobs[job["project"]].tokens[who] = f"{token}.{job['id']}"

    def assign(self, job, who, start, stop):
        self.do(job, "assign", file=job.file, translator=who, first=start + 1, last=stop)
        for segment in job.segments[start:stop]:
            segment.holder = who
        job.staffed.add(who)
        if job.finished.get(who) == "file":
            del job.finished[who]

    @step
    def hand_over(self, job):
        start = self.dice.randrange(len(job.segments))
        self.assign(job, self.pick(job.tokens), start, self.dice.randint(start + 1, len(job.segments)))
        return "done"

    @step
    def choose_a_version(self, job):
        places = range(len(job.segments))
        place = self.pick([place for place in places if job.segments[place].conflicts] or places)
        changes = self.office.do("history", job.project, file=job.file, segment=place + 1)["changes"]
        segment = job.segments[place]
        if not (chosen := self.pick(one for one in changes if one["state"] != "undone")):
            return None
        outcome = "settled a conflict" if segment.conflicts else "done"
        self.do(job, "restore-version", file=job.file, segment=place + 1, version=chosen["version"])
        segment.choose(chosen["text"], {change["text"] for change in changes}, self.clock.now, chosen["version"])
        self.look(job, [place])
        assert (segment.delivered, segment.conflicts) == ((chosen["text"], chosen["confirmed"]), {})
        return outcome

    def set_rate(self, job, who, since, fields):
        unit = self.pick(AMOUNTS)
        rate = Rate(Decimal(self.pick(AMOUNTS[unit])), unit, self.pick(["EUR", "EUR", "USD"]))
        job.terms.rates[who].change(since, rate)
        fields = fields | {"amount": str(rate.amount), "unit": unit, "currency": rate.currency}
        return self.do(job, "set-rate", **fields, **({"translator": who} if who else {}))

    def since(self, timelines):
        """From when a change applies, and the fields that say so."""
        past = (self.clock.now - self.dice.randrange(2 * DAY)) // 1000
        options = [(self.clock.now + 1, {})] * 4 + [(0, {"since": "start"})]
        options.append((1000 * past, {"date": datetime.fromtimestamp(past, UTC).isoformat()}))
        if starts := [start for timeline in timelines for start in timeline]:
            options.append((max(starts), {"since": "last-change"}))
        return self.pick(options)

    @step
    def change_pay(self, job):
        before = {who: payroll.totals(job, who) for who in job.tokens}
        who, kind = (
            self.pick([None, None, *job.tokens]),
            self.pick(["rate", "rate", "rate", "band", "band", "idle limit"]),
        )
        if kind == "idle limit":
            seconds = self.pick([30, 120, 600])
            reply = self.do(job, "configure", idle_seconds=seconds)
            job.terms.idle_ms.change(self.clock.now, 1000 * seconds)
        elif kind == "band":
            (since, fields), name, share = (
                self.since(job.terms.bands.values()),
                self.pick(BANDS),
                self.pick([25, 70, 100]),
            )
            job.terms.bands[BANDS[name]].change(since, share, SHARES[BANDS[name]])
            reply = self.do(job, "set-bands", **{name: str(share)}, **fields)
        elif who and job.terms.rates[who].at(self.clock.now) and self.chance(0.4):
            since, fields = self.since([job.terms.rates[who]])
            job.terms.rates[who].change(since, None)
            reply = self.do(job, "remove-rate", translator=who, **fields)
        else:
            reply = self.set_rate(job, who, *self.since([job.terms.rates[who]]))
        for person in job.tokens:
            told, owed = re.search(rf"{person} from [^;]*", reply.get("warning", "")), payroll.totals(job, person)
            assert bool(told) == (owed != before[person]), (reply, person, before[person], owed)
            for currency, amount in (*before[person].items(), *owed.items()) if told else ():
                assert f"{amount:,} {currency}" in told[0], (reply, before[person], owed)
        return kind

    @precondition(lambda self: self.steps > self.erased_at + 50)
    @rare_step
    def erase_someone(self, job):
        """From both jobs. Someone new is hired in their place."""
        who, self.erased_at = self.pick(job.tokens), self.steps
        if any(line[0] == "active time" for one in self.jobs.values() for line in payroll.statement(one, who)):
            with pytest.raises(Refused):
                self.do(job, "erase-person", name=who)
        warning = self.do(job, "erase-person", name=who, statement_kept=True).get("warning", "")
        for one in self.jobs.values():
            left = one.unconfirmed(who)
            assert (f"“{one.name}”, their unconfirmed segments ({len(left)})" in warning) == bool(left), warning
            one.erase(who)
        self.hire(f"Dana{next(self.numbers)}")
        self.touch_everything()
        return "done"

    @precondition(lambda self: not self.backed_up_at and self.steps > 25)
    @rare_step
    def back_up(self, _):
        self.backup, self.backed_up_at = (self.office.back_up(), deepcopy(self.jobs)), self.steps
        return "done"

    @precondition(lambda self: self.backup and self.steps > self.backed_up_at + 15)
    @rare_step
    def restore(self, _):
        """The model goes back with the server. Editors and files on people's disks do not."""
        (path, self.jobs), self.backup = self.backup, None
        self.office.restore(path)
        self.sights.clear()
        self.touch_everything()
        return "done"
