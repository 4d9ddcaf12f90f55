"""Who may use a client's assets."""

from sqlmodel import SQLModel

from server.store.columns import owner


class Serves(SQLModel, table=True):
    """The manager's new projects for this client start with its assets. An administrator needs no row."""

    account_id: int = owner("account", primary_key=True)
    client_id: int = owner("client", primary_key=True)
