import csv
import gzip
import json
import unicodedata

import pytest
import requests

from server.core.settings import Settings
from server.running import running_server
from server.store.tables import Project
from tests.harness import Translator, Visitor, bearer, sentences, serving, table

pytestmark = pytest.mark.both_databases


def plain_distance(a, b):
    a, b = (unicodedata.normalize("NFC", text) for text in (a, b))
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        diagonal, row[0] = row[0], i
        for j, y in enumerate(b, 1):
            diagonal, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, diagonal + (x != y))
    return row[-1] / (max(len(a), len(b)) or 1)


def save(folder, file):
    (folder / file.name).write_bytes(file.data)
    return folder / file.name


def test_replay_measures_600_real_post_edits(shared, tryandsee, tmp_path):
    path = shared / "data/iwslt_en_de/segments.csv.gz"
    result = tryandsee("replay", path, "--report", tmp_path / "r.csv", "--format", "json")

    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        recorded = {(row["segment"], row["engine"]): row for row in csv.DictReader(file)}
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        played = [recorded[row["segment"], row["engine"]] for row in csv.DictReader(file)]
    [pair] = json.loads(result.stdout)["pairs"]
    assert len({row["segment"] for row in played}) == sum(arm["segments"] for arm in pair["arms"]) == 600
    assert not any(pair["excluded"].values())
    for arm in pair["arms"]:
        distances = [plain_distance(row["mt"], row["target"]) for row in played if row["engine"] == arm["engine"]]
        assert arm["edit_distance"] == pytest.approx(sum(distances) / len(distances), abs=1e-9)
        assert arm["raw_seconds"] is arm["discard_rate"] is None


def test_replay_keeps_recorded_times_and_caps_a_break(tryandsee, tmp_path):
    columns = ["segment", "source_lang", "target_lang", "engine", "source", "mt", "target", "seconds"]
    rows = [[n, "en", "de", "a", "Two words", "Zwei", "Zwei", time] for n, time in enumerate([1.5, 170, 9000])]
    result = tryandsee("replay", save(tmp_path, table("t.csv", columns, rows)), "--format", "json")

    [arm] = json.loads(result.stdout)["pairs"][0]["arms"]
    assert (arm["raw_seconds"], arm["active_seconds"], arm["discard_rate"]) == (9171.5, 351.5, None)


def test_replay_counts_a_segment_that_no_surviving_engine_has(tryandsee, tmp_path):
    columns = ["segment", "source_lang", "target_lang", "engine", "source", "mt", "target"]
    rows = [[1, "en", "de", "a", "One", "Eins", "Eins"], [2, "en", "de", "", "Two", "", "Zwei"]]
    result = tryandsee("replay", save(tmp_path, table("t.csv", columns, rows)), "--format", "json")

    assert json.loads(result.stdout)["pairs"][0]["excluded"] == {"outage": 1}


def test_no_command_writes_over_its_own_input(tryandsee, tmp_path):
    (path := tmp_path / "t.csv").write_text("kept")
    for command in ("replay", "analyse"):
        assert "one of the files to read" in tryandsee(command, path, "--report", path).stderr
    assert path.read_text() == "kept"


def test_the_demo_plays_to_a_report_marked_simulated(tryandsee, tmp_path):
    tryandsee("demo", "--report", tmp_path / "demo.json")

    report = json.loads((tmp_path / "demo.json").read_text())
    [pair] = report["pairs"]
    assert report["simulated"]
    assert len(pair["arms"]) == 4 and all(arm["segments"] for arm in pair["arms"])
    assert set(pair["excluded"]) == {"locked", "repetition"}
    best, *rivals, _no_mt = pair["arms"]
    assert (pair["verdict"], pair["recommended"]) == ("winner", best["engine"]) and best["speed_gain"]["low"] > 0
    for rival in rivals:
        assert rival["extra_distance"]["low"] > 0 and rival["words_per_hour"] < best["words_per_hour"]
        extra = rival["extra_time"]
        assert extra is None or extra["low"] > 0 or extra["high"] <= 3, "an interval that rules nothing out"


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_simulated_work_keeps_its_label_through_an_export(server, tryandsee, tmp_path, extension):
    exports = {}
    for name, simulated in ("Sample", True), ("Real", False):
        project = server.project(sentences(4), engines=["alpha"], name=name, no_mt_share=0)
        with server.services.store.write() as db:
            db.get_one(Project, project).trial.simulated = simulated
        translator = server.translator(project)
        for segment in translator.segments():
            translator.post_edit(segment["id"], lambda mt: f"{mt} Gut.")
        exports[name] = tmp_path / f"{name}.{extension}"
        exports[name].write_bytes(server.do("report", project, extension=extension, whole_trial=True))

    def labelled(*command):
        return json.loads(tryandsee(*command, "--format", "json").stdout)["simulated"]

    assert labelled("analyse", *exports.values(), "--report", tmp_path / "again.csv")
    assert labelled("analyse", tmp_path / "again.csv", "--project", "Sample")
    assert not labelled("analyse", tmp_path / "again.csv", "--project", "Real")
    assert [labelled("vendor", path, "--engine", "alpha") for path in exports.values()] == [True, False]
    if extension == "csv":
        assert labelled("replay", exports["Sample"])


