import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reports.process import findings, graphs, summaries
from reports.process.activities import ACTIVITIES, activities
from reports.process.aligning import automatic_alignments
from reports.process.literality import cross
from reports.process.logs import SOURCE, TARGET, Change, Detail, Fixation, Hand, Move, Passage, Session, Visit
from reports.process.study import Study
from reports.process.summaries import slowest_passages
from reports.process.tables import TABLES, table
from reports.process.units import attention_units, phase_times, transitions
from tests.reports.process.logs import passage, study, typed


def column(made, name, heading):
    return table(made, name)[heading].to_list()


def test_a_unit_ends_only_after_more_than_a_second():
    made = study(passage("a", "xyz", [*typed("x", 500), *typed("y", 1500, 1), *typed("z", 2501, 2)]))
    assert table(made, "pu").select("Time", "Dur", "Pause", "Edit").rows() == [
        (500, 1000, 500, "xy"),
        (2501, 0, 1001, "z"),
    ]


def test_words_own_their_keys_through_later_edits():
    changes = [*typed("eins zwo"), Change(5000, 7, "o"), *typed("ei", 5100, 7), *typed("null ", 9000)]
    made = study(passage("zero one two", "null eins zwei", changes))
    assert table(made, "st").select("Ins", "Del", "Munit", "Runs", "Dur", "Edit").rows() == [
        (5, 0, 1, 1, 400, "null_"),
        (5, 0, 1, 1, 400, "eins_"),
        (5, 1, 2, 1, 3700, "zwo[o]ei"),
    ]
    assert column(made, "pu", "Phase") == ["D", "R", "R"]
    assert phase_times(made).select("O", "D", "R").row(0) == (1000, 701, 7699)


def test_reading_measures():
    looks = [(0, 100, 0), (100, 200, 4), (300, 50, 5), (350, 300, 1), (650, 70, 4), (720, 400, 9)]
    fixations = [Fixation(ms, length, SOURCE, place) for ms, length, place in looks] + [Fixation(2150, 500, TARGET, 0)]
    made = study(passage("one two three", "eins zwei drei", typed("eins zwei drei", 2000), fixations=fixations))
    words = table(made, "st")
    assert words.select("FFDur", "FixS", "FPDurS", "RPDur", "TrtS", "Regr", "EKS").rows() == [
        (100, 2, 100, 100, 400, 0, 2000),
        (200, 3, 250, 620, 320, 1, 2400),
        (400, 1, 400, 400, 400, 0, 2280),
    ]
    assert words.select("TrtT", "ParalT").rows() == [(500, 250), (0, 150), (0, 0)]


def test_activity_and_attention_units():
    looks = [(0, 1000, SOURCE), (1000, 2500, TARGET), (3500, 300, SOURCE), (3800, 300, TARGET), (4100, 400, SOURCE)]
    fixations = [Fixation(*look, 0) for look in looks]
    changes = [*typed("x" * 6, 2000, step_ms=500), *typed("xx", 8000, 6)]
    made = study(passage("a", "x" * 8, changes, fixations=fixations))
    assert table(made, "au").select("Time", "Type", "nKey").rows() == [
        (0, 1, 0), (1000, 2, 0), (2000, 6, 3), (3500, 7, 2), (4100, 5, 1), (4500, 8, 0), (8000, 4, 2),
    ]  # fmt: skip
    assert column(made, "attention", "Type") == [1, 3, 4, 2, 4, 2, 5]
    assert transitions(attention_units(made))[1].tolist() == [0, 0, 0, 1, 1]


def test_koehns_activities():
    times = (5000, 5500, 9500, 30_000, 100_000)
    changes = [Change(ms, n, "", "x", Hand.TAB if ms == 30_000 else Hand.KEY) for n, ms in enumerate(times)]
    made = study(passage("a b", "xxxxx", changes, length_ms=104_000, moves=[Move(10_000, Hand.CLICK)], links=[]))
    assert table(made, "activities").select(*ACTIVITIES, "key_chars", "tab_chars").to_dicts() == [
        {"initp": 4000, "endp": 3000, "shortp": 2000, "midp": 18_000, "bigp": 68_000}
        | {"key": 5000, "click": 500, "tab": 2000, "mixed": 1500, "key_chars": 4, "tab_chars": 1}
    ]
    assert summaries.pause_curves(made, [1, 5, 1000]) == {"no MT": [0.5, 7, 52]}


def test_pause_ratios():
    made = study(passage("a b", "x y", [*typed("x ", 3000), *typed("y", 8100, 2)], length_ms=9000))
    assert table(made, "sg").select("Dur", "PreGap", "PR", "APR").row(0) == pytest.approx((9000, 3000, 8 / 9, 4 / 4.5))


def test_cross_and_entropy():
    assert list(cross([[0], [2], [], [1], [3, 4], [3, 4], [5]])) == [1, 2, 0, -1, 3, 3, 2]
    made = study(*(passage("the pump", final) for final in ("Die Pumpe", "die Pumpe", "eine Pumpe", "jene Pumpe")))
    assert table(made, "st").select("HTra", "ProbT").rows()[:2] == [(1.5, 0.5), (0, 1)]
    assert column(made, "st", "Perplexity")[0] == pytest.approx(2**1.5)


