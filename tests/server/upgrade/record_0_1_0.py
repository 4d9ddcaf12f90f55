"""Writes the fixtures in 0.1.0/ with that release: its database, an agent's journal, and what it said of them.

It uses the release's own test helpers, so copy it into the tests folder of commit 2799df9 and give it to pytest there.
All the work in it is simulated.
"""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

from server.demo.trial import start_demo
from tests.agent.desk import joined, serving, until
from tests.formats.conftest import xliff  # noqa: F401
from tests.formats.test_round_trips import SOURCES, Job, in_phrase, phrase_units, post_edited
from tests.scoring.test_pages import review

from tests.harness import Server, Translator, Visitor, sentences

FOLDER = Path(__file__).with_name("0.1.0")


def test_record(tmp_path, xliff, monkeypatch):  # noqa: F811
    monkeypatch.setattr("server.packages.PACKAGE_WORDS", 70)
    server = Server(tmp_path / "data")
    demo = start_demo(server.services, to_the_end=False)
    links = {f"demo {role}": link for role, link in demo.links.items()}

    FOLDER.mkdir(exist_ok=True)
    job = Job(server, xliff(phrase_units(SOURCES), "manual.mxliff"), name="Returned", client="Acme", no_mt_share=0.3)
    job.do("set-rate", amount="0.12", currency="EUR")
    job.do("set-bands", mt="70")
    job.do("configure", spending_cap="250")
    hourly = server.translator(job.project, "T2", "manual.mxliff", first=21)
    job.do("set-rate", amount="40", currency="USD", unit="hour", translator="T2")
    job.send(in_phrase(post_edited(job.start())))
    outstanding = job.packages()[0]
    ids = [segment["id"] for segment in hourly.segments()]
    for segment in ids[20:25]:
        hourly.post_edit(segment, lambda mt: f"{mt} von Hand", seconds=36)
    job.do("sample-for-review", per_arm=2, twice_percent=0)
    reviewer = job.do("invite", name="R1", role="reviewer")["link"]
    for verdict in ("right", "wrong", "right"):
        review(Visitor(server.url, reviewer), lambda text: f"{text} geprüft", verdict=verdict)
    server.advance(job.project)
    links |= {"T1": job.editor.link, "T2": hourly.link, "R1": reviewer}

    later = server.project(sentences(40)[30:], name="Continued", client="Acme")
    server.do("continue-trial", later, earlier=job.project)
    namesake = server.translator(later, "T1")
    for segment in namesake.segments()[:4]:
        namesake.post_edit(segment["id"], lambda mt: f"{mt} weiter")
    server.advance(later)
    links["later T1"] = namesake.link

    ended = server.project(sentences(4), name="Ended", target_lang="fr", no_mt_share=0)
    finisher = server.translator(ended, "T3")
    finisher.post_edit(finisher.segments()[0]["id"])
    server.advance(ended)
    server.do("end-trial", ended, engine="omega")
    links["T3"] = finisher.link
    server.do("delete-project", server.project(name="Deleted"), name="Deleted")

    home, unsent = joined(hourly.link, tmp_path / "agent"), {}
    with serving(home, port=0) as agent:
        offline = Translator(hourly.link, agent.url)
        offline.ms = hourly.ms
        until(lambda: not offline.json("/proposals", {"segments": ids[25:28]})["pending"])
        said = {project["id"]: _said_of(server, project) for project in server.do("projects")}
        server.stop()
        for number, segment in enumerate(ids[25:28], 26):
            unsent[number] = f"Ohne Netz {number}."
            offline.post_edit(segment, lambda _, number=number: unsent[number], seconds=18)

    _keep(tmp_path / "data/tryandsee.db", "server")
    _keep(home.journals()[0], "journal")
    facts = {
        "tokens": {holder: link.partition("#")[2] for holder, link in links.items()},
        "journal": home.journals()[0].name,
        "unsent": unsent,
        "outstanding": {"name": outstanding.name, "text": outstanding.data.decode()},
        "projects": said,
    }
    (FOLDER / "facts.json.xz").write_bytes(lzma.compress(json.dumps(facts, indent=1).encode()))


def _said_of(server, project):
    def do(action, **fields):
        return server.do(action, project["id"], **fields)

    return {
        "summary": project,
        "deliveries": {share["file"]: do("download", file=share["file"]).decode() for share in do("progress")},
        "statement": do("statement").decode("utf-8-sig"),
        "segments": do("report", extension="jsonl").decode(),
        **{action: do(action) for action in ("standing", "engines", "quality", "list-returns")},
    }


def _keep(database, name):
    with closing(sqlite3.connect(database)) as db:
        db.execute("PRAGMA journal_mode=DELETE")
        db.execute("VACUUM")
    (FOLDER / f"{name}.sqlite.xz").write_bytes(lzma.compress(database.read_bytes()))
