"""The wrong file, an old copy, the wrong step: nothing is replaced unnoticed, and every return can be undone."""

import json
import random
import re

import pytest

from postedit.files import UserFile
from postedit.formats import read_records, write_job
from postedit.segments import Translation
from server.engines import outputs
from server.round_trips import packages
from tests.broker.engines.stand_ins import Canned
from tests.harness import Visitor, sentences, table
from tests.pages import barriers
from tests.server.round_trips.tools import (
    SOURCES,
    Job,
    confirm,
    in_phrase,
    phrase_units,
    plain_units,
    post_edited,
    qualitivity,
    targets,
    trados_units,
    unstamped,
)

LATER = 1_700_000_900_000
stamped_or_not = pytest.mark.parametrize("saved", [lambda file: file, unstamped], ids=["stamped", "unstamped"])


def counts(outcome):
    return outcome["used"], outcome["unchanged"], outcome["not_used"], outcome["remaining"]


def asked(outcome):
    return [(choice["segment"], choice["reason"], choice["delivered"]) for choice in outcome["question"]]


def times(job):
    return [found.raw_seconds for found in job.observations()]


def review(job, texts, reviewer="R"):
    copy = UserFile(job.file.name, job.do("review-copy", file=job.file.name, reviewer=reviewer))
    return job.take(confirm(copy, texts), name=reviewer, step="review")


def again(job, name="1-10 manual.mxliff"):
    return UserFile(name, job.do("package", translator="T1", name=name))


@stamped_or_not
def test_another_regions_file_is_refused(server, xliff, saved):
    def job_for(locale):
        data = xliff(plain_units(SOURCES)).data.replace(b'"de"', f'"{locale}"'.encode())
        return Job(server, UserFile("manual.xlf", data), target_lang=locale)

    spain, mexico = job_for("es-ES"), job_for("es-MX")
    spain.start()
    assert re.search(r"Spanish \(Mexico\).*Spanish \(Spain\)", spain.send(saved(post_edited(mexico.start()))))
    assert spain.delivered() == [""] * 30
    assert counts(spain.take(saved(post_edited(spain.start())))) == (10, 0, {}, 0)


def test_the_same_manual_from_another_job_is_refused(job):
    other = Job(job.server, job.file)
    assert "issued for another job" in job.send(post_edited(other.start()))
    assert job.delivered() == [""] * 30


def test_a_package_that_became_a_job_comes_back_with_its_old_stamp(job):
    second = Job(job.server, job.start())
    assert second.take(confirm(second.file, {0: "Eins."}))["used"] == 1


def test_a_document_that_shares_most_sentences_is_refused(server, xliff):
    job = Job(server, xliff(plain_units(SOURCES[:20])))
    job.take(confirm(job.file, dict.fromkeys(range(20), "Richtig.")))
    other = xliff(plain_units([*SOURCES[:16], *(source.replace("pump", "valve") for source in SOURCES[16:20])]))
    assert "4 of its 20 segments" in job.send(confirm(other, dict.fromkeys(range(20), "Falsch.")))
    nearly = confirm(xliff(plain_units([*SOURCES[:19], "Wear gloves."])), {19: "Handschuhe."})
    assert asked(job.take(nearly)) == [(20, "other_source", "earlier")]
    assert job.delivered() == ["Richtig."] * 20


@stamped_or_not
def test_an_undated_copy_is_questioned_and_the_right_file_restores_the_text(undated, saved):
    earlier = saved(post_edited(undated.start()))
    corrected = confirm(earlier, {0: "Korrigiert."})
    undated.take(corrected)
    outcome = undated.take(earlier)
    assert (asked(outcome), undated.conflicts()) == ([(1, "undated_copy", "returned")], [1])
    assert (outcome["question"][0]["returned"], outcome["question"][0]["earlier"]) == (
        targets(earlier)[0],
        "Korrigiert.",
    )
    outcome = undated.take(corrected)
    assert undated.delivered()[0] == "Korrigiert."
    undated.do("answer-return", number=outcome["id"], use="returned")
    assert (undated.delivered()[0], undated.observations()[0].target, undated.conflicts()) == (*["Korrigiert."] * 2, [])
    assert [file["question"] for file in undated.do("list-returns")["files"]] == [[], [], []]


