"""Makes each happening's notices once, and sends them until they have gone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, delete, select, update

from server.core import access
from server.core.services import Services
from server.notices import sending
from server.notices.happenings import Happening, happenings, heading
from server.notices.tables import MutedTopic, Notice, NoticeAddress, Noticed
from server.notices.topics import OF_THE_SERVER
from server.store import chunks, insert_new
from server.store.columns import now_ms
from server.store.tables import Account, Manages, Project

_MINUTE_MS, _HOUR_MS = 60_000, 3_600_000
QUIET_MS = _HOUR_MS
"""Trouble that returns within this time is the same trouble."""
GIVE_UP_MS = 7 * 24 * _HOUR_MS


def take_note(services: Services) -> None:
    """Make the notices of what is new. With no address, that only keeps old news from ever being sent."""
    now = now_ms()
    with services.store.read() as db:
        current = {f"{one.topic} {one.key}": one for one in happenings(db, now)}
        known = dict(db.exec(select(Noticed.key, Noticed.forget_at)).all())
        new = {key: list(_notices(services, db, one)) for key, one in current.items() if key not in known}
    over = [key for key, forget_at in known.items() if key not in current and forget_at is None]
    changes = {
        None: [key for key, forget_at in known.items() if key in current and forget_at is not None],
        now: [key for key in over if not key.startswith(OF_THE_SERVER)],
        now + QUIET_MS: [key for key in over if key.startswith(OF_THE_SERVER)],
    }
    if new or any(changes.values()) or any(at is not None and at <= now for at in known.values()):
        # If another server has seen the same news, or a project has just gone, the next look sorts it out.
        with suppress(sa.exc.IntegrityError), services.store.write() as db:
            for forget_at, keys in changes.items():
                for chunk in chunks(keys):
                    db.exec(update(Noticed).where(col(Noticed.key).in_(chunk)).values(forget_at=forget_at))
            db.exec(delete(Noticed).where(col(Noticed.forget_at) <= now))
            db.add_all(Noticed(key=key) for key in new)
            insert_new(db, Notice, [notice for notices in new.values() for notice in notices])


def send_due(services: Services) -> None:
    """Send each address one message with all that waits for it."""
    with services.store.read() as db:
        waiting = col(NoticeAddress.id).in_(select(Notice.noticeaddress_id)), col(NoticeAddress.due_at) <= now_ms()
        addresses, mail_server = db.exec(select(NoticeAddress).where(*waiting)).all(), sending.mail_server(db)
    for address in addresses:
        this = update(NoticeAddress).filter_by(id=address.id)
        pause_ms = min(_MINUTE_MS * 2 ** min(address.attempts, 6), _HOUR_MS)
        with services.store.write() as db:
            if not db.exec(this.filter_by(due_at=address.due_at).values(due_at=now_ms() + pause_ms)).rowcount:
                continue  # another server has it
            notices = _still_wanted(db, address)
        failure = sending.send(address.address, *_message(notices), mail_server) if notices else None
        with services.store.write() as db:
            if failure:
                db.exec(this.values(attempts=address.attempts + 1, failure=failure))
            else:
                db.exec(this.values(attempts=0, failure=None, due_at=0))
                for chunk in chunks(notice.id for notice in notices):
                    db.exec(delete(Notice).where(col(Notice.id).in_(chunk)))


def _notices(services: Services, db: Session, happening: Happening) -> Iterator[dict[str, Any]]:
    """One for each address that is to hear of it, even if several managers share that address."""
    muted = select(MutedTopic.account_id).where(MutedTopic.topic == happening.topic)
    listeners = select(NoticeAddress, Account).join(Account).where(col(Account.id).not_in(muted))
    served = set()
    for address, account in db.exec(listeners.order_by(col(NoticeAddress.id))).all():
        notice = _notice_for(services, db, account, happening)
        if notice and address.address not in served:
            served.add(address.address)
            yield notice | {"noticeaddress_id": address.id, "created_at": now_ms()}


def _notice_for(services: Services, db: Session, account: Account, happening: Happening) -> dict[str, Any] | None:
    """It speaks through the newest of the manager's own projects that it concerns."""
    base_url, oversees = services.settings.base_url, account.administrator and happening.topic in OF_THE_SERVER
    if happening.project_id is None and happening.trial_id is None:
        whole_server = {"project_id": None, "title": happening.title, "text": f"{happening.text}\n{base_url}/"}
        return whole_server if oversees else None
    concerned = (Project.id == happening.project_id) | (Project.trial_id == happening.trial_id)
    own = sa.true() if oversees else col(Project.id).in_(select(Manages.project_id).filter_by(account_id=account.id))
    if (project := db.exec(select(Project).where(concerned, own).order_by(col(Project.id).desc())).first()) is None:
        return None
    return {
        "project_id": project.id,
        "title": f"{happening.title}: {heading(project, project.trial if happening.trial_id else None)}",
        "text": f"{happening.text}\n{base_url}/projects/{project.id}{happening.page}",
    }


def _still_wanted(db: Session, address: NoticeAddress) -> Sequence[Notice]:
    """Oldest first. Drops those that are too old, or on a project that the manager has lost since."""
    own, account = col(Notice.noticeaddress_id) == address.id, db.get_one(Account, address.account_id)
    lost = col(Notice.project_id).is_not(None) & ~access.manages(account, Notice.project_id)
    db.exec(delete(Notice).where(own, lost | (col(Notice.created_at) < now_ms() - GIVE_UP_MS)))
    return db.exec(select(Notice).where(own).order_by(col(Notice.id))).all()


def _message(notices: Sequence[Notice]) -> tuple[str, str]:
    if len(notices) == 1:
        return notices[0].title, notices[0].text
    times = Counter((notice.title, notice.text) for notice in notices)
    parts = [f"{title}{f' ({count:,} times)' if count > 1 else ''}\n{text}" for (title, text), count in times.items()]
    return f"{len(notices):,} notices from tryandsee", "\n\n".join(parts)
