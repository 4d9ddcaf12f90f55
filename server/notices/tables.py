"""Where notices go, what has been noticed, and what is still to be sent."""

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, SQLModel

from server.store.columns import moment, owner, serial


class NoticeAddress(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("account_id", "address"),)

    id: int = serial()
    account_id: int = owner("account")
    address: str
    """An e-mail address, or an Apprise URL."""
    attempts: int = 0
    """Those that have failed since the last success."""
    failure: str | None = None
    due_at: int = moment(default=0)
    """Until then it is left alone: it has failed, or a server is sending to it."""


class MutedTopic(SQLModel, table=True):
    account_id: int = owner("account", primary_key=True)
    topic: str = Field(primary_key=True)


class Noticed(SQLModel, table=True):
    """A happening whose notices have been made. The row goes some time after the happening is over."""

    key: str = Field(primary_key=True)
    forget_at: int | None = moment(default=None)


class Notice(SQLModel, table=True):
    """It is deleted once it is sent."""

    id: int = serial()
    noticeaddress_id: int = owner("noticeaddress")
    project_id: int | None = owner("project", default=None)
    title: str
    text: str
    created_at: int = moment()
