import queue
import threading
import time
from contextlib import closing
from decimal import Decimal
from email.utils import formatdate

import pytest

from broker import fanout
from broker.breaker import FAILURES_TO_OPEN, FIRST_PAUSE_SECONDS, REJECTIONS_TO_OPEN
from broker.faults import Fault, ServiceError, with_retries
from broker.spec import EngineSpec
from broker.web import Client
from postedit.context import Passage
from tests.broker.engines.stand_ins import KEY, Canned, anthropic_reply, openai_reply


def test_a_hanging_engine_delays_no_other_and_its_late_answer_still_arrives(stand_in, fan_out, ask):
    slow, quick, late = stand_in("openai"), stand_in(), queue.SimpleQueue()
    slow.before = slow.hang
    sources = [f"line {number}" for number in range(40)]
    fan_out.submit(EngineSpec.parse(slow.spec(",deadline=0.001,concurrency=2")), sources * 2, "en", "de", late.put)
    assert ask(quick.spec(), "hello")[0].text == "HELLO"
    assert late.empty() and len(slow.calls) <= 2
    slow.stopping.set()
    assert sorted(late.get(timeout=20).outputs[0].text for _ in sources) == sorted(map(str.upper, sources))
    assert len(slow.calls) == 40


def test_the_breaker_opens_waits_longer_each_time_and_recovers(stand_in, fan_out, ask, clock):
    service = stand_in()
    spec, service.before = EngineSpec.parse(service.spec()), lambda texts: Canned(200, b"<html>")
    for _ in range(FAILURES_TO_OPEN + 2):
        ask(service.spec(), "hello")
    assert (len(service.calls), ask.usage[0].characters) == (FAILURES_TO_OPEN, 0)
    assert fan_out.trouble(spec).startswith(Fault.MALFORMED.value)
    clock.now += FIRST_PAUSE_SECONDS
    ask(service.spec(), "hello")
    clock.now += FIRST_PAUSE_SECONDS
    assert not fan_out.available(spec)
    clock.now += FIRST_PAUSE_SECONDS
    service.before = lambda texts: None
    assert ask(service.spec(), "hello")[0].text == "HELLO"


def test_a_long_retry_after_pauses_the_engine_for_that_long(stand_in, fan_out, ask, clock):
    service = stand_in()
    service.script = [Canned(429, headers=[("Retry-After", "3600")])]
    assert ask(service.spec(), "hello")[0].failure.startswith(Fault.BUSY.value)
    for clock.now, available in ((3599, False), (3600, True)):
        assert fan_out.available(EngineSpec.parse(service.spec())) is available


@pytest.mark.parametrize("header", ["seconds", "ms", "date"])
def test_retries_wait_as_long_as_asked(stand_in, header):
    date = formatdate(time.time() + 29, usegmt=True)
    headers = {"seconds": ("Retry-After", "9"), "ms": ("retry-after-ms", "9000"), "date": ("Retry-After", date)}
    service, waits = stand_in(), []
    service.before = lambda texts: Canned(429, headers=[headers[header]])
    with closing(Client(service.url, timeout_seconds=20)) as client, pytest.raises(ServiceError):
        with_retries(lambda: client.send("POST", json={"segments": []}), waits.append)
    assert len(set(waits)) == 3 and min(waits) >= 9, "three waits, each with its own jitter"


def test_one_rejected_text_does_not_fail_its_batch(stand_in, ask):
    service = stand_in()
    service.before = lambda texts: Canned(400, {"error": "Not allowed."}) if "bad" in texts else None
    outputs = ask(service.spec(",price=1"), "a", "b", "bad", "c", "d")
    assert [output.text for output in outputs] == ["A", "B", None, "C", "D"]
    assert outputs[2].permanent and "Not allowed." in outputs[2].failure
    assert sum(usage.cost for usage in ask.usage) == Decimal("0.000004")


@pytest.mark.parametrize("kind", ["deepl", "openai"])
def test_a_run_of_rejections_pauses_the_engine_and_blames_no_text(stand_in, fan_out, ask, kind):
    service, sources = stand_in(kind), [f"line {number}" for number in range(50)]
    service.before, spec = lambda texts: Canned(400), service.spec(",concurrency=1")
    assert not [output for output in ask(spec, *sources) if output.permanent or output.text]
    assert len(service.calls) <= 1 + REJECTIONS_TO_OPEN
    assert "rejects every text (HTTP 400)" in fan_out.trouble(EngineSpec.parse(spec), ("en", "de"))
    assert fan_out.trouble(EngineSpec.parse(spec), ("en", "fr")) is None


