"""Files go out to a CAT tool and come back."""

import re
import time
from copy import deepcopy

import pytest
from lxml import etree

from postedit.checks.findings import Problem
from postedit.files import UserFile
from postedit.formats import read_records
from postedit.formats.tmx import read_tmx
from server.round_trips import packages
from tests.harness import Visitor, table
from tests.server.round_trips.tools import (
    SOURCES,
    Job,
    M,
    confirm,
    in_phrase,
    phrase_units,
    post_edited,
    qualitivity,
    targets,
    trados_units,
)


def test_a_job_goes_round_in_ranges_with_one_spare(job):
    assert job.packages() == []
    job.start()
    assert [package.name for package in job.packages()] == ["1-10 manual.mxliff", "11-20 manual.mxliff"]
    proposals = []
    for first in (0, 10, 20):
        package = job.packages()[0]
        records = read_records(package).records
        assert [n for n, record in enumerate(records) if not record.segment.locked] == list(range(first, first + 10))
        assert not re.search(b"alpha|omega", package.data)
        proposals += targets(package)[first : first + 10]
        assert job.send(in_phrase(post_edited(package))).startswith(f"{package.name}: 10 segments taken in.")
        assert len(job.packages()) == min(2, 2 - first // 10)
    assert job.delivered() == [f"{proposal} {n}." for n, proposal in enumerate(proposals)]
    assert b'm:locked="true"' not in job.do("download", file="manual.mxliff")
    for found, proposal in zip(job.observations(), proposals, strict=True):
        assert (found.mt, found.raw_seconds, found.excluded, found.discarded) == (proposal, 4, None, None)
        assert found.engine == {"0": "alpha", "1": "omega", "": None}[proposal[-1:]] and found.probabilities


def test_a_change_of_arms_reaches_the_next_package_and_not_those_issued(job):
    first, spare = job.start(), job.packages()[1]
    job.do("end-trial", engine="omega")
    job.send(in_phrase(post_edited(first)))
    assert job.packages()[0] == spare
    assert targets(job.packages()[1])[20:] == [f"{source} MT1" for source in SOURCES[20:]]


def test_a_repeated_import_changes_nothing(job):
    returned = in_phrase(post_edited(job.start()))
    job.send(returned)
    before = job.observations(), job.do("history", file="manual.mxliff", segment=1)
    assert "imported before" in job.send(UserFile("copy.mxliff", returned.data))
    assert "0 segments taken in" in job.send(UserFile(returned.name, returned.data + b"\n"))
    assert (job.observations(), job.do("history", file="manual.mxliff", segment=1)) == before


def test_an_untouched_package_is_nobodys_work(job):
    assert "0 segments" in job.send(job.start())
    assert job.delivered() == [""] * 30 and len(job.packages()) == 2


def test_a_later_copy_replaces_text_and_time_and_an_older_one_is_a_conflict(job):
    first = post_edited(job.start())
    job.send(in_phrase(first))
    job.send(in_phrase(confirm(first, {0: "Neu."}), 9000, 1_700_000_900_000))
    assert "conflict (1)" in job.send(in_phrase(confirm(first, {0: "Älter."}), 6000, 1_700_000_500_000))
    assert (job.delivered()[0], job.observations()[0].raw_seconds, job.conflicts()) == ("Neu.", 9, [1])


def test_a_file_that_missed_an_edit_in_the_browser_is_a_conflict(job):
    package = job.start()
    job.editor.post_edit(job.editor.segments()[2]["id"], lambda _: "Im Browser.")
    assert "conflict (1)" in job.send(in_phrase(post_edited(package)))
    assert (job.delivered()[2], job.conflicts()) == ("Im Browser.", [3])


def test_one_package_does_not_undo_another(server, xliff):
    match = '<trans-unit id="m" m:confirmed="1"><source>Stop.</source><target>Halt.</target></trans-unit>'
    job = Job(server, xliff(match + phrase_units(SOURCES), "manual.mxliff"))
    first, spare = job.start(), job.packages()[1]
    job.send(in_phrase(confirm(first, {0: "Stopp."})))
    job.send(in_phrase(post_edited(spare)))
    assert (job.delivered()[0], job.conflicts()) == ("Stopp.", [])


def test_a_replaced_target_and_its_time_are_not_the_translators(server, xliff):
    old = in_phrase(confirm(xliff(phrase_units(SOURCES), "manual.mxliff"), dict.fromkeys(range(30), "Alt.")), 1000)
    job = Job(server, old, replace_targets=True)
    first, spare = job.start(), job.packages()[1]
    assert "Alt." not in targets(first)[:10]
    for package in (first, spare):
        assert "10 segments taken in" in job.send(in_phrase(post_edited(package), 5000))
    assert [found.raw_seconds for found in job.observations()] == [4] * 20 + [None] * 10


def test_a_review_is_delivered_but_not_measured(job):
    translated = post_edited(job.start())
    job.send(in_phrase(translated))
    before = job.observations()
    copy = UserFile("manual.mxliff", job.do("review-copy", file="manual.mxliff", reviewer="R"))
    job.send(in_phrase(confirm(translated, {1: "Inzwischen."})))
    review = in_phrase(confirm(copy, {0: "Geprüft.", 1: "Zu spät."}), 99_000)
    assert "conflict (1)" in job.do("import-files", files=[review], name="R", step="review")["warning"]
    assert (job.delivered()[:2], job.conflicts()) == (["Geprüft.", "Inzwischen."], [2])
    assert job.observations()[0] == before[0]


def test_a_review_of_the_delivered_file_reverts_nothing(job):
    translated = post_edited(job.start())
    job.send(in_phrase(translated))
    copy = UserFile("manual.mxliff", job.do("download", file="manual.mxliff"))
    job.send(in_phrase(confirm(translated, {1: "Inzwischen."})))
    job.do("import-files", files=[confirm(copy, {0: "Geprüft."})], name="R", step="review")
    assert (job.delivered()[:2], job.conflicts()) == (["Geprüft.", "Inzwischen."], [])


def test_split_merged_and_foreign_segments_are_listed_and_not_lost(job):
    def rearrange(units):
        units[0][0].text, units[0][1].text = f"{SOURCES[0]}{{j}}{SOURCES[1]}", "Eins{j}und zwei."
        units[1][0].text, units[1][1].text = "Sentence 3 tells", "Drei"
        units[2][0].text, units[2][1].text = "how the pump works.", "geteilt."
        units[3][0].text, units[3][1].text = "Quite another thing.", "Vier."
        units[4].addnext(extra := deepcopy(units[4]))
        extra[0].text, extra[1].text = "From elsewhere.", "Fremd."

    notices = job.send(in_phrase(post_edited(job.start()), change=rearrange))
    assert all(f"{problem} (1)" in notices for problem in ("merged", "split", "not in the job"))
    assert job.delivered()[:4] == ["Eins und zwei.", "", "Drei geteilt.", "Vier."]
    assert [found.excluded for found in job.observations()[:5]] == [*["unmatched"] * 4, None]
    (listed,) = job.do("list-returns")["files"]
    assert [(r["segment"], r["problem"]) for r in listed["remarks"] if r["problem"] not in set(Problem)] == [
        (None, "not in the job"),
        (1, "merged"),
        (3, "split"),
        (4, "source changed"),
    ]
    assert listed["remarks"][0]["target"] == "Fremd." and b"Fremd." in job.do("download-return", number=listed["id"])
    assert [concern["target"] for concern in job.do("check-delivery") if concern["segment"] is None] == ["Fremd."]
    assert 2 not in [concern["segment"] for concern in job.do("check-delivery")]


def test_the_tm_or_another_mt_takes_a_segment_out_of_its_arm(job):
    package = job.start()

    def use_others(units):
        units[0].set(f"{M}trans-origin", "tm")
        for unit, mt in ((units[1], "Von Phrase."), (units[2], targets(package)[2])):
            unit.set(f"{M}trans-origin", "mt")
            offer = etree.SubElement(unit, "alt-trans", {"origin": "machine-trans", f"{M}mt-id": "7"})
            etree.SubElement(offer, "target").text = mt

    job.send(in_phrase(post_edited(package), change=use_others))
    observations, arms = job.observations(), job.do("list-returns")["arms"]
    assert [found.excluded for found in observations[:3]] == ["other_origin", "other_origin", None]
    assert [arm["engine"] for arm in arms if arm["tm_used"]] == [observations[0].engine]
    assert [arm["engine"] for arm in arms if arm["other_mt_used"]] == [observations[1].engine]
    assert not re.search("alpha|omega", job.browser.get("/tools/files/").text)


def test_draws_made_through_a_gateway_are_joined_too(job):
    offered = {}
    for place, segment in enumerate(job.editor.segments()[:5]):
        proposal = job.editor.proposal(segment["id"])
        job.editor.send([job.editor.event("offer", segment["id"], draw=proposal["draw"])])
        offered[place] = proposal["text"]
    job.send(in_phrase(confirm(job.file, {place: text or "Von Hand." for place, text in offered.items()})))
    assert [(o.mt, o.edit_distance, o.excluded) for o in job.observations()[:5]] == [
        (text, 0 if text else None, None) for text in offered.values()
    ]
    assert job.packages() == []


def test_trados_is_untimed_until_qualitivity_comes(server, xliff):
    job = Job(server, xliff(trados_units(SOURCES), "manual.docx.sdlxliff"))
    assert "no editing time for 10 of 10 segments" in job.send(post_edited(job.start()))
    assert job.do("list-returns")["translators"] == [{"translator": "T1", "segments": 10, "timed": 0}]
    monday = [(f"p{n}", n, SOURCES[n], "09:00", 3000) for n in (0, 1, 10)]
    assert "times for 3 segments" in job.send(qualitivity(monday))
    job.send(qualitivity([*monday, ("p0", 0, SOURCES[0], "10:00", 500)]))
    assert "9 of 10" in job.send(post_edited(job.packages()[0]))
    times = [found.raw_seconds for found in job.observations()]
    assert (times[:3], times[10]) == ([3.5, 3, None], 3)
    other_client = [("q", n, source, "11:00", 1) for n, source in enumerate([SOURCES[2], "Secret.", "Plans."])]
    assert "no times for this work" in job.send(qualitivity(other_client))


@pytest.mark.parametrize(("settings", "fields"), [({"level": "text"}, {}), ({}, {"untimed": "on"})])
def test_times_are_left_out_where_they_are_not_wanted(server, xliff, settings, fields):
    job = Job(server, xliff(phrase_units(SOURCES), "manual.mxliff"), **settings)
    assert "editing time" not in job.send(in_phrase(post_edited(job.start())), **fields)
    assert {found.raw_seconds for found in job.observations()} == {None}


def test_a_table_goes_out_as_xliff_and_is_timed_by_its_text(server):
    job = Job(server, table("job.csv", ["source"], [[source] for source in SOURCES]))
    package = UserFile("job.csv.xlf", job.do("package", translator="T1"))
    report = table(
        "qr.csv",
        ["sid", "segment", "translation", "status", "time_to_edit", "suggestion_source"],
        [[900 + n, SOURCES[n], "x", "TRANSLATED", 2500, ""] for n in range(10)],
    )
    done = job.do("import-files", files=[post_edited(package), report], name="t1", step="translation")
    assert "no editing time" not in done["warning"]
    assert job.delivered()[:10] == targets(post_edited(package))[:10]
    assert [found.raw_seconds for found in job.observations()[9:11]] == [2.5, None]


def test_a_po_package_holds_only_its_range(server):
    job = Job(server, UserFile("app.pot", "".join(f'msgid "{source}"\nmsgstr ""\n\n' for source in SOURCES).encode()))
    job.start()
    spare = job.packages()[1]
    assert spare.name == "11-20 app.po" and len(targets(spare)) == 10
    job.send(post_edited(spare))
    assert job.delivered() == [""] * 10 + targets(post_edited(spare)) + [""] * 10


def test_work_on_a_range_that_was_handed_over_is_kept_as_a_conflict(job):
    package = job.start()
    job.server.translator(job.project, "T2", "manual.mxliff", first=10)
    assert "conflict (1)" in job.send(in_phrase(post_edited(package)))
    assert (job.delivered()[9], job.conflicts()) == ("", [10])


def test_a_wrong_file_imports_nothing(job, xliff):
    good = in_phrase(post_edited(job.start()))
    french = UserFile("fr.mxliff", good.data.replace(b'target-language="de"', b'target-language="fr"'))
    for wrong, cause in [
        (confirm(xliff(phrase_units(["Other text."]), "other.mxliff"), {0: "x"}), "another job"),
        (french, "French"),
        (UserFile("cut.mxliff", good.data[:-20]), "cut off"),
        (UserFile("manual.docx", b"PK\x03\x04"), "damaged"),
        (UserFile("manual.docx", b"PK\x05\x06" + bytes(18)), "XLIFF or PO"),
        (confirm(good, {0: "x" * 100_001}), "longer than"),
    ]:
        assert re.match(f"{wrong.name}: .*{cause}", job.send(good, wrong))
    assert job.delivered() == [""] * 30 and job.do("list-returns")["files"] == []


def test_a_renamed_file_is_known_by_its_content(job, xliff):
    second = xliff(phrase_units(["Wear gloves.", "Wash your hands."]), "safety.mxliff")
    job.do("upload", files=[second])
    job.do("assign", file=second.name, translator="T1")
    job.send(UserFile("manual.mxliff", confirm(second, {1: "Hände waschen."}).data))
    assert targets(UserFile(second.name, job.do("download", file=second.name))) == ["", "Hände waschen."]


def test_translators_share_a_memory_but_not_their_files(job):
    job.send(in_phrase(confirm(job.start(), {0: "Eins."})))
    colleague = Visitor(job.server.url, job.do("invite", name="T2")["link"])
    memory = UserFile("team.tmx", colleague.get("/tools/files/memory.tmx").content)
    assert read_tmx(memory, "en", "de") == [(SOURCES[0], "Eins.")]
    assert colleague.get("/tools/files/glossary.csv").content.decode("utf-8-sig").split() == ["en,de,note"]
    assert colleague.get("/tools/files/1").status_code == 404 and "manual" not in colleague.get("/tools/files/").text
    assert Visitor(job.server.url).get("/tools/files/memory.tmx").status_code == 403


def test_the_spare_is_issued_without_a_visit(job):
    from server.round_trips.tasks import issue_spares

    job.do("import-files", files=[in_phrase(post_edited(job.start()))], name="T1", step="translation")
    deadline = time.monotonic() + 20
    while len(job.packages()) < 2 and time.monotonic() < deadline:
        issue_spares(job.server.services)
    assert [package.name[:5] for package in job.packages()] == ["11-20", "21-30"]


def test_every_sample_comes_back_from_its_packages(server, shared, monkeypatch):
    monkeypatch.setattr(packages, "PACKAGE_WORDS", 600)
    for path in sorted({*shared.glob("samples/*xliff*/*"), *shared.glob("samples/po/*")}):
        file = UserFile.open(path)
        found = read_records(file)
        pair = {"source_lang": found.source_lang or "en", "target_lang": found.target_lang or "fr"}
        project = server.do("create-project", name=path.name, files=[file], **pair)["project"]
        server.translator(project, file=file.name)
        while (reply := server.call("package", project, translator="T1")).ok:
            package = UserFile(file.name, reply.content)
            segments = enumerate(record.segment for record in read_records(package).records)
            returned = confirm(package, {n: f"Ж{segment.source}" for n, segment in segments if not segment.locked})
            server.do("import-files", project, files=[returned], name="T1", step="translation")
        assert "no more to translate" in reply.text
        delivered = targets(UserFile(file.name, server.do("download", project, file=file.name)))
        finished = all(
            (record.confirmed and record.segment.target) or record.segment.locked for record in found.records
        )
        segments = [record.segment for record in found.records]
        assert delivered == [s.target if s.locked or finished else f"Ж{s.source}" for s in segments], path.name
        remarks = [remark for listed in server.do("list-returns", project)["files"] for remark in listed["remarks"]]
        from_added_letter = {Problem.OUTER_SPACES, Problem.DOUBLED_SPACE, Problem.LINE_BREAKS, Problem.LENGTH}
        assert [remark for remark in remarks if remark["problem"] not in from_added_letter] == [], path.name


def test_in_a_browser(job, page, tmp_path):
    page.goto(job.editor.link)
    page.wait_for_url("**/editor/**")
    page.goto(f"{job.server.url}/tools/files/")
    page.get_by_role("button", name="Prepare my files").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="1-10 manual.mxliff").click()
    package = UserFile(download.value.suggested_filename, download.value.path().read_bytes())
    returned = in_phrase(
        confirm(post_edited(package), {0: "<b>Eins</b>"}), change=lambda u: u[0].set(f"{M}trans-origin", "tm")
    )
    (tmp_path / returned.name).write_bytes(returned.data)
    page.get_by_label("Translated files").set_input_files(tmp_path / returned.name)
    page.get_by_role("button", name="Return").click()
    page.get_by_role("cell", name="<b>Eins</b>").first.wait_for()
    page.goto(job.server.manager_link)
    page.get_by_role("button", name="Sign out").wait_for()
    page.goto(f"{job.server.url}/projects/{job.project}/returns")
    assert page.get_by_role("row", name="T1 9 9").is_visible()