def test_the_work_in_undated_copies_shows_their_order(undated):
    half = confirm(undated.start(), {0: "Erst.", 1: "Zwei."})
    whole = confirm(half, {0: "Dann.", **dict.fromkeys(range(2, 10), "Mehr.")})
    assert counts(undated.take(half)) == (2, 8, {}, 8)
    outcome = undated.take(whole)
    assert (counts(outcome), asked(outcome)) == ((9, 1, {}, 0), [])
    outcome = undated.take(confirm(half, {1: "Zwo."}))
    assert (counts(outcome), undated.delivered()[:2]) == ((0, 8, {"older_copy": 2}, 0), ["Dann.", "Zwei."])


def test_a_date_that_the_editor_never_changes_is_no_date(server):
    header = 'msgid ""\nmsgstr "PO-Revision-Date: 2020-01-01 10:00+0000\\n"\n\n'
    job = Job(server, UserFile("app.po", (header + "".join(f'msgid "{s}"\nmsgstr ""\n\n' for s in SOURCES)).encode()))
    first = post_edited(job.start())
    job.take(first)
    assert asked(job.take(confirm(first, {0: "Anders."}))) == [(1, "undated_copy", "returned")]


def test_an_older_copy_is_not_used_until_someone_says_so(job):
    old = in_phrase(post_edited(job.start()))
    job.take(in_phrase(confirm(old, {0: "Neu."}), saved_at=LATER))
    reply = job.do("import-files", files=[old], name="T1", step="translation")
    [outcome] = reply["files"]
    assert (reply["message"], counts(outcome), reply["remaining"]) == ("", (0, 9, {"older_copy": 1}, 0), 20)
    assert f"returned “{targets(old)[0]}”, earlier “Neu.”" in reply["warning"]
    job.do("answer-return", number=outcome["id"], use="returned")
    assert (job.delivered()[0], job.conflicts()) == (targets(old)[0], [])
    assert "no open question" in job.server.call("answer-return", job.project, number=outcome["id"], use="earlier").text
    job.do("undo-return", number=outcome["id"])
    assert (job.delivered()[0], job.conflicts()) == ("Neu.", [])


def test_a_text_that_was_turned_down_does_not_come_back_unasked(job):
    first = post_edited(job.start())
    job.take(in_phrase(first))
    second = in_phrase(confirm(first, {0: "Schlechter."}), saved_at=LATER)
    job.take(second)
    versions = job.do("history", file=job.file.name, segment=1)["changes"]
    job.do("restore-version", file=job.file.name, segment=1, version=versions[-1]["version"])
    assert asked(job.take(second)) == [(1, "overruled", "earlier")]
    assert job.delivered()[0] == targets(first)[0]


@stamped_or_not
def test_a_colleagues_package_is_used_once_it_is_assigned(job, saved):
    job.server.translator(job.project, "T2", job.file.name, first=21)
    returned = saved(post_edited(job.start()))
    assert counts(job.take(returned, name="T2")) == (0, 0, {"not_assigned": 10}, 0)
    assert job.delivered() == [""] * 30
    job.do("assign", file=job.file.name, translator="T2", last=10)
    assert counts(job.take(returned, name="T2")) == (10, 0, {}, 0)
    assert (job.delivered()[:10], job.conflicts()) == (targets(returned)[:10], [])


def test_a_finished_file_is_used_once_it_is_unlocked(job):
    returned = in_phrase(post_edited(job.start()))
    job.finish()
    for _ in range(2):
        notices = job.send(returned)
        assert "10 segments not used: the sender has finished" in notices and "taken in" not in notices
    job.do("unlock", translator="T1")
    assert job.send(returned).startswith(f"{returned.name}: 10 segments taken in.")
    assert (job.delivered()[:10], job.conflicts(), times(job)[:10]) == (targets(returned)[:10], [], [4] * 10)


