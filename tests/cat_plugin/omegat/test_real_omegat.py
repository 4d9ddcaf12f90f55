"""Debian's OmegaT with the committed jar, a real agent, a real server and Apertium."""

import json
import time
import zipfile
from contextlib import closing

import pytest

from cat_plugin.agent.journal import Journal
from cat_plugin.agent.running import serving
from cat_plugin.omegat import wording
from cat_plugin.omegat.build import DEBIAN_OMEGAT, build_jar
from cat_plugin.omegat.install import JAR, install
from postedit.events import Aid, Close, Edit, Open
from postedit.files import UserFile
from postedit.formats import read_job
from postedit.tags import labelled
from tests.cat_plugin.agent.desk import AgentProcess, joined, stored_events, stored_segments, until
from tests.cat_plugin.omegat.desktop import Desktop, unpack_package
from tests.harness import table

SOURCES = [
    "The house is big.",
    'Press <g id="1">the red button</g> now.',
    "The dog drinks water.",
    "The cat is black.",
    "We open the door.",
    "The house is big.",
    "The book is new.",
    "They close the window.",
]
READING_SECONDS = 1


def job_file(sources=SOURCES, target_lang="es", targets=None):
    targets = [f"<target>{text}</target>" for text in targets] if targets else [""] * len(sources)
    units = "".join(
        f'<trans-unit id="u{n}"><source>{text}</source>{targets[n]}</trans-unit>' for n, text in enumerate(sources)
    )
    xliff = f"""<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
      <file original="manual" datatype="plaintext" source-language="en" target-language="{target_lang}">
      <body>{units}</body></file>
    </xliff>"""
    return UserFile("manual.xlf", xliff.encode())


@pytest.fixture
def desktop(program, tmp_path):
    for name in ("omegat", "Xvfb", "xdotool", "openbox"):
        program(name)
    with Desktop(tmp_path) as desktop:
        yield desktop


def test_the_jar_is_built_from_its_source(program):
    program("javac"), program("omegat")
    assert build_jar() == JAR.read_bytes(), "Run: python -m cat_plugin.omegat.build"


