"""What every adapter for an HTTP service must do."""

import threading
from decimal import Decimal

import pytest

from broker.engines import adapter, kinds
from broker.engines.service import Service
from broker.faults import ATTEMPTS, Fault
from broker.spec import EngineSpec
from postedit.tags import coded
from tests.broker.engines.stand_ins import KEY, SERVICES, Canned


@pytest.fixture(params=SERVICES)
def service(request, stand_in):
    return stand_in(request.param)


def test_every_service_has_a_stand_in():
    assert {kind for kind in kinds() if issubclass(adapter(kind), Service)} == set(SERVICES)


def test_translates_and_counts_the_cost(service, ask):
    by_tokens = service.kind in ("openai", "anthropic")
    [output] = ask(service.spec(",input_price=2,output_price=10" if by_tokens else ",price=20"), " The größte house.\n")
    assert (output.text, output.tags_damaged) == (" THE GRÖSSTE HOUSE.\n", False)
    [usage] = ask.usage
    assert usage.characters == 17
    billed = 18 if service.kind in ("deepl", "modernmt") else 17  # these stand-ins state a count of their own
    assert usage.cost == Decimal(70 * 2 + 12 * 10 if by_tokens else billed * 20) / 10**6


def test_keeps_to_the_number_of_texts_in_a_call(service, ask):
    sources = [f"line {number}" for number in range(2 * service.service.most_texts + 1)]
    assert [output.text for output in ask(service.spec(), *sources)] == [source.upper() for source in sources]
    assert len(service.calls) == 3


def test_keeps_to_the_size_of_a_call(service, ask):
    sources = [f"{number} {'語' * 1300}" for number in range(45 if service.service.most_texts > 1 else 2)]
    assert [output.text for output in ask(service.spec(), *sources)] == sources
    assert sorted(service.received) == sorted(sources), "no call was refused and repeated"


def test_a_text_over_the_limit_fails_alone_and_is_not_sent(service, ask):
    short, long = ask(service.spec(), "short", "word " * 30_000)
    assert (short.text, long.permanent, service.received) == ("SHORT", True, ["short"])
    assert "longer than the engine's limit" in long.failure


def test_answers_that_overtake_each_other_reach_their_own_sources(service, fan_out):
    sources = [f"line {number}" for number in range(service.service.most_texts + 1)]
    overtaken, done, replies = threading.Event(), threading.Semaphore(0), []
    service.before = lambda texts: overtaken.wait(20) and None if "line 0" in texts else None

    def on_reply(reply):
        replies.append(reply)
        overtaken.set()
        done.release()

    fan_out.submit(EngineSpec.parse(service.spec()), sources, "en", "de", on_reply)
    assert done.acquire(timeout=20) and done.acquire(timeout=20)
    assert replies[0].outputs[0].source == sources[-1]
    assert {o.source: o.text for reply in replies for o in reply.outputs} == {s: s.upper() for s in sources}


@pytest.mark.parametrize("kind", [kind for kind, service in SERVICES.items() if service.most_texts > 1])
def test_an_answer_that_skips_a_text_gives_no_proposal_at_all(kind, stand_in, ask):
    service = stand_in(kind)
    service.script = [Canned(200, service.service.reply(["ONE", "THREE"]))]
    assert [output.text for output in ask(service.spec(), "one", "two", "three")] == [None] * 3


