"""Editors with wrong clocks, whose saves are lost, late or out of order, against a model of who had seen what."""

from hypothesis import given, settings
from hypothesis import strategies as st

from postedit.events import Close
from postedit.versions import history


def save(name, text, base="", at=0, **fields):
    run, seq = name.split(":")
    return Close(device="d", run=run, seq=int(seq), segment=1, at=at, text=text, base=base, **fields)


@st.composite
def edits(draw):
    """Saves, and for each the texts that its author, or the author of what they replaced, had seen."""
    saves, seen, by_run = [], {"": set()}, {run: set() for run in "abc"}
    for seq in range(draw(st.integers(1, 8))):
        run, known = draw(st.sampled_from("abc")), st.sampled_from(sorted(seen))
        base, replaces = draw(known), tuple(draw(st.lists(known, max_size=2)))
        new = save(f"{run}:{seq}", draw(st.sampled_from("uvwxyz")), base, draw(st.integers(0, 3)), replaces=replaces)
        by_run[run] = by_run[run].union(*(seen[id_] for id_ in (base, *replaces)))
        seen[new.id] = by_run[run] = by_run[run] | {new.text}
        saves.append(new)
    return saves, seen


@settings(max_examples=400)
@given(edits(), st.data())
def test_every_text_is_current_or_a_conflict_or_was_seen_by_who_replaced_it(made, data):
    saves, seen = made
    arrived = [one for one in saves if data.draw(st.integers(0, 3))]
    late = {one.id for one in arrived if not data.draw(st.integers(0, 3))}
    found = history(arrived, late)

    assert history(data.draw(st.permutations(arrived * 2)), late) == found
    assert found.current is None or found.current.id not in late
    shown = {one.text for one in found.lineage[:1] + found.conflicts}
    for one in arrived:
        assert one.text in shown or any(one.text in seen[other.id] for other in arrived if other.text != one.text)

    listed = tuple(one.id for one in found.conflicts)
    settling = save("z:0", "settled", found.current.id if found.current else "", at=9, replaces=listed)
    again = history([*arrived, settling], late)
    assert again.current == settling
    assert {one.text for one in again.conflicts} <= {found.current and found.current.text}


def test_an_old_draft_whose_base_is_missing_does_not_replace_a_newer_text():
    final, draft = save("a:1", "final", at=3_600_000), save("b:2", "draft", base="b:1")
    assert history([final, draft]) == ([final], [draft])


def test_a_newer_text_whose_base_is_missing_hides_no_other():
    final, newer = save("a:1", "final"), save("b:2", "newer", base="b:1", at=5)
    assert history([final, newer]) == ([newer], [final])


def test_an_editor_that_built_on_a_lost_review_does_not_conflict_with_itself():
    first, second = save("a:1", "first", at=9), save("a:2", "second", base="review:0")
    assert history([first, second]) == ([second], [])


def test_the_same_change_on_two_computers_is_replaced_as_one():
    here, there, better = save("a:1", "same"), save("b:1", "same", at=9), save("a:2", "better", base="a:1")
    assert history([here, there, better]) == ([better, here], [])


def test_versions_that_cite_each_other_are_not_hidden_by_a_third():
    ring, other = [save("a:1", "one", base="a:2"), save("a:2", "two", base="a:1")], save("b:1", "other", at=9)
    assert history([*ring, other]) == ([other], ring[1:])
