import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from broker.markup import Markup, protect
from postedit.tags import TAG, Kind, Tag, coded, labelled

PIECES = [
    "word",
    "é語",
    " ",
    "  ",
    "\n",
    "&",
    "&amp;",
    "<",
    ">",
    "<x1/>",
    "</span>",
    "[1]",
    "{0}",
    "%s",
    "5 % off",
    "\x0b",
]


@st.composite
def sources(draw):
    """Pairs may overlap or be halved, as segmentation leaves them."""
    parts = draw(st.lists(st.sampled_from(PIECES), max_size=10))
    for number in range(1, draw(st.integers(0, 4)) + 1):
        place = 0
        for kind in draw(st.sampled_from([[Kind.OPEN, Kind.CLOSE], [Kind.ALONE], [Kind.OPEN], [Kind.CLOSE]])):
            place = draw(st.integers(place, len(parts)))
            parts.insert(place, Tag(number, kind).char)
            place += 1
    return "".join(parts)


@given(sources(), st.sampled_from(Markup))
def test_an_echo_restores_the_source(source, markup):
    sent = protect(source, markup)
    assert not TAG.search(sent.text)
    assert sent.restore(sent.text) == (source, False)
    assert sent.restore(sent.marked(source)) == (source, False)


@given(sources())
def test_xml_is_well_formed(source):
    sent = protect(source, Markup.XML)
    if sent.markup:
        assert etree.fromstring(f"<s>{sent.text}</s>").tag == "s"


@given(sources(), st.sampled_from([Markup.XML, Markup.HTML, Markup.BRACKETS]), st.data())
def test_no_answer_yields_a_foreign_repeated_or_inverted_tag(source, markup, data):
    markers = [form.format(number) for form in markup.value for number in range(1, 6)]
    answer = "".join(data.draw(st.lists(st.sampled_from([*markers, "a", " ", Tag(9, Kind.OPEN).char, "&#1101824;"]))))
    tags = TAG.findall(protect(source, markup).restore(answer)[0])
    assert len(set(tags)) == len(tags) and set(tags) <= set(source)
    for number in range(1, 5):
        pair = [Tag(number, Kind.OPEN).char, Tag(number, Kind.CLOSE).char]
        if set(pair) <= set(source):
            assert [tag for tag in tags if tag in pair] in ([], pair)


@pytest.mark.parametrize(
    ("markup", "answer", "text", "damaged"),
    [
        (Markup.XML, "<x2/> ein <g1>rotes</g1> Haus", "⟦2/⟧ ein ⟦1⟧rotes⟦/1⟧ Haus", False),
        (Markup.XML, " ein <g1> rotes </g1> Haus <x2 /> ", "ein ⟦1⟧rotes⟦/1⟧ Haus ⟦2/⟧", False),
        (Markup.XML, "ein <g1>rotes Haus <x2/>", "ein rotes Haus ⟦2/⟧", True),
        (Markup.XML, "ein </g1>rotes<g1> Haus <x2/>", "ein rotes Haus ⟦2/⟧", True),
        (Markup.XML, "<g1>rot</g1> <x2/><x2/><x9/>", "⟦1⟧rot⟦/1⟧ ⟦2/⟧", True),
        (Markup.HTML, "l&#39;<SPAN id='m1'>a</span> <img id=\"m2\"></img>", "l'⟦1⟧a⟦/1⟧ ⟦2/⟧", False),
        (Markup.BRACKETS, "ein [1] rotes [ 2 ] Haus [3]", "ein ⟦1⟧rotes⟦/1⟧ Haus ⟦2/⟧", False),
    ],
)
def test_restoring(markup, answer, text, damaged):
    sent = protect(coded("a ⟦1⟧red⟦/1⟧ house ⟦2/⟧"), markup)
    restored, found_damage = sent.restore(answer)
    assert (labelled(restored), found_damage) == (text, damaged)


@pytest.mark.parametrize(
    ("source", "sent"),
    [
        (" ⟦1⟧Whole title⟦/1⟧\n", "Whole title"),
        ("{0} of {{total}} in ${dir}, $HOME", "<x1/> of <x2/> in <x3/>, <x4/>"),
        ("%s, %2$d, %(name)s, %.2f, %1", "<x1/>, <x2/>, <x3/>, <x4/>, <x5/>"),
        ("100% sure, 20%discount, $5 {see above}", "100% sure, 20%discount, $5 {see above}"),
    ],
)
def test_what_is_sent(source, sent):
    assert protect(coded(source), Markup.XML).text == sent


def test_a_lost_placeholder_is_damage():
    assert protect("Hello {name}", Markup.XML).restore("Hallo") == ("Hallo", True)


def test_entities_in_a_plain_answer_are_decoded_but_an_address_is_not():
    assert protect("it's a?b&copy=1", Markup.HTML).restore("c&#39;est a?b&copy=1")[0] == "c'est a?b&copy=1"


@pytest.mark.parametrize(
    ("source", "sent"),
    [
        ('<p class="a">Read <a href="x">it</a>,<br>:name</p>', "Read <g1>it</g1>,<x2/><x3/>"),
        ("Don&#39;t spill caf&eacute; &amp; tea", "Don't spill café <x1/> tea"),
    ],
)
def test_html_in_text_travels_as_markers_and_comes_back_exactly(source, sent):
    protected = protect(source, Markup.XML)
    assert protected.text == sent
    assert protected.restore(sent) == (source, False)
