"""The run's rules, and the programs and databases that tests need. Fixtures on one subject are in `fixtures/`."""

import os
import shutil
from importlib.metadata import version

import numpy as np
import pytest
from click.testing import CliRunner
from flask import Flask
from hypothesis import settings
from jinja2 import FileSystemBytecodeCache
from packaging.version import Version

from server.commands import main
from server.store import Store
from tests import SHARED

pytest_plugins = ["tests.fixtures.job_files", "tests.fixtures.stand_ins"]


settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--firefox", action="store_true", help="run the browser tests in Firefox, not in Chromium")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return no_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return no_skip_in_ci((yield))


def no_skip_in_ci(report):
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
def downloads(tmp_path_factory):
    """The browser's folder for them. Playwright does not always hear of a download from Firefox."""
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def browser(request, program, downloads):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if not request.config.getoption("firefox"):
            flags = ["--disable-gpu", "--disable-quic"]
            yield playwright.chromium.launch(executable_path=program("chromium"), args=flags, downloads_path=downloads)
        elif Version(version("playwright")) >= Version("1.65"):
            pytest.skip("needs playwright<1.65: later ones send a command that Firefox 157 does not know")
        else:
            path = program("firefox")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path, downloads_path=downloads)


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


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """To be copied, as migrating takes longer than most tests."""
    path = tmp_path_factory.mktemp("migrated") / "tryandsee.db"
    Store(f"sqlite:///{path}").close()
    return path


@pytest.fixture(scope="session")
def migrated_postgresql(postgres):
    Store(url := postgres()).close()
    return url.rpartition("/")[2]


@pytest.fixture
def database(request):
    """The server's database URL. None is SQLite."""
    if getattr(request, "param", "") != "postgresql":
        return None
    return request.getfixturevalue("postgres")(request.getfixturevalue("migrated_postgresql"))


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases") and "database" in metafunc.fixturenames:
        metafunc.parametrize("database", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session", autouse=True)
def compiled_templates(tmp_path_factory):
    """Each test has a server of its own, which would compile them again."""
    Flask.jinja_options = {"bytecode_cache": FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))}


@pytest.fixture
def server(request, tmp_path, database, migrated_sqlite):
    from tests.harness import Server

    if database is None:
        (tmp_path / "data").mkdir(mode=0o700, exist_ok=True)
        shutil.copy(migrated_sqlite, tmp_path / "data")
    server = Server(tmp_path / "data", database, scheduled=bool(request.node.get_closest_marker("scheduled")))
    server.services.rng = np.random.default_rng(0)  # so that a test gets the same draws each time
    yield server
    server.stop()


@pytest.fixture
def no_tagger(monkeypatch, tmp_path):
    """As on a computer with no spaCy model."""
    tagging = pytest.importorskip("reports.style.tagging")
    monkeypatch.setenv(tagging.MODELS_VARIABLE, str(tmp_path))
    monkeypatch.setattr("spacy.util.get_installed_models", list)
