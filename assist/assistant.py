"""All the aids for one project, kept up to date with what its translators confirm."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import islice

from assist import concordance
from assist.agreement import doubts
from assist.experience import Experience
from assist.glossary import Glossary
from assist.lexicon import Lexicon
from assist.memory import Memory
from assist.messages import Example, Help, Hint, Hit, MemoryMatch, Question, Reference
from assist.options import Options
from assist.prediction import Predictor, is_short

MAX_MATCHES = 3
MAX_HITS = 30
_MIN_PREDICTING_PERCENT = 60
_MAX_LATTICE_CHARS = 50_000
_LEXICON_SAMPLE = 3000
_LEARNED_AT_ONCE = 3000
_RECENT_PAIRS = 300
_OPEN_SEGMENTS = 32

Pair = tuple[str, str]


class _Shelf:
    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self.memory = Memory(pairs)
        self.concordance = concordance.Concordance(self.memory.pairs)


class Assistant:
    """Not safe for several threads at once."""

    def __init__(self, reference: Reference) -> None:
        self.glossary = Glossary(reference.glossary, reference.source_lang, reference.target_lang)
        self.experience, self.lexicon = Experience(), Lexicon()
        for source, target in reference.memory[:: len(reference.memory) // _LEXICON_SAMPLE + 1]:
            self.lexicon.add(source, target)
        self._confirmed: dict[int, Pair] = {}
        self._recent: list[Pair] = []
        # Indexes cannot grow, so the newest pairs have a small one that is quick to make again.
        self._shelves = [_Shelf(), _Shelf(), _Shelf(reference.memory)]
        self._segment = lru_cache(_OPEN_SEGMENTS)(lambda source, outputs: _SegmentAids(self, source, outputs))

    def learn(self, examples: Sequence[Example]) -> None:
        news = [e for e in examples if self._confirmed.get(e.segment, (e.source, "")) != (e.source, e.target)]
        if not news:
            return
        replaced = any(example.segment in self._confirmed for example in news)
        for example in news:
            self._confirmed.pop(example.segment, None)
            if example.target:
                self._confirmed[example.segment] = example.source, example.target
                self._recent.append((example.source, example.target))
        for example in news[-_LEARNED_AT_ONCE:]:
            if example.target and is_short(example.source, example.target, example.mt):
                self.experience.learn(example.target, example.mt)
                self.lexicon.add(example.source, example.target)
        if replaced or len(self._recent) > _RECENT_PAIRS:
            self._shelves[1], self._recent = _Shelf(self._confirmed.values()), []
        self._shelves[0] = _Shelf(self._recent)
        self._segment.cache_clear()

    def help(self, question: Question) -> Help:
        aids = self._segment(question.source, tuple(question.outputs))
        columns = aids.options.columns if question.options and aids.options else []
        marks = doubts(question.text, question.outputs) if question.marked else []
        return Help(aids.matches, aids.terms, columns, [*marks])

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
        found = [match for shelf in self._shelves for match in shelf.memory.matches(source, most=MAX_MATCHES)]
        return sorted(dict.fromkeys(found), key=lambda match: -match.percent)[:MAX_MATCHES]

    def search(self, query: str) -> list[Hit]:
        pairs = islice((pair for shelf in self._shelves for pair in shelf.concordance.search(query)), MAX_HITS)
        return [concordance.hit(query, *pair) for pair in dict.fromkeys(pairs)]


class _SegmentAids:
    def __init__(self, assistant: Assistant, source: str, outputs: Sequence[str]) -> None:
        self._assistant, self._source, self._outputs = assistant, source, outputs
        self.matches = assistant.matches(source)
        self.terms = assistant.glossary.find(source)

    @cached_property
    def predictor(self) -> Predictor | None:
        matches = [m for m in self.matches if m.percent >= _MIN_PREDICTING_PERCENT and is_short(m.target)]
        size = sum(len(output.strip()) for output in self._outputs)
        if not 0 < size <= _MAX_LATTICE_CHARS or not is_short(self._source, *self._outputs):
            return None
        names = [*(target for term in self.terms for target in term.targets), *self._outputs, self._source]
        return Predictor(self._outputs, self._assistant.experience, matches, names)

    @cached_property
    def options(self) -> Options | None:
        if self.predictor is None or not self._source.strip():
            return None
        return Options(self._source, self.predictor, self._assistant.lexicon, self.terms)
