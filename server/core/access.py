"""Managers' links, passwords and sign-ins, and the projects that they open."""

import hashlib
import secrets
from typing import Any

from sqlalchemy import ColumnElement, true
from sqlmodel import Session, col, delete, func, select
from werkzeug.exceptions import TooManyRequests
from werkzeug.security import check_password_hash, generate_password_hash

from postedit.errors import InputError
from server.core.names import find_account
from server.core.settings import Settings
from server.store import Store, insert_new
from server.store.columns import now_ms
from server.store.tables import Account, Link, Manages, Project, ServerValue, SignInAttempt

MIN_PASSWORD_CHARS = 12
MAX_SIGN_IN_ATTEMPTS = 10
SIGN_IN_WINDOW_MS = 15 * 60_000
SIGN_IN_LASTS_MS = 14 * 24 * 3_600_000
COMMANDS_ACCOUNT = "admin"


def token_hash(token: str) -> str:
    # Tokens are 192 random bits, so a fast hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def random_token() -> str:
    return secrets.token_hex(24)


def link_to(token: object, settings: Settings) -> str:
    # Browsers send no fragment, so the token stays out of proxies' logs and Referer headers.
    return f"{settings.base_url}/enter#{token}"


def new_link(db: Session, account: Account, settings: Settings) -> str:
    """Make a manager's link. It cannot be shown again: only its token's hash is kept."""
    db.flush()
    token = random_token()
    db.add(Link(token_hash=token_hash(token), account_id=account.id))
    return link_to(token, settings)


def new_sign_in(db: Session, account: Account) -> str:
    """Let one browser in for a while. Returns what its cookie is to hold."""
    db.exec(delete(Link).where(col(Link.expires_at) < now_ms()))
    db.add(link := Link(token_hash=random_token(), account_id=account.id, expires_at=now_ms() + SIGN_IN_LASTS_MS))
    return link.token_hash


def end_access(db: Session, account: Account) -> None:
    """End the account's links and sign-ins, and its password, which any holder of a link could have set."""
    account.password_hash = None
    db.exec(delete(Link).where(col(Link.account_id) == account.id))


def link_holder(db: Session, token: str) -> Account | None:
    link = db.get(Link, token_hash(token))
    return db.get(Account, link.account_id) if link and link.expires_at is None else None


def signed_in(db: Session, sign_in: str) -> Account | None:
    link = db.get(Link, sign_in)
    return db.get(Account, link.account_id) if link and (link.expires_at or 0) >= now_ms() else None


def manages(account: Account, project_id: Any) -> ColumnElement[bool]:
    """The condition that a column holds the id of a project that the account manages."""
    own = select(Manages.project_id).where(Manages.account_id == account.id)
    return true() if account.administrator else col(project_id).in_(own)


def projects_of(db: Session, account: Account) -> list[Project]:
    return list(db.exec(select(Project).where(manages(account, Project.id)).order_by(col(Project.id).desc())))


def managers_of(db: Session, project: Project) -> list[Account]:
    return list(db.exec(select(Account).join(Manages).where(Manages.project_id == project.id).order_by(Account.name)))


def managed_project(db: Session, account: Account, project_id: int) -> Project | None:
    allowed = account.administrator or db.get(Manages, (account.id, project_id)) is not None
    return db.get(Project, project_id) if allowed else None


def first_administrator(db: Session) -> Account:
    """The account that commands act as. It has no password until its holder sets one."""
    insert_new(db, Account, [{"name": COMMANDS_ACCOUNT, "administrator": True}])
    return db.exec(select(Account).where(Account.name == COMMANDS_ACCOUNT)).one()


def set_password(db: Session, account: Account, password: str) -> None:
    """Set a password, and sign every browser out."""
    if len(password) < MIN_PASSWORD_CHARS:
        raise InputError(f"A password needs at least {MIN_PASSWORD_CHARS} characters.")
    account.password_hash = generate_password_hash(password)
    db.add(account)
    db.exec(delete(Link).where(col(Link.account_id) == account.id, col(Link.expires_at).is_not(None)))


def check_password(store: Store, name: str, password: str) -> Account | None:
    """The account, or None if the name or password is wrong. Each wrong guess counts towards the limit."""
    name = name.strip().casefold()
    with store.write() as db:
        db.exec(delete(SignInAttempt).where(col(SignInAttempt.at) < now_ms() - SIGN_IN_WINDOW_MS))
        if db.exec(select(func.count()).where(SignInAttempt.name == name)).one() >= MAX_SIGN_IN_ATTEMPTS:
            raise TooManyRequests("Too many attempts to sign in. Try again in 15 minutes.")
        db.add(SignInAttempt(name=name))
        account = find_account(db, name)
    if account is None or account.password_hash is None:
        generate_password_hash(password)  # takes as long as a check, so the reply's time gives no name away
        return None
    if not check_password_hash(account.password_hash, password):
        return None
    with store.write() as db:
        db.exec(delete(SignInAttempt).where(col(SignInAttempt.name) == name))
    return account


def server_name(store: Store) -> str:
    """Tells one database from another, and stays the same through a restore."""
    return token_hash(cookie_key(store))[:8]


def cookie_key(store: Store) -> str:
    with store.read() as db:
        if stored := db.get(ServerValue, "cookie_key"):
            return stored.value
    with store.write() as db:
        insert_new(db, ServerValue, [{"name": "cookie_key", "value": secrets.token_hex(32)}])
        return db.get_one(ServerValue, "cookie_key").value
