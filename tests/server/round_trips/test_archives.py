"""Trados packages, memoQ's archives and plain zip files, in and out."""

import json
import re
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlmodel import select

from cat_plugin.names import file_names
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.archives.unpacking import unpack
from postedit.zips import Allowance, members_of, zipped
from server.files.tables import JobArchive
from tests.harness import Visitor, parsed, serving
from tests.server.round_trips.archives import (
    archive,
    inside,
    memory,
    project_of,
    return_package,
    sdlxliff,
    trados_members,
)
from tests.server.round_trips.tools import SOURCES, Job, confirm, plain_units, post_edited, targets, unstamped

MANUAL, SAFETY = "manual.docx.sdlxliff", "Prüfung/安全.docx.sdlxliff"
DOCUMENTS = {MANUAL: SOURCES[:20], SAFETY: SOURCES[20:]}
GOOD = sdlxliff(SOURCES[:2], "de-DE")


def names(server, project):
    return list(dict.fromkeys(share["file"] for share in server.do("progress", project)))


def listed_paths(members):
    return {version.get("PhysicalPath").replace("\\", "/") for version in project_of(members).iter("FileVersion")}


def fetched(server, project, action, **fields):
    response = server.call(action, project, **fields)
    assert response.ok, response.text
    return re.search(r'filename="?([^";]+)', response.headers["Content-Disposition"])[1], inside(response.content)


def staffed(server, file, **settings):
    project = server.project(SOURCES, files=[file], **settings)
    return project, server.do("staff", project, name="T1")["link"]


@pytest.mark.both_databases
def test_a_real_trados_package_goes_round(server, shared):
    package = UserFile.open(shared / "documents/sdlppx/ts2017-test01.sdlppx")
    created = server.do("create-project", name="Test", files=[package])
    french, polish = created["projects"]
    assert {p["id"]: p["target_lang"] for p in server.do("projects")} == {french: "fr-CA", polish: "pl-PL"}
    assert package.name not in created.get("warning", "")
    server.do("end-trial", polish)
    server.do("staff", polish, name="T1")
    name, issued = fetched(server, polish, "package", translator="T1")
    assert name == "Test.docx.sdlppx"
    path = "pl-PL/Test.docx.sdlxliff"
    issued[path] = confirm(UserFile(path, issued[path]), {0: "Pierwszy."}).data
    back = return_package("Test.sdlrpx", issued)
    assert [
        f["used"] for f in server.do("import-files", polish, files=[back], name="T1", step="translation")["files"]
    ] == [1]

    name, delivery = fetched(server, polish, "download", file=package.name)
    original, project = inside(package.data), project_of(delivery)
    assert name == "ts2017-test01_pl-PL.sdlrpx"
    assert list(delivery) == ["Project 1-2017924-6h7m51s.sdlproj", "en-US/Test.docx.sdlxliff", path]
    assert delivery["en-US/Test.docx.sdlxliff"] == original["en-US/Test.docx.sdlxliff"]
    assert targets(UserFile(path, delivery[path]))[0] == "Pierwszy."
    assert (project.get("PackageType"), project.get("Guid")) == ("ReturnPackage", project_of(original).get("Guid"))
    assert listed_paths(delivery) == set(list(delivery)[1:])
    assert [task.tag for task in project.find("Tasks")] == ["ManualTask"]
    (work,) = project.iter("TaskFile")
    version = project.find(f".//LanguageFile[@Guid='{work.get('LanguageFileGuid')}']//FileVersion")
    assert int(version.get("Size")) == len(delivery[path])

    for project, kept in ((french, 1), (polish, 0)):
        server.do("delete-project", project, name="Test")
        with server.services.store.read() as db:
            assert len(db.exec(select(JobArchive.id)).all()) == kept