def test_tags_placeholders_and_entities_come_back_as_they_were(service, ask):
    expected = {
        "r&d says a < b, 3*4 and it's <b>": "R&D SAYS A < B, 3*4 AND IT'S <B>",
        "⟦1⟧a⟦2⟧b⟦/2⟧⟦/1⟧ & ⟦3/⟧ <c>": "⟦1⟧A⟦2⟧B⟦/2⟧⟦/1⟧ & ⟦3/⟧ <C>",
        "⟦1⟧a⟦2⟧b⟦/1⟧c⟦/2⟧ d⟦/7⟧": "⟦1⟧A⟦2⟧B⟦/1⟧C⟦/2⟧ D⟦/7⟧",
        "hi {name}, %1$s of %d <x1/> </span>": "HI {name}, %1$s OF %d",
        "type &#38; in ⟦1⟧bold⟦/1⟧": "TYPE &#38; IN ⟦1⟧BOLD⟦/1⟧",
        "type &#38; here": "TYPE &#38; HERE",
    }
    for output, (source, text) in zip(ask(service.spec(), *map(coded, expected)), expected.items(), strict=True):
        assert output.text.startswith(coded(text)), output
        assert (output.text.lower(), output.tags_damaged) == (coded(source), False)


def test_a_lost_tag_is_reported(service, ask):
    service.translate = lambda text, marked: "KEIN TAG"
    [output] = ask(service.spec(), coded("a ⟦1⟧b⟦/1⟧"))
    assert (output.text, output.tags_damaged) == ("KEIN TAG", True)


@pytest.mark.parametrize("answer", ["", " \n", "."])
def test_an_empty_answer_is_a_failure(service, ask, answer):
    service.translate = lambda text, marked: answer
    assert ask(service.spec(), "hello")[0].failure == "The answer was empty."


def test_retries_when_asked_to_slow_down_and_after_an_outage(service, ask):
    service.script = [service.service.errors["busy"], Canned(429), Canned(503, b"<html>")]
    assert ask(service.spec(), "hello")[0].text == "HELLO"
    assert [usage.characters for usage in ask.usage] == [5]


def test_gives_up_on_a_lasting_outage(service, ask):
    service.before = lambda texts: Canned(500)
    [output] = ask(service.spec(), "hello")
    assert (output.failure.startswith(Fault.DOWN.value), output.permanent) == (True, False)
    assert len(service.calls) == ATTEMPTS


@pytest.mark.parametrize(("error", "fault"), [("quota", Fault.QUOTA), ("key", Fault.KEY)])
def test_a_spent_quota_or_a_bad_key_pauses_the_engine(service, ask, fan_out, error, fault):
    service.script = [service.service.errors[error]]
    for output in ask(service.spec(), "one") + ask(service.spec(), "two"):
        assert (output.failure.startswith(fault.value), output.permanent) == (True, False)
        assert KEY[:8] not in output.failure
    assert (len(service.calls), fan_out.available(EngineSpec.parse(service.spec()))) == (1, False)


@pytest.mark.parametrize("kind", [kind for kind, service in SERVICES.items() if "language" in service.errors])
def test_a_missing_pair_pauses_only_that_pair(kind, stand_in, ask):
    service = stand_in(kind)
    service.script = [service.service.errors["language"]]
    assert ask(service.spec(), "one")[0].failure.startswith(Fault.LANGUAGE.value)
    assert ask(service.spec(), "two")[0].failure.startswith(Fault.LANGUAGE.value)
    assert ask(service.spec(), "three", pair=("en", "fr"))[0].text == "THREE"


def test_a_time_out_is_not_retried(service, ask):
    service.before = service.hang
    assert ask(service.spec(",timeout=0.2"), "hello")[0].failure.startswith(Fault.TIMEOUT.value)
    assert len(service.calls) <= 1


@pytest.mark.parametrize("body", [b"<html>Welcome</html>", b"", b'{"data": [', b"\xff\xfe\xfd", {}, [], [[]], None, 7])
def test_a_malformed_answer_is_a_failure(service, ask, body):
    service.script = [Canned(200, body)]
    [output] = ask(service.spec(), "hello")
    assert (output.failure.startswith(Fault.MALFORMED.value), output.permanent) == (True, False)


def test_a_key_that_the_service_repeats_is_struck_out(service, ask, caplog):
    service.script = [Canned(409, {"error": {"message": f"Conflict for {KEY}."}})]
    [output] = ask(service.spec(), "hello")
    assert "Conflict for [key]." in output.failure
    assert KEY not in caplog.text
