"""Has engines translate a sample in rounds, and asks for nothing that has been answered before."""

import hashlib
import queue
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

import msgspec
from msgspec import Struct

from broker.batches import estimated_cost
from broker.fanout import FanOut, Reply
from broker.spec import EngineSpec
from postedit.checks.code import is_damaged
from postedit.context import Passage
from reports.shortlist.sampling import Sample

_ALONE = 5
"""The first sentences go one at a time, as a waiting translator's would. Latency is measured on these."""
_ROUND = 50
"""Sentences. It bounds what is under way when a run is stopped."""
_WAKING_SECONDS = 1

Round = dict[EngineSpec, list[Passage]]


class Answer(Struct, frozen=True, omit_defaults=True):
    """Either `text` or `failure` is set."""

    text: str | None = None
    failure: str | None = None
    permanent: bool = False
    tags_damaged: bool = False
    input_tokens: float = 0
    output_tokens: float = 0
    """Its part of its call's."""
    alone_ms: int | None = None
    """The latency, if its call held nothing else."""

    @property
    def settled(self) -> bool:
        return self.text is not None or self.permanent


_NO_ROW = Answer(failure="Its table of outputs has no row for that.", permanent=True)


class EngineCost(Struct):
    engine: str
    destination: str
    hosted: bool
    sentences: int
    """Still to be translated."""
    most: float | None
    """What those can cost: exact for a price by the character, generous for tokens. None without a price."""


class Asking:
    """A sample, its engines and their answers so far, by `key`."""

    def __init__(self, sample: Sample, specs: Sequence[EngineSpec]) -> None:
        self.sample, self.specs, self.answers = sample, specs, dict[str, Answer]()
        self._passages = {spec: [spec.passage(sentence.passage) for sentence in sample.sentences] for spec in specs}
        self._keys = {spec: [self.key(spec, passage) for passage in self._passages[spec]] for spec in specs}

    def key(self, spec: EngineSpec, passage: Passage) -> str:
        """Equal for requests whose answers can stand in for each other."""
        asked = spec.fingerprint, self.sample.source_lang, self.sample.target_lang, passage.source, passage.context.key
        return hashlib.sha256(msgspec.json.encode(asked)).hexdigest()[:32]

    @property
    def keys(self) -> set[str]:
        return set().union(*self._keys.values())

    def answers_of(self, spec: EngineSpec) -> list[Answer]:
        """For each sentence. One that has not been asked for is empty."""
        return [self.answers.get(key, Answer()) for key in self._keys[spec]]

    def supply(self, spec: EngineSpec, outputs: Mapping[str, str]) -> None:
        """Take an engine's answers from a table of its outputs, by source, so that it is never asked."""
        for (source, _), key in zip(self._passages[spec], self._keys[spec], strict=True):
            text = outputs.get(source)
            self.answers[key] = Answer(text, tags_damaged=is_damaged(source, text)) if text else _NO_ROW

    def owed(self, sentences: slice = slice(None)) -> Round:
        """What is still to be asked. Of two names for one engine, only the first is."""
        distinct = {spec.fingerprint: spec for spec in reversed(self.specs)}
        owed = {}
        for spec in reversed(distinct.values()):
            asked = zip(self._passages[spec][sentences], self._keys[spec][sentences], strict=True)
            owed[spec] = [passage for passage, key in asked if not self.answers.get(key, Answer()).settled]
        return {spec: passages for spec, passages in owed.items() if passages}

    def costs(self) -> list[EngineCost]:
        owed, costs = self.owed(), []
        for spec in self.specs:
            passages = owed.get(spec, [])
            most = float(estimated_cost(spec, passages)) if spec.priced else None
            costs.append(EngineCost(spec.name, spec.destination, spec.hosted, len(passages), most))
        return costs

    def rounds(self) -> Iterator[Round]:
        """All engines get each sentence in the same round, so a run that stops early can still be ranked."""
        starts = [*range(_ALONE), *range(_ALONE, len(self.sample.sentences) + _ROUND, _ROUND)]
        return filter(None, map(self.owed, map(slice, starts, starts[1:])))

    def ask(self, fanout: FanOut, owed: Round, keep: Callable[[Reply, Mapping[str, Answer]], None]) -> Iterator[int]:
        """Send a round, and yield how many more have been answered, at least once a second until all have been.

        `keep` stores a reply's answers, on the engine's thread, so that it still runs if this one is interrupted.
        """
        arrived = queue.SimpleQueue[dict[str, Answer] | Exception]()

        def take(reply: Reply) -> None:
            try:
                answers = self._answers_in(reply)
                # A refusal is free, and may be the key's fault, so the next run asks again.
                unsettled = {key: msgspec.structs.replace(it, permanent=False) for key, it in answers.items()}
                keep(reply, answers if reply.answered else unsettled)
                arrived.put(answers)
            except Exception as error:  # to go on would be to pay for answers that cannot be kept
                arrived.put(error)

        for spec, passages in owed.items():
            fanout.submit(spec, passages, self.sample.source_lang, self.sample.target_lang, take)
        waiting = size_of(owed)
        while waiting:
            answers: dict[str, Answer] | Exception = {}
            with suppress(queue.Empty):
                answers = arrived.get(timeout=_WAKING_SECONDS)
            if isinstance(answers, Exception):
                raise answers
            self.answers |= answers
            waiting -= len(answers)
            yield len(answers)

    def _answers_in(self, reply: Reply) -> dict[str, Answer]:
        usage, count = reply.usage, len(reply.outputs)
        return {
            self.key(reply.spec, output.passage): Answer(
                output.text,
                output.failure,
                output.permanent,
                output.tags_damaged,
                usage.input_tokens / count,
                usage.output_tokens / count,
                usage.latency_ms if count == 1 and output.text is not None else None,
            )
            for output in reply.outputs
        }


def size_of(owed: Round) -> int:
    return sum(map(len, owed.values()))


def most_cost(owed: Round) -> Decimal:
    return sum((estimated_cost(spec, passages) for spec, passages in owed.items()), Decimal(0))