def test_a_package_gives_each_language_its_files_and_memory(server):
    members = trados_members(DOCUMENTS, references=["old.sdlxliff"]) | {
        "Tm/de-DE/main.tmx": memory(SOURCES[0], "de-DE"),
        "Tm/main.sdltm": b"SQLite format 3\0",
        "Termbases/terms.sdltb": b"\0",
        "de-DE/Style guide.txt": b"Be brief.",
    }
    package = archive("Pumps.sdlppx", {path.replace("/", "\\"): data for path, data in members.items()})
    created = server.do("create-project", name="Pumps", files=[package])
    german, french = created["projects"]
    assert names(server, german) == names(server, french) == [MANUAL, SAFETY]
    assert "cannot be read: main.sdltm, terms.sdltb" in created["warning"]
    assert "kept as they are: old.sdlxliff, Style guide.txt" in created["warning"]
    assert "German (Germany): Loaded 1 translations" in created["message"]
    assert "Took out 1 translations" in server.do("remove-memory", german)["message"]
    assert server.call("remove-memory", french).status_code == 400
    page = parsed(Visitor(server.url, server.manager_link), f"/projects/{german}/delivery")
    (link,) = page.xpath("//a[bdi='Pumps.sdlrpx']/@href")
    delivery = inside(Visitor(server.url, server.manager_link).get(link).content)
    delivered = {path.replace("\\", "/") for path in delivery}
    assert delivered == {"Pumps.sdlproj", "de-DE/Style guide.txt", *listed_paths(delivery)}
    assert {path.partition("/")[0] for path in listed_paths(delivery)} == {"en-US", "de-DE"}


def test_each_range_is_a_trados_project_with_one_file(server):
    members = trados_members(DOCUMENTS) | {"Tm/de-DE/a.sdltm": b"de", "Tm/fr-FR/a.sdltm": b"fr"}
    project, link = staffed(server, archive("Pumps.sdlppx", members))
    (name, first), (_, second) = (fetched(server, project, "package", translator="T1", spare=s) for s in (False, True))
    assert name == "1-10 manual.docx.sdlppx"
    assert set(first) == {"Pumps.sdlproj", f"en-US/{MANUAL}", f"de-DE/{MANUAL}", "Tm/de-DE/a.sdltm"}
    assert listed_paths(first) == {f"en-US/{MANUAL}", f"de-DE/{MANUAL}"}
    assert len({project_of(package).get("Guid") for package in (members, first, second)}) == 3

    def send(file):
        return Visitor(server.url, link).post("/tools/files/return", files=[("files", tuple(file))]).text

    first[f"de-DE/{MANUAL}"] = post_edited(UserFile(MANUAL, first[f"de-DE/{MANUAL}"])).data
    assert "Create Return Package" in send(archive(name, first))
    back = return_package("done.sdlrpx", first)
    assert "10 segments taken in" in send(back)
    assert "imported before" in send(back)
    delivery = fetched(server, project, "download", file="Pumps.sdlppx")[1]
    assert list(map(bool, targets(UserFile(MANUAL, delivery[f"de-DE/{MANUAL}"])))) == [True] * 10 + [False] * 10
    assert delivery[f"de-DE/{SAFETY}"] == members[f"de-DE/{SAFETY}"]


def test_a_project_takes_its_language_of_a_package_once(server):
    project = server.project(SOURCES)
    package = archive("Pumps.sdlppx", trados_members(DOCUMENTS))
    assert "French (France) were left out" in server.do("upload", project, files=[package])["warning"]
    assert "an archive of this name" in server.call("upload", project, files=[package]).text
    assert "this very file" in server.call("upload", project, files=[package._replace(name="Pumps (1).sdlppx")]).text
    server.do("upload", project, files=[archive("More.sdlppx", trados_members({MANUAL: ["Another text."]}))])
    assert names(server, project) == ["job.csv", MANUAL, SAFETY, f"More.sdlppx/de-DE/{MANUAL}"]
    other = archive("Other.sdlppx", trados_members(DOCUMENTS, ("es-ES", "it-IT")))
    assert "has nothing for German" in server.call("upload", project, files=[other]).text


