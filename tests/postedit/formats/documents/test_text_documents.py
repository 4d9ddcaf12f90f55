"""HTML, Markdown, JSON, Android strings and subtitles."""

# Each file stands on one line, so that it can be compared with its delivery.
# ruff: noqa: E501

import json
import re

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from postedit.errors import InputError
from postedit.formats import is_bilingual, prepare_job, read_job
from tests.postedit.formats.documents.jobs import delivered, file_of, sources


def strings(content):
    return f'<?xml version="1.0" encoding="utf-8"?>\n<resources xmlns:xliff="urn:x">{content}</resources>'


def string(text):
    return strings(f'<string name="a">{text}</string>')


SRT = "1\r\n00:00:01,000 --> 00:00:02,000 X1:1\r\n{}\r\n\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\n{}\r\n"
VTT = "WEBVTT - x\n\nNOTE stays\n\nintro\n00:01.000 --> 00:02.000 line:0 align:start\n{}\n\nNOTE too\n"

# A file, and each segment with its translation, and the file that is delivered.
CASES = [
    ("a.html", "<P CLASS=x>One <B>big</B>\n  lid.\n  Two &amp; more.<P>Three&hellip;",
     {"One ⟦1⟧big⟦/1⟧ lid.": "⟦1⟧Groß⟦/1⟧ <i> &lt;.", "Two & more.": "Zwei.", "Three…": None},
     "<P CLASS=x><B>Groß</B> &lt;i&gt; &amp;lt;.\n  Zwei.<P>Three&hellip;"),
    ("a.html", "<p>See <img src=a alt=Cat> and <a href='>' title='A \"b\"'>this</a>.</p>",
     {"See ⟦1/⟧ and ⟦2⟧this⟦/2⟧.": "Siehe ⟦2⟧das.", "Cat": 'Die "Katze"', 'A "b"': None},
     "<p>Siehe <a href='>' title='A \"b\"'>das.</a><img src=a alt=\"Die &quot;Katze&quot;\"></p>"),
    ("a.html", "<script>a<b; '<p>x'</script><p translate=no>Keep<p>Run <code>ls <b>x</b></code> {{ a > b }} <!-- c -->",
     {"Run ⟦1/⟧ ⟦2/⟧": "⟦2/⟧ ⟦1/⟧ {{ los }}"},
     "<script>a<b; '<p>x'</script><p translate=no>Keep<p>{{ a > b }} <code>ls <b>x</b></code> &#123;{ los }} <!-- c -->"),
    ("a.html", '<html lang=en><head><title>A <b></title><meta name=description content="Lids"></head>',
     {"A <b>": "</title>", "Lids": "Deckel"},
     '<html lang="de"><head><meta charset="utf-8"/><title>&lt;/title&gt;</title><meta name=description content="Deckel"></head>'),
    ("a.html", "<pre>One\n  two</pre><b>Open<div>end</b> here</div>",
     {"One": "Eins", "two": "zwei", "Open": "Auf", "end⟦1/⟧ here": "Ende"},
     "<pre>Eins\n  zwei</pre><b>Auf<div>Ende</b></div>"),
    ("a.md", "---\nlayout: page\ntitle: First steps # x\n---\n# Top #\n\nRun `make` [now](a_b 'Tip').\n\n```sh\nsleep 5\n```\n",
     {"First steps": "Schritte: 1", "Top": "Oben #", "Run ⟦1/⟧ ⟦2⟧now⟦/2⟧.": "Los!⟦2⟧jetzt⟦/2⟧ ⟦1/⟧.", "Tip": 'Ein "Tipp"'},
     '---\nlayout: page\ntitle: "Schritte: 1" # x\n---\n# Oben \\# #\n\nLos\\![jetzt](a_b "Ein \\"Tipp\\"") `make`.\n\n```sh\nsleep 5\n```\n'),
    ("a.md", "> 1. One *big*\r\n>    lid.\r\n>    Two more.\r\n",
     {"One ⟦1⟧big⟦/1⟧ lid.": "Ein⟦1⟧ großer ⟦/1⟧Deckel.", "Two more.": "2. Mal *so*."},
     "> 1. Ein *großer* Deckel.\r\n>    2\\. Mal \\*so\\*.\r\n"),
    ("a.md", "A **big** lid.", {"A ⟦1⟧big⟦/1⟧ lid.": "これは⟦1⟧「大」⟦/1⟧です。"}, "これは<strong>「大」</strong>です。"),
    ("a.md", "| a | a \\| b |\n|---|---|\n| `x` | c |\n", {"a": "x|y", "a | b": None, "c": "d"},
     "| x\\|y | a \\| b |\n|---|---|\n| `x` | d |\n"),
    ("a.md", "See [the guide] or ![A *cat*](c.png) <https://a.b>.\n\n[the guide]: /g\n",
     {"See ⟦1⟧the guide⟦/1⟧ or ⟦2/⟧ ⟦3/⟧.": "⟦1⟧Hilfe⟦/1⟧ ⟦2/⟧", "A ⟦1⟧cat⟦/1⟧": "⟦1⟧Katze⟦/1⟧]"},
     "[Hilfe][the guide] ![*Katze*\\]](c.png)<https://a.b>\n\n[the guide]: /g\n"),
    ("a.md", "- [x] Press <kbd>Esc</kbd> here[^1] for $x_1$.\n\n[^1]: Once\n[^2]: Or twice\n",
     {"Press ⟦1/⟧ here⟦2/⟧ for ⟦3/⟧.": "⟦1/⟧ hier⟦2/⟧: ⟦3/⟧.", "Once": "Einmal", "Or twice": "Zweimal"},
     "- [x] <kbd>Esc</kbd> hier[^1]\\: $x_1$.\n\n[^1]: Einmal\n[^2]: Zweimal\n"),
    ("a.html", "<p>A <code>x<p>B<p translate=no>x<div>C</div><dl><dt translate=no>x<dd>D</dl><b translate=no><p>x</p></b>",
     {"A ⟦1/⟧": "E ⟦1/⟧", "B": "F", "C": "G", "D": "H"},
     "<p>E <code>x<p>F<p translate=no>x<div>G</div><dl><dt translate=no>x<dd>H</dl><b translate=no><p>x</p></b>"),
    ("a.md", '!!! note "Mind"\n    One\n\n    Two\n\n        code\n\n=== "Tab"\n\n    Three\n\n::: tip Hint\nFour\n:::\n',
     {"Mind": "Obacht", "One": "Eins", "Two": "Zwei", "Tab": "Reiter", "Three": "Drei", "Hint": "Tipp", "Four": "Vier"},
     '!!! note "Obacht"\n    Eins\n\n    Zwei\n\n        code\n\n=== "Reiter"\n\n    Drei\n\n::: tip Tipp\nVier\n:::\n'),
    ("a.md", "!!! tip Mind\n    One\n", {"Mind": "Obacht", "One": "Eins"}, "!!! tip Obacht\n    Eins\n"),
    ("a.md", "Lid\n: Costs $5 here, or 7$.\n\n[^1]: One\n\n    Two\n",
     {"Lid": "Deckel", "Costs $5 here, or 7$.": "Teuer.", "One": "Eins", "Two": "Zwei"},
     "Deckel\n: Teuer.\n\n[^1]: Eins\n\n    Zwei\n"),
    ("a.arb", '{"@@locale": "en", "a": "Hi {n}", "@a": {"placeholders": {"n": {"type": "String"}}}, "@b": "Lid"}',
     {"Hi {n}": "Hallo {n}", "Lid": "Deckel"},
     '{"@@locale": "de", "a": "Hallo {n}", "@a": {"placeholders": {"n": {"type": "String"}}}, "@b": "Deckel"}'),
    ("a.md", "- <div>\n  <p>One</p>\n  </div>\n", {"One": "*Eins*"}, "- <div>\n  <p>*Eins*</p>\n  </div>\n"),
    ("a.json", '{"a": "One. Two.", "a" : ["\\u00e9 {n}", 1.50, null, {"k:": " x\\n"}], "": "", "u": "\\/é"}',
     {"One. Two.": '"Eins"\\', "é {n}": "è\n{n}", "x": "y", "/é": "/é"},
     '{"a": "\\"Eins\\"\\\\", "a" : ["è\\n{n}", 1.50, null, {"k:": " y\\n"}], "": "", "u": "\\/é"}'),
    ("a.json", '{\xa0// "no"\n"a": "b // c", /* d */}', {"b // c": "e"}, '{\xa0// "no"\n"a": "e", /* d */}'),
    ("a.json", '"a\\u0000b\\ud800c"', {"a⟦1/⟧b⟦2/⟧c": "x⟦1/⟧y⟦2/⟧z"}, '"x\\u0000y\\ud800z"'),
    ("a.xml", string("\n  Don\\'t  <b>go</b>,\\n<xliff:g id=\"n\">%1$s</xliff:g> \\u00e9\n"),
     {"Don't ⟦1⟧go⟦/1⟧,\n⟦2/⟧ é": "@⟦2/⟧ l'a  \"b\" <⟦1⟧c⟦/1⟧\n\\"},
     string("\\@<xliff:g id=\"n\">%1$s</xliff:g> l\\'a \\u0020\\\"b\\\" &lt;<b>c</b>\\n\\\\")),
    ("a.xml", string('" It\'s  so "'), {"It's  so": "So"}, string("\\u0020So\\u0020")),
    ("a.xml", string("<![CDATA[<b>%d</b> left]]>"), {"<b>%d</b> left": "<b>%d</b> übrig"}, string("<![CDATA[<b>%d</b> übrig]]>")),
    ("a.xml", strings('<string translatable="false">K</string><string-array><item>@string/a</item><item>B</item></string-array>'),
     {"B": "C"}, strings('<string translatable="false">K</string><string-array><item>@string/a</item><item>C</item></string-array>')),
    ("a.xml", strings("<array><item>#ff0000</item><item>8dp</item><item>Red</item></array>"),
     {"Red": "Rot"}, strings("<array><item>#ff0000</item><item>8dp</item><item>Rot</item></array>")),
    ("a.srt", SRT.format("{\\an8}One. <i>Two</i>\r\nthree < 4", "<i>42</i>"),
     {"One. ⟦1⟧Two⟦/1⟧\nthree < 4": "Eins\n\n⟦1⟧zwei⟦/1⟧\n<b>", "42": "0:01 --> 0:02"},
     SRT.format("{\\an8}Eins\r\n<i>zwei</i>\r\n<\u2060b>", "<i>0:01 --> 0:02</i>")),
    ("a.vtt", VTT.format("<v Ann>Salt &amp; <c.red>pepper</c><00:01.500> now"),
     {"Salt & ⟦1⟧pepper⟦/1⟧⟦2/⟧ now": "⟦1⟧A⟦/1⟧ --> <b> &⟦2/⟧"},
     VTT.format("<v Ann><c.red>A</c> --&gt; &lt;b&gt; &amp;<00:01.500>")),
]  # fmt: skip


