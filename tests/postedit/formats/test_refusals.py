"""Wrong, broken and oversized files."""

import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats import prepare_job, read_job, write_job
from postedit.formats.tmx import read_units
from postedit.formats.xml import MAX_MARKUP
from postedit.segments import Translation
from reports.inputs.cat_files import cat_observations
from tests import damage

UNIT = '<xliff><file><body><trans-unit id="u"><source>{}</source></trans-unit></body></file></xliff>'
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", "PK\x03\x04...", "not a Word document"),
        ("a.txt", "%PDF-1.7", "cannot be read"),
        ("a.sdlppx", "PK\x03\x04...", "a package"),
        ("a.xlsx", "PK\x03\x04...", "not a spreadsheet"),
        ("a.yml", "a: Hello", "not a job"),
        ("a.tmx", "<tmx><body/></tmx>", "a translation memory"),
        ("a.txt", '<?xml version="1.0"?><tmx><body/></tmx>', "a translation memory"),
        ("a.xml", "<topic/>", "<topic>.*Okapi"),
        ("a.xlf", "Hello", "not XML"),
        ("a.xlf", UNIT.format("a")[:-9], "cut off"),
        ("a.xlf", UNIT.format("a & b"), "line 1"),
        ("a.xlf", UNIT.format(" "), "no segments"),
        ("a.po", "Hello", "damaged at line 1"),
        ("a.po", 'msgid ""\nmsgstr ""\n', "no segments"),
        ("a.po", 'msgid "a"\nmsgstr "cut o', "line 2"),
        ("a.po", 'msgid "a"\nmsgstr[0] "b"', "damaged"),
        ("a.csv", "id,text\n1,a\n", "source"),
        ("a.csv", "source,target_lang\na,de\nb,fr\n", "several languages"),
        ("a.xlf", f'<!DOCTYPE xliff [<!ENTITY e0 "ha">{LAUGHS}]>' + UNIT.format("&e10;"), "entities"),
        ("a.xlf", '<!DOCTYPE xliff [<!ENTITY e "harmless">]>' + UNIT.format("&e;"), "entities"),
        ("a.xlf", UNIT.format("<g>" * 101 + "a" + "</g>" * 101), "nested more than 100 deep"),
        ("a.xlf", UNIT.format("<x/>" * 4001), "more than 4,000 inline tags"),
        ("a.xlf", "<xliff>" + "<group>" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_the_message_names_the_file_and_the_cause(name, content, cause):
    with pytest.raises(InputError, match=f"^{re.escape(name)}.*{cause}"):
        read_job(UserFile(name, content.encode()))


def test_no_other_file_is_read(tmp_path):
    (tmp_path / "text").write_text("private")
    (tmp_path / "dtd").write_text('<!ENTITY e "private">')
    for doctype in (f'[<!ENTITY e SYSTEM "{tmp_path}/text">]', f'SYSTEM "{tmp_path}/dtd"'):
        with pytest.raises(InputError) as refusal:
            read_job(UserFile("a.xlf", f"<!DOCTYPE xliff {doctype}>{UNIT.format('a&e;')}".encode()))
        assert "private" not in str(refusal.value)


def test_an_embedded_document_may_be_large():
    header = f"<file><header><internal-file>{'A' * 12_000_000}</internal-file></header>"
    file = UserFile("a.sdlxliff", UNIT.format("a").replace("<file>", header).encode())
    assert len(write_job(file, {0: Translation("b", True)})) > 12_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")
def test_too_much_markup_is_refused_under_a_memory_cap():
    script = f"""
import resource
from postedit.files import UserFile
from postedit.formats import read_job
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
read_job(UserFile("a.xlf", b"<xliff>" + b"<a/>" * {MAX_MARKUP} + b"</xliff>"))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "InputError: a.xlf: the XML holds more than 20,000,000 tags" in result.stderr


def test_importing_loads_no_format():
    script = "import sys, postedit.formats; print({'lxml', 'polib', 'langcodes', 'openpyxl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.fixture(scope="module")
def small_sample(shared):
    files = (UserFile.open(path) for path in sorted(shared.glob("samples/*/*")) if path.stat().st_size < 20_000)
    texts = [(file.name, file.text().replace("UTF-16", "UTF-8").encode()) for file in files]
    return lambda random: random.choice(texts)


@settings(max_examples=400)
@given(st.randoms(use_true_random=True))
def test_a_damaged_sample_is_refused_or_works_throughout(small_sample, random):
    name, data = small_sample(random)
    file = UserFile(name, damage.damaged(data, damage.LINES if name.endswith(".po") else damage.XML, random))
    with suppress(InputError):
        list(read_units(file))
    try:
        file = prepare_job(file, "de")
        before = read_job(file).segments
    except InputError:
        return
    cat_observations([file], source_lang="en", target_lang="de")
    written = write_job(file, {n: Translation(f"{n}{s.source}", n % 2 == 0) for n, s in enumerate(before)})
    after = read_job(UserFile(name, written)).segments
    assert [(s.source, s.target) for s in after] == [(s.source, f"{n}{s.source}") for n, s in enumerate(before)]
