import pytest
from hypothesis import given
from hypothesis import strategies as st

from postedit.formats import read_job, read_records
from postedit.formats.matching import align, targets
from postedit.formats.records import Record
from postedit.segments import Segment
from postedit.tags import labelled

JOB = [Segment(str(n), text) for n, text in enumerate(["One.", "Two, three.", "Four.", "Five.", "Six is the last."])]


def links(*returned):
    records = [Record(Segment(key, source, source.upper())) for key, source in returned]
    return sorted((link.positions, link.kind, targets(link, JOB)[0]) for link in align(JOB, records))


def test_split_merged_corrected_and_foreign_segments():
    assert links(
        ("0", " One."),
        ("1a", "Two,"),
        ("1b", "three."),
        ("2", "Four. Five."),
        ("4", "Six is the least."),
        ("9", "New."),
    ) == [
        ([], "not in the job", ["NEW."]),
        ([0], "same", [" ONE."]),
        ([1], "split", ["TWO, THREE."]),
        ([2, 3], "merged", ["FOUR. FIVE.", ""]),
        ([4], "source changed", ["SIX IS THE LEAST."]),
    ]


def test_segments_that_were_numbered_afresh_are_found_by_their_text():
    found = links(("0", "One. Two, three."), ("1", "Four."), ("2", "Five."))
    assert [link[:2] for link in found] == [([0, 1], "merged"), ([2], "same"), ([3], "same")]


def test_rewritten_sources_take_the_gap_between_their_neighbours():
    found = links(("0", "One."), ("x", "2,"), ("y", "3."), ("2", "Four."), ("z", "Extra."), ("3", "Five."))
    assert [link for link in found if link[1] != "same"] == [
        ([], "not in the job", ["EXTRA."]),
        ([1], "source changed", ["2, 3."]),
    ]


def test_an_equal_key_alone_is_no_match():
    assert [link[1] for link in links(("0", "Something else entirely."))] == ["not in the job"]


@pytest.mark.parametrize(
    ("returned", "texts", "left_out"),
    [
        ([("A{1}.{j}B{2}.", "a{1}.{j}{i>b&lt;i}{2}.{7}")], ["a⟦1/⟧. {i>b<i}.", "⟦1/⟧"], 1),
        ([("A", "a"), ("{1}.", "{1}!")], ["a ⟦1/⟧!"], 0),
    ],
)
def test_tags_take_the_jobs_numbers(xliff, returned, texts, left_out):
    def phrase(units):
        unit = '<trans-unit id="x" m:confirmed="1"><source>{}</source><target>{}</target></trans-unit>'
        return xliff("".join(unit.format(*pair) for pair in units))

    job = read_job(phrase([("A{1}.", ""), ("B{2}.", "")])).segments
    (link,) = align(job, read_records(phrase(returned)).records)
    found, count = targets(link, job)
    assert (list(map(labelled, found)), count) == (texts, left_out)


@given(st.lists(st.sampled_from(["", "", "", "job", "return", "both", "both"]), min_size=1, max_size=40), st.booleans())
def test_however_a_text_is_cut_again_every_word_is_delivered_in_order(cuts, repetitive):
    words = [f"w{n % 2 if repetitive else n}" for n in range(len(cuts))]

    def pieces(side):
        text = "".join(word + ("|" if cut in (side, "both") else " ") for word, cut in zip(words, cuts, strict=True))
        return text.strip("| ").split("|")

    job = [Segment(f"j{n}", text) for n, text in enumerate(pieces("job"))]
    found = align(job, [Record(Segment(f"r{n}", text, text)) for n, text in enumerate(pieces("return"))])
    delivered = {p: t for link in found for p, t in zip(link.positions, targets(link, job)[0], strict=False)}
    assert " ".join(text for _, text in sorted(delivered.items())).split() == words
