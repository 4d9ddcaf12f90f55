"""Finding clients by name, and who may use their assets."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from postedit.errors import InputError
from server.clients.tables import Serves
from server.core.names import same_name
from server.store import insert_new
from server.store.tables import Account, Client


def find_client(db: Session, name: str) -> Client | None:
    """In any letter case. An upgrade may leave two that differ only in that, so the exact spelling comes first."""
    clients = db.exec(select(Client).order_by(col(Client.name) != name.strip(), col(Client.id)))
    return next((client for client in clients if same_name(client.name, name)), None)


def named_or_new_client(db: Session, account: Account, name: str) -> Client:
    if client := find_client(db, name):
        return client
    name = " ".join(name.split())
    insert_new(db, Client, [{"name": name}])  # another server may be making it too
    client = db.exec(select(Client).where(Client.name == name)).one()
    insert_new(db, Serves, [{"account_id": account.id, "client_id": client.id}])
    return client


def serves(db: Session, account: Account, client: Client) -> bool:
    return account.administrator or db.get(Serves, (account.id, client.id)) is not None


def served_client(db: Session, account: Account, name: str) -> Client:
    client = find_client(db, name)
    if client is None or not serves(db, account, client):
        raise InputError(f"You have no client named “{name}”.")
    return client


def clients_of(db: Session, account: Account) -> Sequence[Client]:
    query = select(Client) if account.administrator else select(Client).join(Serves).filter_by(account_id=account.id)
    return sorted(db.exec(query), key=lambda client: client.name.casefold())
