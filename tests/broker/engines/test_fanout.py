import queue
import threading
import time
from contextlib import closing
from decimal import Decimal
from email.utils import formatdate

import pytest

from broker import fanout
from broker.breaker import FAILURES_TO_OPEN, FIRST_PAUSE_SECONDS
from broker.faults import Fault, ServiceError, with_retries
from broker.spec import EngineSpec
from broker.web import Client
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
