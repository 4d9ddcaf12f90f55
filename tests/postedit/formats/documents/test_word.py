import io
import subprocess
import zipfile
from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from postedit.errors import InputError
from postedit.files import MAX_FILE_BYTES, UserFile
from postedit.formats import left_out_of, read_job, read_records
from postedit.tags import TAG, coded, labelled
from tests import damage
from tests.postedit.formats.documents.jobs import W, delivered, paragraph, run, sources, word_file


def stage(name):
    return f'<w:r><w:fldChar w:fldCharType="{name}"/></w:r>'


def field_start(*code):
    return (
        stage("begin") + "".join(f"<w:r><w:instrText>{part}</w:instrText></w:r>" for part in code) + stage("separate")
    )


def field(code, result):
    return field_start(code[:3], code[3:]) + run(result) + stage("end")


def part(file, name="document"):
    return etree.fromstring(zipfile.ZipFile(io.BytesIO(file.data)).read(f"word/{name}.xml"))


def found(file, path, name="document"):
    return part(file, name).xpath(path, namespaces={"w": W})


def text_of(file, within="/", name="document"):
    return "".join(found(file, f"{within}/w:t/text()", name))


BOLD, UNDERLINED, LARGE = "<w:b/>", '<w:u w:val="single"/>', '<w:sz w:val="30"/>'
BOX = f"<w:txbxContent>{paragraph('In the box')}</w:txbxContent>"
TEXT_BOX = (
    f'<w:r><mc:AlternateContent><mc:Choice Requires="wp"><w:drawing><wp:anchor>{BOX}</wp:anchor></w:drawing>'
    f"</mc:Choice><mc:Fallback><w:pict><v:shape><v:textbox>{BOX}</v:textbox></v:shape></w:pict></mc:Fallback>"
    "</mc:AlternateContent></w:r>"
)
LINK = f'<w:hyperlink w:anchor="a">{run("the guide", UNDERLINED)}</w:hyperlink>'
CONTROL = (
    '<w:sdt><w:sdtPr><w:id w:val="7"/><w:dataBinding w:xpath="/a" w:storeItemID="{0}"/><w:text/></w:sdtPr>'
    f"<w:sdtContent>{run('your name')}</w:sdtContent></w:sdt>"
)
NOTE = '<w:r><w:footnoteReference w:id="2"/></w:r>'
BOOKMARK = '<w:bookmarkStart w:id="1" w:name="a"/>', '<w:bookmarkEnd w:id="1"/>'
COMMENT = '<w:commentRangeStart w:id="0"/>', '<w:commentRangeEnd w:id="0"/><w:r><w:commentReference w:id="0"/></w:r>'
CHANGES = (
    f'<w:del w:id="3" w:author="A"><w:r><w:delText>old</w:delText></w:r></w:del>'
    f'<w:ins w:id="4" w:author="A">{run("new")}</w:ins>'
)
BUSY = word_file(
    paragraph(
        "See ", LINK, " on ", BOOKMARK[0], "page ", field("PAGE", "3"), BOOKMARK[1], " and give ", CONTROL, NOTE,
        " to the ", COMMENT[0], run("desk", BOLD), COMMENT[1], " of ", field('HYPERLINK "x"', "our site"), " a ",
        CHANGES, TEXT_BOX, " one.",
    ),
    footnotes=f'<w:footnote w:id="2">{paragraph("<w:r><w:footnoteRef/></w:r>", " A note.")}</w:footnote>',
    comments=f'<w:comment w:id="0" w:author="A">{paragraph("Which desk?")}</w:comment>',
    header=paragraph("Top line"),
)  # fmt: skip


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (["Clo", '<w:proofErr/>', run("se", '<w:lang w:val="fr"/><w:noProof/>'), " it."], ["Close it."]),
        (["Close ", run("the", BOLD), " ", run("valve now please", BOLD), "."], ["Close ⟦1⟧the valve now please⟦/1⟧."]),
        ([run("Stop here. Wait. ", BOLD), "Then go."], ["Stop here.", "Wait.", "Then go."]),
        (["Go ", run("now. Then", BOLD), " stop."], ["Go ⟦1⟧now. Then⟦/1⟧ stop."]),
        (["It ends.", NOTE, " More follows."], ["It ends.", "More follows."]),
        (["Name:", "<w:r><w:tab/></w:r>", "Ann", "<w:r><w:br/></w:r>", "Lee"], ["Name:", "Ann⟦1/⟧Lee"]),
        (["Clo", BOOKMARK[0].replace('"a"', '"_GoBack"'), BOOKMARK[1], "se it."], ["Close it."]),
        (["Page ", field("PAGE", "3")], ["Page ⟦1/⟧"]),
        (["Dear ", field("MERGEFIELD Name", "«Name»"), ","], ["Dear ⟦1/⟧,"]),
        (["See ", field("REF _a", "Getting started"), "."], ["See ⟦1⟧Getting started⟦/1⟧."]),
        (["A ", CHANGES, " lid."], ["A new lid."]),
        (["Shown", run(" secret", "<w:vanish/>"), run(" too", '<w:vanish w:val="0"/>')], ["Shown⟦1/⟧⟦2⟧ too⟦/2⟧"]),
        (["a &lt;b&gt; e", "<w:r><w:noBreakHyphen/></w:r>", "mail"], ["a <b> e\u2011mail"]),
    ],
)  # fmt: skip
def test_runs_become_sentences_with_few_tags(content, expected):
    assert sources(word_file(paragraph(*content))) == expected