def test_the_served_demo_leaves_a_file_to_the_visitor():
    with serving("demo") as demo:
        visitor = Translator(demo["links"]["translator"])
        [file] = visitor.json("/job")["files"]
        assert file["confirmed"] == 0
        assert visitor.post_edit(next(s["id"] for s in visitor.segments() if s.get("in_trial", True)))["draw"]
        assert set(demo["links"]) == {"manager", "translator", "reviewer", "vendor"}
        manager, token = Visitor(demo["url"], demo["links"]["manager"]), bearer(demo["links"]["manager"])
        assert all("simulated" in manager.get(path).text for path in ("/", "/projects/1", "/trials/1", "/trials/2"))
        trials, projects = (
            manager.get(f"/api/v1/manage/{name}", headers=token).json() for name in ("trials", "projects")
        )
        assert {trial["target_lang"]: trial["projects"] for trial in trials} == {"de": 2, "fr": 3}
        assert all(trial["segments"] > 150 for trial in trials)
        assert len({project["client"] for project in projects}) == 2


def test_a_trial_by_command_from_start_to_delivery(program, tryandsee, tmp_path):
    program("apertium")
    job, data = tmp_path / "job.txt", ["--data", tmp_path / "data"]
    job.write_text("The house is red.\nThe dog is small.\n")
    options = ["--from", "en", "--to", "Spanish", "--no-mt-share", "0", "--translator", "T1", "--translator", "T2"]
    with serving("trial", job, "--engine", "a=apertium", *options, *data) as trial:
        second = Translator(trial["links"]["translator T2"])
        second.post_edit(second.segments()[1]["id"])
        assert trial["url"] in tryandsee("manage", "invite", "--name", "T3", *data).stdout

    assert tryandsee("manage", "download", "--file", "job.txt", *data).stdout == (
        "The house is red.\nEl perro es pequeño.\n"
    )
    shares = json.loads(tryandsee("manage", "progress", "--format", "json", *data).stdout)
    assert [(share["translator"], share["confirmed"]) for share in shares] == [("T1", 0), ("T2", 1)]


def test_a_trial_that_cannot_start_leaves_no_project(tryandsee, tmp_path):
    job, data = save(tmp_path, table("job.csv", ["source"], zip(sentences(2)))), ["--data", tmp_path / "data"]
    outputs = save(tmp_path, table("mt.csv", ["source", "mt"], [["Another job.", "Anders."]]))
    engine = f"a=file,path={outputs}"
    result = tryandsee("trial", job, "--engine", engine, "--from", "en", "--to", "de", "--port", 0, *data)

    assert (result.exit_code, "mt.csv" in result.stderr) == (1, True)
    assert json.loads(tryandsee("manage", "projects", "--format", "json", *data).stdout) == []


def test_a_new_server_prints_one_link_and_has_no_password(tmp_path):
    with serving("serve", "--data", tmp_path) as first:
        assert "New project" in Visitor(first["url"], first["links"]["manager"]).landed.text
        assert Visitor(first["url"]).post("/sign-in", {"name": "admin", "password": ""}).status_code == 403
    with serving("serve", "--data", tmp_path) as again:
        assert again["links"] == {}


def test_behind_a_tls_proxy_redirects_and_cookies_stay_secure(tmp_path):
    with running_server(Settings(data=tmp_path, port=0, public_url="https://mt.example.com")) as services:
        local = f"http://127.0.0.1:{services.settings.port}"
        assert requests.get(f"{local}/editor", allow_redirects=False).headers["Location"].startswith("https://")
        assert "Secure" in requests.get(f"{local}/sign-in").headers["Set-Cookie"]


def test_invitations_use_the_public_address_or_warn(tryandsee, tmp_path):
    data = ["--data", tmp_path]
    tryandsee("manage", "create-project", "--name", "Job", "--source-lang", "en", "--target-lang", "de", *data)

    assert "this computer only" in tryandsee("manage", "invite", "--name", "T1", *data).stderr
    public = tryandsee("manage", "invite", "--name", "T1", "--public-url", "https://mt.example.com/", *data)
    assert ("https://mt.example.com/enter#" in public.stdout, public.stderr) == (True, "")
