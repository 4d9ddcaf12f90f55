"""Knowing beforehand whether there is much to read."""

from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col

from server.store.tables import Segment


def has_more_segments(db: Session, count: int, *conditions: Any) -> bool:
    """Whether more than so many meet the conditions. It looks no further than that."""
    return db.execute(sa.select(col(Segment.id)).where(*conditions).offset(count).limit(1)).first() is not None
