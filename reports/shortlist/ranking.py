"""Turns the engines' answers into a shortlist."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median_high

import numpy as np

from assist.glossary import Glossary
from broker.batches import estimated_cost
from broker.spec import EngineSpec
from broker.variants import family_of
from postedit.inline_code import find_code
from postedit.tags import TAG
from reports.output.tables import counted, listed
from reports.shortlist.asking import Answer, Asking
from reports.shortlist.findings import Ranked, Shortlist
from reports.shortlist.keeping import Scoring
from reports.shortlist.sampling import Sample, Sentence
from reports.stats.bootstrap import MIN_SEGMENTS
from reports.stats.rare_events import share
from reports.terms import term_hits

FLATTERY = (
    "An engine that was trained on this memory is flattered here, and so is one whose output was post-edited into it. "
    "Use translations that no engine has seen or shaped."
)
_NOT_RANKED = "It translated too little of the sample to be ranked, so it is not ruled out."


def shortlist_of(asking: Asking) -> Shortlist:
    sample, answers = asking.sample, {spec.name: asking.answers_of(spec) for spec in asking.specs}
    compared, places = _comparable(answers)
    sentences, rows, yardstick = [sample.sentences[place] for place in places], {}, None
    if compared:
        outputs = {name: [answers[name][place].text or "" for place in places] for name in compared}
        scoring = Scoring(sentences, outputs, {spec.name: family_of(spec) for spec in asking.specs})
        rows, yardstick = {name: scoring.ranked(name) for name in scoring.best_first}, scoring.yardstick
    for spec in asking.specs:
        row = rows.setdefault(spec.name, Ranked(engine=spec.name, reason=_NOT_RANKED))
        _describe(row, spec, sample, answers[spec.name])
    shortlist = Shortlist(
        source_lang=sample.source_lang,
        target_lang=sample.target_lang,
        units=sample.units,
        sampled=len(sample.sentences),
        segments=len(sentences),
        words=sum(sentence.words for sentence in sentences),
        yardstick=yardstick,
        engines=list(rows.values()),
        warnings=[],
    )
    shortlist.warnings = _warnings(shortlist, unfinished=bool(asking.owed()))
    return shortlist


def _comparable(answers: Mapping[str, Sequence[Answer]]) -> tuple[list[str], list[int]]:
    """The engines to rank, and the sentences that all of them translated. No engine may cost the rest half of those."""
    done = {name: {place for place, answer in enumerate(own) if answer.text} for name, own in answers.items()}
    compared, common = [], max(done.values(), key=len)
    least = max(len(common) / 2, 1)
    for name in sorted(done, key=lambda name: -len(done[name])):
        if len(common & done[name]) >= least:
            compared.append(name)
            common = common & done[name]
    return compared, sorted(common)


def _describe(row: Ranked, spec: EngineSpec, sample: Sample, answers: Sequence[Answer]) -> None:
    """Fill in the figures that have no part in the ranking."""
    done = [(sentence, answer) for sentence, answer in zip(sample.sentences, answers, strict=True) if answer.text]
    failures = Counter(answer.failure for answer in answers if answer.failure)
    row.translated, row.failure = len(done), max(failures, key=failures.__getitem__, default=None)
    glossary = Glossary((), sample.source_lang, sample.target_lang)
    row.term_hits = term_hits((glossary, sentence.terms, answer.text or "") for sentence, answer in done)
    if damaged := [answer.tags_damaged for sentence, answer in done if _has_markup(sentence.passage.source)]:
        row.tag_damage = share(np.array(damaged))
    if latencies := [answer.alone_ms for answer in answers if answer.alone_ms is not None]:
        row.latency_ms = median_high(latencies)
    if spec.priced:
        row.cost = _cost(spec, done)
        words = sum(sentence.words for sentence, _ in done)
        row.cost_per_1000_words = 1000 * row.cost / words if words else None


def _cost(spec: EngineSpec, done: Sequence[tuple[Sentence, Answer]]) -> float:
    """At today's prices, which may not be those of the run that fetched the answers."""
    if spec.adapter.billed_by == "characters":
        return float(estimated_cost(spec, (sentence.passage for sentence, _ in done)))
    sent, received = sum(answer.input_tokens for _, answer in done), sum(answer.output_tokens for _, answer in done)
    return float(spec.cost(0, round(sent), round(received)))


def _has_markup(source: str) -> bool:
    return bool(TAG.search(source) or find_code(source))


def _warnings(shortlist: Shortlist, unfinished: bool) -> list[str]:
    warnings = [FLATTERY]
    if names := [row.engine for row in shortlist.engines if row.flattered]:
        warnings.append(
            f"That may have happened to {listed(names)}: long sentences come out nearly word for word as the memory "
            "has them, at least twice as often as from any other engine."
        )
    if 0 < shortlist.segments < MIN_SEGMENTS:
        warnings.append(f"{counted(shortlist.segments, 'sentence')} cannot rule an engine out. Use a larger memory.")
    for row in shortlist.engines:
        if row.failure:
            missing = counted(shortlist.sampled - row.translated, "sentence")
            warnings.append(f"{row.engine} has not translated {missing}. {row.failure}")
    if unfinished:
        warnings.append("Some translations are still missing. Run it again to ask for those alone.")
    return warnings
