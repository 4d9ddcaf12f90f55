"""Keeps what each person did in each segment, so that a statement need not read any event."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col

from postedit.earnings import Earning
from postedit.observations import Exclusion
from reports.pay.rates import TRANSLATED_BAND, band_of
from server.segments.tables import StoredEarning
from server.store import append_rows, chunks

_Row = sa.Row[Any]
_COLUMNS = (
    "segment_id", "person_id", "band", "words", "state", "untimed", "confirmed_at", "first_at", "last_at", "active_ms",
    "stretches",
)  # fmt: skip
_DELETE = sa.delete(StoredEarning).where(col(StoredEarning.segment_id).in_(sa.bindparam("ids", expanding=True)))


def keep_earnings(db: Session, found: Sequence[tuple[_Row, Mapping[int, Earning]]], draws: Mapping[str, _Row]) -> None:
    """Store each segment's earnings by person, in place of those that it had."""
    for ids in chunks(segment.id for segment, _ in found):
        db.connection().execute(_DELETE, {"ids": ids})
    append_rows(db, StoredEarning, _COLUMNS, list(_rows(found, draws)))


def _rows(found: Sequence[tuple[_Row, Mapping[int, Earning]]], draws: Mapping[str, _Row]) -> Iterable[tuple[Any, ...]]:
    for segment, by_person in found:
        for person_id, earning in () if segment.locked else by_person.items():
            dates = [date for date, _ in earning.stretches]
            if earning.confirmed_at is not None:
                dates.append(earning.confirmed_at)
            yield (
                segment.id,
                person_id,
                _band(segment, earning, draws.get(earning.draw or "")),
                segment.words,
                earning.state,
                earning.untimed,
                earning.confirmed_at,
                min(dates),
                max(dates),
                sum(ms for _, ms in earning.stretches),
                msgspec.json.encode(earning.stretches).decode(),
            )


def _band(segment: _Row, earning: Earning, draw: _Row | None) -> str:
    if earning.inherited:
        return TRANSLATED_BAND
    # Of the study's conditions, only `marked` puts MT in the field.
    with_mt = draw is not None and (draw.engine is not None or draw.condition == "marked")
    translated = segment.original_confirmed and segment.ineligible == Exclusion.TRANSLATED
    return band_of(segment.ineligible, segment.match, with_mt=with_mt, translated=translated)
