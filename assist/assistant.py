"""All the aids for one project, kept up to date with what its translators confirm."""

from collections import deque
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from assist import concordance
from assist.agreement import doubts
from assist.glossary import Glossary
from assist.memory import TEMPORARY_FILE, Memory
from assist.messages import Example, Help, Hint, Hit, MemoryMatch, Question, Reference
from assist.tokens import is_short

if TYPE_CHECKING:
    from assist.experience import Experience
    from assist.lexicon import Lexicon
    from assist.options import Options
    from assist.prediction import Predictor

MAX_MATCHES = 3
MAX_HITS = 30
_MIN_PREDICTING_PERCENT = 60
_MAX_LATTICE_CHARS = 50_000
_LEXICON_SAMPLE = 3000
_LEARNED_AT_ONCE = 3000
_OPEN_SEGMENTS = 32


class Assistant:
    """Not safe for several threads at once.

    What only prediction and options need is loaded and learned when they are first used, as it would fill an agent.
    """

    def __init__(self, reference: Reference, memory: Memory | None = None) -> None:
        """`memory` holds the reference's pairs, if they were too many to come with it."""
        languages = reference.source_lang, reference.target_lang
        self.glossary = Glossary(reference.glossary, *languages)
        self._suggested = lru_cache(1)(lambda terms: Glossary(terms, *languages))
        self._given = Memory(reference.memory) if reference.memory or memory is None else memory
        self._given_pairs = len(reference.memory) + len(reference.glossary)
        self._confirmed = Memory(path=TEMPORARY_FILE)
        self._places: dict[int, int] = {}
        self._digests: dict[int, int] = {}
        """Of each confirmed segment's texts."""
        self._unlearned = deque[Example](maxlen=_LEARNED_AT_ONCE)
        self._segment = lru_cache(_OPEN_SEGMENTS)(lambda source, outputs: _SegmentAids(self, source, outputs))

    @property
    def size(self) -> int:
        """How many pairs and terms it holds."""
        return self._given_pairs + len(self._places)

    def learn(self, examples: Sequence[Example]) -> None:
        news: dict[int, Example] = {}
        for example in examples:
            digest = hash((example.source, example.target)) if example.target else 0
            if digest != self._digests.get(example.segment, 0):
                self._digests[example.segment] = digest
                news.pop(example.segment, None)
                news[example.segment] = example
        if not news:
            return
        self._confirmed.remove(self._places.pop(segment) for segment in news if segment in self._places)
        confirmed = [example for example in news.values() if example.target]
        places = self._confirmed.add((example.source, example.target) for example in confirmed)
        self._places.update(zip((example.segment for example in confirmed), places, strict=True))
        self._unlearned += confirmed
        self._segment.cache_clear()

    def learned(self) -> tuple["Experience", "Lexicon"]:
        """What the memory and the confirmed segments teach."""
        experience, lexicon = self._learners
        while self._unlearned:
            example = self._unlearned.popleft()
            if is_short(example.source, example.target, example.mt):
                experience.learn(example.target, example.mt)
                lexicon.add(example.source, example.target)
        return experience, lexicon

    @cached_property
    def _learners(self) -> tuple["Experience", "Lexicon"]:
        from assist.experience import Experience
        from assist.lexicon import Lexicon

        lexicon = Lexicon()
        for source, target in self._given.sample(_LEXICON_SAMPLE):
            lexicon.add(source, target)
        return Experience(), lexicon

    def help(self, question: Question) -> Help:
        aids = self._segment(question.source, tuple(question.outputs))
        columns = aids.options.columns if question.options and aids.options else []
        marks = doubts(question.text, question.outputs) if question.marked else []
        suggested = self._suggested(tuple(question.suggested)).find(question.source) if question.suggested else []
        return Help(aids.matches, aids.terms, columns, [*marks], suggested)

    def hint(self, question: Question) -> Hint:
        aids = self._segment(question.source, tuple(question.outputs))
        hint = Hint(self.glossary.missing(aids.terms, question.text))
        if is_short(question.text):
            if question.prediction and question.cursor >= len(question.text):
                predictor = self._segment(question.source, (*question.outputs, *question.completions)).predictor
                hint.completion = predictor.complete(question.text) if predictor else ""
            if question.options and aids.options:
                hint.column = aids.options.column_at(question.text[: question.cursor])
        return hint

    def matches(self, source: str) -> list[MemoryMatch]:
        found = [
            match for memory in (self._confirmed, self._given) for match in memory.matches(source, most=MAX_MATCHES)
        ]
        return sorted(dict.fromkeys(found), key=lambda match: -match.percent)[:MAX_MATCHES]

    def search(self, query: str) -> list[Hit]:
        pairs = self._confirmed.search(query, MAX_HITS) + self._given.search(query, MAX_HITS)
        return [concordance.hit(query, *pair) for pair in list(dict.fromkeys(pairs))[:MAX_HITS]]


class _SegmentAids:
    def __init__(self, assistant: Assistant, source: str, outputs: Sequence[str]) -> None:
        self._assistant, self._source, self._outputs = assistant, source, outputs
        self.matches = assistant.matches(source)
        self.terms = assistant.glossary.find(source)

    @cached_property
    def predictor(self) -> "Predictor | None":
        from assist.prediction import Predictor

        matches = [m for m in self.matches if m.percent >= _MIN_PREDICTING_PERCENT and is_short(m.target)]
        size = sum(len(output.strip()) for output in self._outputs)
        if not 0 < size <= _MAX_LATTICE_CHARS or not is_short(self._source, *self._outputs):
            return None
        names = [*(target for term in self.terms for target in term.targets), *self._outputs, self._source]
        return Predictor(self._outputs, self._assistant.learned()[0], matches, names)

    @cached_property
    def options(self) -> "Options | None":
        from assist.options import Options

        if self.predictor is None or not self._source.strip():
            return None
        return Options(self._source, self.predictor, self._assistant.learned()[1], self.terms)
