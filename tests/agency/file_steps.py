"""Files that go out to other CAT tools, and come back late, twice, to the wrong job or not at all."""

import pytest

from tests.agency.documents import Copy, Target, open_places, targets
from tests.agency.office import Refused
from tests.agency.returned import Return
from tests.agency.story import Story, step


class FileSteps(Story):
    def copy_of(self, job, who, step, data):
        bases = [segment.current for segment in job.segments]
        behind = [segment.replaced_by({segment.delivered.text}) for segment in job.segments]
        self.tell(job, f"{who} gets copy {self.clock.now} for {step}: {[target.text for target in targets(data)]}")
        copy = Copy(job.name, who, step, data, self.clock.now, bases, behind)
        if copy.stamp:
            job.downloads.setdefault(copy.stamp, self.clock.now)
        return copy

    def returns_of(self, job):
        return self.office.do("list-returns", job.project)

    def package(self, job, who):
        earlier = [one["name"] for one in self.returns_of(job)["packages"] if one["translator"] == who]
        data = self.office.try_to("package", job.project, translator=who)
        data = data or self.office.try_to("package", job.project, translator=who, name=self.pick(earlier) or job.file)
        if not data:
            return None
        self.touch(job)
        (file,) = self.office.call(job.tokens[who], "/job")["files"]
        shown = [one.get("shown", {}) for one in self.office.call(job.tokens[who], f"/files/{file['id']}")["segments"]]
        job.draws |= {proposal["draw"]: proposal["text"] for proposal in shown if proposal}
        for segment, proposal in zip(job.segments, shown, strict=True):
            segment.shown = segment.shown or proposal.get("draw")
        for place in open_places(data):
            job.first_bases.setdefault((who, place), job.segments[place].current)
        return self.copy_of(job, who, "translation", data)

    def edit(self, job, copy):
        """They save it under a new name, and may send it at once."""
        for place in self.some(open_places(copy.data)):
            there = targets(copy.data)[place]
            as_it_is = there.text and not there.confirmed and copy.step == "translation" and self.chance(0.3)
            target = Target(there.text, True) if as_it_is else Target(self.new_text(there.text), self.chance(0.85))
            copy = copy.edited(place, target, self.pick([4_000, 21_500, 200_000]), self.clock.now)
        copy = copy.unstamped() if self.chance(0.2) else copy
        self.copies.append(copy)
        return self.hand_in(job, copy, copy.owner, copy.step) if self.chance(0.45) else "kept on the computer"

    def copies_of(self, job):
        return [
            copy
            for copy in self.copies
            if copy.job == job.name and (copy.step == "review" or copy.owner in job.staffed)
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
        data = self.office.do(action, job.project, file=job.file, **fields)
        return self.edit(job, self.copy_of(job, who, "review", data))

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
            if not copy.stamp and self.jobs[copy.job].segments[0].unit == job.segments[0].unit:
                return None
            with pytest.raises(Refused):
                self.do(job, "import-files", files=(job.file, copy.data), name=self.translator(job), step=copy.step)
            return "another job's: refused"
        latest = all(other.download != copy.download for other in self.copies[self.copies.index(copy) + 1 :])
        if copy.step == "translation" and copy.owner in job.staffed and latest and self.chance(0.5):
            return self.hand_in(job, copy, copy.owner, "review") and "in the wrong step"
        who = self.pick(who for who in job.tokens if who != copy.owner and job.share(who))
        return (
            who
            and copy.stamp in job.downloads
            and self.hand_in(job, copy, who, "translation")
            and "under the wrong name"
        )

    def hand_in(self, job, copy, who, step):
        self.tell(job, f"copy {copy.download}, stamped {copy.stamp}, holds {copy.typed}")
        reply = self.do(job, "import-files", files=(job.file, copy.data), name=who, step=step)
        self.tell(job, reply)
        at, told = self.clock.now, "was undone" in reply["message"]
        undone = {one["id"] for one in self.returns_of(job)["files"] if one["undone"]} if told else set()
        returned = Return(job, copy, who, step, reply, at, undone)
        self.look(job, returned.take_in())
        returned.note_what_was_used()
        returned.check_reply()
        return returned.summary()

    @step
    def answer_a_question(self, job):
        if not (file := self.pick(one for one in self.returns_of(job)["files"] if one["question"])):
            return None
        side, clashes = self.pick(["returned", "earlier"]), {one["segment"] - 1: one for one in file["question"]}
        self.tell(job, clashes)
        self.do(job, "answer-return", number=file["id"], use=side)
        for place, clash in clashes.items():
            job.segments[place].choose(
                clash[side], {clash["returned"], clash["earlier"]}, self.clock.now, returns=[file["id"]]
            )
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
        assert reply["reverted"] == len(moved), (reply, before)
        return "reverted" if moved else "no text to revert"
