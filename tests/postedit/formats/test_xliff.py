import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from postedit.eligibility import repetition_key
from postedit.files import UserFile
from postedit.formats import prepare_job, read_job, read_records, write_changes, write_job
from postedit.formats.characters import writable
from postedit.formats.records import Change, Origin, Status
from postedit.segments import Translation
from postedit.tags import Kind, Tag, labelled, without_tags

EVERY_1_2_TAG = (
    '<g id="1">a<g id="2">b</g></g><x id="3"/><bx id="4" rid="r"/>c<ex id="5" rid="r"/><ph id="6">&lt;br&gt;</ph>'
    '<bpt id="7">&lt;b&gt;</bpt>d<ept id="7">&lt;/b&gt;</ept><it id="8" pos="open">&lt;i&gt;</it>'
    '<mrk mtype="term">e</mrk><mrk mtype="protected">ACME</mrk><bpt id="9">&lt;u&gt;</bpt>'
)
EVERY_2_TAG = (
    '<pc id="1">a<mrk id="m" type="term">b</mrk></pc><ph id="2"/><sc id="3"/>c<ec startRef="3"/>'
    '<sm id="s"/>d<em startRef="s"/><cp hex="0001"/>'
)


def unit(source, rest=""):
    return f'<trans-unit id="u"><source>{source}</source>{rest}</trans-unit>'


def unit_2(source):
    return f'<unit id="u"><segment><source>{source}</source></segment></unit>'


def target_of(data):
    return re.search(r"<target[^>]*?(?:/>|>(.*)</target>)", data.decode(), re.DOTALL)[1]


def rewritten(file, translations):
    return read_records(UserFile(file.name, write_job(file, translations))).records


@pytest.mark.parametrize(
    ("wrap", "markup", "labels"),
    [
        (unit, EVERY_1_2_TAG, "⟦1⟧a⟦2⟧b⟦/2⟧⟦/1⟧⟦3/⟧⟦4⟧c⟦/4⟧⟦5/⟧⟦6⟧d⟦/6⟧⟦7/⟧⟦8⟧e⟦/8⟧⟦9/⟧⟦10/⟧"),
        (unit_2, EVERY_2_TAG, "⟦1⟧a⟦2⟧b⟦/2⟧⟦/1⟧⟦3/⟧⟦4⟧c⟦/4⟧⟦5⟧d⟦/5⟧⟦6/⟧"),
        (unit, " two  spaces\n&lt;b&gt; &amp;amp; {1}&#13;", " two  spaces\n<b> &amp; {1}\r"),
        (unit, "a\U0010d000b", "a⟦1/⟧b"),
    ],
)
def test_every_kind_of_tag_goes_through(xliff, wrap, markup, labels):
    file = xliff(wrap(markup))
    source = read_job(file).segments[0].source
    assert labelled(source) == labels
    assert target_of(write_job(file, {0: Translation(source, True)})) == markup


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("⟦3/⟧⟦2⟧b⟦/2⟧⟦1⟧a⟦/1⟧", '<x id="3"/><g id="2">b</g><g id="1">a</g>'),
        ("no tags", "no tags"),
        ("⟦3/⟧a⟦3/⟧", '<x id="3"/>a'),
        ("⟦1⟧a⟦2⟧b⟦/1⟧c⟦/2⟧d", '<g id="1">a<g id="2">b</g></g>cd'),
        ("a⟦/1⟧b⟦1⟧c", 'ab<g id="1">c</g>'),
        ("⟦4⟧a⟦1⟧b⟦/4⟧c⟦/1⟧", '<bx id="4"/>a<g id="1">b<ex id="4"/>c</g>'),
        ("⟦4⟧a", '<bx id="4"/>a<ex id="4"/>'),
        ("a⟦9/⟧b⟦3⟧c", "abc"),
        ("a\0b\vc\ud800 ]]> <g>", "ab c ]]&gt; &lt;g&gt;"),
    ],
)
def test_damaged_tags_cost_no_text(xliff, coded, text, markup):
    file = xliff(unit('<g id="1">a</g><g id="2">b</g><x id="3"/><bx id="4"/>c<ex id="4"/>'))
    assert target_of(write_job(file, {0: Translation(coded(text), True)})) == markup


tag_soup = st.lists(
    st.text(st.characters(max_codepoint=0xFFFF), max_size=3)
    | st.builds(lambda number, kind: Tag(number, kind).char, st.integers(1, 11), st.sampled_from(Kind)),
    max_size=30,
).map("".join)


@given(text=tag_soup, version_2=st.booleans())
def test_any_text_gives_a_valid_file_that_holds_it(xliff, text, version_2):
    file = xliff(unit_2(EVERY_2_TAG) if version_2 else unit(EVERY_1_2_TAG))
    written = UserFile(file.name, write_job(file, {0: Translation(text, True)}))
    target = read_job(written).segments[0].target
    assert without_tags(target) == writable(without_tags(text))
    names = [(tag.tag, tag.get("id"), tag.get("mtype")) for tag in etree.fromstring(written.data).find(".//{*}target")]
    assert len([name for name in names if name[1]]) == len({name for name in names if name[1]})


