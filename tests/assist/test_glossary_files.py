import pytest

from assist.glossary_files import read_glossary
from assist.messages import Term
from postedit.errors import InputError
from postedit.files import UserFile

TBX_2008 = """<martif type="TBX" xml:lang="en"><text><body><termEntry>
<descrip type="subjectField">Plumbing</descrip><descrip type="definition">Stops a flow</descrip>
<langSet xml:lang="en-GB"><tig><term>valve</term></tig></langSet>
<langSet xml:lang="fr"><tig><term>vanne</term></tig></langSet>
<langSet xml:lang="DE"><ntig><termGrp><term>Ventil</term></termGrp></ntig>
  <tig><term>Hahn</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig></langSet>
</termEntry></body></text></martif>"""
TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" style="dca"><text><body><conceptEntry><note>Stops a flow</note>
<langSec xml:lang="en"><termSec><term>valve</term></termSec></langSec>
<langSec xml:lang="de"><termSec><term> Ventil </term></termSec></langSec></conceptEntry></body></text></tbx>"""


def read(name, text):
    return read_glossary(UserFile(name, text.encode()), "en", "de")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.tbx", TBX_2008),
        ("g.xml", TBX_3),
        ("g.csv", "source,target,note\nvalve,Ventil,Stops a flow\npump,,\n"),
        ("g.csv", "Our terms\n\nGerman;English;Comment\nVentil;valve;Stops a flow\n"),
        ("g.tsv", "en-US\tde_DE\tDefinition\nvalve\tVentil\tStops a flow\n"),
    ],
)
def test_every_form_gives_the_same_terms(name, text):
    assert [term for term in read(name, text) if not term.forbidden] == [Term("valve", "Ventil", "Stops a flow")]


@pytest.mark.parametrize(
    ("status", "forbidden"),
    [
        ('<termNote type="forbidden">true</termNote>', True),
        ('<termNote type="forbidden">false</termNote>', False),
        ('<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote>', True),
        ('<descripGrp><descrip type="Status">Do not use</descrip></descripGrp>', True),
        ('<descrip type="context">Forbidden to open under load</descrip>', False),
    ],
)
def test_a_terms_status_is_read_as_each_tool_writes_it(status, forbidden):
    text = TBX_3.replace(
        "</termSec></langSec></c", f"</termSec><termSec><term>Hahn</term>{status}</termSec></langSec></c"
    )
    assert [(term.target, term.forbidden) for term in read("g.tbx", text)] == [("Ventil", False), ("Hahn", forbidden)]


def test_a_table_can_forbid_a_term():
    terms = read("g.csv", "source,target,status\nvalve,Ventil,\nvalve,Hahn,Forbidden\n,billig,forbidden\n")
    assert [term.forbidden for term in terms] == [False, True, True]


def test_terms_in_another_script_do_not_serve():
    with pytest.raises(InputError, match="no entry has a term in both"):
        read_glossary(UserFile("g.tbx", TBX_3.replace('"de"', '"zh-TW"').encode()), "en", "zh-CN")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("g.tbx", TBX_3.replace('"de"', '"it"'), "no entry has a term in both English and German"),
        ("g.tbx", "<tmx/>", "not a TBX glossary"),
        ("g.tbx", TBX_3[:150], "damaged or cut off"),
        ("g.csv", "valve,Ventil\n", "no header row"),
    ],
)
def test_a_file_that_cannot_serve_is_named_with_the_cause(name, text, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(name, text)


@pytest.mark.parametrize(
    "text",
    [
        "en-GB,de-AT\nlid,Deckel\n",
        "ID,English (United States),German definition,German (Germany)\n1,lid,Zum Schließen,Deckel\n",
        "Term (English);de-CH;de_DE\nlid;Teckel;Deckel\n",
        "Deutsch,English term\nDeckel,lid\n",
        "source,target,source_lang,target_lang\nlid,Deckel,EN,DE\nlid,tapa,EN,ES\nSchale,tray,DE,EN\n",
        "source,target,Target language\nlid,Teckel,de-CH\nlid,Deckel,German\n",
    ],
)
def test_a_table_gives_the_terms_of_the_pair(text):
    assert [(term.source, term.target) for term in read("g.csv", text)] == [("lid", "Deckel")]


def test_a_heading_in_another_script_does_not_serve():
    file = UserFile("g.csv", "English,Chinese (Taiwan),Chinese (China)\nlid,蓋,盖\n".encode())
    assert [read_glossary(file, "en", tag)[0].target for tag in ("zh-Hant", "zh")] == ["蓋", "盖"]


def test_a_table_for_other_languages_names_them():
    with pytest.raises(InputError, match=r"no row is for English to German\. It holds English to Spanish"):
        read("g.csv", "source,target,source_lang,target_lang\nlid,tapa,en,es\n")
