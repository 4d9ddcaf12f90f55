"""TPR-DB's tables, with its column names. A measure that the log cannot give is empty."""

import io
from collections.abc import Callable

import polars as pl

from postedit import formulas
from postedit.errors import InputError
from postedit.tags import TAG, labelled
from reports.process import units
from reports.process.activities import ACTIVITIES, activities
from reports.process.literality import UNALIGNED
from reports.process.logs import SOURCE, Detail
from reports.process.segment_measures import segment_measures
from reports.process.study import SESSION_COLUMNS, Study
from reports.process.word_measures import word_measures
from reports.process.words import numbers_joined, partners_of

WITH_ENTROPIES = ("st", "tt", "sg")

_GAZE = ("FixS", "ParalS", "FixT", "ParalT")
_WORD = (
    *("Munit", "Runs", *(name + unit for unit in "12" for name in ("Edit", "Time", "Dur", "Pause", *_GAZE))),
    *("Ins", "Del", "Dur", "Cross", "FFTime", "FFDur", "RPDur", "Regr"),
    *("FixS", "FPDurS", "TrtS", "FixT", "FPDurT", "TrtT", "ParalS", "ParalT", "Edit"),
)
_OUR_TEXT = ("STid", "TTid", "STseg", "TTseg", "Type", "Phase")


def table(study: Study, name: str) -> pl.DataFrame:
    made = TABLES[name](study)
    texts = [column for column, kind in made.schema.items() if kind == pl.String]
    tagged = [column for column in texts if made[column].str.contains(TAG.pattern).any()]
    return made.with_columns(pl.col(tagged).map_elements(labelled, pl.String)) if tagged else made


def tsv_bytes(made: pl.DataFrame) -> bytes:
    """Users' text that a spreadsheet would run gets an apostrophe before it."""
    inert = pl.col(pl.String).exclude(_OUR_TEXT).str.replace(formulas.IN_TOKEN_TABLE, "'$1")
    data = io.BytesIO()
    texts = made.lazy().cast({pl.Categorical: pl.String}).with_columns(inert.replace("", None))
    texts.sink_csv(data, separator="\t", float_precision=4)
    return data.getvalue()


def _keystrokes(study: Study) -> pl.DataFrame:
    keys = _with_words(study.keys.filter(pl.col("sign") != 0), study, "target").with_columns(
        Type=pl.when(pl.col("sign") > 0).then(pl.lit("Mins")).otherwise(pl.lit("Mdel")),
        # TPR-DB places a deleted selection at its last character.
        Cursor=pl.col("Cursor") + (pl.col("Del") - 1).clip(0),
        Char=units.visible(pl.col("Char")),
        Strokes=pl.col("Ins") + pl.col("Del"),
    )
    return _headed(keys, study, "Time", "Pause", "Type", "Cursor", "Char", "TTseg", "STid", "TTid", "Strokes")


def _fixations(study: Study) -> pl.DataFrame:
    on_words = study.fixations.filter(pl.coalesce("source", "target").is_not_null())
    on_source, on_target = (_with_words(on_words, study, side) for side in ("source", "target"))
    fixations = on_source.with_columns(
        pl.when(pl.col("Win") == SOURCE).then(pl.col(name)).otherwise(on_target[name]) for name in ("STid", "TTid")
    ).with_columns(STseg=study.words.segments["sentence"].gather(on_source["segment"]))
    return _headed(fixations, study, "Time", "Dur", "Win", "Cursor", "STseg", "STid", "TTid")


def _production_units(study: Study) -> pl.DataFrame:
    made = units.with_phase(units.with_gaze(units.production_units(study), study), study)
    keys = study.keys.filter(pl.col("sign") != 0)
    edits = units.spelt_edits(keys, "unit").group_by("unit").agg(Edit=pl.col("mark").str.join())
    for part in (edits, _words_typed(keys, study)):
        made = made.join(part, "unit", how="left", maintain_order="left")
    made = made.with_columns(pl.col("STseg").replace("", UNALIGNED))
    words = ("STseg", "TTseg", "STid", "TTid", "CrossS", "CrossT")
    return _headed(made, study, "Time", "Phase", "Dur", "Pause", *_GAZE, "Ins", "Del", *words, "Edit")


def _activity_units(study: Study) -> pl.DataFrame:
    made = units.with_phase(units.with_gaze(units.activity_units(study), study), study)
    made = made.with_columns(unit=pl.int_range(pl.len()))
    # The last key of a burst is the moment at which its unit ends.
    t = pl.col("t")
    moments = study.keys.select(t.clip(None, pl.max_horizontal(t.max() - 1, t.min()).over("unit")))
    keys = study.keys.with_columns(unit=made["t"].search_sorted(moments["t"], "right").cast(pl.Int64) - 1)
    for part in (keys.group_by("unit").agg(*units.typed(), nKey=pl.len()), _words_typed(keys, study)):
        made = made.join(part, "unit", how="left", maintain_order="left")
    keyed = study.passages["detail"].gather(made["passage"]) == Detail.KEYSTROKES
    made = made.with_columns(pl.col("nKey").fill_null(0), pl.when(keyed).then(pl.col("Ins", "Del").fill_null(0)))
    return _headed(made, study, "Time", "Phase", "Type", "Dur", "STid", "TTid", "nKey", "Ins", "Del", *_GAZE)


def _attention_units(study: Study) -> pl.DataFrame:
    return _headed(units.attention_units(study), study, "Time", "Type", "Dur")