@pytest.mark.parametrize(("name", "content", "segments", "expected"), CASES, ids=[case[0] for case in CASES])
def test_only_the_text_is_taken_and_replaced(name, content, segments, expected):
    file = file_of(name, content)
    assert sources(file) == list(segments)
    assert delivered(file, segments.values()).data.decode() == expected


def test_a_page_states_its_new_language_direction_and_encoding():
    file = file_of("a.htm", '<html lang="fr"><meta charset=iso-8859-1><p>Été'.encode("latin-1"))
    assert sources(file) == ["Été"]
    result = delivered(file, ["קיץ"], "fr", "he").data.decode("utf-8-sig")
    assert result == '<html dir="rtl" lang="he"><meta charset=utf-8><p>קיץ'


@pytest.mark.parametrize(("language", "forms"), [("ru", ["one", "few", "many", "other"]), ("ja", ["other"])])
def test_android_plurals_get_the_target_languages_forms(language, forms):
    items = '<item quantity="one">%d file</item><item quantity="other">%d files</item>'
    file = file_of("strings.xml", strings(f'\n<!-- In the bin -->\n<plurals name="n">{items}</plurals>'))
    assert not is_bilingual(file)
    notes = [segment.note for segment in read_job(prepare_job(file, language)).segments]
    assert notes == [f"Plural form: {form}\nn\nIn the bin" for form in forms]
    result = delivered(file, [f"%d {form}" for form in forms], target_lang=language).data.decode()
    assert re.findall(r'quantity="(\w+)">%d (\w+)', result) == [(form, form) for form in forms]


