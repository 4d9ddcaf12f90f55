"""Requests that a CAT tool will come back for, and the count of those that matched nothing."""

import secrets

from sqlalchemy import BigInteger
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner


class HeldRequest(SQLModel, table=True):
    id: str = Field(default_factory=lambda: secrets.token_hex(16), primary_key=True)
    person_id: int = owner("person")
    body: bytes
    created_at: int = moment()


class UnmatchedRequests(SQLModel, table=True):
    person_id: int = owner("person", primary_key=True)
    gateway: str = Field(primary_key=True)
    """Each agent counts for itself."""
    requests: int = Field(sa_type=BigInteger)
