"""What makes a word slow to type, long to read and often revised (Carl and Schaeffer, sections 4.2 and 4.4)."""

import logging
import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from postedit.languages import base_language
from reports.process.extra import library
from reports.process.function_words import PROCEDURAL
from reports.process.literality import UNALIGNED
from reports.process.study import Study
from reports.process.word_measures import word_measures

MIN_WORDS = 100
_MOST_WORDS = 20_000
_RAREST = 1e-8
_OUTLIER_SD = 2.5
_GROUPS = ("Part", "word", "Text")

_PROCEDURAL_TAGS = ["IN", "DT", "PRP$", "PRP", "MD", "TO", "CC", "RP", "WP", "POS", "WDT", "WRB"]
_CONCEPTUAL_TAGS = "^(NN|NNS|NNP|CD|VB[DGNPZ]?|JJ[RS]?|RB[RS]?)$"

_MODELS = {
    "Dur": ("Prob1", "LenS", "Cross", "HTra", "PE", "PE:Cross", "PE:HTra"),
    "TrtS": ("Prob1", "LenS", "STseg", "HTra", "Cross", "procedural"),
    "Munit": ("LenT", "STseg", "HTra", "Cross", "procedural"),
}
_ROW = {"measure": pl.String, "predictor": pl.String, "estimate": pl.Float64, "error": pl.Float64, "words": pl.Int64}


def effects(study: Study) -> pl.DataFrame:
    """A row for each predictor of each model that the logs of one language pair allow. Times are fitted as logarithms.

    Translator, word and text are crossed random effects.
    """
    words = _words(study)
    rows = []
    for measure, predictors in _MODELS.items():
        own = words.filter(pl.col(measure) > 0)
        value = pl.col(measure) if measure == "Munit" else pl.col(measure).log()
        usual = (value - value.mean().over("Part")).abs() <= _OUTLIER_SD * value.std().over("Part")
        known = [name for name in predictors if 2 * own[name].count() > len(own)]
        own = (own.drop_nulls(known) if known else own).filter(usual).with_columns(value=value)
        if len(own) >= MIN_WORDS:
            own = own.gather_every(-(-len(own) // _MOST_WORDS))
            rows += [(measure, *effect, len(own)) for effect in _fit(own, known)]
    return pl.DataFrame(rows, _ROW, orient="row")


def _words(study: Study) -> pl.DataFrame:
    language = base_language(study.sessions[0].source_lang)
    sound = study.passages.filter(pl.col("Rebuilt").ne_missing(False)).select("passage", "Part", "Text", "Task")
    words = word_measures(study, "source").join(sound, "passage", maintain_order="left")
    words = words.with_columns(word=pl.col("token").str.to_lowercase()).filter(pl.col("word").str.contains(r"\w"))
    wordfreq = library("wordfreq")
    shares = wordfreq.get_frequency_dict(language) if language in wordfreq.available_languages() else {}
    frequencies = [math.log10(shares.get(word, _RAREST)) if shares else None for word in words["word"]]
    tag, cross = pl.col("PoS"), pl.col("Cross").abs()
    post_edited = pl.col("Task").replace_strict({"T": 0, "P": 1}, default=None, return_dtype=pl.Int64)
    procedural = (
        pl.when(tag.is_null())
        .then(pl.col("word").is_in(PROCEDURAL))
        .when(tag.is_in(_PROCEDURAL_TAGS) | tag.str.contains(_CONCEPTUAL_TAGS))
        .then(tag.is_in(_PROCEDURAL_TAGS))
    )
    return words.with_columns(
        (post_edited * cross).alias("PE:Cross"),
        (post_edited * pl.col("HTra")).alias("PE:HTra"),
        Prob1=pl.Series(frequencies, dtype=pl.Float64),
        LenS=pl.col("token").str.len_chars(),
        LenT=pl.col("TGroup").replace(UNALIGNED, "").str.len_chars(),
        STseg="sentence",
        Cross=cross,
        PE=post_edited,
        procedural=pl.when(language == "en").then(procedural),
    )


def _fit(words: pl.DataFrame, predictors: Sequence[str]) -> list[tuple[str, float, float]]:
    """Leaves out a predictor that does not vary, or that repeats those before it."""
    design, kept = np.ones((len(words), 1)), []
    for name in predictors:
        wider = np.column_stack([design, words[name].cast(pl.Float64).to_numpy()])
        if np.linalg.matrix_rank(wider) == wider.shape[1] and (":" not in name or "PE" in kept):
            design = wider
            kept.append(name)
    groups = [name for name in _GROUPS if 1 < words[name].n_unique() < len(words)]
    if not groups or not kept or words["value"].n_unique() == 1:
        return []
    gpboost = library("gpboost")
    gpboost.register_logger(logging.getLogger("gpboost"))  # or it prints among our results
    model = gpboost.GPModel(
        group_data=words.select(pl.col(groups).rank("dense")).to_numpy(),
        matrix_inversion_method="cholesky",
        num_parallel_threads=1,
    )
    model.fit(y=words["value"].cast(pl.Float64).to_numpy(), X=design)
    estimates, errors = np.asarray(model.get_coef(std_err=True))[:, 1:].tolist()
    return list(zip(kept, estimates, errors, strict=True))