SYNTAX = [
    *"*_`[]()<>#!|\\&~-+=.:\"'@?{}% a1",
    "**",
    "&amp;",
    "<b>",
    "1. ",
    "---",
    "http://a.b/c_d",
    "~~",
    "](x)",
    "-->",
]
ANY_TEXT = st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@settings(max_examples=600)
@given(
    ANY_TEXT,
    st.sampled_from(["Xx", "# Xx", "- Xx", "> Xx", "Xx\n===", "| Xx |\n|-|", "[Xx](u)", "**Xx**", "No.  \nXx"]),
)
def test_text_that_looks_like_markdown_stays_text(text, frame):
    result = delivered(file_of("a.md", frame), lambda source: source.replace("Xx", text)).data.decode()
    before, after = (lxml.html.fragment_fromstring(MARKDOWN.render(page), "div") for page in (frame, result))
    assert [element.tag for element in after.iter()] == [element.tag for element in before.iter()]
    assert after.text_content() == before.text_content().replace("Xx", text)


@settings(max_examples=100)
@given(ANY_TEXT.map("a{}".format))
def test_text_that_looks_like_markup_stays_text(text):
    page = lxml.html.fromstring(delivered(file_of("a.html", "<p title='A'>B</p>"), [text] * 2).data.decode())
    assert (page.get("title"), page.text) == (text, text)
    assert json.loads(delivered(file_of("a.json", '["A"]'), [text]).data) == [text]
    for name, content in (("a.xml", string("A")), ("a.vtt", VTT.format("A"))):
        assert sources(delivered(file_of(name, content), [text])) == [text]


