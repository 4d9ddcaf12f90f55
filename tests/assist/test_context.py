from assist.context import MOST_CHARACTERS, ContextBuilder
from assist.memory import Memory
from assist.messages import Term
from postedit.context import NO_CONTEXT, Ingredients, Match, TermInUse
from postedit.segments import Constraints
from postedit.tags import coded

TERMS = [Term("pump", "Pumpe", "Not the shoe"), Term("pump", "Pump", forbidden=True), Term("valve", "Ventil")]
SOURCE = "Clean the pumps every week."
EVERYTHING = Ingredients(True, 3, 1, True, True, True)


def matches(pairs, **options):
    return ContextBuilder(memory=Memory(pairs)).context(SOURCE, Ingredients(matches=2), **options).matches


def test_only_the_segments_terms_are_taken():
    context = ContextBuilder(TERMS, None, "en", "de").context(SOURCE, EVERYTHING)
    assert context.terms == (TermInUse("pump", "pumps", ("Pumpe",), ("Pump",), "Not the shoe"),)


def test_the_key_changes_with_what_is_said_and_with_nothing_else():
    def key(terms):
        return ContextBuilder(terms, None, "en", "de").context(SOURCE, EVERYTHING).key

    assert key(TERMS) == key(TERMS[:2]) != key([Term("pump", "Förderer")])
    assert key(TERMS[2:]) == NO_CONTEXT.key == ""


def test_no_match_is_the_segments_own_translation_however_many_there_are():
    fair = [("Clean the pumps every day.", "Täglich."), ("Clean the valves every day.", "Ventile.")]
    own = [(coded("CLEAN the ⟦1⟧pumps⟦/1⟧ every week") + "!" * n, f"Fassung {n}") for n in range(300)]
    disguised = [("Clean the pumps each week.", "Pumpen wöchentlich reinigen")]
    found = matches(fair + own + disguised, translation="Pumpen wöchentlich reinigen.")
    assert found == (Match(80, *fair[0]), Match(60, *fair[1]))
    assert matches(fair, withheld=lambda pair: pair == fair[0]) == (Match(60, *fair[1]),)


def test_neighbours_are_the_nearest_plain_and_bounded():
    around = {"before": ["Far.", coded("⟦1⟧One⟦/1⟧⟦2/⟧line")], "after": ["x" * 5000, "Far."]}
    builder = ContextBuilder(instructions=" Use Sie.\n")
    context = builder.context(SOURCE, EVERYTHING, note="Heading", constraints=Constraints(max_chars=20), **around)
    assert (context.before, context.after) == (("One line",), ("x" * MOST_CHARACTERS,))
    assert (context.note, context.instructions, context.max_chars) == ("Heading", "Use Sie.", 20)
    assert not builder.context(SOURCE, Ingredients(), note="Heading", **around)
