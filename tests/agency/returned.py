"""What a returned file means to the model, from docs/cat-tools.md, and whether the reply to it is true."""

from tests.agency.documents import open_places, targets
from tests.agency.model import Work


class Return:
    """Make it when the server has replied, and before the model has looked at the job again."""

    def __init__(self, job, copy, who, step, reply, at, undone):
        self.job, self.copy, self.who, self.step, self.reply, self.at = job, copy, who, step, reply, at
        (self.outcome,) = reply["files"]
        self.targets, self.places = targets(copy.data), open_places(copy.data)
        self.before = [(segment.delivered, segment.current) for segment in job.segments]
        self.stamp = copy.stamp if copy.stamp in job.downloads else None
        self.mistaken = (copy.owner, copy.step) != (who, step)
        self.undoes = undone & job.returns.keys()
        other_step = {n: by for n, (data, by, as_) in job.returns.items() if data == copy.data and as_ != step}
        assert {number for number, by in other_step.items() if by == who} <= self.undoes <= other_step.keys()

    def take_in(self):
        """Returns the places whose history has to be read."""
        for number in self.undoes:
            self.job.undo(number)
        own = {number for number, (_, *sender) in self.job.returns.items() if sender == [self.who, self.step]}
        self.job.returns[self.outcome["id"]] = self.copy.data, self.who, self.step
        for place in self.places:
            self.job.segments[place].bring(self._work(place), self.targets[place].text, own)
        if self.undoes:
            return range(len(self.before))
        return [place for place in self.places if self.job.segments[place].may_have_changed()]

    def _work(self, place):
        segment, typed, (text, confirmed) = self.job.segments[place], self.copy.typed.get(place), self.targets[place]
        who = self.who if self.step == "translation" else f"{self.who} as reviewer"
        work = Work(who, self.at, None, confirmed, returns={self.outcome["id"]}, in_a_file=True, stamp=self.stamp)
        work.translating, work.set_aside = self.step == "translation", not self._is_open(place)
        work.draw = None if self.stamp and self.copy.step == "review" else segment.shown
        # Without a stamp, a sender's files cannot be told apart. They have seen what they returned before.
        own = [one for one in segment.work if one.in_a_file and one.who == who]
        own = [one for one in own if not self.stamp or one.stamp in (None, self.stamp)]
        work.saw = self.copy.behind[place] | {text, *(typed.saw if typed else ()), *(one.text for one in own)}
        work.base = segment.current if text == segment.delivered.text else self._base(place, own)
        if typed:
            # Nothing is promised for what is not known as their own work, unless it makes a version.
            theirs = (self.step == "review" or segment.holder == who) and text != segment.delivered.text
            work.text, work.acknowledged = text, bool(self.stamp or theirs) and not self.mistaken
        else:
            work.held = text
        known_ms = segment.total_ms(who, self.at)
        if not work.set_aside or (not self.mistaken and (typed or known_ms)):
            before_ms = segment.total_ms(who, self.job.downloads.get(self.stamp, 0))
            work.ms = max(known_ms, before_ms + typed.total_ms if typed else 0)
        return work

    def _is_open(self, place):
        return self.step == "review" or self.job.is_open(place, self.who)

    def _base(self, place, own):
        """What went out, or what the sender has returned from this copy since."""
        segment = self.job.segments[place]
        if self.step == "review" and not (self.stamp and self.copy.step == "review"):
            went_out = segment.current
        else:
            went_out = self.copy.bases[place] if self.stamp else self.job.first_bases.get((self.who, place), "")
        held = (one.version for one in segment.ancestry(segment.current) if one.version == went_out or one in own)
        return next(held, went_out)

    def note_what_was_used(self):
        """A delivered text builds on the one that it replaced, or beside it if neither is shown to be the later."""
        beside = {clash["segment"] - 1 for clash in self.outcome["question"] if clash["reason"] == "undated_copy"}
        for place in self.places:
            segment, (_, version) = self.job.segments[place], self.before[place]
            if segment.work[-1].version == segment.current != version:
                replaced = segment.ancestry(version)[1 if place in beside else 0 :]
                segment.work[-1].base = next((one.version for one in replaced if not one.undone), "")
            segment.drop_if_nothing_new()

    def check_reply(self):
        outcome, unconfirmed = self.outcome, self.job.unconfirmed(self.who)
        assert outcome["used"] + outcome["unchanged"] + sum(outcome["not_used"].values()) == len(self.places)
        for clash in outcome["question"]:
            assert clash[clash["delivered"]] == self.job.segments[clash["segment"] - 1].delivered.text
        if self.step == "translation":
            assert self.reply["remaining"] == len(unconfirmed)
            assert outcome["remaining"] == len(set(unconfirmed) & set(self.places))
        if not self.undoes:  # or else the text in between was never shown
            assert outcome["used"] == len([place for place in range(len(self.before)) if self._was_used(place)])

    def _was_used(self, place):
        segment, (delivered, version), returned = self.job.segments[place], self.before[place], self.targets[place]
        if segment.delivered != delivered:
            assert self._is_open(place) and segment.delivered.text == returned.text, f"Segment {place + 1} changed"
            return True
        first_file = not any(work.in_a_file for work in segment.work[:-1])
        unopposed = self._is_open(place) and self.stamp and first_file and version == self.copy.bases[place]
        if place in self.copy.typed and unopposed and not self.mistaken:
            assert delivered == returned, f"Segment {place + 1} was not used"
        return False

    def summary(self):
        return next((key for key in ("question", "used", "not_used") if self.outcome[key]), "unchanged")