@stamped_or_not
def test_a_package_that_is_fetched_again_holds_the_work_so_far(job, saved):
    job.take(saved(in_phrase(post_edited(job.start()))))
    review(job, {1: "Geprüft."})
    fresh = again(job)
    assert targets(fresh)[:10] == job.delivered()[:10] and read_records(fresh).records[0].confirmed
    review(job, {1: "Nochmals geprüft."})
    before = job.delivered()
    outcome = job.take(saved(confirm(fresh, {0: "Besser."})))
    assert (outcome["used"], job.delivered()) == (1, ["Besser.", *before[1:]])


def test_time_in_a_fresh_download_adds_to_the_time_before(job):
    job.take(in_phrase(post_edited(job.start()), 4000))
    corrected = confirm(again(job), {0: "Besser."})
    for ms in (1000, 3000):
        assert asked(job.take(in_phrase(corrected, ms))) == []
    assert times(job)[0] == 7


def test_an_old_download_does_not_revert_work_in_a_newer_one(job):
    first = post_edited(job.start())
    job.take(in_phrase(first))
    job.take(confirm(again(job), {0: "Besser."}))
    assert counts(job.take(in_phrase(confirm(first, {1: "Zwei."}), saved_at=LATER))) == (1, 9, {}, 0)
    assert job.delivered()[:2] == ["Besser.", "Zwei."]


def test_an_emptied_segment_takes_no_translation_away_unasked(job):
    first = post_edited(job.start())
    job.take(first)
    outcome = job.take(confirm(again(job), {0: "", 1: "Besser."}))
    assert (counts(outcome), asked(outcome)) == ((1, 8, {"emptied": 1}, 0), [(1, "emptied", "earlier")])
    assert job.delivered()[:2] == [targets(first)[0], "Besser."]
    job.do("answer-return", number=outcome["id"], use="returned")
    assert (job.delivered()[0], job.conflicts()) == ("", [])


@pytest.mark.parametrize("reviewer", ["T1", "Rita"])
def test_the_second_step_holds(job, reviewer):
    job.do("set-rate", amount="0.10", currency="EUR")
    returned = in_phrase(post_edited(job.start()))
    assert "import it again" in job.do("import-files", files=[returned], name=reviewer, step="review")["warning"]
    assert counts(job.take(returned)) == (10, 0, {}, 0)
    assert [(found.raw_seconds, found.excluded) for found in job.observations()[:10]] == [(4, None)] * 10
    assert job.owed() == {"T1": 7}
    job.take(returned, name="R", step="review")  # a reviewer who changed nothing
    assert job.owed() == {"T1": 7}


def test_a_true_review_stands_when_the_translator_returns_it_too(job):
    first = post_edited(job.start())
    job.take(first)
    reviewed = confirm(first, {0: "Geprüft."})
    job.take(reviewed, name="Rita", step="review")
    assert "undone" not in job.send(reviewed)
    assert (job.delivered()[0], job.observations()[0].target) == ("Geprüft.", targets(first)[0])


def test_the_second_choice_of_times_holds(job):
    returned = in_phrase(post_edited(job.start()))
    job.send(returned, untimed="on")
    job.take(returned)
    assert times(job)[0] is None
    job.send(returned)
    assert times(job)[0] == 4
    job.send(returned, untimed="on")
    assert (times(job)[0], job.delivered()[:10]) == (None, targets(returned)[:10])


def test_what_remains_is_said(server, xliff, monkeypatch):
    monkeypatch.setattr(packages, "PACKAGE_WORDS", 1500)
    job = Job(server, xliff(plain_units(sentences(40))))
    assert "18 segments of it remain" in job.send(confirm(job.start(), dict.fromkeys(range(22), "Fertig.")))
    page = job.browser.post("/tools/files/next").text
    assert "18 still to confirm" in page and "yet to confirm 18 segments" in page and "nothing more" not in page
    assert "18 segments" in server.call("package", job.project, translator="T1").text


@pytest.fixture
def without_engine(server, xliff):
    return Job(server, xliff(plain_units(SOURCES), "manual.xlf"), engines=())