def test_what_a_log_lacks_is_absent_and_what_it_shows_is_zero():
    timed = passage("a", "x", [Change(2000, length=1)], detail=Detail.TIMING)
    untouched = passage("a", "x", mt="x", length_ms=3000, fixations=[Fixation(0, 200, SOURCE, 0)])
    made = study(timed, untouched, passage("a", "x", length_ms=3000, detail=Detail.NONE))
    assert table(made, "st").select("Ins", "Munit", "TrtT").rows() == [(None,) * 3, (0, 0, 0), (None,) * 3]
    assert table(made, "sg").select("Dur", "PR", "nKey").rows() == [(2000, 1, None), (3000, 1, 0), (3000, None, None)]
    assert table(made, "pu").select("Time", "Ins", "ParalS").rows() == [(2000, None, None)]
    assert column(made, "activities", "initp") == [1000, 3000, None]


def test_the_pause_before_a_replacement_is_charged_to_the_new_word():
    changes = [Change(1000, 14, "", "."), Change(21_000, 5, "zwo", ""), *typed("two", 21_200, 5)]
    made = study(passage("one two three", "eins two drei.", changes, mt="eins zwo drei"))
    assert summaries.costliest_words(made, 5)["word"].to_list() == ["two"]


def test_automatic_alignment_pairs_sentences_and_cognates():
    source, final = "Anna repairs the pump. Then Berlin calls.", "Die Pumpe repariert Anna. Dann ruft Berlin an."
    (found,) = automatic_alignments([Passage(source=source, final=final, visits=[], whole_text=True)])
    pairs = {(found.source[one].text, found.target[other].text) for one, other in found.links}
    assert {("Anna", "Anna"), ("pump", "Pumpe"), ("Berlin", "Berlin")} <= pairs
    assert all(found.source[one].sentence == found.target[other].sentence for one, other in found.links)


_TEXT = st.text("ab .\n", max_size=6)


@st.composite
def passages(draw):
    text = draw(_TEXT)
    mt, visits = text, []
    for _ in range(draw(st.integers(1, 3))):
        before, ms, changes, moves = text, 0, [], []
        for gap in draw(st.lists(st.sampled_from([0, 1, 300, 1000, 2000, 2500, 70_000]), max_size=6)):
            ms, start, hand = ms + gap, draw(st.integers(0, len(text))), draw(st.sampled_from(Hand))
            end, inserted = draw(st.integers(start, len(text))), draw(_TEXT)
            if start == end and not inserted:
                moves.append(Move(ms, hand))
            else:
                changes.append(Change(ms, start, text[start:end], inserted, hand))
                text = text[:start] + inserted + text[end:]
        looks = sorted(draw(st.sets(st.integers(0, ms + 500), max_size=3)))
        fixations = [Fixation(at, 250, draw(st.integers(1, 2)), draw(st.integers(0, 9))) for at in looks]
        visits.append(Visit(ms + draw(st.integers(0, 3000)), before, text, changes, moves, fixations))
    return Passage(source=draw(_TEXT), final=text, visits=visits, engine="alpha" if mt else None)


@given(st.lists(passages(), min_size=1, max_size=3))
def test_any_sound_log_is_rebuilt_and_adds_up(logs):
    made = Study([Session(name="S", translator="P", text="1", passages=logs)])
    assert made.passages["Rebuilt"].all()
    spent = activities(made)
    assert spent.select(pl.sum_horizontal(ACTIVITIES)).to_series().to_list() == spent["Dur"].to_list()
    assert column(made, "sg", "Dur") == spent["Dur"].to_list()
    inserted = sum(len(change.inserted) for log in logs for visit in log.visits for change in visit.changes)
    assert {sum(column(made, name, "Ins")) for name in ("pu", "au", "sg")} == {inserted}


@pytest.mark.parametrize("detail", Detail)
@pytest.mark.parametrize(("source", "final"), [("", ""), ("a", ""), ("", "x"), ("a", "x")])
def test_empty_texts_and_logs_give_empty_findings(source, final, detail):
    log = Passage(source=source, final=final, visits=[Visit(0, final, final)], detail=detail)
    made = Study([Session(name="S", translator="P", text="1", passages=[log])])
    assert [name for name in TABLES if len(table(made, name)) > 1] == []
    found = findings.sections(made) + findings.state_sections(made) + findings.effect_sections(made)
    assert not {"words", "effects", "profiles"} & {section.name for section in found}
    assert "<circle" not in graphs.progression_graph(made, 0) + graphs.activity_graph(log)


def test_a_few_wild_times_give_no_impossible_or_empty_bounds():
    rng, found = np.random.default_rng(10), []
    for _ in range(5):
        passages = [
            passage(
                "a b",
                "x y",
                typed("x y", ms),
                mt="z" * (n % 2),
                length_ms=ms + 500,
                probabilities={"alpha": 0.5, "": 0.5},
            )
            for n, ms in enumerate(np.ceil(rng.lognormal(8, 1.2, 10)).astype(int).tolist())
        ]
        logs = Study(
            [Session(name="S", translator="P", text="1", passages=passages, source_lang="en", target_lang="de")]
        )
        [row] = summaries.against_no_mt(logs, activities(logs))
        found += [row[part] for part in summaries.COMPARED]
    assert None in found and any(found)
    assert all(gap.low > (-0.9 if gap.open_ended else -0.995) for gap in found if gap)


def test_the_slowest_segments_are_in_the_order_of_their_figure():
    long = " ".join("abcdefghij")
    work = study(passage("a", "x", typed("x"), length_ms=9000), passage(long, long, typed(long), length_ms=30_000))
    assert [row["seconds"] for row in slowest_passages(work, 2)] == [3, 1.8]
