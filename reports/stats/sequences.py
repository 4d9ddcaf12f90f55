"""The order in which work was done, as far as a table tells it."""

import polars as pl

from reports.inputs.frame import varies
from reports.stats.arrays import examples

_MOSTLY = 0.95


def with_sequences(frame: pl.DataFrame) -> pl.DataFrame:
    """Ranks the rows in two orders that the work may have had. Both follow `date` and `order` as far as those tell.

    Beyond that, `by_table` trusts the order of the table, and `by_name` the names of documents and segments.
    """
    if frame["randomised"].all():
        return frame.with_columns(by_table="row", by_name="row", sequenced=False)
    # A table with every engine's version of each text says nothing of order, unless one person was timed on them all.
    versions = (pl.col("source") != "") & ((pl.col("translator") == "") | pl.col("active_seconds").is_null())
    frame = frame.with_columns(
        number=pl.col("segment").str.extract(r"(\d{1,18})\D*$").cast(pl.Int64),
        listed=pl.when(versions).then(pl.col("row").first().over("translator_id", "passage_id")).otherwise("row"),
    )
    stated = ["translator_id", "date"]
    ties = not _mostly_distinct(frame, *stated, "order")
    restarts = ties and _mostly_distinct(frame, *stated, "order", "document_id")
    if not restarts:  # numbers that begin again in each document do not say which came first
        stated.append("order")
    if not _in_reading_order(frame):
        listed = [pl.col("listed")]
    elif restarts or frame["arm"].rle_id().n_unique() == frame["arm"].n_unique():
        # Nothing tells in what order each person took the documents, so all are taken to have had the same.
        listed = [pl.col("passage_id").median().over("document_id"), pl.col("document_id"), pl.col("number")]
    else:
        listed = [pl.col("row").first().over("translator_id", "document_id"), pl.col("number")]
    names = (frame[name] for name in ("client", "domain", "project", "job", "document"))
    named = map(_natural_ranks, filter(varies, names))
    return frame.with_columns(
        by_table=_ranks(frame, *stated, *listed),
        by_name=_ranks(frame, *stated, *named, "number"),
        sequenced=pl.col("date").is_not_null() | (pl.lit(not restarts) & (pl.col("order") != 0)),
    ).drop("number", "listed")


def _ranks(frame: pl.DataFrame, *keys: str | pl.Expr | pl.Series) -> pl.Series:
    """Of the rows, by these keys and then as they stand."""
    columns = frame.select(**{f"key{place}": key for place, key in enumerate(keys)}, row="row")
    order = columns.select(pl.arg_sort_by([each.name for each in columns if varies(each)] or "row")).to_series()
    return pl.Series(examples(order.to_numpy()))


def _in_reading_order(frame: pl.DataFrame) -> bool:
    """Whether segments have numbers of their own that rise within each arm, as they still do after a sort by engine."""
    if frame["number"].has_nulls():
        return False
    group = pl.col("row").first().over("translator_id", "document_id", "arm")
    grouped = frame.select("number", group=group).sort("group", maintain_order=True)  # far quicker than `over`
    rises = (pl.col("number").diff() > 0).filter(pl.col("group").diff() == 0)
    if not grouped.select(rises.mean() > _MOSTLY).item():
        return False
    return _mostly_distinct(frame.filter(pl.col("listed") == pl.col("row")), "translator_id", "document_id", "number")


def _mostly_distinct(frame: pl.DataFrame, *columns: str) -> bool:
    return frame.n_unique([name for name in columns if varies(frame[name])] or columns) > _MOSTLY * len(frame)


def _natural_ranks(names: pl.Series) -> pl.Series:
    """Ranks in which "part 9" comes before "part 10"."""
    distinct = names.unique()
    padded = distinct.str.replace_all(r"\d+", "000000000$0").str.replace_all(r"0*(\d{9})", "$1")
    return names.replace_strict(distinct, padded.rank("dense"))
