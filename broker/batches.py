"""Measures sources against an engine's limits and prices, and turns its answers into checked outputs."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from broker.engines.base import Engine, Limits, Unusable
from broker.markup import Protected, protect
from broker.spec import EngineSpec
from postedit import icu
from postedit.context import NO_CONTEXT, Passage, SegmentContext
from postedit.tags import without_tags
from postedit.words import has_prose, has_words


class Output(NamedTuple):
    """Either `text` or `failure` is set."""

    source: str
    text: str | None
    failure: str | None = None
    permanent: bool = False
    """Whether asking again for this text is pointless."""
    tags_damaged: bool = False
    context: SegmentContext = NO_CONTEXT
    """What the engine was sent with the source."""

    @property
    def passage(self) -> Passage:
        return Passage(self.source, self.context)


class Usage(NamedTuple):
    characters: int = 0
    """Sent to the engine, markers and context included, whether or not it answered."""
    input_tokens: int = 0
    output_tokens: int = 0
    latency_ms: int = 0
    cost: Decimal = Decimal(0)


class Reply(NamedTuple):
    spec: EngineSpec
    source_lang: str
    target_lang: str
    outputs: list[Output]
    usage: Usage
    answered: bool = False
    """The engine works, whatever became of these texts."""
    trouble: str | None = None
    """What is wrong with the engine rather than with these texts. It quotes none."""


class Outgoing(NamedTuple):
    """A source as it goes to an engine. An ICU message goes branch by branch, or its wordings would run together."""

    source: str
    parts: list[Protected]
    context: SegmentContext
    added: list[str]
    """What the context adds to each of the texts."""

    @classmethod
    def of(cls, engine: type[Engine], passage: Passage) -> "Outgoing":
        source, context = passage
        texts = [source] if engine.whole_messages else icu.take_apart(source)
        parts = [protect(text, engine.markup, engine.fragile, always_marked=len(texts) > 1) for text in texts]
        sent = cls(source, parts, context, [])
        return sent._replace(added=[engine.added_by(context, text) for text in sent.texts]) if context else sent

    @property
    def passage(self) -> Passage:
        return Passage(self.source, self.context)

    @property
    def texts(self) -> list[str]:
        return [part.text for part in self.parts if self.sends(part)]

    @property
    def marked(self) -> bool:
        return self.parts[0].markup is not None

    def characters(self, *, with_context: bool = True) -> int:
        return sum(map(len, self.texts + self.added if with_context else self.texts))

    def failed(self, reason: str, permanent: bool = False) -> Output:
        return Output(self.source, None, reason, permanent, context=self.context)

    def sends(self, part: Protected) -> bool:
        return len(self.parts) == 1 or has_words(part.source)


def company_of(engine: type[Engine], sent: Outgoing) -> tuple[object, ...]:
    """Equal for sources that may share a call. Plain ones go apart, so that no output depends on its company."""
    return sent.marked, *(getattr(sent.context, field) for field in engine.context_per_call)


def size_of(texts: list[str], limits: Limits) -> int:
    if limits.unit == "JSON bytes":
        return sum(len(json.dumps(text)) + len(", ") for text in texts)
    return sum(len(text.encode()) if limits.unit == "bytes" else len(text) for text in texts)


def checked(engine: type[Engine], sent: Outgoing, answers: Iterator[str | Unusable], target_lang: str) -> Output:
    """The output for a source, from as many of the next answers as it has texts."""
    own = [next(answers) if sent.sends(part) else part.text for part in sent.parts]
    texts, damaged = [], False
    for part, answer in zip(sent.parts, own, strict=True):
        if isinstance(answer, Unusable):
            return sent.failed(answer.reason, permanent=True)
        text, hurt = part.restore(answer, escaped=engine.escapes_answer or not sent.sends(part))
        if sent.sends(part) and (not without_tags(text).strip() or (has_words(part.source) and not has_prose(text))):
            return sent.failed("The answer was empty.", permanent=True)
        texts.append(text)
        damaged |= hurt
    whole = icu.put_together(sent.source, texts) if len(texts) > 1 else texts[0]
    return Output(sent.source, icu.with_categories_of(target_lang, whole), tags_damaged=damaged, context=sent.context)


def estimated_cost(spec: EngineSpec, sources: Iterable[str | Passage]) -> Decimal:
    """What a spending cap should set aside: exact for prices by the character, generous for tokens."""
    return sum((_estimate(spec, source) for source in sources), Decimal(0))


@lru_cache(maxsize=1024)  # a server weighs each segment against its cap more than once
def _estimate(spec: EngineSpec, source: str | Passage) -> Decimal:
    return cost_of(spec, Outgoing.of(spec.adapter, spec.passage(source)))


def cost_of(spec: EngineSpec, sent: Outgoing) -> Decimal:
    costs = (spec.cost(len(text), *spec.adapter.most_tokens(text, spec.settings)) for text in sent.texts)
    added = "".join(sent.added) if spec.adapter.bills_context else ""
    return sum(costs, spec.cost(len(added), input_tokens=len(added.encode())))  # a token is at least a byte
