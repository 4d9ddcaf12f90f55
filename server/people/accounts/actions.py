"""Adding and removing managers, and sharing projects with them."""

from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct
from sqlmodel import Session, col, delete

from postedit.errors import InputError
from server.core import access, links
from server.core.actions import Done, Name, Question, Scope, action
from server.core.names import account_named, find_account
from server.notices.invitations import Email, by_email
from server.store import insert_new
from server.store.tables import Account, Manages, Person, Project


class ManagerSummary(Struct):
    name: str
    administrator: bool


def _replacing_access(scope: Scope, *, name: str, **_: Any) -> Question | None:
    with scope.view() as db:
        account = find_account(db, name)
    consequence = "Their link and password stop working, and they are signed out. You must send them the new link."
    return Question(f"Replace the link of {account.name}?", consequence, "Replace link") if account else None


@action(on_project=False, administrator=True, asks=_replacing_access)
def add_manager(
    scope: Scope,
    *,
    name: Name,
    administrator: Annotated[bool, Meta(description="Without it, a known manager keeps their role.")] | None = None,
    email: Email = "",
) -> Done:
    """Make a manager's link. It lets them set a password, and its token opens the API.

    It replaces their earlier link, and ends their password and sign-ins.
    """
    return by_email(scope, email, "You are invited to manage trials", partial(_add_manager, scope, name, administrator))


def _add_manager(scope: Scope, name: str, administrator: bool | None) -> Done:
    settings = scope.services.settings
    with scope.transaction() as db:
        db.add(account := find_account(db, name) or Account(name=name.strip().casefold()))
        db.flush()
        warning = "" if administrator is None else _set_role(db, scope, account, administrator)
        access.end_access(db, account)
        link = access.new_link(db, account, settings)
    return Done(
        f"Send {account.name} this link. It is shown only now.", link=link, warning=warning or settings.loopback_warning
    )


@action(on_project=False, administrator=True)
def set_administrator(scope: Scope, *, name: str, administrator: bool) -> Done:
    """Make a manager an administrator, or take that away. Their link and password stay."""
    with scope.transaction() as db:
        warning = _set_role(db, scope, account := account_named(db, name), administrator)
    role = "is an administrator" if administrator else "sees only the projects that they made or that were shared"
    return Done(f"{account.name} {role}.", warning=warning)


@action(on_project=False, administrator=True)
def allow_spending(scope: Scope, *, name: str, allowed: bool = True) -> Done:
    """Let a manager set up engines that are billed to this server's keys, and raise the cap on them."""
    with scope.transaction() as db:
        (account := account_named(db, name)).spender = allowed
    if account.may_spend:
        return Done(f"{account.name} may spend on hosted engines" + ("." if allowed else ", as an administrator."))
    return Done(f"{account.name} may not spend. Engines that they have added go on until they are pruned or capped.")


@action(
    on_project=False,
    administrator=True,
    asks=Question("Remove {name}?", "Their account and links go for good. Their projects stay.", "Remove"),
)
def remove_manager(scope: Scope, *, name: str) -> Done:
    """Delete a manager's account and links. Their projects stay."""
    with scope.transaction() as db:
        account = account_named(db, name)
        if account.id == scope.account.id:
            raise InputError("You cannot remove your own account.")
        warning = _withdraw_links(db, account, leaving=True)
        db.delete(account)
    return Done(f"Removed {account.name}.", warning=warning)


@action(reads=True)
def managers(scope: Scope) -> list[ManagerSummary]:
    """List who made this project or shares it. Administrators see it too."""
    with scope.reading() as (db, project):
        return [ManagerSummary(account.name, account.administrator) for account in access.managers_of(db, project)]


@action()
def share_project(scope: Scope, *, manager: str) -> Done:
    """Let another manager work on this project."""
    with scope.writing() as (db, project):
        account = account_named(db, manager)
        insert_new(db, Manages, [{"account_id": account.id, "project_id": project.id}])
        return Done(f"{account.name} now manages this project too.")


@action()
def unshare_project(scope: Scope, *, manager: str) -> Done:
    """Take this project from another manager."""
    with scope.writing() as (db, project):
        account = account_named(db, manager)
        if account.id == scope.account.id:
            raise InputError("You cannot take a project from yourself. Ask another of its managers.")
        db.exec(delete(Manages).where(col(Manages.account_id) == account.id, col(Manages.project_id) == project.id))
        if account.administrator:
            return Done(f"{account.name} is an administrator, and so still sees every project.")
        warning = _withdraw_links(db, account, named_only_in=project)
    return Done(f"{account.name} does not manage this project any more.", warning=warning)


def _set_role(db: Session, scope: Scope, account: Account, administrator: bool) -> str:
    demoted = account.administrator and not administrator
    if demoted and account.id == scope.account.id:
        raise InputError("You cannot take the administrator's role from yourself.")
    if demoted and account.name == access.COMMANDS_ACCOUNT:
        raise InputError(f"Commands act as {account.name}, who must stay an administrator. Replace their link instead.")
    account.administrator = administrator
    return _withdraw_links(db, account) if demoted else ""


def _withdraw_links(db: Session, maker: Account, *, leaving: bool = False, named_only_in: Project | None = None) -> str:
    """Returns a warning that names those who now need a new link."""

    def listed(people: list[Person]) -> str:
        shown = (person for person in people if named_only_in is None or person.project_id == named_only_in.id)
        return ", ".join(f"{person.name} (project {person.project_id})" for person in shown)

    shut_out, exposed = map(listed, links.withdraw(db, maker, leaving=leaving))
    warnings = []
    if shut_out:
        warnings.append(f"Make new links for {shut_out}: theirs were made by {maker.name}, for another job.")
    if exposed:
        warnings.append(f"{maker.name} has seen the links of {exposed}, which work until you replace them.")
    return " ".join(warnings)