def test_a_job_from_the_invitation_to_the_delivery(server, desktop, program, tmp_path):
    program("apertium")
    project = server.do("create-project", name="Manual", files=[job_file()], no_mt_share=0, level="keystrokes")
    server.do("add-engine", project["project"], spec="rules=apertium")
    translator = server.translator(project["project"], file="manual.xlf")
    ids = [segment["id"] for segment in translator.segments()]
    mt = [translator.proposal(segment)["text"] for segment in ids]
    folder = unpack_package(server, translator.link, tmp_path)
    journal_home = joined(translator.link, tmp_path / "agent")
    desktop.install_plugin(journal_home.folder)

    def row(place):
        return stored_segments(server)[place]

    def wait_in(place, visits=1):
        until(lambda: sum(isinstance(e, Open) for e in stored_events(server, ids[place])) >= visits, f"entry {place}")

    def unsent(place, kind):
        events = [json.loads(bytes(raw)) for raw in journal.outbox(500).values()]
        return any((event["segment"], event["kind"]) == (ids[place], kind) for event in events)

    with closing(Journal(journal_home.journals()[0])) as journal, closing(AgentProcess(journal_home.folder)) as agent:
        desktop.open(folder)  # and the plugin starts the agent
        desktop.answer()
        desktop.wait_for_window("OmegaT")

        wait_in(0)  # accept
        time.sleep(READING_SECONDS)
        desktop.press("Return")

        wait_in(1)  # edit, and save midway
        desktop.append(" Ya")
        desktop.press("ctrl+s")
        time.sleep(READING_SECONDS)
        desktop.append(" ve.")
        desktop.press("Return")

        wait_in(2)  # discard
        desktop.press("ctrl+shift+BackSpace")
        until(lambda: unsent(2, "edit") or any(isinstance(e, Edit) for e in stored_events(server, ids[2])))
        desktop.type("El perro bebe.")
        desktop.press("Return")

        wait_in(3)  # go back without accepting, revise, and come again
        desktop.press("ctrl+p")
        wait_in(2, visits=2)
        assert not row(3).version
        desktop.press("End", "BackSpace")
        desktop.append(" agua.")
        desktop.press("Return")

        wait_in(3, visits=2)  # concordance
        desktop.press("ctrl+f")
        desktop.wait_for_window("Text Search")
        time.sleep(READING_SECONDS)
        desktop.type("house")
        desktop.press("Return")
        time.sleep(READING_SECONDS)
        desktop.press("Escape")
        desktop.wait_for_window("OmegaT")
        time.sleep(READING_SECONDS)
        desktop.press("Return")

        wait_in(4)  # the server goes down, and OmegaT quits in mid-segment
        server.stop()
        desktop.append(" Sola.")
        desktop.press("ctrl+u")
        until(lambda: unsent(6, "open"), "the cached proposal")
        desktop.append(" A medias")
        desktop.quit()
        server.start()
        until(lambda: row(6).version, "the draft")
        assert (row(6).target, row(6).confirmed) == (f"{mt[6]} A medias", False)

        desktop.open(folder)  # OmegaT 3.6 has lost that text, and gets it back
        wait_in(6, visits=2)
        desktop.wait_for_window("OmegaT")
        time.sleep(READING_SECONDS)
        desktop.append(" no.")
        desktop.press("Return")

        wait_in(7)  # finish: refused while raw MT is unconfirmed
        desktop.choose("Finish File")
        desktop.answer()
        desktop.wait_for_window("OmegaT")
        assert not translator.json("/job")["files"][0]["finished"]
        time.sleep(READING_SECONDS)
        desktop.press("Return")
        until(lambda: row(7).confirmed, "the last segment")
        desktop.choose("Finish File")
        desktop.answer()
        desktop.wait_for_window("OmegaT")
        desktop.type("locked")
        desktop.press("Return")
        desktop.choose("Unlock File")
        until(lambda: not translator.json("/job")["files"][0]["finished"], "the unlocking")
        desktop.quit()
        until(lambda: agent.status()["jobs"][0]["unsent"] == 0, "the outbox")

    expected = [
        mt[0],
        f"{mt[1]} Ya ve.",
        "El perro bebe agua.",
        mt[3],
        f"{mt[4]} Sola.",
        mt[0],
        f"{mt[6]} A medias no.",
        mt[7],
    ]
    rows = stored_segments(server)
    assert "⟦1⟧" in labelled(mt[1])
    assert [row.target for row in rows] == expected
    assert [s.target for s in read_job(UserFile.open(folder / "delivery/manual.xlf")).segments] == expected
    assert all(row.confirmed and not row.conflicted for row in rows)
    assert [row.excluded for row in rows] == [None] * 5 + ["repetition", None, None]
    trial = rows[:5] + rows[6:]
    assert [row.discarded for row in trial] == [False, False, True, False, False, False, False]
    assert [row.edit_distance == 0 for row in trial] == [True, False, False, True, False, False, True]
    for row in trial:
        events = stored_events(server, row.id)
        clock_ms = sum(e.at * (isinstance(e, Close) - isinstance(e, Open)) for e in events)
        assert row.active_ms == row.raw_ms == pytest.approx(clock_ms, abs=100)
    assert 0 < rows[2].discard_ms < rows[2].active_ms
    edited = stored_events(server, ids[1])
    assert sum(isinstance(event, Open) for event in edited) <= 2
    assert "".join(event.inserted for event in edited if isinstance(event, Edit)) == " Ya ve."
    assert [(e.name, e.query) for e in stored_events(server, ids[3]) if isinstance(e, Aid)] == [
        ("concordance", "house")
    ]
    assert "after a fault" not in (tmp_path / "omegat.log").read_text()


