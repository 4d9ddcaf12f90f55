"""Files that go out to other CAT tools, and come back late, twice, to the wrong job or not at all."""

from copy import deepcopy

import pytest

from tests.agency.documents import Copy, Target, open_places, targets
from tests.agency.model import Work
from tests.agency.office import Refused
from tests.agency.story import Story, step


class FileSteps(Story):
    def copy_of(self, job, who, step, data, draws):
        bases = [segment.current for segment in job.segments]
        self.tell(job, f"{who} gets copy {self.clock.now} for {step}: {[target.text for target in targets(data)]}")
        return Copy(job.name, who, step, data, self.clock.now, bases, draws, stamped=b"urn:tryandsee" in data)

    def package(self, job, who):
        earlier = [
            one["name"] for one in self.office.do("list-returns", job.project)["packages"] if one["translator"] == who
        ]
        data = self.office.try_to("package", job.project, translator=who)
        data = data or self.office.try_to("package", job.project, translator=who, name=self.pick(earlier) or job.file)
        if not data:
            return None
        self.touch(job)
        (file,) = self.office.call(job.tokens[who], "/job")["files"]
        shown = [one.get("shown", {}) for one in self.office.call(job.tokens[who], f"/files/{file['id']}")["segments"]]
        job.draws |= {proposal["draw"]: proposal["text"] for proposal in shown if proposal}
        return self.copy_of(job, who, "translation", data, [proposal.get("draw") for proposal in shown])

    def edit(self, job, copy):
        """They save it under a new name, and mostly send it at once."""
        for place in self.some(open_places(copy.data)):
            there = targets(copy.data)[place]
            as_it_is = there.text and not there.confirmed and copy.step == "translation" and self.chance(0.3)
            target = Target(there.text, True) if as_it_is else Target(self.new_text(copy.owner), self.chance(0.85))
            copy = copy.edited(place, target, self.pick([4_000, 21_500, 200_000]), self.clock.now)
        copy = copy.unstamped() if self.chance(0.2) else copy
        self.copies.append(copy)
        return self.hand_in(job, copy, copy.owner, copy.step) if self.chance(0.7) else "kept on the computer"

    def copies_of(self, job):
        return [
            copy for copy in self.copies if copy.job == job.name and (copy.step == "review" or copy.owner in job.tokens)
        ]

    @step
    def translate_a_package(self, job):
        copy = self.package(job, self.translator(job))
        return copy and self.edit(job, copy)

    @step
    def review_a_file(self, job):
        """A review copy, or the delivery."""
        who = self.pick(["Rita", "Rolf"])
        action, fields = self.pick([("review-copy", {"reviewer": who}), ("download", {})])
        data = self.do(job, action, file=job.file, **fields)
        return self.edit(job, self.copy_of(job, who, "review", data, [None] * len(job.segments)))

    @step
    def go_on_in_a_file(self, job):
        """In the last saving of a download."""
        copy = self.pick({copy.download: copy for copy in self.copies_of(job)}.values())
        return copy and self.edit(job, copy)

    @step
    def return_late_or_again(self, job):
        copy = self.pick(self.copies_of(job)[-6:])
        return copy and self.hand_in(job, copy, copy.owner, copy.step)

    @step
    def return_the_wrong_file(self, job):
        if not (copy := self.pick(self.copies[-10:])):
            return None
        if copy.job != job.name:
            if not copy.stamped and self.jobs[copy.job].segments[0].unit == job.segments[0].unit:
                return None
            with pytest.raises(Refused):
                self.do(job, "import-files", files=(job.file, copy.data), name=self.translator(job), step=copy.step)
            return "another job's: refused"
        if copy.step == "translation" and copy.owner in job.tokens and self.chance(0.5):
            return self.hand_in(job, copy, copy.owner, "review") and "in the wrong step"
        who = self.pick(who for who in job.tokens if who != copy.owner)
        return self.hand_in(job, copy, who, "translation") and "under the wrong name"

    def hand_in(self, job, copy, who, step):
        self.tell(job, f"copy {copy.download}, stamped {copy.stamped}, holds {copy.typed}")
        reply = self.do(job, "import-files", files=(job.file, copy.data), name=who, step=step)
        (outcome,), before = reply["files"], deepcopy(job)
        self.tell(job, reply)
        mistakes = [
            number for number, (data, by, as_) in job.returns.items() if (data, by) == (copy.data, who) and as_ != step
        ]
        for number in mistakes:
            job.undo(number)
        job.returns[outcome["id"]] = copy.data, who, step
        for place in open_places(copy.data):
            job.segments[place].work.append(self.work_in(job, copy, place, who, step, outcome["id"]))
        self.look(job, open_places(copy.data))
        if not mistakes:
            self.judge(before, job, copy, who, step, outcome)
        if step == "translation":
            assert reply["remaining"] == len(job.unconfirmed(who))
            assert outcome["remaining"] == len(set(job.unconfirmed(who)) & set(open_places(copy.data)))
        return (
            "asked"
            if outcome["question"]
            else "used"
            if outcome["used"]
            else "not used"
            if outcome["not_used"]
            else "no change"
        )

    def work_in(self, job, copy, place, who, step, number):
        segment, typed, (text, confirmed) = job.segments[place], copy.typed.get(place), targets(copy.data)[place]
        work = Work(who, self.clock.now, None, confirmed, base=copy.bases[place], returned=number)
        work.translating, work.download = step == "translation", copy.download
        work.set_aside = work.translating and not job.is_open(place, who)
        if typed:
            work.text, work.saw, work.ms, work.draw = text, typed.saw, typed.total_ms, copy.draws[place]
            # Of a colleague's segment in a file that is not known for the sender's own, only a remark is promised.
            work.acknowledged = segment.holder == who or not work.translating or (copy.stamped and copy.owner == who)
        return work

    def judge(self, before, job, copy, who, step, outcome):
        returned, used = targets(copy.data), 0
        for place, (old, new) in enumerate(zip(before.segments, job.segments, strict=True)):
            may = place in copy.typed and (step == "review" or job.is_open(place, who))
            if new.delivered != old.delivered:
                used += 1
                assert new.delivered.text == returned[place].text
                assert step == "review" or job.is_open(place, who), f"Segment {place + 1} was not open to {who}"
            elif may and copy.stamped and copy.owner == who and old.current == copy.bases[place]:
                assert new.delivered.text == returned[place].text or any(work.returned for work in old.standing())
        assert outcome["used"] == used
        assert used + outcome["unchanged"] + sum(outcome["not_used"].values()) == len(open_places(copy.data))
        for clash in outcome["question"]:
            assert clash[clash["delivered"]] == job.segments[clash["segment"] - 1].delivered.text

    @step
    def answer_a_question(self, job):
        if not (
            file := self.pick(one for one in self.office.do("list-returns", job.project)["files"] if one["question"])
        ):
            return None
        side, clashes = self.pick(["returned", "earlier"]), {one["segment"] - 1: one for one in file["question"]}
        self.tell(job, clashes)
        self.do(job, "answer-return", number=file["id"], use=side)
        for place, clash in clashes.items():
            job.segments[place].choose(clash[side], {clash["returned"], clash["earlier"]}, self.clock.now)
        self.look(job, clashes)
        for place, clash in clashes.items():
            assert job.segments[place].delivered.text == clash[side]
        return side

    @step
    def undo_a_return(self, job):
        if not (number := self.pick(job.returns)):
            return None
        before = [segment.current for segment in job.segments]
        reply = self.do(job, "undo-return", number=number)
        job.undo(number)
        self.look(job, range(len(job.segments)))
        self.tell(job, reply)
        moved = [segment for segment, version in zip(job.segments, before, strict=True) if segment.current != version]
        assert reply["reverted"] == len(moved)
        return "reverted" if moved else "no text to revert"