def test_every_part_is_translated_and_a_text_box_once():
    assert sources(BUSY)[1:] == ["In the box", "A note.", "Top line", "Which desk?"]
    result = delivered(BUSY, str.upper)
    assert found(result, "//w:txbxContent//w:t/text()") == ["IN THE BOX"] * 2
    others = [text_of(result, name=name) for name in ("footnotes", "header", "comments")]
    assert others == [" A NOTE.", "TOP LINE", "WHICH DESK?"]
    assert text_of(result, "//w:hyperlink/w:r[w:rPr/w:u]") == "THE GUIDE"
    assert text_of(result, "//w:sdtContent/w:r") == "YOUR NAME"
    assert not found(result, "//w:dataBinding | //w:del | //w:ins")
    assert "tracked changes" in read_records(BUSY).warnings[0]


def test_formatting_follows_its_tags_and_untranslated_text_stays():
    file = word_file(paragraph("A ", run("red", BOLD), " lid. Keep this.") + paragraph("A ", CHANGES, " one."))
    result = delivered(file, ["Una tapa ⟦1⟧roja⟦/1⟧ <w:b/> & más.", None, None], target_lang="es")
    assert text_of(result, "//w:p[1]/w:r") == "Una tapa roja <w:b/> & más. Keep this."
    assert text_of(result, "//w:r[w:rPr/w:b]") == "roja"
    assert text_of(result, "//w:r[w:rPr/w:lang/@w:val='es']") == "Una tapa roja <w:b/> & más."
    assert etree.tostring(found(result, "//w:p")[1]) == etree.tostring(found(file, "//w:p")[1])


def test_a_field_may_run_over_paragraphs():
    first = paragraph(field_start("TOC ", "\\o"), "One", "<w:r><w:tab/></w:r>", field("PAGEREF a", "1"))
    file = word_file(first + paragraph("Two", stage("end"), "After"))
    assert sources(file) == ["One", "Two", "After"]
    result = delivered(file, str.upper)
    expected = ["begin", "separate", "ONE", "begin", "separate", "1", "end", "TWO", "end", "AFTER"]
    assert found(result, "//w:t/text() | //@w:fldCharType") == expected


def test_a_target_from_the_right_turns_paragraphs_and_tables_but_not_latin_words():
    cell = f'<w:p><w:pPr><w:keepNext/><w:jc w:val="left"/></w:pPr>{run("Open it", BOLD + LARGE)}</w:p>'
    file = word_file(f"<w:tbl><w:tblPr><w:tblW/></w:tblPr><w:tr><w:tc>{cell}</w:tc></w:tr></w:tbl>")
    result = delivered(file, ["افتح Microsoft Word الآن."], target_lang="ar")

    def names(path):
        return [etree.QName(child).localname for child in found(result, path)[0]]

    assert names("//w:pPr") == ["keepNext", "bidi", "jc"]
    assert names("//w:tblPr") == ["bidiVisual", "tblW"]
    assert names("//w:rPr") == ["b", "bCs", "sz", "szCs", "rtl", "lang"]
    assert text_of(result, "//w:r[not(w:rPr/w:rtl)]") == "Microsoft Word"
    back = delivered(result, ["Open it"], "ar", "en")
    assert found(back, "//w:pPr/w:bidi/@w:val") == ["0"]
    assert not found(back, "//w:rtl | //w:bidiVisual")


