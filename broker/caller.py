"""Calls one engine under the broker's policy: retries, the breaker, checks and the count of what was used."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal

from broker.batches import Outgoing, Reply, Usage, checked, cost_of, size_of
from broker.breaker import REJECTIONS_TO_OPEN, Breaker, Rejections, cause_of
from broker.engines.base import Engine, Request, Result, Unusable
from broker.faults import Fault, ServiceError, with_retries
from broker.spec import EngineSpec
from postedit.context import SegmentContext
from postedit.tags import without_tags

STOPPING = "The server is stopping."

log = logging.getLogger(__name__)


class Caller:
    def __init__(self, spec: EngineSpec, closing: threading.Event, clock: Callable[[], float]) -> None:
        self.spec, self._breaker = spec, Breaker(clock)
        # A pair that the engine lacks must not pause it for projects in other languages.
        self._pair_breakers = defaultdict[tuple[str, str], Breaker](lambda: Breaker(clock))
        self._rejections = defaultdict[tuple[str, str], Rejections](Rejections)
        self._closing, self._starting = closing, threading.Lock()
        self._engine: Engine | None = None
        self._calls = threading.Semaphore(int(spec.settings["concurrency"]))

    def replies(self, batch: list[Outgoing], pair: tuple[str, str]) -> Iterator[Reply]:
        """One reply for each call that it takes. Together they answer every text once."""
        reply, rejection = self._reply(batch, pair)
        if rejection is None:
            yield reply
        elif len(batch) == 1:
            yield self._judged(reply, rejection)
        else:
            by_passage = {sent.passage: sent for sent in batch}
            for part in self._sorted_out(batch, pair, rejection):
                # What is never sent again has still left once, in the whole.
                left = part.usage.characters or sum(by_passage[each.passage].characters() for each in part.outputs)
                yield part._replace(usage=part.usage._replace(characters=left))

    def failure(self, batch: list[Outgoing], pair: tuple[str, str], reason: str, permanent: bool = False) -> Reply:
        return Reply(self.spec, *pair, [text.failed(reason, permanent) for text in batch], Usage())

    def continuations(self, source: str, prefix: str, pair: tuple[str, str], count: int) -> list[str]:
        if not self.trouble(pair):
            with suppress(ServiceError):  # the engine's next translation reports it
                request = self._request([without_tags(source)], pair, marked=False)
                return self._started().continuations(request, without_tags(prefix), count)
        return []

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    def trouble(self, pair: tuple[str, str] | None) -> str | None:
        return self._breaker.trouble() or (self._pair_breakers[pair].trouble() if pair else None)

    def holds_back(self, pair: tuple[str, str]) -> bool:
        return self._closing.is_set() or self.trouble(pair) is not None

    def resume(self) -> None:
        for breaker in (self._breaker, *self._pair_breakers.values()):
            breaker.reset()

    def _sorted_out(self, batch: list[Outgoing], pair: tuple[str, str], rejection: ServiceError) -> Iterator[Reply]:
        """After a whole batch was rejected: try a few of its texts alone, and if one is answered, find the bad ones."""
        step = max(1, len(batch) // REJECTIONS_TO_OPEN)
        rest = [sent for start in range(step) for sent in batch[start::step]]  # neighbours may fail alike
        rest.sort(key=lambda sent: sent.passage in self._rejections[pair])
        rejected: list[tuple[Reply, ServiceError]] = []
        while rest and len(rejected) < REJECTIONS_TO_OPEN:
            reply, error = self._reply([rest.pop(0)], pair)
            if error:
                rejected.append((reply, error))
                continue
            yield reply
            if reply.trouble:
                break
            if reply.answered:
                yield from (_for_good(earlier) for earlier, _ in rejected)
                yield from self._halved(rest, pair)
                return
        yield from (self._judged(*each) for each in rejected)
        if rest:
            yield self.failure(rest, pair, str(rejection))

    def _halved(self, batch: list[Outgoing], pair: tuple[str, str]) -> Iterator[Reply]:
        """Halve again whatever is rejected, so that each bad text fails alone."""
        for half in filter(None, (batch[: len(batch) // 2], batch[len(batch) // 2 :])):
            reply, rejection = self._reply(half, pair)
            if rejection and len(half) > 1:
                yield from self._halved(half, pair)
            else:
                yield _for_good(reply) if rejection else reply

    def _judged(self, reply: Reply, rejection: ServiceError) -> Reply:
        """The rejection of one text, laid to the text or to the settings."""
        pair = reply.source_lang, reply.target_lang
        blame = self._rejections[pair].blame(reply.outputs[0].passage)
        if blame != "settings":
            return _for_good(reply) if blame == "text" else reply
        status = f" (HTTP {rejection.status})" if rejection.status else ""
        error = ServiceError(Fault.SETUP, f"The service rejects every text{status}. Check the key and the settings.")
        self._pair_breakers[pair].failed(error)
        return reply._replace(trouble=cause_of(error))

    def _reply(self, batch: list[Outgoing], pair: tuple[str, str]) -> tuple[Reply, ServiceError | None]:
        """Of one call at most, and the error if the service rejected it."""
        limits = self.spec.adapter.limits
        if self._closing.is_set():
            return self.failure(batch, pair, STOPPING), None
        if trouble := self.trouble(pair):
            return self.failure(batch, pair, trouble)._replace(trouble=trouble), None
        if size_of(batch[0].texts, limits) > limits.size:
            reason = f"The segment is longer than the engine's limit of {limits.size:,} {limits.unit}."
            return self.failure(batch, pair, reason, permanent=True), None
        return self._call(batch, pair)

    def _call(self, batch: list[Outgoing], pair: tuple[str, str]) -> tuple[Reply, ServiceError | None]:
        texts = [text for outgoing in batch for text in outgoing.texts]
        contexts = [outgoing.context for outgoing in batch for _ in outgoing.texts]
        characters, sent, latency_ms = sum(outgoing.characters() for outgoing in batch), 0, 0

        def attempt() -> Result:
            nonlocal sent, latency_ms
            engine = self._started()
            most = engine.limits.texts  # only a message with many branches has more
            chunks = [slice(first, first + most) for first in range(0, len(texts), most)]
            start, sent_before, sent = time.perf_counter(), sent, characters
            try:
                requests = ((self._request(texts[at], pair, marked=batch[0].marked), contexts[at]) for at in chunks)
                return _joined([_translated(engine, *request) for request in requests])
            except ServiceError as error:
                sent = sent_before if error.fault is Fault.UNREACHABLE else sent
                raise
            finally:
                latency_ms = round(1000 * (time.perf_counter() - start))

        try:
            with self._calls:
                result = with_retries(attempt, self._closing.wait)
        except Exception as raised:
            error = self._explained(raised)
        else:
            self._breaker.succeeded()
            self._pair_breakers[pair].succeeded()
            self._rejections[pair].answered()
            billed = result.billed_characters
            if billed is None:
                billed = sum(outgoing.characters(with_context=self.spec.adapter.bills_context) for outgoing in batch)
            cost = self.spec.cost(billed, result.input_tokens, result.output_tokens)
            answers = iter(result.texts)
            outputs = [checked(self.spec.adapter, outgoing, answers, pair[1]) for outgoing in batch]
            usage = Usage(characters, result.input_tokens, result.output_tokens, latency_ms, cost)
            return Reply(self.spec, *pair, outputs, usage, answered=True), None

        # Work whose answer we missed or could not read has probably been billed.
        billable = batch if sent and error.fault in (Fault.TIMEOUT, Fault.MALFORMED) else []
        usage = Usage(sent, 0, 0, latency_ms, sum((cost_of(self.spec, text) for text in billable), Decimal(0)))
        reply = self.failure(batch, pair, str(error))._replace(usage=usage)
        if error.fault is Fault.REJECTED:
            return reply, error
        (self._pair_breakers[pair] if error.fault is Fault.LANGUAGE else self._breaker).failed(error)
        return reply._replace(trouble=cause_of(error)), None

    def _request(self, texts: list[str], pair: tuple[str, str], *, marked: bool) -> Request:
        return Request(texts, *self.spec.languages(*pair), marked)

    def _started(self) -> Engine:
        with self._starting:
            self._engine = self._engine or self.spec.adapter(self.spec.settings)
            return self._engine

    def _explained(self, error: Exception) -> ServiceError:
        if isinstance(error, ServiceError):
            return error
        # Only the type is logged: an adapter's message may quote a key or a client's text.
        log.warning("The adapter of engine %s raised %s.", self.spec.name, type(error).__name__)
        return ServiceError(Fault.MALFORMED, f"It is not what an engine of kind {self.spec.kind} sends.")


def _for_good(reply: Reply) -> Reply:
    return reply._replace(outputs=[output._replace(permanent=True) for output in reply.outputs])


def _translated(engine: Engine, request: Request, contexts: list[SegmentContext]) -> Result:
    result = engine.translate_in_context(request, contexts) if any(contexts) else engine.translate(request)
    return _verified(result, len(request.texts))


def _joined(results: list[Result]) -> Result:
    billed = [result.billed_characters for result in results if result.billed_characters is not None]
    return Result(
        [text for result in results for text in result.texts],
        sum(billed) if billed else None,
        sum(result.input_tokens for result in results),
        sum(result.output_tokens for result in results),
    )


def _verified(result: Result, texts: int) -> Result:
    if not isinstance(result.texts, list | tuple) or not all(isinstance(text, str | Unusable) for text in result.texts):
        raise ServiceError(Fault.MALFORMED, "It holds something other than a list of texts.")
    if len(result.texts) != texts:
        raise ServiceError(Fault.MALFORMED, f"It holds {len(result.texts)} translations for {texts} texts.")
    counts = (result.billed_characters or 0, result.input_tokens, result.output_tokens)
    if not all(isinstance(count, int) and 0 <= count < 2**31 for count in counts):
        raise ServiceError(Fault.MALFORMED, "Its count of characters or tokens is not a possible one.")
    return result
