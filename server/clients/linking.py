"""Linking a project to its client's assets, and parting them again.

What a project loaded or confirmed is in its client's memory for as long as they are linked, and no longer. So naming
the wrong client can be undone.
"""

import sqlalchemy as sa
from sqlmodel import Session, col, delete, select, update

from postedit.languages import likeliest_locale
from server.clients.roster import find_client, named_or_new_client, serves
from server.engines.references import mark_unedited
from server.files.assets import Pool, changing_assets, redraw_if_informed
from server.files.memory import Pairs, add_memory, confirmed_pairs, pooled_pairs
from server.files.tables import GlossaryEntry, MemoryEntry
from server.store import insert_new
from server.store.tables import Account, Assets, Client, Project


def starting_memory(db: Session, account: Account, client_name: str, project: Project) -> Pairs:
    """What a project that is not yet stored will have from its client."""
    client = find_client(db, client_name)
    if (
        client
        and serves(db, account, client)
        and (assets := assets_in(db, client, project.source_lang, project.target_lang))
    ):
        return pooled_pairs(db, Pool(assets.id))
    return []


def set_client(db: Session, account: Account, project: Project, name: str) -> str:
    """Name a stored project's client, and link it if the manager serves that client. Gives a warning if not.

    A blank name leaves the project without a client.
    """
    former = project.client
    unlink(db, project)
    project.client = client = named_or_new_client(db, account, name) if name.strip() else None
    _forget_if_unused(db, former)
    if client is None:
        return ""
    if not serves(db, account, client):
        return (
            f"{client.name} is another manager's client, so this project does not share its memory, glossary and "
            "instructions. Ask them to share the client with you, then link the project under Settings."
        )
    link(db, project, client)
    return ""


def link(db: Session, project: Project, client: Client) -> None:
    own, pair = project.assets, {"source_lang": project.source_lang, "target_lang": project.target_lang}
    if not assets_in(db, client, **pair):
        insert_new(db, Assets, [{"client_id": client.id, **pair}])
    project.assets = shared = assets_in(db, client, **pair)
    project.reloads += 1
    if own and shared and own is not shared:
        if own.instructions not in shared.instructions:
            instruct(db, project, f"{shared.instructions}\n\n{own.instructions}".strip())
        db.delete(own)
    if own or confirmed_pairs(db, project):  # a new project brings nothing, so the other jobs' aids need not reload
        changing_assets(db, project)
    else:
        redraw_if_informed(db, col(Project.id) == project.id)


def instruct(db: Session, project: Project, instructions: str) -> None:
    """A line that another local-only project saved stays withheld, since the form starts from the present text."""
    assets = changing_assets(db, project, keeps_memory=True)
    if assets.instructed_by != project.id:
        _withhold_if_local(db, assets)
        assets.instructed_by = project.id
        assets.earlier_instructions, assets.earlier_open_instructions = assets.instructions, assets.open_instructions
    withheld = set(filter(None, assets.instructions.splitlines())).difference(assets.open_instructions.splitlines())
    assets.open_instructions = "\n".join(line for line in instructions.splitlines() if line not in withheld).strip()
    assets.instructions = instructions
    project.reloads += 1


def _withhold_if_local(db: Session, assets: Assets) -> None:
    """Before it is forgotten where the instructions were saved."""
    if assets.instructed_by and (author := db.get(Project, assets.instructed_by)) and author.local_only:
        assets.open_instructions = assets.earlier_open_instructions


def unlink(db: Session, project: Project) -> None:
    if project.shares_assets:
        assets = changing_assets(db, project)
        if assets.instructed_by == project.id:
            assets.instructed_by, assets.instructions = None, assets.earlier_instructions
            assets.open_instructions = assets.earlier_open_instructions
        project.assets = None
        project.reloads += 1
        db.flush()


def leave_to_client(db: Session, project: Project, keep_translations: bool) -> None:
    """Before a linked project is deleted, its client takes over the memories and the glossary that it loaded."""
    if project.shares_assets:
        if keep_translations:
            add_memory(db, project, confirmed_pairs(db, project))
        assets = changing_assets(db, project)
        if assets.instructed_by == project.id:
            _withhold_if_local(db, assets)
        mark_unedited(db, project)
        inherited = {"project_id": None, "assets_id": assets.id, "local_only": project.local_only}
        for table in (MemoryEntry, GlossaryEntry):
            db.exec(update(table).filter_by(project_id=project.id).values(inherited))


def after_deleting(db: Session, project: Project) -> None:
    if project.assets and not project.shares_assets:
        db.delete(project.assets)
    _forget_if_unused(db, project.client)


def assets_in(db: Session, client: Client, source_lang: str, target_lang: str) -> Assets | None:
    """`de` and `de-DE` share a memory, since one file says this and the next that. `de-CH` has its own."""
    wanted = likeliest_locale(source_lang), likeliest_locale(target_lang)
    stored = db.exec(select(Assets).where(Assets.client_id == client.id).order_by(col(Assets.id)))
    return next(
        (it for it in stored if (likeliest_locale(it.source_lang), likeliest_locale(it.target_lang)) == wanted), None
    )


def _forget_if_unused(db: Session, client: Client | None) -> None:
    """A client with no project, text or setting was most likely a slip of the hand."""
    if client and not client.local_only:
        kept = [sa.exists().where(col(table.assets_id) == Assets.id) for table in (MemoryEntry, GlossaryEntry)]
        has_text = sa.exists().where(col(Assets.client_id) == client.id, sa.or_(col(Assets.instructions) != "", *kept))
        has_projects = sa.exists().where(col(Project.client_id) == client.id)
        db.exec(delete(Client).where(col(Client.id) == client.id, ~has_text, ~has_projects))
