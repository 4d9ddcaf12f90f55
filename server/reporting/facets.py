"""Finds the segments behind a figure without reading them all again."""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl
from sqlmodel import col

from reports.inputs.frame import FACETS, Selection, frame_of, select
from server.store.tables import Segment

PAGE_SEGMENTS = 100


class Page(NamedTuple):
    segments: pl.DataFrame
    paging: dict[str, object]
    """For paged_segments.html."""


def facets_of(frame: pl.DataFrame) -> bytes:
    """What selects each segment, as Parquet. It holds no text."""
    frame.select(*FACETS, "clients_job", "segment_id", "date").write_parquet(parquet := io.BytesIO(), compression="lz4")
    return parquet.getvalue()


def page_of(facets: bytes, selection: Selection, number: int, read: Callable[[Any], pl.DataFrame]) -> Page:
    """`read` gives the columns of the segments that meet a condition."""
    ids = select(pl.scan_parquet(io.BytesIO(facets)), selection).select("segment_id").collect()["segment_id"]
    shown = ids.slice(min((number - 1) * PAGE_SEGMENTS, len(ids)), PAGE_SEGMENTS).to_list()
    paging = {"page": number, "size": PAGE_SEGMENTS, "total": len(ids), "selection": selection}
    return Page(frame_of(read(col(Segment.id).in_(shown))), paging)
