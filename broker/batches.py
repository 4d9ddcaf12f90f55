"""Packs sources into calls within an engine's limits, and turns its answers into checked outputs."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from broker.engines.base import Engine, Limits, Unusable
from broker.markup import Protected, protect
from broker.spec import EngineSpec
from postedit import icu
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


class Usage(NamedTuple):
    characters: int = 0
    """Sent to the engine, markers included, whether or not it answered."""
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


class Outgoing(NamedTuple):
    """A source as it goes to an engine. An ICU message goes branch by branch, or its wordings would run together."""

    source: str
    parts: list[Protected]

    @classmethod
    def of(cls, engine: type[Engine], source: str) -> "Outgoing":
        texts = [source] if engine.whole_messages else icu.take_apart(source)
        return cls(source, [protect(t, engine.markup, engine.fragile, always_marked=len(texts) > 1) for t in texts])

    @property
    def texts(self) -> list[str]:
        return [part.text for part in self.parts if self.sends(part)]

    @property
    def marked(self) -> bool:
        return self.parts[0].markup is not None

    def sends(self, part: Protected) -> bool:
        return len(self.parts) == 1 or has_words(part.source)


def batches(engine: type[Engine], sources: Iterable[str]) -> Iterator[list[Outgoing]]:
    """Plain texts travel apart from marked ones, so that no output depends on what it was batched with."""
    filling: dict[bool, tuple[list[Outgoing], int, int]] = {}
    for source in sources:
        sent = Outgoing.of(engine, source)
        count, size = len(sent.texts), size_of(sent, engine.limits)
        batch, texts, used = filling.get(sent.marked, ([], 0, 0))
        if batch and (texts + count > engine.limits.texts or used + size > engine.limits.size):
            yield batch
            batch, texts, used = [], 0, 0
        batch.append(sent)
        filling[sent.marked] = batch, texts + count, used + size
    yield from (batch for batch, _, _ in filling.values())


def size_of(sent: Outgoing, limits: Limits) -> int:
    if limits.unit == "JSON bytes":
        return sum(len(json.dumps(text)) + len(", ") for text in sent.texts)
    return sum(len(text.encode()) if limits.unit == "bytes" else len(text) for text in sent.texts)


def checked(engine: type[Engine], sent: Outgoing, answers: Iterator[str | Unusable], target_lang: str) -> Output:
    """The output for a source, from as many of the next answers as it has texts."""
    own = [next(answers) if sent.sends(part) else part.text for part in sent.parts]
    texts, damaged = [], False
    for part, answer in zip(sent.parts, own, strict=True):
        if isinstance(answer, Unusable):
            return Output(sent.source, None, answer.reason, permanent=True)
        text, hurt = part.restore(answer, escaped=engine.escapes_answer or not sent.sends(part))
        if sent.sends(part) and (not without_tags(text).strip() or (has_words(part.source) and not has_prose(text))):
            return Output(sent.source, None, "The answer was empty.", permanent=True)
        texts.append(text)
        damaged |= hurt
    whole = icu.put_together(sent.source, texts) if len(texts) > 1 else texts[0]
    return Output(sent.source, icu.with_categories_of(target_lang, whole), tags_damaged=damaged)


def estimated_cost(spec: EngineSpec, sources: Iterable[str]) -> Decimal:
    """What a spending cap should set aside: exact for prices by the character, generous for tokens."""
    return sum((cost_of(spec, Outgoing.of(spec.adapter, source)) for source in sources), Decimal(0))


def cost_of(spec: EngineSpec, sent: Outgoing) -> Decimal:
    costs = (spec.cost(len(text), *spec.adapter.most_tokens(text, spec.settings)) for text in sent.texts)
    return sum(costs, Decimal(0))