def test_bad_texts_in_a_row_do_not_pause_an_engine_that_takes_their_neighbours(stand_in, ask):
    service, sources = stand_in("deepl"), [f"{'bad' if number < 10 else 'fine'} {number}" for number in range(50)]
    service.before = lambda texts: Canned(400) if "bad" in str(texts) else None
    outputs = ask(service.spec(), *sources)
    assert {(output.source[:3], output.permanent, bool(output.text)) for output in outputs} == {
        ("bad", True, False),
        ("fin", False, True),
    }


def test_the_same_bad_texts_cannot_keep_an_engine_paused(stand_in, fan_out, ask, clock):
    service, bad = stand_in("openai"), [f"bad {number}" for number in range(REJECTIONS_TO_OPEN)]
    service.before, spec = lambda texts: Canned(400) if "bad" in str(texts) else None, service.spec(",concurrency=1")
    ask(spec, *bad)
    clock.now += 60
    assert ask(spec, *bad, "fine")[-1].text == "FINE"
    assert all(output.permanent for output in ask(spec, *bad))


def test_a_backlog_leaves_in_full_calls_by_urgency_and_what_is_overdue_stays(stand_in, fan_out, clock):
    service, called, ours, theirs = stand_in(), threading.Event(), queue.SimpleQueue(), queue.SimpleQueue()
    service.before, spec = (
        lambda texts: called.set() or service.hang(texts),
        EngineSpec.parse(service.spec(",concurrency=1")),
    )
    fan_out.submit(spec, ["first"], "en", "de", ours.put)
    assert called.wait(20)
    for name in "abc":
        fan_out.submit(spec, [f"{name}{n}" for n in range(10)], "en", "de", ours.put, due_seconds=range(10))
    fan_out.submit(spec, ["stale"], "en", "de", ours.put, overdue_seconds=5)
    fan_out.submit(spec, ["other"], "en", "de", theirs.put, due_seconds=[20])
    fan_out.hurry(spec, Passage("c9"))
    clock.now += 5
    service.stopping.set()
    assert theirs.get(timeout=20).outputs[0].text == "OTHER"
    calls = [service.service.texts(call) for call in service.calls]
    assert [len(call) for call in calls] == [1, 25, 5, 1]
    assert (calls[1][:5], calls[2]) == (["c9", "a0", "b0", "c0", "a1"], ["a8", "b8", "c8", "a9", "b9"])
    assert [ours.get().outputs[0].failure for _ in range(4)] == [None, fanout.BACKLOG, None, None]


@pytest.mark.parametrize("then", ["due", "hurried"])
def test_sources_that_are_not_yet_due_wait_to_share_a_call(stand_in, fan_out, monkeypatch, then):
    monkeypatch.setattr(fanout, "GATHERING_SECONDS", 60)
    spec, replies = EngineSpec.parse(stand_in().spec()), queue.SimpleQueue()
    for source in "ab":
        fan_out.submit(spec, [source], "en", "de", replies.put, due_seconds=[5])
        time.sleep(0.05)
    assert fan_out.busy
    fan_out.submit(spec, ["c"], "en", "de", replies.put, due_seconds=[0 if then == "due" else 5])
    if then == "hurried":
        fan_out.hurry(spec, Passage("c"))
    assert [output.text for output in replies.get(timeout=20).outputs] == ["C", "A", "B"]


def test_a_source_that_finds_no_company_leaves_alone(stand_in, fan_out):
    spec, replies = EngineSpec.parse(stand_in().spec()), queue.SimpleQueue()
    for source in "ab":
        fan_out.submit(spec, [source], "en", "de", replies.put, due_seconds=[600])
        assert replies.get(timeout=20).outputs[0].text == source.upper()


def test_a_lost_answer_counts_as_spent_and_a_failed_connection_as_not_sent(stand_in, ask):
    service, gone = stand_in(), stand_in()
    service.before = service.hang
    ask(service.spec(",timeout=0.1,price=1"), "hello")
    assert (ask.usage[0].characters, ask.usage[0].cost) == (5, Decimal("0.000005"))
    gone.close()
    assert "Nothing answers at 127.0.0.1" in ask(gone.spec(",price=1"), "hello")[0].failure
    assert (ask.usage[0].characters, ask.usage[0].cost) == (0, 0)


