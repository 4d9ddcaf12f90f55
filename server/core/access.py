"""Links, passwords and what they open."""

import hashlib
import secrets

from sqlmodel import Session, col, delete, func, select
from werkzeug.exceptions import TooManyRequests
from werkzeug.security import check_password_hash, generate_password_hash

from postedit.errors import InputError
from server.core.settings import Settings
from server.store import Store, insert_new
from server.store.columns import now_ms
from server.store.tables import Account, Link, Manages, Person, Project, ServerValue, SignInAttempt

MIN_PASSWORD_CHARS = 12
MAX_SIGN_IN_ATTEMPTS = 10
SIGN_IN_WINDOW_MS = 15 * 60_000
SIGN_IN_LASTS_MS = 14 * 24 * 3_600_000
DEAD_LINK = "This link does not work, or no longer does. Ask your project manager for a new one."


def token_hash(token: str) -> str:
    # Tokens are 192 random bits, so a fast hash is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def new_token(db: Session, holder: Person | Account, signing_in: bool = False) -> str:
    """The token cannot be shown again: only its hash is kept."""
    db.flush()
    token = secrets.token_hex(24)
    expires_at = now_ms() + SIGN_IN_LASTS_MS if signing_in else None
    holder_id = {"person_id" if isinstance(holder, Person) else "account_id": holder.id}
    db.add(Link(token_hash=token_hash(token), expires_at=expires_at, **holder_id))
    return token


def new_link(db: Session, holder: Person | Account, settings: Settings) -> str:
    # Browsers send no fragment, so the token stays out of proxies' logs and Referer headers.
    return f"{settings.base_url}/enter#{new_token(db, holder)}"


def revoke_links(db: Session, holder: Person | Account) -> None:
    column = Link.person_id if isinstance(holder, Person) else Link.account_id
    db.exec(delete(Link).where(col(column) == holder.id))


def holder_of(db: Session, hashed_token: str) -> Person | Account | None:
    link = db.get(Link, hashed_token)
    if link is None or (link.expires_at is not None and link.expires_at < now_ms()):
        return None
    return db.get(Person, link.person_id) if link.person_id else db.get(Account, link.account_id)


def projects_of(db: Session, account: Account) -> list[Project]:
    query = select(Project).order_by(col(Project.id).desc())
    if not account.administrator:
        query = query.join(Manages).where(Manages.account_id == account.id)
    return list(db.exec(query))


def managed_project(db: Session, account: Account, project_id: int) -> Project | None:
    allowed = account.administrator or db.get(Manages, (account.id, project_id)) is not None
    return db.get(Project, project_id) if allowed else None


def first_administrator(db: Session) -> Account:
    """The account that commands act as. It has no password until its holder sets one."""
    insert_new(db, Account, [{"name": "admin", "administrator": True}])
    return db.exec(select(Account).where(Account.name == "admin")).one()


def set_password(db: Session, account: Account, password: str) -> None:
    """Every sign-in with the old password ends."""
    if len(password) < MIN_PASSWORD_CHARS:
        raise InputError(f"A password needs at least {MIN_PASSWORD_CHARS} characters.")
    account.password_hash = generate_password_hash(password)
    db.add(account)
    db.exec(delete(Link).where(col(Link.account_id) == account.id, col(Link.expires_at).is_not(None)))


def sign_in(store: Store, name: str, password: str) -> str | None:
    """A token that expires, or None if the name or password is wrong."""
    name = name.strip().casefold()
    with store.write() as db:
        db.exec(delete(SignInAttempt).where(col(SignInAttempt.at) < now_ms() - SIGN_IN_WINDOW_MS))
        if db.exec(select(func.count()).where(SignInAttempt.name == name)).one() >= MAX_SIGN_IN_ATTEMPTS:
            raise TooManyRequests("Too many attempts to sign in. Try again in 15 minutes.")
        db.add(SignInAttempt(name=name))
        account = db.exec(select(Account).where(Account.name == name)).first()
    if account is None or account.password_hash is None:
        generate_password_hash(password)  # takes as long as a check, so the reply's time gives no name away
        return None
    if not check_password_hash(account.password_hash, password):
        return None
    with store.write() as db:
        db.exec(delete(SignInAttempt).where(col(SignInAttempt.name) == name))
        return new_token(db, account, signing_in=True)


def cookie_key(store: Store) -> str:
    with store.write() as db:
        insert_new(db, ServerValue, [{"name": "cookie_key", "value": secrets.token_hex(32)}])
        return db.get_one(ServerValue, "cookie_key").value
