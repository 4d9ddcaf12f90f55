"""Notices and invitations, through a real SMTP server."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlmodel import update
from werkzeug import Response

from server.core import failures
from server.notices.outbox import send_due
from server.notices.tasks import look_for_news
from server.race.tables import RaceState
from tests.broker.engines.stand_ins import KEY, Canned
from tests.harness import Translator, Visitor, sentences
from tests.reports.tms.stand_ins import StandIn, serving
from tests.server.engines.test_engines import drawn, ids_of
from tests.server.notices.conftest import PASSWORD
from tests.server.race.test_race import work


class Webhook(StandIn):
    def answer(self, request):
        return Response()


def finish(translator):
    assert translator.json(f"/files/{translator.file_id}/finish", {"leave_unconfirmed": True})["finished"]


def subjects(mail):
    return [(*recipients, subject.partition(":")[0]) for recipients, subject, _ in mail]


@pytest.mark.both_databases
def test_a_finished_file_is_told_once_and_again_if_it_is_finished_again(server, post):
    project = server.project(name="Pumps <b>für</b> all")
    translator = server.translator(project, name="Tamara")
    assert post() == []
    finish(translator)
    [(recipients, subject, text)] = post()
    assert (recipients, subject) == (
        ["admin@example.com"],
        "A file is finished: Pumps <b>für</b> all (English to German)",
    )
    assert f"{server.url}/projects/{project}" in text and "Tamara" not in text and "job.csv" not in text
    server.stop()
    server.start()
    assert post() == post(minutes=600) == []
    server.do("unlock", project, translator="Tamara")
    assert post() == []
    finish(translator)
    assert len(post()) == 1


def test_a_verdict_and_its_withdrawal_are_told(server, post):
    project = server.project(sentences(60), no_mt_share=0)
    work(server, project, 50, rewritten="MT1")
    [(_, subject, text)] = post()
    assert "verdict" in subject and server.do("standing", project)["sentence"] in text and "Sentence" not in text
    translator = Translator(server.do("invite", project, name="T1")["link"])
    for segment in translator.segments()[:50]:
        translator.versions[segment["id"]], shown = segment["version"], segment["shown"]
        text = "#" * 40 if shown["text"].endswith("MT0") else shown["text"]
        translator.send(translator.visit(segment["id"], text, shown["draw"]))
    server.advance(project)
    standing = server.do("standing", project)
    assert standing["change"] in "".join(text for *_, text in post())
    assert post() == []


def test_a_conflict_is_told_without_its_text(server, post):
    desktop = server.translator(server.project())
    segment, laptop = desktop.segments()[0]["id"], Translator(desktop.link)
    desktop.send(desktop.visit(segment, "Am Tisch."))
    laptop.send(laptop.visit(segment, "Im Zug."))
    [(_, subject, text)] = post()
    assert subject.startswith("A conflict") and "/delivery" in text and "Tisch" not in text and "Zug" not in text


def test_a_key_that_keeps_failing_is_told_without_the_services_words(server, post, stand_in):
    project, service = server.project(no_mt_share=0), stand_in("deepl")
    service.before = lambda texts: Canned(403, {"message": f"{KEY} may not translate {texts}"})
    server.do("add-engine", project, spec=service.spec(name="cloud"))
    translator = server.translator(project)
    drawn(translator, ids_of(translator)[:2])
    assert post() == []
    [(_, subject, text)] = post(minutes=2)
    assert subject.startswith("An engine is failing") and "cloud" in text and "key" in text
    assert KEY not in text and "Sentence" not in text and post(minutes=30) == []


def test_each_cap_that_is_reached_is_told(server, post, stand_in):
    project = server.project(no_mt_share=0)
    server.do("add-engine", project, spec=stand_in().spec(",price=10000"))
    translator = server.translator(project)
    for cap, ids in ("1", ids_of(translator)[:5]), ("2", ids_of(translator)[5:10]):
        server.do("configure", project, spending_cap=cap)
        drawn(translator, ids)
        [(_, subject, text)] = post()
        assert subject.startswith("The spending cap") and f"cap of {cap}" in text


def test_a_task_that_fails_on_and_off_is_one_piece_of_news(server, post):
    def run(task):
        failures.as_a_whole(server.services.store, "back_up_daily", task)

    run(lambda: 1 / 0)
    assert subjects(post()) == [("admin@example.com", "A task is failing")]
    for task, minutes in (list, 1), (lambda: 1 / 0, 1), (list, 1), (list, 61):
        run(task)
        assert post(minutes) == []
    run(lambda: 1 / 0)
    assert len(post()) == 1


def test_a_race_that_cannot_be_read_silences_nothing_else(server, post):
    finish(server.translator(server.project()))
    with server.services.store.write() as db:
        db.exec(update(RaceState).values(state=b"?", standing=b"?"))
    assert len(post()) == 1


def test_each_manager_hears_of_their_own_projects_and_topics(server, post):
    links = {name: server.do("add-manager", name=name)["link"] for name in ("pat", "sam", "kim", "lou")}
    for name in "pat", "sam", "kim":
        server.do("add-notice-address", manager=name, address=f"{name}+mt@example.com")
    server.do("add-notice-address", manager="lou", address="pat+mt@example.com")
    project = server.project(link=links["pat"])
    for name in "sam", "lou":
        server.do("share-project", project, manager=name)
    server.do("choose-notices", link=links["sam"], finished=False)
    finish(server.translator(project))
    assert subjects(post()) == [("pat+mt@example.com", "A file is finished")]
    own = server.do("notices", link=links["sam"])
    assert "finished" not in own["topics"] and [one["manager"] for one in own["addresses"]] == ["sam"]
    refused = [
        server.call("add-notice-address", link=links["sam"], manager="sam", address="json://127.0.0.1:1"),
        server.call("set-mail-server", link=links["sam"], url="none"),
        server.call("try-notice-address", link=links["sam"], address=1),
    ]
    assert [reply.status_code for reply in refused] == [403, 403, 400]


def test_old_news_is_not_sent_to_a_new_address(server, inbox):
    finish(server.translator(server.project()))
    server.do("add-notice-address", manager="admin", address="admin@example.com")
    look_for_news(server.services)
    assert [one["waiting"] for one in server.do("notices")["addresses"]] == [0]


def test_a_refused_notice_is_tried_again_later_with_what_has_come_since(server, inbox, post):
    first, second = (server.translator(server.project(name=name)) for name in ("Pumps", "Valves"))
    inbox.refusing = True
    finish(first)
    assert post() == []
    [address] = server.do("notices")["addresses"]
    assert address["waiting"] == 1 and "failed" in address["failure"]
    inbox.refusing = False
    finish(second)
    assert post() == []
    [(_, subject, text)] = post(minutes=1)
    assert subject == "2 notices from tryandsee" and "Pumps" in text and "Valves" in text
    assert post(minutes=90) == [] and server.do("notices")["addresses"][0]["failure"] is None


def test_a_waiting_notice_goes_with_its_project_or_the_right_to_it(server, inbox, post):
    server.do("choose-notices", finished=False)
    server.do("add-manager", name="pat")
    server.do("add-notice-address", manager="pat", address="pat@example.com")
    deleted, unshared = server.project(), server.project()
    for project in deleted, unshared:
        server.do("share-project", project, manager="pat")
        finish(server.translator(project))
    inbox.refusing = True
    post()
    server.do("delete-project", deleted, name="Pumps")
    server.do("unshare-project", unshared, manager="pat")
    inbox.refusing = False
    assert post(minutes=5) == []


@pytest.mark.both_databases
def test_servers_that_send_at_once_send_one_message(server, inbox, post):
    finish(server.translator(server.project()))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(look_for_news, [server.services] * 4))
        list(pool.map(send_due, [server.services] * 4))
    assert subjects(inbox.take()) == [("admin@example.com", "A file is finished")]


def test_a_webhook_is_called_and_its_token_is_never_shown(server, post):
    with serving(Webhook()) as hook:
        reply = server.do("add-notice-address", manager="admin", address=hook.url.replace("http", "json") + "/t0ken")
        finish(server.translator(server.project()))
        post()
    [call] = hook.requests
    assert (call.path, call.json["title"]) == ("/t0ken", "A file is finished: Pumps (English to German)")
    for shown in reply, server.do("notices"), Visitor(server.url, server.manager_link).get("/notices").text:
        assert "json://127.0.0.1" in str(shown) and "t0ken" not in str(shown)


@pytest.mark.parametrize(
    "address, cause",
    [
        ("pat@example.com, sam@example.com", "neither one e-mail address"),
        ("pigeon://loft", "neither one e-mail address"),
        ("http://[", "neither one e-mail address"),
        ("jsons://example.com/${NO_SUCH_TOKEN}", "no variable NO_SUCH_TOKEN"),
        ("pat@example.com", "No mail server"),
    ],
)
def test_an_address_that_cannot_work_is_refused(server, address, cause):
    assert cause in server.call("add-notice-address", manager="admin", address=address).json()["error"]


def test_the_mail_servers_password_may_stay_in_the_environment(server, inbox, post, monkeypatch):
    assert PASSWORD.encode() not in b"".join(path.read_bytes() for path in server.settings.data.glob("*.db*"))
    server.do("try-notice-address", address=1)
    assert subjects(inbox.take()) == [("admin@example.com", "A test from tryandsee")]
    monkeypatch.setenv("SMTP_PASSWORD", "wrong")
    assert "not sent" in server.call("try-notice-address", address=1).text


def test_an_invitation_goes_to_its_recipient_alone_and_is_not_stored(server, inbox):
    project = server.project()
    link = server.do("staff", project, name="Tamara", email=" tamara@example.com ")["link"]
    server.do("invite", project, name="Val", role="vendor", engine="alpha", email="val@example.com")
    manager = server.do("add-manager", name="pat", email="pat@example.com")["link"]
    translators, vendors, managers = inbox.take()
    assert translators[:2] == (["tamara@example.com"], "You are invited to “Pumps”") and link in translators[2]
    assert "Pumps" not in str(vendors) and manager in managers[2]
    stored = b"".join(path.read_bytes() for path in server.settings.data.glob("*.db*"))
    assert b"tamara@" not in stored and link.partition("#")[2].encode() not in stored


def test_an_invitation_that_cannot_be_mailed_loses_no_link(server, inbox):
    project = server.project()
    translator = server.translator(project)
    assert server.call("invite", project, name="T1", email="a@example.com,b@example.com").status_code == 400
    assert translator.call("/job").ok
    inbox.refusing = True
    reply = server.do("invite", project, name="T1", email="a@example.com")
    assert "was not sent" in reply["warning"] and Translator(reply["link"]).call("/job").ok


def test_a_mail_servers_login_is_taken_as_it_is_typed(server, inbox, post):
    typed = inbox.url.replace("mt:${SMTP_PASSWORD}", f"mt@example.com:{PASSWORD}")
    server.do("set-mail-server", url=typed)
    server.do("try-notice-address", address=1)
    assert len(inbox.take()) == 1 and server.do("notices")["mail_server"] == "mailto://127.0.0.1…"
    server.do("set-mail-server", url=typed.replace(PASSWORD, "a[b#c"))
    assert server.call("set-mail-server", url="mailto://mt:pw@127.0.0.1:1/to@localhost").status_code == 400


def test_each_turn_of_a_verdict_is_told_and_no_mere_change_of_leader(server, post):
    server.project()

    def told(verdict, engine, mt_pays, withdrawals=0):
        standing = {"verdict": verdict, "sentence": "", "recommended": engine, "mt_pays": mt_pays}
        standing |= {"decisions": [{"kind": "reopened"}] * withdrawals, "change": "Withdrawn." if withdrawals else None}
        with server.services.store.write() as db:
            db.exec(update(RaceState).values(standing=json.dumps(standing).encode()))
        return "".join(subject + text for _, subject, text in post())

    assert told("mt_does_not_pay", "alpha", False) and not told("mt_does_not_pay", "omega", False)
    assert told("winner", "alpha", None) and told("winner", "alpha", True)
    assert "Withdrawn." in told("winner", "alpha", None, 1) and not told("winner", "alpha", None, 1)


def test_a_failed_review_is_told_with_the_verdict(server, post, monkeypatch):
    work(server, server.project(sentences(60), no_mt_share=0), 50, rewritten="MT1")
    assert len(post()) == 1
    monkeypatch.setattr("server.notices.happenings.failed_review_of", lambda *_: "alpha failed its review.")
    [(_, subject, text)] = post()
    assert "failed review" in subject and text.startswith("alpha failed its review.")