@settings(max_examples=400)
@given(st.sampled_from(CASES), st.randoms(use_true_random=True))
def test_a_damaged_file_is_refused_or_keeps_every_translation(case, random):
    pieces = re.findall(r"\w+|\W", case[1])
    for _ in range(random.randint(1, 4)):
        pieces[random.randrange(len(pieces))] = random.choice([*pieces, "", "\0", "\t", "\r", "\U0010d000"])
    try:
        count = len(sources(file := file_of(case[0], "".join(pieces))))
    except InputError:
        return
    assert delivered(file, lambda source: f"{source}Ω").data.decode().count("Ω") == count


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"a": "b"\n"c"}', "damaged at line 2"),
        ("a.json", "[" * 201 + '"a"' + "]" * 201, "nested more than 200"),
        ("a.json", "[" * 100_000, "nested more than 200"),
        ("a.json", '{"a": 1}', "no segments"),
        ("a.srt", "Hello", "line of times"),
        ("a.md", ">" * 500 + " a", "nested more than"),
        ("a.html", "<b>a" * 101 + "</b>" * 101, "nested more than 100"),
        ("a.html", "a<img>" * 4001, "more than 4,000"),
        ("a.xml", string("<b>" * 150 + "a" + "</b>" * 150), "nested more than 100"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "password"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "Save it as a Word document"),
        ("a.pdf", "%PDF-1.7", "that the PDF was made from"),
        ("a.pptx", "PK\x03\x04", "export it as XLIFF"),
        ("a.yaml", "a: b", "export it as XLIFF"),
    ],
    ids=lambda value: value[:12],
)
def test_a_refusal_names_the_cause_or_the_way_round(name, content, cause):
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        read_job(file_of(name, content))