def test_a_target_keeps_tags_that_the_source_lacks(xliff):
    file = xliff(unit('a <x id="1"/>', '<target><g id="9">b</g> <x id="1"/></target>'))
    target = read_job(file).segments[0].target
    assert labelled(target) == "⟦2⟧b⟦/2⟧ ⟦1/⟧"
    assert target_of(write_job(file, {0: Translation(target + "!", True)})) == '<g id="9">b</g> <x id="1"/>!'


def test_tags_that_a_tool_numbered_afresh_are_known_by_their_content(xliff):
    file = xliff(
        unit('<ph id="1">A</ph> of <ph id="2">B</ph>', '<target><ph id="1">B</ph>の<ph id="2">A</ph></target>')
    )
    assert labelled(read_job(file).segments[0].target) == "⟦2/⟧の⟦1/⟧"


def test_tracked_changes_read_as_accepted(xliff):
    target = '<target>Ein <mrk mtype="x-sdl-deleted">alter</mrk><mrk mtype="x-sdl-added">neuer</mrk> Hut</target>'
    assert read_job(xliff(unit("A hat", target))).segments[0].target == "Ein neuer Hut"


def test_phrase_tags_are_text(xliff, coded):
    file = xliff('<trans-unit id="1" m:confirmed="0"><source>{1&gt;Go&lt;1} {2} {name}</source></trans-unit>')
    assert labelled(read_job(file).segments[0].source) == "⟦1⟧Go⟦/1⟧ ⟦2/⟧ {name}"
    assert target_of(write_job(file, {0: Translation(coded("⟦2/⟧ ⟦1⟧Los"), True)})) == "{2} {1&gt;Los&lt;1}"


SEGMENTED = '<seg-source><g id="1"><mrk mtype="seg" mid="1">A.</mrk> <mrk mtype="seg" mid="2">B.</mrk></g></seg-source>'


@pytest.mark.parametrize("target", ["", "<target/>", '<target><mrk mtype="seg" mid="1"/></target>'])
def test_a_new_target_mirrors_the_segmentation(xliff, target):
    written = write_job(xliff(unit("A. B.", SEGMENTED + target)), {1: Translation("b.", True)})
    assert target_of(written) == '<g id="1"><mrk mtype="seg" mid="1"/> <mrk mtype="seg" mid="2">b.</mrk></g>'


def test_a_unit_is_translated_once_all_its_segments_are(xliff):
    file = xliff(unit("A. B.", SEGMENTED))
    assert b'state="needs-review-translation"' in write_job(file, {1: Translation("b.", True)})
    assert b'state="translated"' in write_job(file, {0: Translation("a.", True), 1: Translation("b.", True)})


def test_a_target_that_ignores_the_segmentation_is_kept_whole(xliff):
    segments = read_job(xliff(unit("A. B.", SEGMENTED + "<target>a und b.</target>"))).segments
    assert [(segment.source, segment.target) for segment in segments] == [("A. B.", "a und b.")]


def test_space_between_xliff_2_segments_is_no_segment(xliff):
    file = xliff(
        '<unit id="u"><segment><source>A.</source></segment><ignorable><source> </source></ignorable>'
        '<segment state="final" subState="x:y"><source>B.</source><target>x</target></segment></unit>'
    )
    records = rewritten(file, {0: Translation("a.", True), 1: Translation("b.", False)})
    assert [(record.segment.target, record.confirmed) for record in records] == [("a.", True), ("b.", False)]
    assert b"subState" not in write_job(file, {1: Translation("b.", False)})


def test_locks_matches_and_notes(xliff):
    file = xliff(
        '<group translate="no"><trans-unit id="1"><source>A</source></trans-unit>'
        '<trans-unit id="1" translate="yes"><source>B</source><note>Button</note>'
        '<alt-trans match-quality="82%"><target>b</target></alt-trans>'
        '<alt-trans match-quality="95" origin="Acme MT"><target>m</target></alt-trans></trans-unit></group>'
    )
    found = [(segment.key, segment.locked, segment.match, segment.note) for segment in read_job(file).segments]
    assert found == [("1", True, None, ""), ("1#2", False, 82, "Button")]


def test_xliff_2_matches_belong_to_their_segment(xliff):
    file = xliff(
        '<unit id="u"><matches xmlns="urn:oasis:names:tc:xliff:matches:2.0"><match ref="#m" similarity="90"/></matches>'
        '<segment><source>A.</source></segment><segment><source><mrk id="m">B.</mrk></source></segment></unit>'
    )
    assert [segment.match for segment in read_job(file).segments] == [None, 90]


def test_a_namespace_that_is_only_declared_makes_no_dialect(xliff):
    file = xliff(unit("sdl: a source", '<target state="final">a</target>'))
    assert b"xmlns:sdl" in file.data
    assert (read_job(file).format, read_records(file).records[0].confirmed) == ("XLIFF", True)


