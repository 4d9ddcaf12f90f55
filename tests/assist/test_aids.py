from collections import Counter
from random import Random

import pytest

from assist import conditions
from assist.assistant import Assistant
from assist.messages import Example, Hit, Question, Reference, Term
from postedit.tags import Kind, Tag

SOURCE = "The pump's motor needs 24 volts."
OUTPUTS = ["Le moteur de la pompe exige 24 volts.", *["Le moteur de la pompe demande 24 volts."] * 2]
TAG = Tag(1, Kind.ALONE).char


def options(assistant, outputs=OUTPUTS):
    columns = assistant.help(Question(SOURCE, outputs, options=True)).columns
    return {SOURCE[column.start : column.end]: [option.text for option in column.options] for column in columns}


def test_options_stand_under_their_source_words_best_first():
    found = options(Assistant(Reference()))
    assert (found["motor"], found["needs"], found["24"]) == (["moteur"], ["demande", "exige"], ["24"])


def test_the_glossary_comes_first_and_ten_is_the_most():
    outputs = [f"Le moteur de la pompe verbe{letter} 24 volts." for letter in "abcdefghijkl"]
    found = options(Assistant(Reference(glossary=[Term("need", "nécessite")])), outputs)["needs"]
    assert (found[0], len(found)) == ("nécessite", 10)


@pytest.mark.parametrize(("before", "word"), [("Le ", "motor"), ("Le mot", "motor"), (OUTPUTS[0][:28], "24")])
def test_the_cursor_points_at_its_source_word(before, word):
    assistant, question = Assistant(Reference()), Question(SOURCE, OUTPUTS, options=True, cursor=len(before))
    question.text = before + " texte"
    column = assistant.help(question).columns[assistant.hint(question).column]
    assert SOURCE[column.start : column.end] == word


def test_words_that_most_engines_lack_are_marked():
    question = Question(SOURCE, OUTPUTS, marked=True, text=OUTPUTS[0])
    assert [OUTPUTS[0][start:end] for start, end in Assistant(Reference()).help(question).doubts] == ["exige"]


def test_concordance_searches_both_sides_whatever_the_case_spacing_and_tags():
    assistant = Assistant(Reference([(f"Main {TAG}street", "Hauptstraße"), ("main", "street")]))
    assert assistant.search(" MAIN  street") == [Hit("Main street", "Hauptstraße", [(0, 11)], [])]
    assert assistant.search("STRASSE") == [Hit("Main street", "Hauptstraße", [], [(5, 11)])]
    assert assistant.search(".*") == assistant.search(" ") == []


@pytest.mark.parametrize("query", ["ılık işlem", "ILIK İŞLEM", "Ilık I\u0307şlem"])
def test_concordance_knows_turkish_capitals(query):
    assistant = Assistant(Reference([("a", "ILIK İşlem"), ("b", "ılık işlem")]))
    assert [hit.source for hit in assistant.search(query)] == ["b", "a"]


@pytest.mark.parametrize(
    ("text", "query", "shown"),
    [
        (f"Press{TAG}Start now", "press start", "Press Start"),
        (f"Press{TAG}Start now", f"Press{TAG}Start", "PressStart"),
        (f"The ma{TAG}in valve", "main valve", "main valve"),
        ("Click <b>Save</b>, then wait", "click save, then", "Click Save, then"),
        ("One<br/>two", "one two", "One two"),
        ("Type <name> here", "<name>", "<name>"),
    ],
)
def test_concordance_finds_a_phrase_across_a_tag(text, query, shown):
    [hit] = Assistant(Reference([(text, "x")])).search(query)
    assert [hit.source[start:end] for start, end in hit.in_source] == [shown]


def test_the_memory_holds_each_segments_last_confirmed_text():
    assistant = Assistant(Reference([("a b c", "from the file")]))
    assistant.learn([Example(number, f"other {number}", "x") for number in range(2, 400)])
    for target, expected in (("first", ["first"]), ("second", ["second"]), ("", [])):
        assistant.learn([Example(1, "a b c", target)])
        assert [match.target for match in assistant.matches("a b c")] == [*expected, "from the file"]
    assert assistant.matches("other 7")[0].percent == 100


GLOSSARY = [Term("valve", "Ventil"), Term("safety valve", "Überdruckventil"), Term("oil", "Öl"), Term("阀门", "Hahn")]


@pytest.mark.parametrize(
    ("source", "translation", "found", "missing"),
    [
        (f"Safety {TAG}valves leak.", "Die Überdruckventile lecken.", [f"Safety {TAG}valves"], []),
        ("A valve, a valve.", "Ein Hahn.", ["valve", "valve"], [["Ventil"]]),
        ("Oil the boiler.", "Zwölf Kessel.", ["Oil"], [["Öl"]]),
        ("打开阀门", "den Hahn öffnen", ["阀门"], []),
    ],
)
def test_terms_are_found_and_checked(source, translation, found, missing):
    assistant, question = Assistant(Reference(glossary=GLOSSARY)), Question(source, text=translation)
    assert [source[term.start : term.end] for term in assistant.help(question).terms] == found
    assert [term.targets for term in assistant.hint(question).missing_terms] == missing


def test_the_latin_square_is_koehns_table():
    order = ["unassisted", "postedit", "options", "prediction", "both"]
    square = [
        [conditions.assign(order, "latin", translator=translator, document=block, rng=None) for translator in range(5)]
        for block in range(5)
    ]
    assert square[0] == ["unassisted", "both", "prediction", "options", "postedit"]
    assert all(sorted(line) == sorted(order) for line in [*square, *zip(*square, strict=True)])


def test_a_random_design_is_even():
    rng, order = Random(1), ["postedit", "both"]
    drawn = Counter(conditions.assign(order, "random", translator=0, document=0, rng=rng) for _ in range(1000))
    assert 450 < drawn["both"] < 550


def test_outputs_go_only_where_they_are_used_and_in_no_telling_order():
    unassisted = conditions.proposal(1, "d", "unassisted", ["b", "a"])
    assert (unassisted.kind, unassisted.text, unassisted.outputs) == ("no_mt", "", [])
    assert conditions.proposal(1, "d", "both", ["b", "a"]) == conditions.proposal(1, "d", "both", ["a", "b"])
    assert conditions.proposal(1, "d", "marked", OUTPUTS).text == OUTPUTS[1]