def _source_tokens(study: Study) -> pl.DataFrame:
    tokens = _tokens(study, "source").with_columns(STid="own_ids", TTid="ids", SGroup="own_group")
    words = ("STseg", "SToken", "STid", "SGroup", "PoS", "TGroup", "TTid")
    entropies = ("AltT", "CountT", "ProbT", "HTra", "Perplexity", "HCross")
    return _headed(tokens.rename({"sentence": "STseg", "token": "SToken"}), study, *words, *_WORD, "EKS", *entropies)


def _target_tokens(study: Study) -> pl.DataFrame:
    source = study.words.source
    first_partners = study.words.links.group_by("target").agg(pl.col("source").min())
    entropies = first_partners.join(source, "source").select("target", "HTra", "HCross")
    compared = source.filter(pl.col("HTra").is_not_null())["passage"].unique()
    tokens = (
        _tokens(study, "target")
        .join(entropies, "target", how="left", maintain_order="left")
        .with_columns(
            pl.when(pl.col("passage").is_in(compared.implode())).then(pl.col("HTra", "HCross").fill_null(0)),
            TTid="Id",
            STid="ids",
            SGroup="group",
            TGroup=pl.when(pl.col("ids") == UNALIGNED).then("token").otherwise("own_group"),
        )
        .rename({"sentence": "TTseg", "token": "TToken"})
    )
    return _headed(
        tokens, study, "TTseg", "TToken", "TTid", "PoS", "SGroup", "STid", "TGroup", *_WORD, "HTra", "HCross"
    )


def _segments(study: Study) -> pl.DataFrame:
    _need_words(study)
    segments = segment_measures(study).with_columns(STseg="sentence", Engine="engine")
    return _headed(
        segments.with_columns(Id=pl.int_range(1, pl.len() + 1).over("session")).drop(SESSION_COLUMNS),
        study,
        *("STseg", "TTseg", "Unit", "Engine", "Nedit", "Dur", "FDur", "PreGap", "TG1000", "TD1000", "TB1000"),
        *("Pauses", "PauseDur", "PR", "APR", "FixS", "TrtS", "FixT", "TrtT", "nKey", "Ins", "Del"),
        *("TokS", "LenS", "TokT", "LenT", "Cross", "HTra", "Rebuilt", "String"),
    )


def _activities(study: Study) -> pl.DataFrame:
    spent = activities(study).with_columns(Id="number", Engine="engine", Words="words")
    return _headed(
        spent.drop(SESSION_COLUMNS), study, "Unit", "Engine", "Words", "Dur", *ACTIVITIES, *study.origins.columns
    )


TABLES: dict[str, Callable[[Study], pl.DataFrame]] = {
    "kd": _keystrokes,
    "fd": _fixations,
    "pu": _production_units,
    "au": _activity_units,
    "st": _source_tokens,
    "tt": _target_tokens,
    "sg": _segments,
    "attention": _attention_units,
    "activities": _activities,
}


def _headed(rows: pl.DataFrame, study: Study, *columns: str) -> pl.DataFrame:
    """Events are numbered from 0 in each session. Tokens and segments come with their numbers."""
    session = study.passages.select("session", pl.col(SESSION_COLUMNS).cast(pl.Categorical))[rows["passage"]]
    number = rows["Id"] if "Id" in rows else pl.int_range(pl.len()).over("session")
    return session.select(number.alias("Id"), *SESSION_COLUMNS).hstack(rows.select(columns))


def _with_words(events: pl.DataFrame, study: Study, side: str) -> pl.DataFrame:
    """With the numbers of the token on this side, and of its partners. TPR-DB writes -1 for none."""
    tokens: pl.DataFrame = getattr(study.words, side)
    own, other = ("STid", "TTid") if side == "source" else ("TTid", "STid")
    named = tokens.join(partners_of(study.words, side), side, how="left", maintain_order="left").select(
        pl.col("Id").cast(pl.String).alias(own), pl.col("ids").alias(other), TTseg="sentence"
    )
    return events.hstack(named.select(pl.all().gather(events[side]))).with_columns(pl.col(own, other).fill_null("-1"))


def _words_typed(keys: pl.DataFrame, study: Study) -> pl.DataFrame:
    """By `unit`."""
    words = study.words
    targets = keys.select("unit", "target").unique().join(words.target, "target")
    sources = (
        targets.select("unit", "target")
        .join(words.links, "target", how="left")
        .unique(["unit", "source"])
        .join(words.source, "source", how="left")
        .with_columns(pl.col("Id").fill_null(-1), pl.col("Cross").fill_null(0))
    )
    target, source = (
        tokens.group_by("unit").agg(
            numbers_joined("Id").alias(f"{side}Tid"),
            numbers_joined("sentence").alias(f"{side}Tseg"),
            pl.col("Cross").abs().mean().alias(f"Cross{side}"),
        )
        for tokens, side in ((targets, "T"), (sources, "S"))
    )
    return target.join(source, "unit")


def _tokens(study: Study, side: str) -> pl.DataFrame:
    """With their partners, and with the group that they form with the other partners of their first partner."""
    _need_words(study)
    words, other = study.words, "target" if side == "source" else "source"
    fellows = partners_of(words, other).select(other, own_ids="ids", own_group="group")
    groups = words.links.group_by(side).agg(pl.col(other).min()).join(fellows, other).drop(other)
    return (
        word_measures(study, side)
        .join(partners_of(words, side).join(groups, side), side, how="left", maintain_order="left")
        .with_columns(pl.col("ids", "group", "own_ids", "own_group").fill_null(UNALIGNED))
    )


def _need_words(study: Study) -> None:
    for session in study.sessions:
        if any(passage.alignment and passage.alignment.origin == "numbers" for passage in session.passages):
            raise InputError(
                f"{session.name}: this table needs the session's words. "
                "Put its .st and .tt tables, or its .src, .tgt and .atag, beside the .kd."
            )
