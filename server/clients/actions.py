"""Clients, their assets, and who may use them."""

from typing import Annotated

from msgspec import Meta
from sqlmodel import delete, func, select

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.languages import language_tag
from server.clients import linking
from server.clients.listing import ClientSummary, summary_of
from server.clients.roster import clients_of, served_client
from server.clients.tables import Serves
from server.core.actions import Done, Question, Scope, action
from server.core.names import account_named
from server.files.assets import Pool
from server.files.memory import memory_file, pooled_pairs, rematch
from server.store import insert_new
from server.store.tables import Project

MAX_INSTRUCTION_CHARS = 20_000


@action(reads=True, on_project=False)
def clients(scope: Scope) -> list[ClientSummary]:
    """List your clients, with the size of each memory and glossary, and the instructions."""
    with scope.view() as db:
        return [summary_of(db, client) for client in clients_of(db, scope.account)]


@action()
def set_instructions(
    scope: Scope,
    *,
    instructions: Annotated[str, Meta(max_length=MAX_INSTRUCTION_CHARS, description="Without it, none.")] = "",
) -> Done:
    """Set what translators and reviewers are told before they start, in all the client's jobs in this pair."""
    with scope.writing() as (db, project):
        linking.instruct(db, project, "\n".join(instructions.replace("\0", "").strip().splitlines()))
    whose = f" of {project.client_name}, for all its jobs in this pair" if project.shares_assets else ""
    return Done(f"Saved the instructions{whose}.")


@action()
def link_client(scope: Scope, *, linked: Annotated[bool, Meta(description="Or part them again.")] = True) -> Done:
    """Have the project use its client's memory, glossary and instructions, and add its own to them."""
    with scope.writing() as (db, project):
        if project.client is None:
            raise InputError("The project has no client. Name one first.")
        if linked == project.shares_assets:
            return Done("Nothing has changed.")
        if linked:
            linking.link(db, project, served_client(db, scope.account, project.client.name))
        else:
            linking.unlink(db, project)
    rematch(scope)
    shares = "shares" if linked else "no longer shares"
    return Done(f"The project {shares} the memory, glossary and instructions of {project.client_name}.")


@action(on_project=False)
def configure_client(
    scope: Scope,
    *,
    client: str,
    local_only: Annotated[bool, Meta(description="Keep its text from engines that send it to others.")],
) -> Done:
    """Say whether a client's text may leave the network. It holds for all its projects, from now on."""
    with scope.transaction() as db:
        stored = served_client(db, scope.account, client)
        stored.local_only = local_only
    engines = "only to local engines" if local_only else "to the engines that each project allows"
    return Done(f"The text of {stored.name} now goes {engines}.")


@action(on_project=False)
def share_client(
    scope: Scope, *, client: str, manager: str, shared: Annotated[bool, Meta(description="Or take it back.")] = True
) -> Done:
    """Let another manager's projects for a client use its memory, glossary and instructions."""
    with scope.transaction() as db:
        stored, account = served_client(db, scope.account, client), account_named(db, manager)
        row = {"account_id": account.id, "client_id": stored.id}
        if shared:
            insert_new(db, Serves, [row])
            return Done(f"{account.name} now serves {stored.name} too.")
        db.exec(delete(Serves).filter_by(**row))
    return Done(f"{account.name} no longer serves {stored.name}.", warning="Their linked projects stay linked.")


@action(reads=True, on_project=False)
def export_client_memory(scope: Scope, *, client: str, source_lang: str, target_lang: str) -> UserFile:
    """Get a client's whole memory in one pair as TMX: what was loaded, and what its jobs have confirmed."""
    with scope.view() as db:
        stored = served_client(db, scope.account, client)
        if not (assets := linking.assets_in(db, stored, language_tag(source_lang), language_tag(target_lang))):
            raise InputError(f"{stored.name} has no memory from {source_lang} to {target_lang}.")
        return memory_file("memory.tmx", assets, pooled_pairs(db, Pool(assets.id)))


@action(
    on_project=False,
    asks=Question("Delete {client}?", "Its memories, glossaries and instructions go for good.", "Delete for good"),
)
def delete_client(scope: Scope, *, client: str) -> Done:
    """Delete a client that has no projects, with its memories, glossaries and instructions, for good."""
    with scope.transaction() as db:
        stored = served_client(db, scope.account, client)
        if db.exec(select(func.count()).where(Project.client_id == stored.id)).one():
            raise InputError(f"Nothing was deleted: {stored.name} has projects. Delete those first.")
        db.delete(stored)
    return Done(f"Deleted {stored.name}.")
