"""How the work on a segment becomes its outcome in the race."""

from collections.abc import Sequence
from itertools import groupby

from broker.race.records import Outcome
from postedit.distance import edit_distance
from postedit.observations import Exclusion
from postedit.work import Work

SCROLLED_SEGMENTS = 12
"""So many in a row are not put off for what they propose, since each one's arm is drawn by itself."""

UNCONFIRMED, LEFT_OUT = Outcome(status="unconfirmed"), Outcome()
STAND_INS = {"unconfirmed": Outcome(status="scrolled"), "strayed": LEFT_OUT}
"""By status, what a segment in such a stretch counts as."""


def outcome_of(work: Work | None, draw: str, proposal: str | None) -> Outcome:
    """Of a draw that was seen, given all translators' work on its segment. The proposal of no MT is None."""
    if work is None or work.excluded == Exclusion.UNCONFIRMED:
        return UNCONFIRMED
    if work.draw != draw or work.excluded == Exclusion.UNMATCHED:
        return LEFT_OUT
    if work.excluded:
        return Outcome(status="strayed")
    seconds = work.active_ms / 1000 if work.active_ms else None
    if proposal is None:
        return Outcome(None, seconds)
    return Outcome(edit_distance(proposal, work.text), seconds, work.discarded)


def with_scrolling(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """One translator's outcomes in one file, in order of opening, with the long stretches that count for nothing."""
    marked = []
    for status, group in groupby(outcomes, lambda outcome: outcome.status):
        stretch = list(group)
        passed = status in STAND_INS and len(stretch) >= SCROLLED_SEGMENTS
        marked += [STAND_INS[status]] * len(stretch) if passed else stretch
    return marked
