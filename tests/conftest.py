import os
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from broker import faults
from broker.fanout import FanOut
from postedit.files import UserFile
from server.commands import main
from tests.broker.engines.stand_ins import KEY, StandIn
from tests.reports.tms.stand_ins import SECRET, serving

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the studies and sample files in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def program():
    """program("apertium") gives its path, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs the program {name}")


@pytest.fixture(scope="session")
def tryandsee():
    """Runs the command in this process and gives click's result."""
    return lambda *args: CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def browser(program):
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A page in a new profile. A script error fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert not errors


@pytest.fixture(scope="session")
def postgres():
    """postgres() gives the URL of a new database."""
    from tests.postgres import cluster, programs

    if programs() is None:
        pytest.skip("needs PostgreSQL's initdb and postgres")
    with cluster() as new_database:
        yield new_database


@pytest.fixture
def database(request):
    """The server's database URL. None is SQLite."""
    return request.getfixturevalue("postgres")() if getattr(request, "param", "") == "postgresql" else None


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases") and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def server(tmp_path, database):
    from tests.harness import Server

    server = Server(tmp_path / "data", database)
    yield server
    server.stop()


_DIALECTS = {
    "": "",
    "sdl": 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"',
    "mq": 'xmlns:mq="MQXliff"',
    "m": 'xmlns:m="http://www.memsource.com/mxlf/2.0"',
}


@pytest.fixture(scope="session")
def xliff():
    """xliff(units) is an English-German XLIFF 1.2 file. `unit` elements make it 2.0, and a prefix a dialect."""

    def build(units, name="job.xlf"):
        if "<unit" in units:
            text = (
                '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">'
                f'<file id="f">{units}</file></xliff>'
            )
        else:
            dialect = next(prefix for prefix in ("sdl", "mq", "m", "") if not prefix or f"{prefix}:" in units)
            text = (
                f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" {_DIALECTS[dialect]} version="1.2">'
                '<file original="manual.docx" datatype="xml" source-language="en" target-language="de">'
                f"<body>{units}</body></file></xliff>"
            )
        return UserFile(name, text.encode())

    return build


@pytest.fixture
def no_tagger(monkeypatch, tmp_path):
    """As on a computer with no spaCy model."""
    tagging = pytest.importorskip("reports.style.tagging")
    monkeypatch.setenv(tagging.MODELS_VARIABLE, str(tmp_path))
    monkeypatch.setattr("spacy.util.get_installed_models", list)


@pytest.fixture
def start_tms(monkeypatch):
    """start_tms(Weblate) gives a running stand-in, whose credentials are in the environment."""
    monkeypatch.setattr("broker.faults.FIRST_WAIT_SECONDS", 0)
    monkeypatch.setenv("GLOBALSIGHT_USER", "reader")
    for variable in "GLOBALSIGHT_PASSWORD", "PHRASE_TOKEN", "CROWDIN_TOKEN", "WEBLATE_TOKEN":
        monkeypatch.setenv(variable, SECRET)
    with ExitStack() as stack:
        yield lambda kind: stack.enter_context(serving(kind()))


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def keys_and_short_waits(monkeypatch):
    monkeypatch.setattr(faults, "FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setenv("STAND_IN_KEY", KEY)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "TESTKEYID")
    monkeypatch.delenv("AWS_SESSION_TOKEN", raising=False)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def fan_out(clock, keys_and_short_waits):
    with closing(FanOut(clock)) as fan_out:
        yield fan_out


@pytest.fixture
def stand_in(fan_out):
    """stand_in("deepl") starts one. It stops before the fan-out does, which would wait for hanging calls."""
    with ExitStack() as stack:
        yield lambda kind="http": stack.enter_context(closing(StandIn(kind)))
