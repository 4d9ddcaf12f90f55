"""The measures summed up by arm or by translator, as frames."""

from collections.abc import Sequence

import polars as pl

from postedit.observations import NO_MT, Observation
from postedit.visits import IDLE_LIMIT_MS
from reports.process import units
from reports.process.activities import ACTIONS, ACTIVITIES, accumulated_pauses, gaps
from reports.process.function_words import function_words
from reports.process.logs import Detail
from reports.process.segment_measures import average_pause_ratio, pause_ratio, segment_measures
from reports.process.study import WITHOUT_MT, Study

COMPARED = {
    "total": ("Dur",),
    "before": ("initp",),
    "typing": ACTIONS,
    "pauses": ("shortp", "midp", "bigp"),
    "after": ("endp",),
}
_LOGGED = pl.col("detail") > Detail.NONE


def seconds_a_word(spent: pl.DataFrame, *by: str) -> pl.DataFrame:
    """From `activities`."""
    words = pl.col("words").sum()
    return (
        spent.filter(_LOGGED, pl.col("words") > 0)
        .group_by(by)
        .agg(pl.col("Dur", *ACTIVITIES).sum() / 1000 / words, words)
        .sort(by)
    )


def against_no_mt(study: Study, spent: pl.DataFrame) -> list[dict[str, object]]:
    """For each engine, how much more time goes to each part of the work, adjusted as in the report."""
    from reports.inputs.frame import frame_of
    from reports.stats.adjustment import Comparison, with_texts

    spent = spent.filter(_LOGGED, pl.col("words") > 0)
    engines = sorted(set(spent["arm"]) - {WITHOUT_MT})
    if not engines or WITHOUT_MT not in spent["arm"]:
        return []
    described = spent.select("passage", "Study", "Text", "Unit", "Part", "SL", "TL", "arm", "words").rows()
    observations = [
        Observation(
            *(project, document, segment, translator, source_lang, target_lang),
            engine=None if arm == WITHOUT_MT else arm,
            source=(passage := study.logs[number]).source,
            mt="",
            target="",
            source_words=words,
            probabilities=passage.probabilities,
            order=passage.order,
        )
        for number, project, document, segment, translator, source_lang, target_lang, arm, words in described
    ]
    seconds = spent.select((pl.sum_horizontal(parts) / 1000).alias(name) for name, parts in COMPARED.items())
    frame = with_texts(frame_of(observations)).hstack(seconds)
    comparisons = {name: Comparison(frame, name, ratio=True) for name in COMPARED}
    return [
        {"arm": engine} | {name: comparison.interval(engine, NO_MT) for name, comparison in comparisons.items()}
        for engine in engines
    ]


def pause_curves(study: Study, lengths_s: Sequence[float]) -> dict[str, list[float]]:
    """By arm, the seconds a word spent in gaps up to each length."""
    passages = study.passages.filter(_LOGGED, pl.col("words") > 0)
    found = gaps(study).join(passages.select("passage", "arm"), "passage")
    return {
        arm: (accumulated_pauses(found.filter(arm=arm)["gap"], [1000 * s for s in lengths_s]) / 1000 / words).tolist()
        for arm, words in passages.group_by("arm").agg(pl.col("words").sum()).sort("arm").rows()
    }


def rhythm(study: Study) -> pl.DataFrame:
    """By arm: production units, pause ratios, and the shares of the phases and of the characters' origins."""
    sums = ("Dur", "Pauses", "PauseDur", "TokT")
    origins = study.origins.columns
    parts = (
        segment_measures(study).group_by("passage").agg(pl.col(sums).sum()),
        units.production_units(study).group_by("passage").agg(units=pl.len()),
        units.phase_times(study),
    )
    passages = study.passages.hstack(study.origins).filter(_LOGGED)
    for part in parts:
        passages = passages.join(part, "passage", how="left")
    return (
        passages.group_by("arm")
        .agg(pl.col(*sums, "words", "units", "O", "D", "R", *origins).sum())
        .select(
            "arm",
            pl.col("O", "D", "R") / pl.sum_horizontal("O", "D", "R"),
            pl.col(origins) / pl.sum_horizontal(origins),
            units=pl.when(pl.col("words") > 0).then(100 * pl.col("units") / pl.col("words")),
            PR=pause_ratio(),
            APR=average_pause_ratio(),
        )
        .fill_nan(None)
        .sort("arm")
    )


