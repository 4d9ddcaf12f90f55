"""What a client has, for the managers who serve it."""

from msgspec import Struct
from sqlmodel import Session, col, func, select

from server.clients.tables import Serves
from server.files.assets import Pool
from server.files.glossary import glossary_of
from server.files.tables import MemoryEntry
from server.store.tables import Account, Assets, Client, Project, Segment


class PairAssets(Struct):
    source_lang: str
    target_lang: str
    projects: int
    loaded: int
    """Units of the memory that came as TMX, or were kept from a deleted project."""
    confirmed: int
    """Units of the memory that its projects have confirmed."""
    terms: int
    instructions: str


class ClientSummary(Struct):
    name: str
    local_only: bool
    managers: list[str]
    pairs: list[PairAssets]


def summary_of(db: Session, client: Client) -> ClientSummary:
    managers = db.exec(select(Account.name).join(Serves).filter_by(client_id=client.id).order_by(Account.name)).all()
    assets = db.exec(select(Assets).filter_by(client_id=client.id).order_by(Assets.source_lang, Assets.target_lang))
    return ClientSummary(client.name, client.local_only, list(managers), [_pair(db, one) for one in assets.all()])


def _pair(db: Session, assets: Assets) -> PairAssets:
    pool, count = Pool(assets.id), select(func.count())
    return PairAssets(
        assets.source_lang,
        assets.target_lang,
        projects=db.exec(count.where(Project.assets_id == assets.id)).one(),
        loaded=db.exec(count.where(pool.entries(MemoryEntry))).one(),
        confirmed=db.exec(count.where(pool.segments(), col(Segment.confirmed), Segment.target != "")).one(),
        terms=len(glossary_of(db, pool)),
        instructions=assets.instructions,
    )
