import pytest
from hypothesis import given
from hypothesis import strategies as st

from postedit.events import Aid, Close, Discard, Edit, Focus, Open, Pause, Return, Revise
from postedit.versions import history
from postedit.work import work_on


def run(*steps, name="a"):
    """Steps are (seconds or None, kind, fields)."""
    return [
        kind(device="d", run=name, seq=seq, segment=1, at=seq, ms=None if at is None else round(at * 1000), **fields)
        for seq, (at, kind, fields) in enumerate(steps)
    ]


def opened(at, **fields):
    return at, Open, {"draw": "x", **fields}


def edit(at, length=5):
    return at, Edit, {"length": length}


def closed(at, text="done", confirmed=True, **fields):
    return at, Close, {"text": text, "confirmed": confirmed, **fields}


def work(events, **others):
    people = {1: events} | dict(enumerate(others.values(), 2))
    return work_on(people, history(event for own in people.values() for event in own), source_words=10)


@pytest.mark.parametrize(
    ("steps", "raw_ms", "active_ms"),
    [
        ([opened(0), closed(4)], 4_000, 4_000),
        ([opened(0), edit(10), edit(3610), closed(3615)], 3_615_000, 135_000),
        ([opened(0), *(edit(60 * n) for n in range(1, 61)), closed(3660)], 3_660_000, 3_660_000),
        ([opened(0), (5, Focus, {"gained": False}), (95, Focus, {"gained": True}), closed(100)], 100_000, 100_000),
        ([opened(0), closed(4), opened(500), closed(503, "better", base="a:1")], 7_000, 7_000),
        ([opened(0), closed(4), opened(None), closed(None, None, False)], 4_000, 4_000),
        ([opened(0), closed(4), opened(None), closed(None, "better", base="a:1")], None, None),
        ([opened(0), (2, Pause, {}), closed(9)], None, None),
        ([opened(9), closed(2)], None, None),
        ([closed(2)], None, None),
    ],
    ids=[
        "reading",
        "lunch",
        "an hour's work",
        "research",
        "revisit",
        "untimed glance",
        "untimed revisit",
        "pause",
        "backwards",
        "start not here yet",
    ],
)
def test_times(steps, raw_ms, active_ms):
    found = work(run(*steps))
    assert (found.raw_ms, found.active_ms, found.excluded) == (raw_ms, active_ms, None)


@pytest.mark.parametrize(
    ("steps", "discarded", "discard_ms"),
    [
        ([opened(0), (3, Discard, {}), edit(3, 0), edit(4), closed(9)], True, 3_000),
        ([opened(0), edit(3, 0), edit(5), closed(9)], True, 3_000),
        ([opened(0), edit(3, 0), edit(4.9), closed(9)], False, None),
        ([opened(0), closed(5, None, False), opened(50), (52, Discard, {}), closed(59)], True, 7_000),
        ([opened(None, level="text"), (None, Discard, {}), closed(None)], None, None),
    ],
    ids=["shortcut", "left empty", "typed over", "second look", "text level"],
)
def test_discards(steps, discarded, discard_ms):
    found = work(run(*steps))
    assert (found.discarded, found.discard_ms) == (discarded, discard_ms)


def test_what_counts():
    assert work(run(opened(0), closed(1, None, False))) is None
    assert work(run(opened(0), closed(30, None, False))).excluded == "unconfirmed"
    assert work(run(opened(0), closed(9, confirmed=False))).excluded == "unconfirmed"
    assert work(run(opened(0), (1, Aid, {"name": "other_mt"}), closed(9))).excluded == "other_origin"


def test_a_reviewers_change_is_not_the_translators():
    review = run((None, Revise, {"text": "reviewed", "confirmed": True, "base": "a:1"}), name="r")
    assert work(run(opened(0), closed(9)), reviewer=review).text == "done"


def test_a_draft_that_another_translator_finishes_is_nobodys_post_edit():
    second = run(opened(0), closed(5, "finished", base="a:1"), name="b")
    assert work(run(opened(0), closed(9, confirmed=False)), second=second).excluded == "handed_over"


def test_a_later_return_replaces_the_running_total_which_is_capped():
    returns = run(
        (None, Return, {"text": "one", "confirmed": True, "total_ms": 60_000}),
        (None, Return, {"text": "two", "confirmed": True, "total_ms": 900_000, "base": "a:0"}),
    )
    assert work(returns)[3:7] == ("two", 900_000, 420_000, None)


@st.composite
def trees(draw):
    """Saves, each built on the file or an earlier save, under a clock that jumps."""
    saves = []
    for seq in range(draw(st.integers(1, 8))):
        base = draw(st.sampled_from(["", *(save.id for save in saves)]))
        saves.append(
            Close(device="d", run="a", seq=seq, segment=1, at=draw(st.integers(0, 3)), text=str(seq), base=base)
        )
    return saves


@given(trees(), st.data())
def test_no_version_is_lost_whatever_the_order(saves, data):
    late = {save.id for save in saves if data.draw(st.booleans())}
    found = history(saves, late)

    assert history(data.draw(st.permutations(saves * 2)), late) == found
    tips = {save.id for save in saves} - {save.base for save in saves}
    assert tips <= {save.id for save in found.conflicts + found.lineage[:1]}
    assert found.current is None or found.current.id not in late


def test_a_gap_in_a_chain_is_no_conflict():
    first, _, third = run(closed(0, "1"), closed(0, "2", base="a:0"), closed(0, "3", base="a:1"))
    assert history([third, first]) == ([third], [])


def test_versions_that_cite_each_other_still_give_a_text():
    assert history(run(closed(0, "1", base="a:1"), closed(0, "2", base="a:0"))).current.text == "2"


def test_a_bulk_edit_changes_its_authors_text_and_adds_no_time():
    twice = [closed(None, "better", base="a:1", bulk=True), closed(None, "best", base="a:2", bulk=True)]
    found = work(run(opened(0), closed(4), *twice))
    assert (found.text, found.draw, found.raw_ms, found.discarded, found.excluded) == ("best", "x", 4000, False, None)


def test_a_bulk_edit_of_another_text_is_nobodys_work():
    own, bulk = run(opened(0), closed(4)), run(closed(None, "better", base="a:1", bulk=True), name="b")
    assert work(own, colleague=bulk) == work(own)
    review = run((None, Revise, {"text": "reviewed", "confirmed": True, "base": "a:1"}), name="r")
    assert work(own + run(closed(None, "Reviewed", base="r:0", bulk=True), name="b"), reviewer=review) == work(own)
    in_the_files_own = run(closed(None, bulk=True), name="b")
    assert work(in_the_files_own) is None
    assert work(run(opened(0), closed(4, "mine", base="b:0")), colleague=in_the_files_own).translator == 1