def test_memoq_archives_keep_their_skeletons(server, shared):
    document = (shared / "samples/mqxliff/locked.mqxliff").read_bytes()
    files = [archive(f"{name}.mqxlz", {"document.mqxliff": document, "skeleton.xml": name}) for name in "ab"]
    project = server.do("create-project", name="Q", files=files)["project"]
    assert names(server, project) == ["a.mqxliff", "b.mqxliff"]
    name, copy = fetched(server, project, "review-copy", file="b.mqxliff", reviewer="R")
    assert (name, list(copy)) == ("b.mqxlz", ["document.mqxliff", "skeleton.xml"])
    edited = post_edited(UserFile("document.mqxliff", copy["document.mqxliff"]))
    server.do(
        "import-files", project, files=[archive("x.mqxlz", copy | {edited.name: edited.data})], name="R", step="review"
    )
    delivery = fetched(server, project, "download", file="b.mqxlz")[1]
    assert delivery["skeleton.xml"] == b"b"
    assert (
        targets(UserFile(edited.name, delivery[edited.name]))
        == targets(edited)
        != targets(edited._replace(data=document))
    )
    assert fetched(server, project, "download", file="a.mqxlz")[1]["document.mqxliff"] == document


def test_a_zip_keeps_its_folders_and_what_is_not_translated(server, xliff):
    same = xliff(plain_units(SOURCES[:3])).data
    kept = {
        "img/logo.png": b"\x89PNG\0",
        "prices.csv": b"item,price\npump,3\n",
        "empty.txt": b"",
        "later/": b"",
        "fonts.zip": archive("", {"a.ttf": b"\0"}).data,
    }
    litter = {"__MACOSX/app/._ui.xlf": b"\0\5", "app/.DS_Store": b"\0", "app/": b""}
    decomposed = unicodedata.normalize("NFD", "café/notes.txt")
    job = archive("job.zip", {"app/ui.xlf": same, "web/ui.xlf": same, decomposed: SOURCES[5], **kept, **litter})
    warning = server.do("create-project", name="Zip", files=[job])["warning"]
    assert "kept as they are: img/logo.png, prices.csv, empty.txt, fonts.zip/a.ttf." in warning
    project, _ = staffed(server, job)
    assert names(server, project) == ["app/ui.xlf", "web/ui.xlf", "café/notes.txt"]
    name, issued = fetched(server, project, "package", translator="T1", spare=True)
    assert (name, list(issued)) == ("web_ui.zip", ["web/ui.xlf"])
    edited = unstamped(confirm(UserFile("ui.xlf", issued["web/ui.xlf"]), {0: "Netz."}))
    back = archive("back.zip", {"web/ui.xlf": edited.data, "invoice.pdf": b"%PDF-", **litter})
    assert (
        "not read: invoice.pdf."
        in server.do("import-files", project, files=[back], name="T1", step="translation")["warning"]
    )
    delivery = fetched(server, project, "download", file="job.zip")[1]
    assert targets(UserFile("ui.xlf", delivery.pop("web/ui.xlf")))[0] == "Netz."
    assert delivery == {"app/ui.xlf": same, decomposed: SOURCES[5].encode(), **kept}
    assert "filename=ui.xlf" in server.call("download", project, file="web/ui.xlf").headers["Content-Disposition"]


def test_a_zip_of_languages_delivers_no_untranslated_copy_of_another(server):
    package = archive("", trados_members({MANUAL: SOURCES[:2]}, ["fr-FR"])).data
    members = {
        "en/a.xlf": sdlxliff(SOURCES[:2]),
        "de/a.xlf": GOOD,
        "fr/P.sdlppx": package,
        "a.txt": "Source.",
        "a.txt.xlf": GOOD,
    }
    german, french = server.do("create-project", name="Both", files=[archive("all.zip", members)])["projects"]
    assert (names(server, german), names(server, french)) == (["de/a.xlf", "a.txt.xlf"], [f"fr/{MANUAL}"])
    assert set(fetched(server, german, "download", file="all.zip")[1]) == set(members) - {"fr/P.sdlppx"}
    delivery = fetched(server, french, "download", file="all.zip")[1]
    assert set(delivery) == {"en/a.xlf", "a.txt", "fr/P.sdlrpx"}
    assert project_of(inside(delivery["fr/P.sdlrpx"])).get("PackageType") == "ReturnPackage"


def taken(members, purpose="job"):
    return [file.name.removeprefix("a.zip/") for file in unpack([archive("a.zip", members)], purpose).files()]


