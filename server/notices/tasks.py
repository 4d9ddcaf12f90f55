"""Looks for news, and sends it."""

from sqlmodel import select

from server.core.scheduler import every
from server.core.services import Services
from server.notices.outbox import send_due, take_note
from server.notices.tables import NoticeAddress


@every(20)
def look_for_news(services: Services) -> None:
    with services.store.read() as db:
        anyone_listens = db.exec(select(NoticeAddress.id)).first() is not None
    if anyone_listens:
        take_note(services)


@every(10)
def send_notices(services: Services) -> None:
    send_due(services)
