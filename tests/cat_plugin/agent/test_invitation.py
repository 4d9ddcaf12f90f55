"""The server's page for CAT tools, and what it offers for download."""

import ast
import re
import sys
import zipfile
from importlib import metadata
from io import BytesIO

import requests

from postedit.files import UserFile
from postedit.formats import read_job
from server.cat_tools.agent_wheel import LIBRARIES, agent_wheel
from tests.harness import Visitor, table


def test_every_link_on_the_page_works(server):
    visitor = Visitor(server.url, server.translator(server.project()).link)
    page = visitor.get("/tools/").text
    paths = re.findall(r'<a href="(/[^"]*)"', page) + re.findall(rf"{server.url}(/tools/install\.\w+)", page)
    assert sum(path.startswith("/tools/") for path in paths) == 5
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