@pytest.mark.parametrize("purpose", ["job", "return"])
def test_a_trados_projects_folder_has_its_text_once_for_each_language(shared, purpose):
    members = inside((shared / "documents/sdlppx/ts2017-test01.sdlppx").read_bytes())
    folder = {path: data.replace(b"PackageProject", b"Project") for path, data in members.items()}
    assert taken(folder, purpose) == ["fr-CA/Test.docx.sdlxliff", "pl-PL/Test.docx.sdlxliff"]


def test_only_what_another_member_was_made_from_is_left():
    def catalogue(language, source):
        return f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "{source}"\nmsgstr ""\n'

    left = {"b/index.html": "<p>Second.</p>", "source/c.txt": "Third.", "po/app.pot": catalogue("", "Open.")}
    jobs = {
        "a/index.html": "<p>First.</p>",
        "b/index.html.xlf": GOOD,
        "target/c.txt.xlf": GOOD,
        "po/de.po": catalogue("de", "Open."),
        "po/new.pot": catalogue("", "Close."),
    }
    assert taken(left | jobs) == list(jobs)


def test_a_file_is_known_by_the_name_that_an_agent_saves_it_under(server):
    project, _ = staffed(server, archive("job.zip", {"app/ui.xlf": GOOD, "web/ui.xlf": GOOD, "ui.xlf": GOOD}))
    back = confirm(UserFile(file_names({1: "web/ui.xlf"})[1], GOOD), {0: "Netz."})
    server.do("import-files", project, files=[back], name="T1", step="translation")
    delivery = fetched(server, project, "download", file="job.zip")[1]
    assert targets(UserFile("ui.xlf", delivery["web/ui.xlf"]))[0] == "Netz."


def test_documents_in_a_zip_serve_every_language(server, shared):
    word = min(shared.glob("documents/**/*.docx"))
    members = {"site/index.html": f"<p>{SOURCES[0]}</p>".encode(), "docs/a.docx": word.read_bytes()}
    fields = {"source_lang": "en", "target_lang": "de,fr", "files": [archive("job.zip", members)]}
    german, french = server.do("create-project", name="Site", **fields)["projects"]
    editor = server.translator(german, file="site/index.html")
    editor.send(editor.visit(editor.segments()[0]["id"], "Von Hand."))
    delivered = {project: fetched(server, project, "download", file="job.zip") for project in (german, french)}
    assert delivered[french] == ("job_fr.zip", members)
    assert b"Von Hand." in delivered[german][1]["site/index.html"]


def test_one_bad_file_in_a_zip_of_returns_stops_all(job: Job):
    done = post_edited(job.start())
    back = archive("back.zip", {done.name: done.data, "b.xlf": done.data[:-50]})
    assert (
        "back.zip/b.xlf"
        in job.server.call("import-files", job.project, files=[back], name="T1", step="translation").text
    )
    assert not any(job.delivered())


def with_password(file):
    data = bytearray(file.data)
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return UserFile(file.name, bytes(data))


def claiming(name, size):
    data = bytearray(archive(name, {"a.xlf": GOOD}).data)
    at = data.index(b"PK\x01\x02") + 24
    data[at : at + 4] = size.to_bytes(4, "little")
    return UserFile(name, bytes(data))


def nested(depth):
    return archive("a.zip", {"a.zip": nested(depth - 1).data} if depth > 1 else {"a.xlf": GOOD})


