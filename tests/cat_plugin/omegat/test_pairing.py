import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cat_plugin.omegat.pairing import pair_up
from cat_plugin.omegat.signals import Entry
from postedit.protocol import FileContent, SegmentState
from postedit.tags import coded, labelled


def job_file(*sources, id=1, name="a.xlf", locked=()):
    states = [SegmentState(100 * id + n, n, coded(text), editable=n not in locked) for n, text in enumerate(sources)]
    return FileContent(id, name, False, states)


def entries(*sources, file="a.xlf", first=1):
    return [Entry(number, file, source) for number, source in enumerate(sources, first)]


@pytest.mark.parametrize(
    ("ours", "theirs", "typed", "stored"),
    [
        ("Press ⟦1⟧OK⟦/1⟧ now", "Press <b0>OK</b0> now", "<b0>OK</b0> drücken", "⟦1⟧OK⟦/1⟧ drücken"),
        ("⟦1⟧Stop⟦/1⟧ ", "Stop", "Halt", "⟦1⟧Halt⟦/1⟧ "),
        ("⟦1/⟧ ⟦2⟧Go⟦/2⟧ on", "<g0>Go</g0> on", "Weiter <g0>so</g0>", "⟦1/⟧ Weiter ⟦2⟧so⟦/2⟧"),
        ("A⟦1/⟧b⟦2/⟧c", "A<x0/>b<x0/>c", "X<x0/>y<x0/>z", "X⟦1/⟧y⟦2/⟧z"),
        ("Use <h1> or ⟦1/⟧ here", "Use <h1> or <x0/> here", "<x0/> <h1> <h2>", "⟦1/⟧ <h1> <h2>"),
        ("Two\n  lines", "Two lines", "Zwei", "Zwei"),
        ("Cafe\u0301", "Café", "Café", "Café"),
    ],
)
def test_trap_11_tags_are_renamed_both_ways(ours, theirs, typed, stored):
    pair = pair_up(entries(theirs), [job_file(ours)])[1]
    assert labelled(pair.from_omegat(typed)) == stored
    assert pair.to_omegat(coded(stored)) == typed


def test_trap_11_entries_have_no_id_so_order_tells_repetitions_apart():
    file = job_file("Yes", "No", "Yes", "Yes", locked={0})
    whole, packaged = entries("Yes", "No", "Yes", "Yes", "New"), entries("No", "Yes", "Yes")
    assert [pair.segment for pair in pair_up(whole, [file]).values()] == [100, 101, 102, 103]
    assert [pair.segment for pair in pair_up(packaged, [file]).values()] == [101, 102, 103]


def test_files_with_the_same_text_are_told_apart_by_name():
    files = [job_file("Hello", id=1, name="a.po"), job_file("Hello", id=2, name="b.po")]
    pairs = pair_up(entries("Hello", file="sub\\B.po.xlf") + entries("Hello", file="a.po.xlf", first=2), files)
    assert [pair.file for pair in pairs.values()] == [2, 1]


@pytest.mark.parametrize("between", ["_", "/", "\\"])
def test_files_with_the_same_text_and_name_are_told_apart_by_folder(between):
    files = [job_file("Hello", id=1, name="web/ui.xlf"), job_file("Hello", id=2, name="app/ui.xlf")]
    theirs = entries("Hello", file=f"app{between}ui.xlf") + entries("Hello", file=f"web{between}ui.xlf", first=2)
    assert [pair.file for pair in pair_up(theirs, files).values()] == [2, 1]


def test_an_entry_with_other_tags_is_not_paired():
    assert pair_up(entries("Press OK now"), [job_file("Press ⟦1⟧OK⟦/1⟧ now")]) == {}


@given(st.lists(st.sampled_from(["word", " ", "\n", "é", "<b>", None]), min_size=1, max_size=12), st.booleans())
def test_a_source_survives_the_round_trip(pieces, trimmed):
    ours = "".join(piece or f"⟦{n}/⟧" for n, piece in enumerate([*pieces, "word", *pieces], 1))
    theirs = re.sub(r"⟦(\d+)/⟧", r"<x\1/>", ours)
    if trimmed:
        theirs = re.sub(r"^(\s|<x\d+/>)+|(\s|<x\d+/>)+$", "", theirs)
    pair = pair_up(entries(theirs), [job_file(ours)])[1]
    assert (pair.to_omegat(coded(ours)), pair.from_omegat(theirs)) == (theirs, coded(ours))
