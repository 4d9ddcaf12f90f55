"""PO, text, tables and TMX."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats import prepare_job, read_job, read_records, write_job
from postedit.formats.characters import writable
from postedit.formats.tmx import read_tmx, tmx_warning, write_tmx
from postedit.segments import Translation
from postedit.tags import labelled, without_tags

TEMPLATE = b"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

#. A menu
msgctxt "verb"
msgid "Open"
msgstr ""

msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Old"
#~ msgstr "Alt"
"""


def translated(file, *texts, confirmed=True):
    return UserFile(file.name, write_job(file, {n: Translation(text, confirmed) for n, text in enumerate(texts)}))


def sources(file):
    return [segment.source for segment in read_job(file).segments]


@pytest.mark.parametrize(
    ("language", "forms"),
    [("ja", "p"), ("de", "sp"), ("pl", "spp"), ("ar", "pspppp"), ("pt-BR", "spp"), ("tlh", "sp")],
)
def test_plurals_follow_the_target_language(language, forms):
    file = prepare_job(UserFile("app.pot", TEMPLATE), language)
    assert sources(file) == ["Open", *({"s": "%d file", "p": "%d files"}[form] for form in forms)]
    texts = [f"text {number}" for number in range(len(forms) + 1)]
    assert [segment.target for segment in read_job(translated(file, *texts)).segments] == texts


def test_po_notes_states_and_obsolete_entries():
    file = prepare_job(UserFile("app.pot", TEMPLATE), "pl")
    notes = [segment.note for segment in read_job(file).segments]
    assert notes[0::2] == ["verb\nA menu", "Plural form 2 of 3, as for 2, 3, 4, 22"]
    drafts = translated(file, "Otwórz", "plik", confirmed=False)
    assert drafts.data.count(b"#, fuzzy") == 2 and b'#~ msgstr "Alt"' in drafts.data
    assert translated(drafts, "Otwórz").data.count(b"#, fuzzy") == 1


@pytest.mark.parametrize("saved_as", ["koi8-r", "utf-8", "utf-8-sig", "utf-16"])
def test_po_in_an_old_encoding_takes_any_text(saved_as):
    text = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=KOI8-R\\n"\n\nmsgid "Да"\nmsgstr ""\n'
    segment = read_job(translated(UserFile("a.po", text.encode(saved_as)), "はい")).segments[0]
    assert (segment.source, segment.target) == ("Да", "はい")


def test_po_escapes_by_number():
    file = UserFile("a.po", rb'msgid "\033[1m\303\251\a \\033"' + b'\nmsgstr ""')
    assert sources(file) == sources(translated(file, "x")) == ["\x1b[1mé\a \\033"]


def test_a_po_file_that_holds_a_path_is_not_that_file(tmp_path):
    (tmp_path / "other.po").write_bytes(TEMPLATE)
    with pytest.raises(InputError, match="not a PO file"):
        read_job(UserFile("a.po", str(tmp_path / "other.po").encode()))


any_text = st.text(st.characters(max_codepoint=0x10CFFF) | st.sampled_from('"\\\n\r\t,;\u2028\x85n'), min_size=1)


@given(
    any_text, st.sampled_from([("a.po", TEMPLATE), ("a.csv", b"source\nOpen\n"), ("a.tsv", b"id\tsource\n1\tOpen\n")])
)
def test_any_text_comes_back(text, file):
    assert read_job(translated(UserFile(*file), f"a{text}")).segments[0].target == writable(f"a{text}")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid 3.50 in the U.S. today.", "Did he?", "“Yes.”", "See fig. 4, e.g. The End."],
        ["Am 3. Mai kam z. B. Post.", "Das war 2020.", "Gut."],
        ["你好。", "再见！", "「好。」", "完"],
        ["« Oui ! » dit-il.", "¿Qué?", "1. Open the lid."],
        ["ما هذا؟", "यह घर है।", "End"],
    ],
)
def test_sentences(sentences):
    assert sources(UserFile("a.txt", " ".join(sentences).encode())) == sentences


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_keeps_its_space_and_encoding(encoding):
    file = UserFile("a.txt", "Title\r\n\r\n\tOne café.  Two. \r\nThree.".encode(encoding))
    assert translated(file, "Titel", "Ein Café.", "Два.").data == "Titel\r\n\r\n\tEin Café.  Два. \r\nThree.".encode(
        encoding
    )


def test_text_in_an_old_encoding_becomes_utf_8():
    file = UserFile("a.txt", "Le café est très chaud à côté. Déjà prêt.".encode("cp1252"))
    assert translated(file, "Кофе.").data.decode("utf-8-sig") == "Кофе. Déjà prêt."


