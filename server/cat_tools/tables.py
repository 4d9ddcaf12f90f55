"""Requests that a CAT tool will come back for."""

import secrets

from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner


class HeldRequest(SQLModel, table=True):
    id: str = Field(default_factory=lambda: secrets.token_hex(16), primary_key=True)
    person_id: int = owner("person")
    body: bytes
    created_at: int = moment()