def add_engine(job):
    job.do("add-engine", spec="alpha=file", outputs=table("mt.csv", ["source", "mt"], [[s, "MT"] for s in SOURCES]))


def test_proposals_come_once_an_engine_works(without_engine, tryandsee):
    def warning():
        return tryandsee("manage", "package", "--translator", "T1", "--data", job.server.settings.data).stderr

    job = without_engine
    assert "no proposal for 10 segments" in warning()
    assert set(targets(job.start())) == {""}
    assert "10 without a proposal" in job.browser.get("/tools/files/").text
    assert job.do("list-returns")["packages"][0]["without_proposal"] == 10
    add_engine(job)
    package = job.packages()[0]
    assert not warning()
    assert "MT" in targets(package) and "without a proposal" not in job.browser.get("/tools/files/").text
    job.take(post_edited(package))
    assert [(found.mt, found.excluded) for found in job.observations()[:10]] == [
        (t, None) for t in targets(package)[:10]
    ]


def test_proposals_come_after_an_outage(without_engine, stand_in, monkeypatch):
    job, service = without_engine, stand_in()
    service.before = lambda texts: Canned(503)
    job.do("add-engine", spec=service.spec())
    with monkeypatch.context() as impatient:
        impatient.setattr(packages, "PATIENCE_SECONDS", 0.2)
        impatient.setattr(packages, "LATE_PROPOSAL_SECONDS", 0)
        assert set(targets(job.start())) == {""}
    service.before = lambda texts: None
    monkeypatch.setattr(outputs, "RETRY_AFTER_MS", 0)
    assert {source.upper() for source in SOURCES} & set(targets(job.packages()[0]))


@stamped_or_not
def test_a_proposal_that_the_returned_copy_lacked_gets_no_credit(without_engine, saved):
    job = without_engine
    empty = job.start()
    add_engine(job)
    job.packages()
    assert "no proposal for 10 segments" in job.send(saved(post_edited(empty)))
    assert {found.excluded for found in job.observations()[:10]} == {"outage"}


def test_the_manager_sees_new_comments(server, shared):
    file = UserFile.open(shared / "samples/sdlxliff/mt-origin.sdlxliff")
    project = server.do("create-project", name="Quotes", files=[file])["project"]
    server.translator(project, file=file.name)
    commented = UserFile(file.name, file.data.replace(b"Sample Range Level comment", b"source is wrong"))
    [outcome] = server.do("import-files", project, files=[commented], name="T1", step="translation")["files"]

    def comments():
        return [(c["segment"], c["detail"]) for c in server.do("check-delivery", project) if c["problem"] == "comment"]

    assert comments() == [(1, "source is wrong")]
    for page in ("delivery", "returns"):
        assert "source is wrong" in Visitor(server.url, server.manager_link).get(f"/projects/{project}/{page}").text
    server.do("undo-return", project, number=outcome["id"])
    assert comments() == []


def test_a_note_that_was_added_is_a_comment(server):
    job = Job(server, UserFile("app.po", b'#. A button\nmsgid "Open"\nmsgstr ""\n'), engines=())
    package = job.start()
    job.take(UserFile(package.name, package.data.replace(b"#. A button", b"# Verb or adjective?\n#. A button")))
    assert [c["detail"] for c in job.do("check-delivery") if c["problem"] == "comment"] == ["Verb or adjective?"]


@pytest.mark.both_databases
def test_an_undo_takes_back_text_time_pay_and_evidence(job):
    def state():
        job.server.advance(job.project)
        work = [found._replace(order=0) for found in job.observations()]  # a segment keeps its place in the race
        return job.delivered(), work, job.owed(), job.do("standing")["segments"], job.conflicts()

    job.do("set-rate", amount="0.10", currency="EUR")
    first = in_phrase(post_edited(job.start()))
    states = [state()]
    numbers = [job.take(first)["id"]]
    states.append(state())
    numbers.append(job.take(in_phrase(confirm(first, {0: "Neu."}), 9000, LATER))["id"])
    for number, before, reverted in zip(numbers[::-1], states[::-1], (1, 10), strict=True):
        assert job.do("undo-return", number=number)["reverted"] == reverted
        assert state() == before
    assert "undone already" in job.server.call("undo-return", job.project, number=numbers[0]).text
    assert [change["state"] for change in job.do("history", file=job.file.name, segment=1)["changes"]] == ["undone"] * 2
    assert job.take(first)["used"] == 10 and state() == states[1]