STORED = archive("a.zip", {"a.xlf": GOOD, "logo.png": b"pixels"}, zipfile.ZIP_STORED)
REFUSED = {
    "has a password": lambda: [with_password(STORED)],
    "logo.png in it is damaged": lambda: [STORED._replace(data=STORED.data.replace(b"pixels", b"pixies"))],
    "not a zip file, or it is damaged": lambda: [STORED._replace(data=STORED.data[:-30])],
    "a.zip/b.xlf: this is not XML": lambda: [archive("a.zip", {"a.xlf": GOOD, "b.xlf": GOOD[:-9]})],
    "this is a return package": lambda: [return_package("renamed.zip", trados_members(DOCUMENTS))],
    "no project file": lambda: [archive("a.sdlppx", {"de-DE/a.sdlxliff": GOOD})],
    "Prepare the files in Trados": lambda: [archive("a.sdlppx", trados_members({}) | {"de-DE/a.docx": b"PK"})],
    "nothing to translate in it. It holds a.pdf": lambda: [archive("a.zip", {"a.pdf": b"%PDF-"})],
    "in the upload twice": lambda: [STORED, STORED],
    "two files named a.xlf": lambda: [archive("a.zip", {"a.xlf": GOOD, "../a.xlf": GOOD})],
    "nested more than 3 deep": lambda: [nested(4)],
    "unpacks to more than 512 MB": lambda: [claiming("a.zip", 2**30)],
    "the files unpack to more than 512 MB": lambda: [claiming(name, 300 * 2**20) for name in ("a.zip", "b.zip")],
    "more than 10,000 files": lambda: [
        archive(f"{n}.zip", {"a.xlf": GOOD} | {f"{m}/": "" for m in range(5001)}) for n in "ab"
    ],
    "longer than 800 bytes": lambda: [archive("a.zip", {"a/" * 500 + "a.xlf": GOOD})],
    "with Deflate": lambda: [archive("a.zip", {"a.xlf": GOOD}, zipfile.ZIP_BZIP2)],
}


def test_a_refused_archive_leaves_nothing(server):
    for cause, files in REFUSED.items():
        response = server.call("create-project", name="No", files=[UserFile("good.xlf", GOOD), *files()])
        assert response.status_code == 400, cause
        assert cause in response.json()["error"]
    assert server.do("projects") == []


@pytest.mark.parametrize(("encoding", "shown"), [("utf-8", "Prüfung.xlf"), ("cp850", "Prüfung.xlf"), ("cp866", None)])
def test_names_that_state_no_encoding_come_back_right(encoding, shown):
    raw = (shown or "Проверка.xlf").encode(encoding)
    data = archive("", {"x" * len(raw): GOOD}).data.replace(b"x" * len(raw), raw)
    members = members_of(UserFile("a.zip", data), Allowance())
    assert shown in (None, members[0].path)
    assert raw in zipped(members)


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "C:", "a", "é" * 49, " ", "\n", "CON", ":"]), max_size=8))
def test_no_name_leads_out_of_an_archive_or_a_folder(parts):
    (member,) = members_of(archive("a.zip", {"".join(parts) + ".xlf": GOOD}), Allowance())
    (written,) = inside(zipped([member]))
    assert not {"", ".."} & set(re.split(r"[\\/]", written))
    saved = file_names({1: member.path})[1]
    assert len(saved.encode()) < 200
    assert not re.search(r"[\\/:\n]|^CON *\.", saved)


@given(st.integers(0, 10**6), st.integers(1, 255))
def test_any_damage_is_refused_or_harmless(place, change):
    package = archive("a.sdlppx", trados_members({MANUAL: SOURCES[:2]}, ["de-DE"]))
    data = bytearray(package.data)
    data[place % len(data)] ^= change
    try:
        files = unpack([UserFile(package.name, bytes(data))], "job").files()
    except InputError:
        return
    assert [file.data for file in files] == [GOOD]


def test_the_commands_take_packages(tmp_path, tryandsee):
    package, outputs, data = tmp_path / "Pumps.sdlppx", tmp_path / "mt.csv", tmp_path / "data"
    package.write_bytes(archive("", trados_members(DOCUMENTS)).data)
    outputs.write_text("source,mt\n" + "".join(f"{source},MT\n" for source in SOURCES))
    with serving("trial", package, "--to", "fr", "--engine", f"a=file,path={outputs}", "--data", data):
        result = tryandsee("manage", "download", "--file", package.name, "--data", data)
    members = inside(result.stdout_bytes)
    path = f"fr-FR/{MANUAL}"
    members[path] = confirm(UserFile(path, members[path]), dict.fromkeys(range(20), "Fait.")).data
    (returned := tmp_path / "done.sdlrpx").write_bytes(archive("", members).data)
    (pair,) = json.loads(tryandsee("analyse", returned, "--format", "json").stdout)["pairs"]
    assert pair["target_lang"] == "fr-FR"