def test_trados_remembers_what_an_edit_began_from(xliff):
    definitions = (
        '<sdl:seg-defs><sdl:seg id="1" conf="Translated" origin="interactive">'
        '<sdl:prev-origin origin="nmt" origin-system="Acme"/></sdl:seg></sdl:seg-defs>'
    )
    file = xliff(unit("A. B.", SEGMENTED + definitions))
    first = read_records(file).records[0]
    assert (first.origin, first.system) == (Origin.MT, "Acme")
    package = write_changes(file, {0: Change("a", Status.PROPOSAL), 1: Change("", Status.LOCKED)})
    first, second = read_records(UserFile("a.sdlxliff", package)).records
    assert (first.system, first.confirmed, first.segment.locked, second.segment.locked) == (
        "tryandsee",
        False,
        False,
        True,
    )
    assert b"Acme" not in package


@pytest.mark.parametrize("encoding", ["iso-8859-1", "utf-16", "utf-8"])
def test_text_outside_the_files_encoding(xliff, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><!-- é -->{xliff(unit("café")).data.decode()}'
    file = UserFile("job.xml", text.encode(encoding))
    segment = rewritten(file, {0: Translation("喫茶店 😀", True)})[0].segment
    assert (segment.source, segment.target) == ("café", "喫茶店 😀")


@pytest.mark.parametrize("wrap", [unit, unit_2])
def test_a_template_gets_its_target_language(xliff, wrap):
    file = xliff(wrap("A"))
    assert prepare_job(file, "fr") == file
    template = UserFile(file.name, re.sub(rb' (trgLang|target-language)="de"', b"", file.data))
    assert read_job(template).target_lang is None
    assert read_job(prepare_job(template, "fr")).target_lang == "fr"


def test_text_between_markers_that_forbid_translation_is_one_tag(xliff, coded):
    marked = '<sm id="m" translate="no"/>Green <ph id="1"/>Field<em startRef="m"/>'
    file = xliff(unit_2(f"Open {marked} now."))
    assert labelled(read_job(file).segments[0].source) == "Open ⟦1/⟧ now."
    written = write_job(file, {0: Translation(coded("⟦1/⟧ jetzt öffnen."), True)})
    assert target_of(written) == f"{marked} jetzt öffnen."
    assert labelled(read_job(UserFile(file.name, written)).segments[0].target) == "⟦1/⟧ jetzt öffnen."


def test_markers_reach_across_segments(xliff):
    sources = ['Say <sm id="m" translate="no"/>Go.', "Run.", 'Stop.<em startRef="m"/> twice.', "End."]
    file = xliff(f'<unit id="u">{"".join(f"<segment><source>{s}</source></segment>" for s in sources)}</unit>')
    assert [labelled(s.source) for s in read_job(file).segments] == ["Say ⟦1/⟧", "⟦1/⟧", "⟦1/⟧ twice.", "End."]
    assert target_of(write_job(file, {0: Translation("Sag ", True)})) == 'Sag <sm id="m" translate="no"/>Go.'


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ('a<ph id="1" canDelete="no"/><ph id="2"/>', 'x<ph id="1" canDelete="no"/>'),
        ('<pc id="1" canDelete="no">a</pc>', 'x<pc id="1" canDelete="no"/>'),
        ('a<ec startRef="1"/>b<sc id="2"/>c', '<sc id="2"/>x<ec startRef="1"/>'),
    ],
)
def test_a_target_cannot_lose_tags_that_xliff_2_requires(xliff, source, target):
    assert target_of(write_job(xliff(unit_2(source)), {0: Translation("x", True)})) == target


def test_a_target_with_no_state_is_done_only_in_xliff_1(xliff):
    files = unit("a", "<target>b</target>"), unit_2("a").replace("</source>", "</source><target>b</target>")
    assert [read_records(xliff(units)).records[0].confirmed for units in files] == [True, False]


def test_text_inside_a_tag_is_listed_until_it_is_translated(xliff):
    picture = '<ph id="1">&lt;img alt="<sub>{}</sub>"&gt;</ph>'
    source = "See " + picture.format("A house")
    for target, left_out in (("", ("A house",)), ("A house", ("A house",)), ("Ein Haus", ())):
        file = xliff(unit(source, target and f"<target>{picture.format(target)}</target>"))
        assert read_records(file).left_out == left_out


@pytest.mark.parametrize(
    ("name", "source", "apart"),
    [
        ("/books:dict/n:dict/{}:dict/:string", "Books", True),
        ("%lld books|==|plural.{}", "%lld books", True),
        ("books[{}]", "Books", True),
        ("books_{}", "{{count}} books", True),
        ("step_{}", "Next", False),
    ],
)
def test_plural_forms_are_no_repetitions(xliff, name, source, apart):
    file = xliff("".join(unit(source).replace('"u"', f'"{name.format(form)}"') for form in ("two", "other")))
    keys = {repetition_key(segment.source, segment.note, "XLIFF") for segment in read_job(file).segments}
    assert len(keys) == (2 if apart else 1)