def test_an_undo_leaves_what_others_built_on_it(job):
    number = job.take(post_edited(job.start()))["id"]
    review(job, {0: "Geprüft."})
    undone = job.do("undo-return", number=number)
    assert (undone["reverted"], undone["built_on"]) == (9, 1)
    job.do("erase-person", name="T1")
    assert (job.delivered(), job.conflicts()) == (["Geprüft."] + [""] * 29, [])


def test_an_undo_leaves_what_a_later_return_says_too(job):
    half = confirm(job.start(), {0: "Eins.", 1: "Zwei."})
    numbers = [job.take(file)["id"] for file in (half, confirm(half, {2: "Drei."}))]
    assert job.do("undo-return", number=numbers[0])["repeated"] == 2
    assert job.delivered()[:3] == ["Eins.", "Zwei.", "Drei."]
    assert job.do("undo-return", number=numbers[1])["reverted"] == 3


def test_logged_times_go_and_come_back_with_their_file(server, xliff):
    job = Job(server, xliff(trados_units(SOURCES), "manual.sdlxliff"))
    returned = post_edited(job.start())
    number = job.take(returned)["id"]
    job.send(qualitivity([("p0", 0, SOURCES[0], "09:00", 3000)]))
    job.do("undo-return", number=number)
    assert job.observations()[0].excluded == "not_started"
    job.take(returned)
    assert times(job)[0] == 3


def test_a_translator_undoes_only_what_is_still_theirs(job):
    path = f"/tools/files/returned/{job.take(post_edited(job.start()))['id']}/undo"
    colleague = Visitor(job.server.url, job.do("invite", name="T2")["link"])
    back = {"headers": {"Referer": f"{job.server.url}/tools/files/"}}
    assert "no returned file" in colleague.post(path, **back).text
    job.finish()
    assert "You have finished" in job.browser.post(path, **back).text
    job.do("unlock", translator="T1")
    job.do("assign", file=job.file.name, translator="T2", last=1)
    assert "no longer yours" in job.browser.post(path, **back).text
    assert all(job.delivered()[:10]) and not job.do("list-returns")["files"][0]["undone"]


def test_the_command_asks_and_is_answered(job, tryandsee, tmp_path):
    def manage(*args):
        result = tryandsee("manage", *args, "--data", job.server.settings.data)
        assert result.exit_code == 0, result.output
        return result

    package = job.start()
    job.editor.post_edit(job.editor.segments()[0]["id"], lambda _: "Im Browser.")
    (tmp_path / "back.mxliff").write_bytes(confirm(package, {0: "In der Datei."}).data)
    said = manage("import-files", "--files", tmp_path / "back.mxliff", "--name", "T1", "--step", "translation").stderr
    assert "returned “In der Datei.”, earlier “Im Browser.”" in said
    manage(*re.search(r"answer-return --number \d+ --use returned", said)[0].split())
    assert job.delivered()[0] == "In der Datei."
    assert json.loads(manage("undo-return", "--number", 1, "--format", "json").stdout)["reverted"] == 1
    assert job.delivered()[0] == "Im Browser."


