"""A whole job in a real Weblate. docs/tools/weblate.md tells how to run it."""

import io
import zipfile

import polib
import pytest

from postedit.distance import edit_distance
from postedit.files import UserFile
from reports.productivity.report import build_report
from server.observations import observations_of
from server.store.tables import Project
from tests.harness import sentences
from tests.server.cat_tools.real_weblate import running_weblate

pytestmark = pytest.mark.optin

SOURCES = [
    *sentences(30),
    *(f"Valve {number} passes %d litres to %s" for number in range(10)),
    "One pipe",
    "Many pipes",
]
TRANSLATION = "translations/plant/pumps/de"


@pytest.fixture
def weblate(program, postgres, tmp_path):
    with running_weblate(program("weblate"), postgres(), tmp_path) as weblate:
        yield weblate


def template():
    catalogue = polib.POFile()
    catalogue.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    catalogue += [polib.POEntry(msgid=source, flags=["c-format"] * ("%" in source)) for source in SOURCES[:-2]]
    catalogue.append(
        polib.POEntry(msgctxt="stock", msgid="One pipe", msgid_plural="Many pipes", msgstr_plural={0: "", 1: ""})
    )
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
        files.writestr("pumps.pot", str(catalogue))
    return archive.getvalue()


def test_weblate_gets_blind_proposals_and_its_edits_reach_the_report(weblate, server, tryandsee, monkeypatch):
    plant = {"name": "Plant", "slug": "plant", "web": "", "translation_review": True}
    weblate.call("POST", "projects/", json=plant)
    component = {"name": "Pumps", "slug": "pumps", "file_format": "po", "filemask": "*.po", "new_base": "pumps.pot"}
    weblate.call("POST", "projects/plant/components/", data=component, files={"zipfile": ("pumps.zip", template())})
    weblate.call("POST", "components/plant/pumps/translations/", json={"language_code": "de"})
    download = UserFile("plant-pumps-de.po", weblate.call("GET", f"{TRANSLATION}/file/").content)

    spec = f"weblate,url={weblate.url},project=plant"
    monkeypatch.setenv("WEBLATE_TOKEN", "wlu_of_last_year")
    assert "Check WEBLATE_TOKEN" in tryandsee("tms", "check", spec).stderr
    monkeypatch.setenv("WEBLATE_TOKEN", weblate.tokens["admin"])
    assert "Plant › Pumps" in tryandsee("tms", "check", spec).stdout

    project = server.project(SOURCES, files=[download], no_mt_share=0.3)
    translator = server.translator(project, name="Anna Berg", file=download.name)
    server.do("invite", project, name="Rob Roy", role="reviewer")
    server.do("connect-tms", project, spec=spec)

    settings = {"url": f"{server.url}/gateways/libretranslate/", "key": translator.link}
    weblate.call(
        "POST", "projects/plant/machinery_settings/", json={"service": "libretranslate", "configuration": settings}
    )
    fill = {"mode": "fuzzy", "q": "state:empty", "auto_source": "mt", "engines": ["libretranslate"], "threshold": 80}
    weblate.call("POST", f"{TRANSLATION}/autotranslate/", "anna", json=fill)
    units = weblate.call("GET", f"{TRANSLATION}/units/").json()["results"]
    shown = [segment["shown"] for segment in translator.segments()]
    assert [text for unit in units for text in unit["target"]] == [proposal["text"] for proposal in shown]
    assert {proposal["kind"] for proposal in shown} == {"mt", "no_mt"}

    finals = []
    for place, unit in enumerate(units):
        # Every other proposal is confirmed untouched.
        target = [
            text if text and place % 2 else f"Neu: {source}"
            for source, text in zip(unit["source"], unit["target"], strict=True)
        ]
        weblate.call("PATCH", f"units/{unit['id']}/", "anna", json={"target": target, "state": 20})
        finals += target
    weblate.call("PATCH", f"units/{units[0]['id']}/", "rob", json={"target": ["Geprüft."], "state": 30})
    server.do("refresh-tms", project)

    assert server.do("tms-status", project)["notes"] == []
    assert [segment["target"] for segment in translator.segments()] == ["Geprüft.", *finals[1:]]
    with server.services.store.read() as db:
        observations = observations_of(db, db.get_one(Project, project))
    assert {(seen.job, seen.translator, seen.reviewer) for seen in observations} == {("Pumps", "Anna Berg", "Rob Roy")}
    [pair] = build_report(observations).pairs
    for arm, mark in ("alpha", "MT0"), ("omega", "MT1"):
        distances = [
            edit_distance(p["text"], final) for p, final in zip(shown, finals, strict=True) if mark in p["text"]
        ]
        [reported] = [found for found in pair.arms if found.engine == arm]
        assert (reported.segments, reported.active_seconds) == (len(distances), None)
        assert [seen.edit_distance for seen in observations if seen.engine == arm] == distances
    assert sum(arm.segments for arm in pair.arms) == len(SOURCES)
