"""What the agency's people know: who has which segment, and who did what, having seen what.

It is written from the user docs and shares no code with the server. It does not say which of two rival texts wins.
It is told, and `invariants` judges whether that was allowed.
"""

from dataclasses import dataclass, field, replace

from tests.agency import payroll
from tests.agency.documents import Target, Unit
from tests.agency.rates import Terms


@dataclass(eq=False)
class Work:
    """A visit to a segment, a segment of a returned file, or a reviewer's or manager's change."""

    who: str
    at: int
    text: str | None = None
    """None if they only passed through, or confirmed what was there."""
    confirmed: bool = False
    version: str | None = None
    """Editors name their own. The others are learnt from the history."""
    base: str = ""
    saw: frozenset = frozenset()
    translating: bool = True
    draw: str | None = None
    ms: int = 0
    """A visit's one gap, or the running total of all their files."""
    returns: set = field(default_factory=set)
    """The numbers of the returns that brought it and still stand."""
    in_a_file: bool = False
    stamp: str | None = None
    """Of its file, if the server knows it."""
    held: str | None = None
    """A text that the file held untouched. The server may take it for new, as when it has forgotten it."""
    set_aside: bool = False
    """The segment was not open to them when it arrived."""
    acknowledged: bool = True
    undone: bool = False


@dataclass
class Segment:
    unit: Unit
    holder: str | None = None
    shown: str | None = None
    """The draw that it was first opened or packaged with."""
    work: list[Work] = field(default_factory=list)
    delivered: Target = None
    current: str = ""
    conflicts: dict = field(default_factory=dict)
    """Their texts, by version. These last three are as the server last showed them."""

    @property
    def words(self):
        return len(self.unit.source.split())

    @property
    def locked(self):
        return self.unit.excluded == "locked"

    def standing(self):
        return [work for work in self.work if not work.undone]

    def ancestry(self, version):
        """That version and those that it descends from, newest first."""
        by_version, line = {work.version: work for work in self.work}, []
        while work := by_version.pop(version, None):
            line.append(work)
            version = work.base
        return line

    def arrive(self, work):
        """An editor's visit. While its base is missing, a run's later save follows its own earlier one."""
        if work.base and all(earlier.version != work.base for earlier in self.work):
            runs = {version.partition(":")[0] for version in (work.base, work.version)}
            work.saw |= {one.text for one in self.work if (one.version or "").partition(":")[0] in runs}
        self.work.append(work)

    def may_have_changed(self):
        """By the file that came last: it holds a text that the server has yet to show."""
        work = self.work[-1]
        return bool(work.text) or work.held not in (None, "", self.delivered.text)

    def total_ms(self, who, until):
        """What their files had brought by then."""
        return max((w.ms for w in self.standing() if w.in_a_file and w.who == who and w.at <= until), default=0)

    def bring(self, work, text, earlier_returns):
        """A segment of a returned file. What its sender's earlier returns said too now rests on both."""
        confirmed = work.confirmed
        for earlier in self.standing():
            said_again = earlier.version and earlier.text == text and earlier.confirmed >= confirmed
            confirmed_again = not earlier.version and earlier.confirmed and confirmed
            if earlier.returns & earlier_returns and (said_again or confirmed_again):
                earlier.returns |= work.returns
                work.confirmed &= earlier.who != work.who or earlier.set_aside
            elif earlier.who == work.who and earlier.confirmed and not (earlier.in_a_file or earlier.set_aside):
                work.confirmed = False
        self.work.append(work)

    def drop_if_nothing_new(self):
        """A file with no new text, confirmation or time for the segment does not carry the running total on."""
        work = self.work[-1]
        if not (work.version or work.confirmed) and work.ms <= self.total_ms(work.who, work.at - 1):
            work.ms = 0

    def choose(self, text, seen, at, version=None, returns=()):
        """The manager does, perhaps to answer a return."""
        chosen = [work for work in self.work if work.text == text and work.version and version in (None, work.version)]
        base, confirmed = (chosen[-1].version, chosen[-1].confirmed) if chosen else ("", False)
        choice = Work("manager", at, text, confirmed, base=base, saw=frozenset(seen), returns=set(returns))
        self.work.append(replace(choice, translating=False))

    def replaced_by(self, texts):
        """Those texts, all that their authors had seen, and so on."""
        accounted, found = frozenset(), texts
        while found:
            accounted |= found
            found = {seen for work in self.work if work.text in found for seen in work.saw} - accounted - {None}
        return accounted

    def lost_texts(self):
        """Acknowledged, but not delivered, not a conflict, and not replaced by someone who had seen them."""
        accounted = self.replaced_by({self.delivered.text, *self.conflicts.values()})
        return {work.text for work in self.standing() if work.text and (work.version or work.acknowledged)} - accounted


@dataclass
class Job:
    name: str
    project: int
    file: str
    segments: list[Segment]
    terms: Terms = field(default_factory=Terms)
    tokens: dict = field(default_factory=dict)
    """Of its translators, by name."""
    staffed: set = field(default_factory=set)
    """Those of them who have ever had segments in it."""
    finished: dict = field(default_factory=dict)
    """`file` or `project`, by name."""
    draws: dict = field(default_factory=dict)
    """The proposals' texts, by draw."""
    returns: dict = field(default_factory=dict)
    """Those that stand, by number: the file, its sender and the step."""
    downloads: dict = field(default_factory=dict)
    """When each stamp first went out."""
    first_bases: dict = field(default_factory=dict)
    """By translator and place, the version in their first download."""
    reviewers: dict = field(default_factory=dict)
    erased: dict = field(default_factory=dict)
    """What each erased person was owed, by their former name."""

    def is_open(self, place, who):
        segment = self.segments[place]
        return segment.holder == who and not segment.locked and who not in self.finished

    def share(self, who):
        return [place for place, one in enumerate(self.segments) if one.holder == who and not one.locked]

    def unconfirmed(self, who):
        return [place for place in self.share(who) if not self.segments[place].delivered.confirmed]

    def erase(self, who):
        self.erased[who] = payroll.totals(self, who)
        for place in self.unconfirmed(who):
            self.segments[place].holder = None
        self.returns = {number: one for number, one in self.returns.items() if one[1] != who}
        self.finished.pop(who, None)
        self.staffed.discard(who)
        del self.tokens[who]

    def undo(self, number):
        del self.returns[number]
        for segment in self.segments:
            for work in segment.work:
                work.undone |= work.returns == {number}
                work.returns.discard(number)
