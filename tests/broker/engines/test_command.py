import json
from pathlib import Path

import pytest

from broker.engines.file import read_outputs
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats import read_job
from postedit.tables import read_table
from postedit.tags import coded, tags_intact
from server.demo import sample
from tests.broker.engines.stand_ins import KEY, Canned


@pytest.fixture
def check(tryandsee):
    return lambda spec, *more: tryandsee("engine", "check", spec, "--from", "en", "--to", "German", *more)


def test_prints_the_translation(stand_in, check):
    spec = stand_in("deepl").spec(",price=20")
    result = check(spec)
    assert (result.exit_code, result.stdout) == (0, "PRESS THE ⟦1⟧GREEN BUTTON⟦/1⟧ TO START THE MACHINE.\n")
    assert "outside your network" in result.stderr
    found = json.loads(check(spec, "--text", "hello", "--format", "json").stdout)
    assert (found["translation"], found["failure"], found["characters"], found["cost"]) == ("HELLO", None, 5, 0.0001)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("no key", "Set the environment variable STAND_IN_KEY"),
        ("wrong key", "The key is missing or was refused."),
        ("key with a line break", "Copy the key again."),
        ("wrong path", "HTTP 404. Check the address."),
        ("not running", "Nothing answers at 127.0.0.1"),
        ("https for http", "Check http or https"),
        ("a web page", "It is not JSON."),
        ("another kind of service", "not what an engine of kind deepl sends"),
        ("quota", "quota or credit is used up"),
        ("language", "language pair is not offered"),
        ("hanging", "We waited 0.1 s"),
    ],
)
def test_names_the_cause(stand_in, check, monkeypatch, mistake, cause):
    service = stand_in("deepl")
    keys = {"no key": "", "wrong key": KEY + "0", "key with a line break": f"{KEY}\n{KEY}"}
    monkeypatch.setenv("STAND_IN_KEY", keys.get(mistake, KEY))
    urls = {"wrong path": service.url + "/v2", "https for http": service.url.replace("http", "https")}
    service.url = urls.get(mistake, service.url)
    answers = {"a web page": Canned(200, b"<html>"), "another kind of service": Canned(200, {"data": []})}
    answer = (service.service.errors | answers).get(mistake)
    service.before = service.hang if mistake == "hanging" else lambda texts: answer
    if mistake == "not running":
        service.close()
    result = check(service.spec(",timeout=0.1" if mistake == "hanging" else ""))
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr and KEY not in result.stderr


def test_a_third_party_adds_a_kind(check, tryandsee, tmp_path, monkeypatch):
    """The example in the documentation, installed as a package would be."""
    page = (Path(__file__).parents[3] / "docs/vendor-engine.md").read_text()
    (tmp_path / "reverse_engine.py").write_text(page.split("```python\n")[1].split("```")[0])
    (info := tmp_path / "reverse_engine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: reverse-engine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tryandsee.engines]\nreverse = reverse_engine:Reverse\nbroken = absent:A\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert check("mine=reverse,joiner=+", "--text", "one two").stdout == "two+one\n"
    assert "does not load" in check("mine=broken").stderr
    assert "joiner" in json.loads(tryandsee("engine", "kinds", "--format", "json").stdout)["reverse"]
    assert "[required]" in tryandsee("engine", "kinds").stdout


TABLE = """Outputs of May

Engine;Source;MT
Acme;Hello {name};" Hallo {name} "
ACME ;Hello {name};Servus {name}
acme;A ⟦1⟧b⟦/1⟧ & c;⟦1⟧B⟦/1⟧ & C⟦5/⟧
acme;It's;"C&#39;est"
acme;Nothing;
other;Hello {name};Moin {name}
"""


def test_reads_one_engines_outputs_from_a_table():
    file = UserFile("outputs.csv", TABLE.encode())
    expected = {"Hello {name}": "Hallo {name}", coded("A ⟦1⟧b⟦/1⟧ & c"): coded("⟦1⟧B⟦/1⟧ & C"), "It's": "C'est"}
    assert read_outputs(file, "acme") == expected
    assert read_outputs(UserFile("one.csv", b"source,mt\nyes,ja\n"), "any") == {"yes": "ja"}
    with pytest.raises(InputError, match=r"outputs.csv: no row is for the engine “third”.*Acme, other"):
        read_outputs(file, "third")


def test_checks_a_table(check, tmp_path):
    (table := tmp_path / "outputs.csv").write_text(TABLE)
    result = check(f"acme=file,path={table}")
    assert (result.stdout, "lost" in result.stderr) == ("Hallo {name}\n", False)
    assert "no row for this segment" in check(f"acme=file,path={table}", "--text", "Nothing").stderr
    assert "No such file" in check(f"acme=file,path={tmp_path}/absent.csv").stderr


@pytest.mark.parametrize(("language", "jobs"), [("fr", "*.xlf"), ("de", "[12b]*.xlf")])
def test_the_demo_has_a_translation_and_three_outputs_for_every_open_segment(language, jobs):
    folder = Path(sample.__file__).parent / language
    segments = [segment for path in folder.parent.glob(jobs) for segment in read_job(UserFile.open(path)).segments]
    sources = {segment.source for segment in segments if not segment.locked}
    assert len(sources) > 150
    for engine in ("t5-base", "flan-t5-base", "apertium" if language == "fr" else "t5-small"):
        assert set(read_outputs(UserFile.open(folder / "outputs.csv"), engine)) == sources
    table = read_table(UserFile.open(folder / "translations.csv"), ["source", "target"])
    translations = dict(zip(map(coded, table.texts("source")), map(coded, table.texts("target")), strict=True))
    assert all(tags_intact(source, translations[source]) for source in sources)
