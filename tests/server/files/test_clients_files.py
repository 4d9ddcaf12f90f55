"""Files as clients send them, from upload to the check before delivery."""

from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from postedit.tables import read_table
from tests.fixtures.workbooks import workbook
from tests.harness import table


def unit(name, source, rest=""):
    return f'<trans-unit id="{name}"><source>{source}</source>{rest}</trans-unit>'


def test_copies_of_the_source_that_await_translation_enter_the_trial(server, xliff):
    states = {"new": "One.", "needs-translation": "Two.", "needs-review-translation": "OK", "translated": "Acme"}
    file = xliff("".join(unit(s, text, f'<target state="{s}">{text}</target>') for s, text in states.items()))
    project = server.project(list(states.values()), files=[file])
    segments = server.translator(project, file=file.name).segments()
    assert [(s.get("in_trial", True), s.get("target", "")) for s in segments] == [
        *[(True, "")] * 2,
        (False, "OK"),
        (False, "Acme"),
    ]
    assert [found["problem"] for found in server.do("check-delivery", project)][:2] == ["untranslated"] * 2
    assert server.do("download", project, file=file.name).count(b'state="new">One.<') == 1


def test_what_is_in_no_segment_is_named(server, xliff):
    project = server.project(engines=())
    picture = xliff(unit("1", 'See <ph id="1">&lt;img alt="<sub>A red house</sub>"&gt;</ph> here.'))
    book = workbook(Menu=[["source"], ["Soup"]], Drinks=[["text"], ["Tea"]])
    warning = server.do("upload", project, files=[picture, book])["warning"]
    assert "“A red house”" in warning and "“Drinks”" in warning
    assert [found["source"] for found in server.do("check-delivery", project) if not found["segment"]] == [
        "A red house"
    ]


def test_outputs_go_by_their_language(server):
    project = server.project(["Close the lid."], engines=(), no_mt_share=0)
    columns, spanish = ["source", "mt", "target_lang"], ["Close the lid.", "Cierre la tapa.", "es"]
    refusal = server.call("add-engine", project, spec="v=file", outputs=table("mt.csv", columns, [spanish]))
    assert "no row is for English to German. It holds Spanish" in refusal.text
    rows = [spanish, ["Close the lid.", "Deckel schliessen.", "de-CH"], ["Close the lid.", "Deckel schließen.", "de"]]
    server.do("add-engine", project, spec="v=file", outputs=table("mt.csv", columns, rows))
    translator = server.translator(project)
    assert translator.proposal(translator.segments()[0]["id"])["text"] == "Deckel schließen."


def test_a_memory_with_a_control_character_is_loaded_with_a_note(server):
    tmx = UserFile("a.tmx", write_tmx([("built|in", "eingebaut")], "en", "de").replace(b"|", b"&#x1E;"))
    done = server.do("add-memory", server.project(engines=()), tmx=tmx)
    assert "Loaded 1 " in done["message"] and "left out 1 control character " in done["warning"]


def test_a_long_source_goes_to_a_vendor_whole(server):
    source = "=Word " * 6000 + "end."
    sheet = server.do("sources-to-translate", server.project([source], engines=()))
    assert read_table(UserFile("sources.xlsx", sheet), ["source"]).texts("source") == [source]
