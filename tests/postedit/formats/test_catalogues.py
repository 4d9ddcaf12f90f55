"""A PO file comes back with only its translated entries changed."""

import subprocess

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from postedit.files import UserFile
from postedit.formats import prepare_job, read_job, write_job
from postedit.segments import Translation

HEADER = r"""# By the client
msgid ""
msgstr ""
"Language: sr@latin\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; "
"plural=(n != 1);\n"
"""
CATALOGUE = (
    HEADER
    + r"""
#: src/one.c:3
#: src/two.c:9
msgid ""
"This sentence is wrapped "
"over two lines."
msgstr ""
"Ova rečenica "
"je prelomljena."


#checked
#,fuzzy, c-format
#| msgid "%d apple"
msgid "%d pear"
msgid_plural "%d pears"
msgstr[0]
"%d kruška"
msgstr[1]
"%d jabuke"

#. Gone
#~ msgid "Old"
#~ msgstr "Staro"

msgid "Child"
msgstr ""  # soon
"""
)


def test_reads_what_gettext_reads():
    job = read_job(UserFile("a.po", CATALOGUE.encode()))
    assert job.target_lang == "sr-Latn"
    assert [(s.target, s.note.partition("\n")[0]) for s in job.segments] == [
        ("Ova rečenica je prelomljena.", ""),
        ("%d kruška", "checked"),
        ("%d jabuke", "checked"),
        ("", ""),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("translations", "edits"),
    [
        ({3: Translation("Dete", True)}, {'""  # soon': '"Dete"  # soon'}),
        (
            {3: Translation("a\nb", False)},
            {'msgid "Child"\nmsgstr ""': '#, fuzzy\nmsgid "Child"\nmsgstr ""\n"a\\n"\n"b"'},
        ),
        (
            {1: Translation("%d kruška", True), 2: Translation("%d kruške", True)},
            {'#,fuzzy, c-format\n#| msgid "%d apple"': "#, c-format", '\n"%d jabuke"': ' "%d kruške"'},
        ),
    ],
)
def test_only_what_is_translated_changes(translations, edits, newline):
    file, expected = UserFile("a.po", CATALOGUE.replace("\n", newline).encode()), CATALOGUE
    for old, new in edits.items():
        expected = expected.replace(old, new)
    assert write_job(prepare_job(file, "sr-Latn"), translations).decode() == expected.replace("\n", newline)


def test_a_bare_template_becomes_a_catalogue_that_compiles(program, tmp_path):
    template = UserFile("a.pot", b'msgid "a"\nmsgid_plural "b"\nmsgstr[0] ""\nmsgstr[1] ""')
    written = write_job(prepare_job(template, "pl"), {n: Translation(f"ż{n}", True) for n in range(3)})
    subprocess.run([program("msgfmt"), "-c", "-o", tmp_path / "a.mo", "-"], input=written, check=True)
    assert polib.mofile(str(tmp_path / "a.mo"))[0].msgstr_plural == {0: "ż0", 1: "ż1", 2: "ż2"}


@given(st.lists(st.text('aé漢 #"\\\n\tn', min_size=1).filter(str.strip), min_size=1, unique=True), st.integers(10, 80))
def test_what_another_tool_writes_is_read(sources, width):
    catalogue = polib.POFile(wrapwidth=width)
    catalogue.metadata["Content-Type"] = "text/plain; charset=UTF-8"
    catalogue += [polib.POEntry(msgid=source, msgstr=source[::-1], tcomment="é漢 note") for source in sources]
    segments = read_job(UserFile("a.po", str(catalogue).encode())).segments
    assert [(s.source, s.target) for s in segments] == [(source, source[::-1]) for source in sources]
