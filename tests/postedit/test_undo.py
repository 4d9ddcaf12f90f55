import random

from postedit.events import Close, Return, Undo
from postedit.undo import standing
from postedit.versions import history


def save(kind, run, base="", **fields):
    return kind(device="d", run=run, seq=0, segment=1, at=ord(run[0]), text=run, base=base and f"{base}:0", **fields)


def undo(*runs):
    return Undo(device="d", run="undo", seq=0, segment=1, at=0, undone=tuple(f"{run}:0" for run in runs))


def outcome(*events):
    events = list(events)
    random.Random(1).shuffle(events)
    found = history(standing({event.id: event for event in events}).values())
    return [version.text for version in found.lineage], [version.text for version in found.conflicts]


def test_an_undone_version_gives_way_to_the_one_before():
    assert outcome(save(Close, "a"), save(Return, "b", "a"), undo("b")) == (["a"], [])


def test_work_on_top_of_undone_versions_stays_and_is_no_conflict():
    chain = save(Close, "a"), save(Return, "b", "a"), save(Return, "c", "b"), save(Close, "d", "c")
    assert outcome(*chain, undo("b", "c")) == (["d", "a"], [])


def test_what_an_undone_version_settled_is_a_conflict_again():
    settled = save(Close, "a"), save(Close, "b"), save(Return, "c", "b", replaces=("a:0",))
    assert outcome(*settled) == (["c", "b"], [])
    assert outcome(*settled, undo("c")) == (["b"], ["a"])


def test_a_ring_of_undone_versions_ends_at_the_file():
    assert outcome(save(Close, "a", "b"), save(Close, "b", "a"), save(Close, "c", "a"), undo("a", "b")) == (["c"], [])