def test_text_follows_no_redirect_and_takes_no_proxy_to_a_local_engine(stand_in, ask, monkeypatch):
    service, elsewhere = stand_in(), stand_in()
    monkeypatch.setenv("http_proxy", elsewhere.url)
    monkeypatch.setenv("no_proxy", "")
    service.script = [Canned(307, headers=[("Location", elsewhere.url)])]
    assert "redirects" in ask(service.spec(), "hello")[0].failure
    assert (len(service.calls), elsewhere.calls) == (1, [])


def test_a_vendors_key_is_not_sent_to_another_server(stand_in, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    service = stand_in("openai")
    ask(f"openai,model=m,url={service.url}", "hello")
    assert "Authorization" not in service.calls[0].headers


def test_a_callback_that_fails_loses_no_other_reply(stand_in, fan_out, ask):
    service = stand_in()
    fan_out.submit(EngineSpec.parse(service.spec(",concurrency=1")), ["one"], "en", "de", lambda reply: 1 / 0)
    assert ask(service.spec(",concurrency=1"), "two")[0].text == "TWO"


def test_closing_answers_what_was_queued_without_sending_it(stand_in, fan_out, monkeypatch):
    monkeypatch.setattr(fanout, "CLOSING_SECONDS", 0)
    service, called, replies = stand_in("openai"), threading.Event(), queue.SimpleQueue()
    service.before = lambda texts: called.set() or service.hang(texts)
    spec = EngineSpec.parse(service.spec(",concurrency=1"))
    fan_out.submit(spec, ["one", "two"], "en", "de", replies.put)
    assert called.wait(20)
    fan_out.close()
    fan_out.submit(spec, ["three"], "en", "de", replies.put)
    service.stopping.set()
    outputs = [replies.get(timeout=20).outputs[0] for _ in range(3)]
    assert {output.source: output.text for output in outputs} == {"one": "ONE", "two": None, "three": None}


@pytest.mark.parametrize(
    ("source", "answer", "text"),
    [
        ("Hello", "Sure!\n<translation>Hallo</translation>\nAnything else?", "Hallo"),
        ("Hello", "<think>A greeting.</think>\nHallo", "Hallo"),
        ("Hello", "Sure! Here is the German translation:\n\nHallo", "Hallo"),
        ("Hello", "Translation: „Hallo“", "Hallo"),
        ("Hello", "```text\nHallo\n```", "Hallo"),
        ('"Hello"', "„Hallo“", "„Hallo“"),
        ("Translator: Ann", "Translator: Ann", "Translator: Ann"),
        ("'Hello'", "„Hallo“", "„Hallo“"),
        ("Yes or No", "„Ja“ oder „Nein“", "„Ja“ oder „Nein“"),
        ("Apologies, we are closed", "Sorry, wir haben zu", "Sorry, wir haben zu"),
        ("Hello", "<translation>Hal", None),
        ("Hello", "Hallo\n\nNote: this is informal.", None),
        ("Hello", "I'm sorry, but I can't help with that.", None),
        ("Hello", None, None),
    ],
)
def test_a_chat_models_chatter_is_never_proposed(stand_in, ask, source, answer, text):
    service = stand_in("openai")
    service.script = [Canned(200, openai_reply(answer))]
    assert ask(service.spec(), source)[0].text == text


@pytest.mark.parametrize(
    ("kind", "reply", "cause"),
    [
        ("openai", openai_reply("Hal", "length"), "cut off"),
        ("openai", openai_reply("Hallo", "content_filter"), "declined"),
        ("anthropic", anthropic_reply("Hal", "max_tokens"), "cut off"),
        ("anthropic", anthropic_reply("Hallo", "refusal"), "declined"),
    ],
)
def test_an_unfinished_answer_is_a_failure_and_still_costs(stand_in, ask, kind, reply, cause):
    service = stand_in(kind)
    service.script = [Canned(200, reply)]
    [output] = ask(service.spec(",input_price=1,output_price=1"), "Hello")
    assert (cause in output.failure, output.permanent, ask.usage[0].cost) == (True, True, Decimal("0.000082"))
