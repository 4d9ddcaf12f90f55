"""A trained classifier that can be saved, and its verdicts on new text. The file is JSON: names and weights only."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Literal

import msgspec
import numpy as np

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.languages import base_language, language_name, language_tag
from reports.stats.arrays import Floats
from reports.style import TOO_LITTLE_TEXT, svm
from reports.style.chunks import Chunks
from reports.style.corpus import Corpus
from reports.style.features import FEATURE_SETS, extract_all
from reports.style.sampling import ORIGINAL, TRANSLATED, Text, balanced_sample, cuts, too_little

DEFAULT_FEATURES = ("function_words",)
MIN_TOKENS = 200
"""A shorter text gets no label."""


class Model(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["tryandsee translationese 1"]
    lang: str
    labels: tuple[str, str]
    chunk_tokens: Annotated[int, msgspec.Meta(ge=1)]
    chunks: int
    accuracy: float
    """Cross-validated, on the text that it was trained on."""
    bias: float
    weights: dict[str, dict[str, float]]
    """By feature set and feature."""

    @classmethod
    def read(cls, file: UserFile) -> "Model":
        try:
            model = msgspec.json.decode(file.data, type=cls)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise file.error("this is not a model from `tryandsee translationese train`.") from None
        if unknown := model.weights.keys() - FEATURE_SETS.keys():
            raise file.error(f"this version has no feature set “{min(unknown)[:40]}”. Train the model again.")
        return msgspec.structs.replace(model, lang=base_language(language_tag(model.lang)))

    def scores(self, chunks: Chunks) -> Floats:
        """Above 0 is the second label. Beyond ±1 is as clear as the training text was."""
        scores = np.full(chunks.count, self.bias)
        for name, counts in extract_all(chunks, list(self.weights)).items():
            used = np.unique(counts.matrix.indices)
            scores += counts.matrix[:, used] @ np.array([self.weights[name].get(counts.name(n), 0.0) for n in used])
        return scores

    def translatedness(self, chunks: Chunks) -> Floats:
        if self.labels != (ORIGINAL, TRANSLATED):
            raise InputError(f"This needs a model that was trained on the labels {ORIGINAL} and {TRANSLATED}.")
        if self.lang != chunks.language:
            raise InputError(f"The model is for {language_name(self.lang)}, not {language_name(chunks.language)}.")
        return self.scores(chunks)


@dataclass
class Passage:
    document: str
    first_row: int
    last_row: int
    tokens: int
    label: str = TOO_LITTLE_TEXT
    score: float | None = None


def train(texts: Sequence[Text], language: str, names: Sequence[str], tokens: int) -> tuple[Model, list[str]]:
    """The model, and notes on the text that it was trained on."""
    sample = balanced_sample(texts, language, tokens, np.random.default_rng(0))
    if not sample or not sample.has_enough():
        raise InputError(too_little(tokens))
    features = extract_all(sample.chunks, names or DEFAULT_FEATURES)
    machine = svm.train(features, sample.sides, np.ones(len(sample.sides), bool))
    weights, bias, start = {}, machine.bias, 0
    for name, scaling in machine.scalings.items():
        unscaled = machine.weights[start : (start := start + len(scaling.columns))] * scaling.factor
        weights[name] = dict(zip(map(features[name].name, scaling.columns), unscaled.tolist(), strict=True))
        bias -= float(unscaled @ scaling.centre)
    accuracy, labels = float(svm.held_out_right(features, sample).mean()), (sample.labels[0], sample.labels[1])
    model = Model("tryandsee translationese 1", language, labels, tokens, len(sample.sides), accuracy, bias, weights)
    return model, sample.notes


def classify(model: Model, texts: Sequence[Text]) -> list[Passage]:
    corpus = Corpus([text.text for text in texts], model.lang)
    found, rows = passages(corpus, texts, model.chunk_tokens)
    if long := [place for place, passage in enumerate(found) if passage.tokens >= MIN_TOKENS]:
        scores = model.scores(Chunks(corpus, [corpus.sentences(rows[place]) for place in long]))
        for place, score in zip(long, scores.tolist(), strict=True):
            found[place].label, found[place].score = model.labels[score > 0], score
    return found


def passages(corpus: Corpus, texts: Sequence[Text], tokens: int) -> tuple[list[Passage], list[range]]:
    """With the places of each one's texts."""
    rows = runs([text.document for text in texts], corpus.text_tokens.tolist(), tokens)
    found = [
        Passage(texts[run[0]].document, texts[run[0]].row, texts[run[-1]].row, int(corpus.text_tokens[run].sum()))
        for run in rows
    ]
    return found, rows


def runs(documents: Sequence[str], lengths: Sequence[int], tokens: int) -> list[range]:
    """Neighbouring rows of one document, of about so many tokens. A short end joins the run before it."""
    found, start = list[range](), 0
    for _, rows in groupby(documents):
        end = start + len(list(rows))
        starts = [start + cut for cut in cuts(lengths[start:end], tokens)]
        if len(starts) > 1 and sum(lengths[starts[-1] : end]) <= tokens / 2:
            starts.pop()
        found += map(range, starts, [*starts[1:], end])
        start = end
    return found