def test_unspaced_sentences_get_a_space_in_translation():
    assert translated(UserFile("a.txt", "你好。再见。".encode()), "Hello.", "Bye.").data == b"Hello. Bye."


@given(st.text(st.sampled_from("aA1.!。 \n\r\t”é"), min_size=1))
def test_text_translated_as_itself_is_the_same(text):
    file = UserFile("a.txt", f"\ufeffStart {text}".encode())
    assert translated(file, *sources(file)).data == file.data


def test_a_table_keeps_its_shape():
    file = UserFile("a.csv", '\ufeffJob 7\r\n\r\nID;Source\r\n1;"a; b"\r\n;\r\n2;\r\n3;c\r\n'.encode())
    written = write_job(file, {0: Translation("x", True), 1: Translation('y"', False)})
    assert written.decode() == (
        '\ufeffJob 7\r\n\r\nID;Source;target;target_state\r\n1;"a; b";x;\r\n;\r\n2;;;\r\n3;c;"y""";needs review\r\n'
    )
    assert [record.confirmed for record in read_records(UserFile("a.csv", written)).records] == [True, False]


def test_padding_is_not_text():
    assert sources(UserFile("a.csv", b"id,source,note\n1,Open the lid slowly.\0,A step in the manual\n")) == [
        "Open the lid slowly."
    ]


def test_csv_text_does_not_become_a_formula():
    texts = ["=1+1", "@SUM(A1)", "- Hallo (du)!", "+49 30 1234"]
    written = translated(UserFile("a.csv", b"source\na\nb\nc\nd\n"), *texts)
    assert [row[1] for row in csv.reader(io.StringIO(written.text()))][1:] == ["'=1+1", "'@SUM(A1)", *texts[2:]]


def test_a_workbook_keeps_its_sheets_and_takes_text_as_text():
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "=1+1"
    sheet = workbook.create_sheet("Strings")
    for row in ([], [None, "Source", "Target"], [None, "One"], [None, "Two", "Zwei"], [None, "Long"]):
        sheet.append(row)
    workbook.save(data := io.BytesIO())
    file = prepare_job(UserFile("a.xlsx", data.getvalue()), "de")
    written = write_job(file, {0: Translation("=Eins\x01", True), 2: Translation("x" * 40_000, True)})
    assert [s.target for s in read_job(UserFile("a.xlsx", written)).segments] == ["=Eins", "Zwei", "x" * 40_000]
    result = openpyxl.load_workbook(io.BytesIO(written))
    assert (result["Sheet"]["A1"].data_type, result["Strings"]["C3"].data_type) == ("f", "s")


def test_tmx_keeps_tags_in_their_order(coded):
    pairs = [(coded("⟦1⟧a⟦/1⟧ & ⟦2/⟧ ⟦3/⟧"), coded("⟦3/⟧ <b> ⟦2/⟧⟦1⟧c\r⟦/1⟧")), ("plain", "schlicht")]
    assert read_tmx(UserFile("a.tmx", write_tmx(pairs, "en", "de")), "en-US", "de") == pairs


def test_tmx_with_damaged_tags_is_valid(coded):
    data = write_tmx([("a", coded("⟦/1⟧b⟦1⟧\0"))], "en", "de")
    assert b"<bpt" not in data
    assert without_tags(read_tmx(UserFile("a.tmx", data), "en", "de")[0][1]) == "b"


def test_tmx_takes_the_closest_language():
    texts = {"EN-us": "color", "en_GB": "colour", "zh-CN": "颜色", "zh-TW": "顏色"}
    variants = "".join(f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>' for language, text in texts.items())
    file = UserFile("a.tmx", f"<tmx><body><tu>{variants}</tu></body></tmx>".encode())
    assert read_tmx(file, "en-GB", "en-US") == [("colour", "color")]
    assert labelled(read_tmx(file, "en", "zh-Hant")[0][1]) == "顏色"
    with pytest.raises(InputError, match=r"a\.tmx: no unit has both en and fr\. It holds en-GB, en-US"):
        read_tmx(file, "en", "fr")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_control_characters_do_not_cost_the_memory(encoding):
    text = write_tmx([("A built|in timer.", "Ein ✓ Wecker.")], "en", "de").decode().replace("utf-8", encoding)
    file = UserFile("a.tmx", text.replace("|", "&#x1E;").replace("Ein ", "Ein\v").encode(encoding))
    assert read_tmx(file, "en", "de") == [("A built-in timer.", "Ein ✓ Wecker.")]
    assert "left out 2 control characters" in tmx_warning(file)
