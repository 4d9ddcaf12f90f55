"""One link with several jobs, at the agent."""

import sqlite3
from contextlib import closing, contextmanager

import pytest
import requests

from cat_plugin.agent.home import Home
from cat_plugin.agent.joining import jobs_behind, join_all
from cat_plugin.agent.running import serving
from cat_plugin.agent.upstream import Link
from tests.cat_plugin.agent.desk import stored_segments, until
from tests.cat_plugin.omegat.imitation import OmegaT
from tests.harness import Translator
from tests.ports import reserved_port
from tests.server.linguists.agency import Manager, at_job, jobs
from tests.server.upgrade.released import unpacked


class Linguist:
    """Ana, whose link is made for her first job."""

    def __init__(self, server, folder):
        self.server, self.admin, self.home = server, Manager(server), Home(folder)
        self.link = self.id = None

    def add(self, name, sources=None, **settings):
        project = self.server.project(sources or [f"{name} one.", f"{name} two."], name=name, no_mt_share=0, **settings)
        self.link = self.admin.hire(project, linguist=self.id) or self.link
        self.id = self.admin.linguist(project)
        return project

    def join(self):
        join_all(self.home, jobs_behind(Link.parse(self.link)))
        return serving(self.home, port=0)


@pytest.fixture
def ana(server, tmp_path):
    return Linguist(server, tmp_path / "agent")


def test_joining_once_brings_every_job_and_later_ones(ana):
    pumps, _ = ana.add("Pumps"), ana.add("Valves")
    ana.add("Done")
    at_job(ana.link, "Done").json("/finish", {"leave_unconfirmed": True})

    with ana.join() as agent:
        assert sorted(jobs(ana.link, agent.url)) == ["Pumps", "Valves"]
        assert Translator(ana.link, agent.url).json("/job")["project"] == "Pumps"
        assert at_job(ana.link, "Pumps", agent.url).json("/job")["project"] == "Pumps"
        ana.admin.do("delete-project", pumps, name="Pumps")
        taps = ana.add("Taps")
        agent.later_jobs.worker.wake(30)
        editor = at_job(ana.link, "Taps", agent.url)
        until(lambda: editor.json("/job")["files"])
        editor.post_edit(editor.segments()[0]["id"])
        agent.relays[-1].drain()
        assert Translator(f"#guess.{jobs(ana.link)['Taps']}", agent.url).call("/job").status_code == 401

    assert ana.admin.do("progress", taps)[0]["confirmed"] == 1


def test_a_job_that_was_left_comes_back_only_by_joining(ana, agent):
    ana.add("Pumps"), ana.add("Valves")
    ana.home = agent.home
    with ana.join():
        pass

    assert agent.command("leave", "Valves").returncode == 0
    with serving(ana.home, port=0) as running:
        running.later_jobs.worker.wake(30)
        assert list(jobs(ana.link, running.url)) == ["Pumps"]
    with ana.join() as running:
        assert len(running.relays) == 2


def test_a_level_chosen_offline_holds_at_once_and_then_everywhere(ana, server):
    ana.add("Pumps", level="keystrokes"), ana.add("Valves")
    with ana.join() as agent:
        editor = Translator(ana.link, agent.url)
        segment = editor.segments()[0]["id"]
        server.stop()
        editor.send(editor.visit(segment, "Vorher.", seconds=9))
        assert Translator(ana.link, agent.url).json("/level", {"level": "text"}) == {"level": "text"}
    with serving(ana.home, port=0) as agent:
        assert Translator(ana.link, agent.url).json("/job")["level"] == "text"
        server.start()
        until(lambda: at_job(ana.link, "Valves").json("/job")["level"] == "text")
        assert stored_segments(server)[0].raw_ms == 9000

        Translator(ana.link).json("/level", {"level": "timing"})

        until(lambda: Translator(ana.link, agent.url).json("/job")["level"] == "timing")


def test_omegat_shows_the_level_chosen_elsewhere_and_passes_its_own_on(desk):
    desk.remote.json("/level", {"level": "text"})
    until(lambda: desk.editor.json("/job")["level"] == "text")
    omegat = OmegaT(desk, desk.sources).connect()
    assert "Recording: text" in omegat.status and "timing" in omegat.menu

    omegat.choose("timing")

    assert "Recording: timing" in omegat.status
    until(lambda: desk.remote.json("/job")["level"] == "timing")


def test_a_level_in_the_releases_journal_reaches_the_server(ana):
    ana.add("Pumps")
    path = ana.home.journal_of(jobs(ana.link)["Pumps"])
    path.write_bytes(unpacked("journal.sqlite"))
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("DELETE FROM outbox")
        db.execute("INSERT INTO settings VALUES ('level', ?)", (b'"text"',))

    with ana.join():
        assert Translator(ana.link).json("/job")["level"] == "text"


@contextmanager
def gateway(ana):
    """Gives ask(source), and the gateway's address."""
    port = reserved_port()
    ana.home.gateway_file.write_text(str(port))
    service = f"http://127.0.0.1:{port}/MTRestService"
    with ana.join() as agent:
        for name in jobs(ana.link):
            editor = at_job(ana.link, name, agent.url)
            for segment in editor.segments():
                editor.proposal(segment["id"])

        def ask(source, **query):
            return requests.get(f"{service}/TranslateJson", {"input": source, **query}).json()["translation"]

        yield ask, service
        for relay in agent.relays:
            relay.drain()


def return_work(ana, project, texts, xliff):
    unit = '<trans-unit id="{}"><source>{}</source><target state="final">{} gut</target></trans-unit>'
    file = xliff("".join(unit.format(n, *pair) for n, pair in enumerate(texts.items(), 1)))
    ana.admin.do("import-files", project, name="Ana", step="translation", files=[file])
    return [row.excluded for row in stored_segments(ana.server) if row.project_id == project]


def test_a_shared_sentence_counts_in_the_job_that_the_tool_is_in(ana, xliff):
    sources = {name: [f"{name} first.", "Switch it off.", f"{name} last."] for name in ("Pumps", "Valves")}
    projects = {name: ana.add(name, own) for name, own in sources.items()}

    with gateway(ana) as (ask, _):
        given = {name: {source: ask(source) for source in own} for name, own in sources.items()}

    for name, project in projects.items():
        assert [state["shown"]["text"] for state in at_job(ana.link, name).segments()] == list(given[name].values())
        assert return_work(ana, project, given[name], xliff) == [None] * 3


@pytest.mark.parametrize("name", ["Pumps", "Valves"])
def test_a_sentence_whose_job_is_in_doubt_is_never_called_an_outage(ana, xliff, name):
    sources = {name: ["Switch it off.", f"{name} last."] for name in ("Pumps", "Valves")}
    projects = {name: ana.add(name, own) for name, own in sources.items()}

    with gateway(ana) as (ask, _):
        given = {source: ask(source) for source in sources[name]}

    tied = "shown" in at_job(ana.link, name).segments()[0]
    assert return_work(ana, projects[name], given, xliff) == [None if tied else "other_origin", None]


def test_the_model_tag_names_the_job(ana, xliff):
    projects = {name: ana.add(name, ["Switch it off."]) for name in ("Pumps", "Valves")}

    with gateway(ana) as (ask, service):
        assert requests.get(f"{service}/GetLanguagePairModelTags").json() == ["Pumps", "Valves"]
        given = {name: {"Switch it off.": ask("Switch it off.", modelTag=name)} for name in projects}

    assert [return_work(ana, project, given[name], xliff) for name, project in projects.items()] == [[None], [None]]
