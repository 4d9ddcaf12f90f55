"""Finding clients by name."""

from sqlmodel import Session, col, select

from server.store import insert_new
from server.store.tables import Client


def client_named(db: Session, name: str) -> Client | None:
    """The client of this name in any letter case, made if new. None for no name."""
    if not (name := name.strip()):
        return None
    for client in db.exec(select(Client).order_by(col(Client.name) != name, col(Client.id))):
        if client.name.casefold() == name.casefold():
            return client
    insert_new(db, Client, [{"name": name}])
    return db.exec(select(Client).where(Client.name == name)).one()
