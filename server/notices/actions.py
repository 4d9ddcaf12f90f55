"""An administrator sets where notices go, and each manager chooses what they hear of."""

from typing import Annotated

from msgspec import Meta, Struct
from sqlmodel import Session, col, delete, func, select

from postedit.errors import InputError
from server.core.actions import Done, Number, Question, Scope, action
from server.core.names import account_named
from server.notices import outbox, sending
from server.notices.tables import MutedTopic, Notice, NoticeAddress
from server.notices.topics import LABELS, Topic
from server.store import insert_new
from server.store.tables import Account, ServerValue

_Url = Annotated[str, Meta(max_length=2000, description="${NAME} stands for a variable of the server's environment.")]
_AddressId = Annotated[Number, Meta(description="An id from the action notices.")]


class Address(Struct):
    id: int
    manager: str
    address: str
    """Without its password or token."""
    waiting: int
    failure: str | None


class Notices(Struct):
    topics: list[Topic]
    """Those that you hear of."""
    addresses: list[Address]
    """Yours, or for an administrator everyone's."""
    mail_server: str | None


@action(reads=True, on_project=False)
def notices(scope: Scope) -> Notices:
    """Show what you hear of, and where notices go."""
    account = scope.account
    with scope.view() as db:
        muted = db.exec(select(MutedTopic.topic).where(MutedTopic.account_id == account.id)).all()
        counts = select(Notice.noticeaddress_id, func.count()).group_by(col(Notice.noticeaddress_id))
        waiting, mail_server = dict(db.exec(counts).all()), sending.mail_server(db)
        addresses = [
            Address(row.id, name, sending.shown(row.address), waiting.get(row.id, 0), _failure(account, row.failure))
            for row, name in db.exec(select(NoticeAddress, Account.name).join(Account).order_by(col(NoticeAddress.id)))
            if account.administrator or row.account_id == account.id
        ]
    topics = [topic for topic in LABELS if topic not in muted]
    return Notices(topics, addresses, sending.shown_mail_server(mail_server) if mail_server else None)


@action(on_project=False)
def choose_notices(
    scope: Scope,
    *,
    verdict: bool | None = None,
    alarm: bool | None = None,
    engine: bool | None = None,
    cap: bool | None = None,
    finished: bool | None = None,
    conflict: bool | None = None,
    task: bool | None = None,
) -> Done:
    """Choose what you hear of. At first it is everything. Topics that are not given stay as they are."""
    chosen = dict(zip(LABELS, (verdict, alarm, engine, cap, finished, conflict, task), strict=True))
    with scope.transaction() as db:
        wanted = col(MutedTopic.topic).in_([topic for topic, heard in chosen.items() if heard])
        db.exec(delete(MutedTopic).where(col(MutedTopic.account_id) == scope.account.id, wanted))
        muted = [{"account_id": scope.account.id, "topic": topic} for topic, heard in chosen.items() if heard is False]
        insert_new(db, MutedTopic, muted)
    return Done("Saved what you hear of.")


@action(on_project=False, administrator=True)
def set_mail_server(scope: Scope, *, url: _Url) -> Done:
    """Say how e-mail is sent: mailtos://USER:PASSWORD@HOST:PORT?from=ADDRESS, or none."""
    if (url := url.strip()) != "none":
        sending.check_mail_server(url)
    with scope.transaction() as db:
        db.merge(ServerValue(name=sending.MAIL_SERVER, value="" if url == "none" else url))
        for address in db.exec(select(NoticeAddress).where(col(NoticeAddress.failure).is_not(None))):
            address.due_at = 0
    return Done("No e-mail will be sent." if url == "none" else "Saved the mail server. Send a test to try it.")


@action(on_project=False, administrator=True)
def add_notice_address(scope: Scope, *, manager: str, address: _Url) -> Done:
    """Send a manager's notices to an e-mail address, or to an Apprise URL for Slack, Teams or a webhook."""
    with scope.view() as db:
        sending.check(address := address.strip(), sending.mail_server(db))
        first = db.exec(select(NoticeAddress.id)).first() is None
    if first:
        outbox.take_note(scope.services)
    with scope.transaction() as db:
        account = account_named(db, manager)
        insert_new(db, NoticeAddress, [{"account_id": account.id, "address": address, "attempts": 0, "due_at": 0}])
    warning = scope.services.settings.loopback_warning
    return Done(f"{account.name}'s notices go to {sending.shown(address)} from now on.", warning=warning)


@action(
    on_project=False,
    administrator=True,
    asks=Question("Remove this address?", "It gets no more notices. To add it again, you need it in full.", "Remove"),
)
def remove_notice_address(scope: Scope, *, address: _AddressId) -> Done:
    """Send nothing more to an address."""
    with scope.transaction() as db:
        db.delete(stored := _stored(db, scope.account, address))
    return Done(f"Removed {sending.shown(stored.address)}.")


@action(on_project=False)
def try_notice_address(scope: Scope, *, address: _AddressId) -> Done:
    """Send a test to an address now."""
    with scope.view() as db:
        stored, mail_server = _stored(db, scope.account, address), sending.mail_server(db)
    text = f"Notices from {scope.services.settings.base_url} reach you here."
    if failure := _failure(scope.account, sending.send(stored.address, "A test from tryandsee", text, mail_server)):
        raise InputError(f"The test was not sent. {failure}")
    return Done(f"Sent a test to {sending.shown(stored.address)}.")


def _stored(db: Session, account: Account, address_id: int) -> NoticeAddress:
    stored = db.get(NoticeAddress, address_id)
    if stored is None or not (account.administrator or stored.account_id == account.id):
        raise InputError("There is no such address, or it is not yours.")
    return stored


def _failure(account: Account, cause: str | None) -> str | None:
    """A service's own words may quote the address."""
    return cause if account.administrator or not cause else "Ask an administrator why."