def test_questions_and_undoing_in_a_browser(job, page, tmp_path):
    def send(file):
        (tmp_path / file.name).write_bytes(file.data)
        page.get_by_label("Translated files").set_input_files(tmp_path / file.name)
        page.get_by_role("button", name="Return", exact=True).click()
        page.get_by_role("heading", name="Which text is to be delivered?").wait_for()
        page.wait_for_load_state()

    first = in_phrase(confirm(job.start(), dict.fromkeys(range(7), "Erst.")))
    job.take(first)
    review(job, {0: "<b>Geprüft.</b>", 1: "Auch geprüft."})
    page.goto(job.editor.link)
    page.wait_for_url("**/editor/**")
    page.goto(f"{job.server.url}/tools/files/")
    send(in_phrase(confirm(first, {0: "Meins."}), saved_at=LATER))
    assert page.get_by_role("cell", name="<b>Geprüft.</b> (by a reviewer) delivered for now").is_visible()
    assert not page.locator(".success").count() and page.get_by_text("3 still to confirm").is_visible()
    assert barriers(page) == []
    page.get_by_role("button", name="Deliver the returned text").click()
    page.get_by_text("the returned text is now delivered").wait_for()
    assert job.delivered()[0] == "Meins."
    page.get_by_role("button", name="Undo this return").first.click()
    page.get_by_text("is undone").wait_for()
    assert job.delivered()[0] == "<b>Geprüft.</b>"

    send(in_phrase(confirm(first, {1: "Auch meins."}), saved_at=LATER))
    page.goto(job.server.manager_link)
    page.get_by_role("button", name="Sign out").wait_for()
    page.goto(f"{job.server.url}/projects/{job.project}/returns")
    assert barriers(page) == []
    page.get_by_role("button", name="Deliver the earlier text").click()
    page.get_by_text("the earlier text is now delivered").wait_for()
    assert (job.delivered()[1], job.conflicts()) == ("Auch geprüft.", [])
    page.get_by_role("button", name="Undo this return").first.click()
    page.get_by_text("is undone").wait_for()


@pytest.mark.parametrize("seed", range(2))
def test_in_any_order_counts_are_true_and_undoing_everything_leaves_nothing(server, xliff, seed):
    """Copies are edited, returned, fetched again, reviewed, answered and undone at random, with hand-overs."""
    rng, job = random.Random(seed), Job(server, xliff((plain_units, phrase_units)[seed % 2](SOURCES[:6])))
    server.translator(job.project, "T2", job.file.name, first=6)
    copies, standing, texts = [job.start()], [], (f"Text {n}." for n in range(1000))
    name = copies[0].name
    for step in range(40):
        before, move = job.delivered(), rng.choice(["edit"] * 4 + ["resend", "fetch", "review", "assign", "undo"])
        if move == "fetch" and any(held["name"] == name for held in job.do("list-returns")["packages"]):
            copies.append(again(job, name))
        elif move == "assign":
            job.do("assign", file=job.file.name, translator=rng.choice(["T1", "T2"]), first=4)
        elif move == "review":
            standing.append(review(job, {rng.randrange(6): next(texts)})["id"])
        elif move == "undo" and standing:
            job.do("undo-return", number=standing.pop(rng.randrange(len(standing))))
        elif move in ("edit", "resend"):
            copy = rng.choice(copies)
            if move == "edit":
                edits = {place: Translation(next(texts), rng.random() < 0.8) for place in rng.sample(range(5), 2)}
                copy = in_phrase(UserFile(name, write_job(copy, edits)), saved_at=LATER + step)
                copies.append(copy)
            outcome = job.take(rng.choice([copy, unstamped(copy)]), name=rng.choice(["T1", "T1", "T2"]))
            standing += [] if outcome["id"] in standing else [outcome["id"]]
            after, open_places = job.delivered(), [not r.segment.locked for r in read_records(copy).records]
            changed = [place for place in range(6) if after[place] != before[place]]
            assert outcome["used"] >= len(changed) and all(after[place] == targets(copy)[place] for place in changed)
            assert outcome["used"] + outcome["unchanged"] + sum(outcome["not_used"].values()) >= sum(open_places)
            assert outcome["used"] == len(changed) or not all(r.confirmed for r in read_records(copy).records[:5])
            if outcome["question"] and (use := rng.choice(["returned", "earlier", None])):
                job.do("answer-return", number=outcome["id"], use=use)
                delivered = job.delivered()
                assert all(delivered[choice["segment"] - 1] == choice[use] for choice in outcome["question"])
    rng.shuffle(standing)
    for number in standing:
        job.do("undo-return", number=number)
    assert (job.delivered(), job.conflicts()) == ([""] * 6, [])
    assert {found.excluded for found in job.observations()} == {"not_started"}