def in_any_order(source, random):
    pieces = [*TAG.findall(coded(source)) * random.randint(1, 2), coded("⟦99⟧"), *"ÀÈÌÒÙ"]
    kept = [piece for piece in pieces if piece.isalpha() or random.random() < 0.7]
    return labelled("".join(random.sample(kept, len(kept))))


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_whatever_is_done_to_tags_no_text_or_object_is_lost_or_doubled(random):
    target = in_any_order(sources(BUSY)[0], random)
    result = delivered(BUSY, [target])
    assert [char for char in text_of(result) if char in "ÀÈÌÒÙ"] == [char for char in target if char.isalpha()]
    objects = "//w:hyperlink | //w:sdt | //w:footnoteReference | //w:commentReference | //w:drawing | //w:fldChar"
    assert Counter(each.tag for each in found(result, objects)) == Counter(each.tag for each in found(BUSY, objects))
    ranges = [
        etree.QName(each).localname
        for each in found(result, "//w:*[contains(name(), 'mark') or contains(name(), 'Range')]")
    ]
    assert ranges == ["bookmarkStart", "bookmarkEnd", "commentRangeStart", "commentRangeEnd"]
    depth = 0
    for name in found(result, "//@w:fldCharType"):
        depth += {"begin": 1, "separate": 0, "end": -1}[name]
        assert depth >= (name != "end")
    assert not found(result, "//w:hyperlink//w:sdt | //w:sdt//w:hyperlink")


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_a_damaged_body_is_refused_or_works_throughout(random):
    body = b"".join(map(etree.tostring, found(BUSY, "//w:body/*")))
    file = word_file(damage.damaged(body, damage.XML, random).decode(errors="replace"))
    try:
        count = len(sources(file))
    except InputError:
        return
    assert text_of(delivered(file, lambda source: f"{source}Ω")).count("Ω") >= count - len(found(file, "//@descr"))


def test_the_size_limit_counts_all_parts_unpacked():
    with zipfile.ZipFile(data := io.BytesIO(BUSY.data), "a") as archive:
        for name in "abc":
            archive.writestr(name, b"")
            archive.getinfo(name).file_size = MAX_FILE_BYTES // 3 + 1
    with pytest.raises(InputError, match="unpacks to more than 512 MB"):
        read_job(UserFile("a.docx", data.getvalue()))


def test_deep_nesting_is_refused():
    with pytest.raises(InputError, match="nested more than 100 deep"):
        read_job(word_file(paragraph("<w:smartTag>" * 150 + run("a") + "</w:smartTag>" * 150)))


def test_a_charts_text_is_listed(shared):
    assert "Category 1" in left_out_of(UserFile.open(shared / "documents/docx/chart.docx"))


def test_words_in_automatic_numbering_are_listed():
    levels = "".join(f'<w:lvl><w:lvlText w:val="{text}"/></w:lvl>' for text in ("Article %1", "%1.%2", "o"))
    file = word_file(paragraph("Rent"), numbering=f"<w:abstractNum>{levels}</w:abstractNum>")
    assert left_out_of(file) == ("Article %1",)


@pytest.mark.optin
def test_libreoffice_opens_every_delivery_and_shows_its_translations(shared, program, tmp_path):
    files = [UserFile.open(path) for path in sorted(shared.glob("documents/docx/*"))] + [BUSY]
    ways = {
        "de": lambda source: f"Ü{source}",
        "ar": lambda source: f"Ü نص {source}",
        "fr": lambda source: f"Ü{in_any_order(source, Random(source))}",
    }
    for file in files:
        for language, way in ways.items():
            (tmp_path / f"{language}-{file.name}").write_bytes(delivered(file, way, target_lang=language).data)
    paths = sorted(tmp_path.glob("*.docx"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "txt:Text (encoded):UTF8", *paths]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert [path.name for path in paths if "Ü" not in path.with_suffix(".txt").read_text()] == []
