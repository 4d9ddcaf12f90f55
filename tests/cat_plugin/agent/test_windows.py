"""A translator's life with the agent on Windows, from the page's PowerShell command on."""

import json
import re
from html import unescape

import pytest
import requests
from lxml import etree

from cat_plugin.omegat.install import JAR
from postedit.files import UserFile
from postedit.formats import read_job
from tests.cat_plugin.agent.desk import stored_segments, until
from tests.cat_plugin.agent.wine import USER, Windows
from tests.harness import Translator, Visitor, sentences

pytestmark = pytest.mark.optin

# Python opens a file as Java does: others may read and write it, but not replace it.
HOLD = "import sys; file = open(sys.argv[1]); print(flush=True); sys.stdin.read()"
READ_OFTEN = """
import os, sys, time
print(flush=True)
old = open(sys.argv[1]).read()
while os.path.exists(sys.argv[1]):
    with open(sys.argv[1]) as file:
        if file.read() != old:
            break
        time.sleep(0.2)
    time.sleep(0.03)
"""


@pytest.fixture(scope="module")
def windows(program, tmp_path_factory):
    for name in ("wine", "wineserver", "micromamba", "ld"):
        program(name)
    windows = Windows(tmp_path_factory.mktemp("wine"))
    try:
        windows.set_up()
        yield windows
    finally:
        windows.cut_power()


class Agent:
    def __init__(self, windows, server, link):
        self.windows, self.link = windows, link
        self.programs = windows.user / "AppData/Local/tryandsee-cat-program"
        self.address_file = windows.user / "AppData/Local/tryandsee-cat/address"
        self.plugins = windows.user / "AppData/Roaming/OmegaT/plugins"
        page = Visitor(server.url, link).get("/tools/").text
        self._install = unescape(re.search(r"<pre>(irm .*)</pre>", page)[1])

    def install(self, before="", answers=()):
        return self.windows.powershell(f"{before}\n{self._install}", [("Paste the link", lambda: self.link), *answers])

    def command(self, words):
        """By its bare name, as in a new terminal."""
        code, shown = self.windows.powershell(f"tryandsee-cat {words}; exit $LASTEXITCODE")
        assert code == 0, shown
        return shown

    def start_as_the_plugin_does(self):
        command = etree.parse(self.plugins / "tryandsee.properties").findtext("entry[@key='start']")
        with self.windows.start(*command.split("\n")) as process:
            assert process.wait() == 0

    def editor(self):
        return Translator(self.link, self.address_file.read_text().split()[0])

    def state(self):
        files = self.address_file, self.programs / "bin/tryandsee-cat.exe", *self.plugins.iterdir()
        return sorted(self.programs.glob("env*")), {path: path.read_bytes() for path in files}


def test_install_work_offline_lose_power_export_and_update(server, windows):
    link = server.translator(server.project(sentences(4), name="Pompes à eau", no_mt_share=0)).link
    agent = Agent(windows, server, link)
    code, shown = agent.install()
    assert code == 0 and "0 of 4 segments confirmed" in shown, shown
    assert USER in (agent.plugins / "tryandsee.properties").read_text()

    editor = agent.editor()
    first, second, third, _ = editor.segments()
    assert editor.post_edit(first["id"], lambda _: "Größe 1.")["text"].startswith(first["source"])
    assert "javascript" in requests.get(editor.url.replace("/api/v1", "/editor/main.js")).headers["Content-Type"]
    question = {"source": second["source"], "outputs": ["Satz 2 sagt es."], "text": "Satz ", "cursor": 5}
    assert editor.json("/assist/hint", question | {"prediction": True})["completion"].startswith("2")
    until(lambda: stored_segments(server)[0].target == "Größe 1.")

    server.stop()
    editor.send(editor.visit(second["id"], "Ohne Netz, 二."))
    windows.cut_power()
    agent.command("export 'Für den Kunden'")
    exported = UserFile("job.csv", (windows.user / "Für den Kunden/job.csv").read_bytes())
    assert [segment.target for segment in read_job(exported).segments] == ["Größe 1.", "Ohne Netz, 二.", "", ""]
    with windows.start(windows.python, "-c", READ_OFTEN, agent.address_file) as reader:
        reader.stdout.readline()
        agent.start_as_the_plugin_does()
    server.start()
    until(lambda: stored_segments(server)[1].target == "Ohne Netz, 二.")

    (agent.plugins / JAR.name).write_bytes(b"an earlier release")
    before = agent.state()
    code, shown = agent.install("$env:UV_OFFLINE = $env:UV_NO_CACHE = 1")
    assert code and "Nothing has changed" in shown, shown
    assert agent.state() == before

    with windows.start(windows.python, "-c", HOLD, agent.plugins / JAR.name) as omegat:
        omegat.stdout.readline()

        def close_omegat():
            assert agent.state()[1] == before[1]
            assert not agent.editor().send(editor.visit(third["id"], "Beim Update."))["rejected"]
            omegat.stdin.close()
            omegat.wait()
            return ""

        code, shown = agent.install(answers=[("Close OmegaT", close_omegat)])
    assert code == 0 and "3 of 4 segments confirmed" in shown, shown
    assert (agent.plugins / JAR.name).read_bytes() == JAR.read_bytes()
    assert len(list(agent.programs.glob("env*/Lib/site-packages/cat_plugin"))) == 1
    assert not (before[0][0] / "Lib/site-packages/cat_plugin").exists()
    until(lambda: stored_segments(server)[2].target == "Beim Update.")

    agent.command("stop")
    assert not agent.address_file.exists()
    agent.start_as_the_plugin_does()
    agent.command("status --format json | Set-Content status.json")
    assert json.loads((windows.user / "status.json").read_text())["url"]
    agent.command("leave 'Pompes à eau'")
    assert not list(agent.address_file.with_name("jobs").iterdir())
