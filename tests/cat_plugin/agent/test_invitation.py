"""The server's page for CAT tools, and what it offers for download."""

import ast
import os
import re
import subprocess
import sys
import zipfile
from importlib import metadata
from io import BytesIO
from pathlib import Path

import pytest
import requests

from postedit.files import UserFile
from postedit.formats import read_job
from server.cat_tools.agent_wheel import LIBRARIES, agent_wheel
from tests.cat_plugin.agent.desk import AgentProcess
from tests.harness import Visitor, table


def test_every_link_on_the_page_works(server):
    visitor = Visitor(server.url, server.translator(server.project()).link)
    page = visitor.get("/tools/").text
    paths = re.findall(r'<a href="(/[^"]*)"', page) + re.findall(rf"{server.url}(/tools/install\.\w+)", page)
    assert len(paths) == 6
    assert {path: visitor.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)
    assert requests.get(f"{server.url}/tools/omegat.zip").status_code == 403


def test_the_package_holds_the_translators_own_segments_and_no_proposal(server):
    sources = ["A & <b> c.", "Two.", "Three."]
    project = server.project(sources, name="../Pumps: 2")
    translator = server.translator(project, last=2)
    translator.post_edit(translator.segments()[0]["id"])
    server.do("set-glossary", project, glossary=table("terms.csv", ["en", "de"], [["pump", "Pumpe"]]))
    package = zipfile.ZipFile(BytesIO(Visitor(server.url, translator.link).get("/tools/omegat.zip").content))
    xliff = package.read("_Pumps_ 2/source/job.csv.xlf")
    assert [segment.source for segment in read_job(UserFile("job.xlf", xliff)).segments] == sources[:2]
    assert b"MT" not in xliff
    assert package.read("_Pumps_ 2/glossary/job.utf8") == b"pump\tPumpe\t\n"


def test_the_wheel_needs_exactly_what_its_code_imports():
    wheel = zipfile.ZipFile(BytesIO(agent_wheel().data))
    assert "cat_plugin/omegat/tryandsee.jar" in wheel.namelist()
    nodes = [
        node for name in wheel.namelist() if name.endswith(".py") for node in ast.walk(ast.parse(wheel.read(name)))
    ]
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    outside = {name.partition(".")[0] for name in imported} - {"assist", "cat_plugin", "postedit"}
    outside.remove("sacrebleu")  # only for `score --tokenize`, which the agent lacks
    outside.remove("sentencex")  # only for a new upload
    providers = metadata.packages_distributions() | {"werkzeug": ["flask"], "Levenshtein": ["python-levenshtein"]}
    needed = {providers[name][0].lower().replace("_", "-") for name in outside - sys.stdlib_module_names}
    assert needed == LIBRARIES
    about = next(name for name in wheel.namelist() if name.endswith("METADATA"))
    assert wheel.read(about).count(b"Requires-Dist") == len(LIBRARIES)


def test_an_update_that_cannot_fetch_its_libraries_leaves_the_old_agent(server, program, tmp_path):
    """The old agent, a Python whose pip fails, and a curl that reaches only the server are stand-ins."""
    folder, programs = tmp_path / "tryandsee-cat-program", tmp_path / "programs"
    scripts = {
        folder / "env/bin/tryandsee-cat": f'echo "$1" >> "{tmp_path}/commands"',
        programs / "python3": '[ "$1" = -c ] && exit; mkdir -p "$3/bin"; ln -s /bin/false "$3/bin/python"',
        programs / "curl": f'case "$2" in {server.url}/*) exec {program("curl")} "$@";; *) exit 6;; esac',
    }
    for path, script in scripts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o700)
    before = sorted(folder.rglob("*"))
    env = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path), "PATH": f"{programs}:{os.environ['PATH']}"}
    script = requests.get(f"{server.url}/tools/install.sh").text
    done = subprocess.run(["sh", "-c", script], input="link\n", env=env, text=True, capture_output=True)
    assert (done.returncode, "has changed nothing" in done.stderr) == (6, True)
    assert sorted(folder.rglob("*")) == before
    assert not (tmp_path / "commands").exists()


@pytest.mark.optin
def test_the_pages_command_installs_the_agent_and_joins(server, tmp_path):
    """Fetches the agent's libraries from the package index."""
    link = server.translator(server.project()).link
    command = re.search(r"<pre>(sh .*)</pre>", Visitor(server.url, link).get("/tools/").text)[1]
    index = subprocess.run([sys.executable, "-m", "pip", "config", "get", "global.index-url"], capture_output=True)
    home, agent = tmp_path / "a home", AgentProcess(tmp_path / "agent")
    env = {"PIP_INDEX_URL": index.stdout.decode().strip(), **os.environ, "HOME": str(home), "XDG_DATA_HOME": ""}
    env |= {"TRYANDSEE_CAT_FOLDER": str(agent.home.folder), "TRYANDSEE_CAT_PORT": "0"}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    try:
        done = subprocess.run(
            command, shell=True, input=f"{link}\n", env=env, cwd=tmp_path, text=True, capture_output=True
        )
        assert "job.csv: 0 of 20 segments confirmed" in done.stdout, done.stderr
        assert (home / ".omegat/plugins/tryandsee.jar").exists()
        subprocess.run([home / ".local/bin/tryandsee-cat", "export"], env=env, cwd=tmp_path, check=True)
        assert (tmp_path / "delivery/job.csv").exists()
        assert not list(home.rglob("polars"))

        subprocess.run(command, shell=True, input=f"{link}\n", env=env, cwd=tmp_path, text=True, check=True)
        assert len(list(home.glob(".local/share/tryandsee-cat-program/release-*"))) == 1
        assert agent.status()["url"]
    finally:
        agent.close()