def test_an_own_project_works_without_the_agent_and_catches_up_with_it(server, desktop, tmp_path):
    sources = ['<g id="1">Open the lid.</g>', '<x id="1"/> Pull <g id="2">both</g> levers.', "Wait.", "Close it."]
    original = job_file(sources, target_lang="ar", targets=sources)
    project = server.do("create-project", name="Lid", files=[original], no_mt_share=0, replace_targets=True)["project"]
    translator = server.translator(project, file=original.name)
    coded = [segment["source"] for segment in translator.segments()]
    outputs = table("mt.csv", ["source", "mt"], [[labelled(s), labelled(s).replace("levers", "رافعات")] for s in coded])
    server.do("add-engine", project, spec="e=file", outputs=outputs)
    folder = unpack_package(server, translator.link, tmp_path)
    (folder / "source/manual.xlf").write_bytes(original.data)
    home = joined(translator.link, tmp_path / "agent")
    install(desktop.config, home.address_file, ["no-such-agent"])

    desktop.open(folder)
    until(lambda: "new entry activated" in (tmp_path / "omegat.log").read_text(), "OmegaT")
    desktop.wait_for_window("OmegaT")
    desktop.type("A")
    desktop.press("Return")
    with closing(AgentProcess(home.folder)) as agent:
        agent.run()
        desktop.answer()
        desktop.wait_for_window("OmegaT")
        until(lambda: stored_segments(server)[1].shown_draw, "the proposal")
        time.sleep(READING_SECONDS)
        desktop.press("Return")
        until(lambda: stored_segments(server)[2].shown_draw, "the next proposal")
        desktop.type("B")
        time.sleep(READING_SECONDS)
        agent.kill()
        desktop.type("C")
        desktop.press("Return")
        agent.run()
        until(lambda: stored_segments(server)[2].confirmed, "the edit made with no agent")

    first, second, third, _ = stored_segments(server)
    assert (labelled(first.target), first.excluded) == ("⟦1⟧AOpen the lid.⟦/1⟧", "outage")
    assert (second.target, second.edit_distance) == (coded[1].replace("levers", "رافعات"), 0)
    assert (third.target, third.raw_ms, third.conflicted) == ("BCWait.", None, False)
    assert "after a fault" not in (tmp_path / "omegat.log").read_text()


def test_plural_forms_with_one_source_keep_their_own_translations(server, desktop, tmp_path):
    po = 'msgid "One file"\nmsgid_plural "Many files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    fields = {"source_lang": "en", "target_lang": "pl", "no_mt_share": 0}
    project = server.do("create-project", name="UI", files=[UserFile("ui.pot", po.encode())], **fields)["project"]
    outputs = table("mt.csv", ["source", "mt"], [["One file", "plik"], ["Many files", "plik"]])
    server.do("add-engine", project, spec="e=file", outputs=outputs)
    link = server.translator(project, file=server.do("progress", project)[0]["file"]).link
    with serving(home := joined(link, tmp_path / "agent"), port=0):
        desktop.install_plugin(home.folder)
        desktop.open(unpack_package(server, link, tmp_path))
        desktop.answer()
        desktop.wait_for_window("OmegaT")
        for place, ending in enumerate(["!", "i", "ow"]):
            until(lambda place=place: stored_segments(server)[place].shown_draw, "the proposal")
            desktop.append(ending)
            desktop.press("Return")
        until(lambda: stored_segments(server)[2].confirmed, "the last form")
        desktop.quit()
    assert [(row.target, row.excluded) for row in stored_segments(server)] == [
        (text, None) for text in ("plik!", "pliki", "plikow")
    ]


def test_old_targets_in_an_own_projects_file_make_way_for_proposals(server, desktop, tmp_path):
    words = ["Open", "Close", "Save"]
    po = UserFile("ui.po", "\n".join(f'msgid "{word}"\nmsgstr "Old {word}"\n' for word in words).encode())
    fields = {"source_lang": "en", "target_lang": "pl", "no_mt_share": 0, "replace_targets": True}
    project = server.do("create-project", name="UI", files=[po], **fields)["project"]
    outputs = table("mt.csv", ["source", "mt"], [[word, f"MT {word}"] for word in words])
    server.do("add-engine", project, spec="e=file", outputs=outputs)
    link = server.translator(project, file=po.name).link
    folder = unpack_package(server, link, tmp_path)
    (folder / "source/ui.po.xlf").unlink()
    (folder / "source/ui.po").write_bytes(po.data)
    with serving(home := joined(link, tmp_path / "agent"), port=0):
        desktop.install_plugin(home.folder)
        desktop.open(folder)
        desktop.answer()
        desktop.wait_for_window("OmegaT")
        until(lambda: stored_segments(server)[0].shown_draw, "the proposal")
        desktop.append("!")
        desktop.press("Return")
        until(lambda: stored_segments(server)[1].shown_draw, "the next proposal")
    rows = stored_segments(server)
    assert (rows[0].target, rows[0].excluded) == ("MT Open!", None)
    assert [bool(row.version) for row in rows] == [True, False, False]


def test_trap_10_no_built_in_shortcut_hides_ours(program):
    program("omegat")
    built_in = zipfile.ZipFile(DEBIAN_OMEGAT).read("org/omegat/gui/main/MainMenuShortcuts.properties").decode()
    taken = {line.partition("=")[2] for line in built_in.splitlines()}
    assert "ctrl shift S" in taken
    assert not {wording.DISCARD_SHORTCUT, wording.PAUSE_SHORTCUT} & taken