def shares(spans: pl.DataFrame, study: Study, column: str, kinds: Sequence[str | int], *by: str) -> pl.DataFrame:
    """By arm, the share of the spans' `ms` that is of each kind."""
    ms = pl.col("ms")
    return (
        spans.with_columns(arm=study.passages["arm"].gather(spans["passage"]))
        .group_by("arm", *by)
        .agg((ms.filter(pl.col(column) == kind).sum() / ms.sum()).alias(str(kind)) for kind in kinds)
        .fill_nan(None)
        .sort("arm", *by)
    )


def costliest_words(study: Study, most: int) -> pl.DataFrame:
    """Source words, bar function words and numbers, by the seconds that they took beyond their arm's average word.

    A key costs the gap before it, save the first of a visit. A deletion counts for the word typed in its place.
    """
    sound = study.passages.filter(pl.col("detail") == Detail.KEYSTROKES, pl.col("Rebuilt").ne_missing(False))
    target = pl.col("target")
    gap = pl.when(pl.col("visit").diff() == 0).then(pl.col("Pause").clip(0, IDLE_LIMIT_MS)).otherwise(0)
    replacement = pl.when(pl.col("sign") > 0).then(target).backward_fill()
    same_unit = pl.when(pl.col("sign") > 0).then("unit").backward_fill() == pl.col("unit")
    costs = (
        study.keys.select(target=pl.when(same_unit).then(replacement).otherwise(target), seconds=gap / 1000)
        .group_by("target")
        .agg(pl.col("seconds").sum())
        .join(study.words.links, "target")
        .with_columns(pl.col("seconds") / pl.len().over("target"))
        .group_by("source")
        .agg(pl.col("seconds").sum())
    )
    seconds, spellings = pl.col("seconds"), study.words.source["token"].str.to_lowercase().to_list()
    grammar = function_words(study.sessions[0].source_lang, spellings)
    return (
        study.words.source.filter(pl.col("token").str.contains(r"\w"))
        .join(sound.select("passage", "arm"), "passage")
        .join(costs, "source", how="left")
        .with_columns(seconds.fill_null(0), word=pl.col("token").str.to_lowercase())
        .with_columns(extra=seconds - seconds.mean().over("arm"))
        .sort("source")
        .group_by("arm", "word")
        .agg(
            seconds.sum(),
            pl.col("extra").sum(),
            occurrences=pl.len(),
            translation=pl.col("TGroup").get(seconds.arg_max()).str.replace_all("_", " "),
        )
        .filter(pl.col("extra") > 0, ~pl.col("word").is_in(grammar), pl.col("word").str.contains(r"\p{L}"))
        .sort("extra", "arm", "word", descending=[True, False, False])
        .head(most)
    )


def slowest_passages(study: Study, most: int) -> list[dict[str, object]]:
    """By seconds a word. Every segment takes a moment to open, so very short ones are taken to have five words."""
    lengths = study.visits.group_by("passage").agg(pl.col("length").sum())
    passages = study.passages.filter(_LOGGED, pl.col("words") > 0).join(lengths, "passage", maintain_order="left")
    rows = passages.with_columns(seconds=pl.col("length") / 1000 / pl.col("words").clip(5))
    rows = rows.sort("seconds", descending=True, maintain_order=True).head(most)
    return [row | {"source": study.logs[row["passage"]].source} for row in rows.to_dicts()]
