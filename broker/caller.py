"""Calls one engine under the broker's policy: retries, the breaker, checks and the count of what was used."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal

from broker.batches import Outgoing, Reply, Usage, checked, cost_of, size_of
from broker.breaker import Breaker
from broker.engines.base import Engine, Request, Result, Unusable
from broker.faults import Fault, ServiceError, with_retries
from broker.spec import EngineSpec
from postedit.context import SegmentContext
from postedit.tags import without_tags

log = logging.getLogger(__name__)


class Caller:
    def __init__(self, spec: EngineSpec, closing: threading.Event, clock: Callable[[], float]) -> None:
        self.spec, self._breaker = spec, Breaker(clock)
        # A pair that the engine lacks must not pause it for projects in other languages.
        self._pair_breakers = defaultdict[tuple[str, str], Breaker](lambda: Breaker(clock))
        self._closing, self._starting = closing, threading.Lock()
        self._engine: Engine | None = None

    def replies(self, batch: list[Outgoing], pair: tuple[str, str]) -> Iterator[Reply]:
        """One reply for each call that it takes. Together they answer every text once."""
        limits = self.spec.adapter.limits
        if trouble := "The server is stopping." if self._closing.is_set() else self.trouble(pair):
            yield self._failure(batch, pair, trouble)
        elif size_of(batch[0].texts, limits) > limits.size:
            reason = f"The segment is longer than the engine's limit of {limits.size:,} {limits.unit}."
            yield self._failure(batch, pair, reason, permanent=True)
        else:
            yield from self._call(batch, pair)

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

    def _call(self, batch: list[Outgoing], pair: tuple[str, str]) -> Iterator[Reply]:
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
            result = with_retries(attempt, self._closing.wait)
        except Exception as raised:
            error = self._explained(raised)
        else:
            self._breaker.succeeded()
            billed = result.billed_characters
            if billed is None:
                billed = sum(outgoing.characters(with_context=self.spec.adapter.bills_context) for outgoing in batch)
            cost = self.spec.cost(billed, result.input_tokens, result.output_tokens)
            answers = iter(result.texts)
            outputs = [checked(self.spec.adapter, outgoing, answers, pair[1]) for outgoing in batch]
            usage = Usage(characters, result.input_tokens, result.output_tokens, latency_ms, cost)
            yield Reply(self.spec, *pair, outputs, usage)
            return

        if error.fault is Fault.REJECTED and len(batch) > 1:  # halve it, so that one bad text fails alone
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                for reply in self.replies(half, pair):
                    # A half that is never sent again has still left once, in the whole.
                    sent = reply.usage.characters or sum(len(output.source) for output in reply.outputs)
                    yield reply._replace(usage=reply.usage._replace(characters=sent))
            return
        if error.fault is not Fault.REJECTED:
            (self._pair_breakers[pair] if error.fault is Fault.LANGUAGE else self._breaker).failed(error)
        # Work whose answer we missed or could not read has probably been billed.
        billable = batch if sent and error.fault in (Fault.TIMEOUT, Fault.MALFORMED) else []
        usage = Usage(sent, 0, 0, latency_ms, sum((cost_of(self.spec, text) for text in billable), Decimal(0)))
        yield self._failure(batch, pair, str(error), permanent=error.fault is Fault.REJECTED)._replace(usage=usage)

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

    def _failure(self, batch: list[Outgoing], pair: tuple[str, str], reason: str, permanent: bool = False) -> Reply:
        return Reply(self.spec, *pair, [text.failed(reason, permanent) for text in batch], Usage())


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
