"""Who may set up which engine. Addresses, paths, keys and the bills that follow are the operator's."""

from decimal import Decimal

from sqlmodel import Session
from werkzeug.exceptions import Forbidden

from broker.spec import EngineSpec
from server.core.steering import count_projects, managed_by
from server.engines.outputs import engines_of
from server.store.tables import Account, Trial

_ASK = "An administrator can do it, or let you spend, on their Account page."


def check_settings(account: Account, spec: EngineSpec) -> None:
    if spec.needs_administrator and not account.administrator:
        raise Forbidden("Only an administrator can give an engine an address, a path or a key.")


def check_spending(account: Account, spec: EngineSpec) -> None:
    """Whoever sets up a hosted engine also states its price, so no cap could hold them."""
    if _is_billed(spec) and not account.may_spend:
        raise Forbidden(f"{spec.name} is billed to this server's account, so you cannot set it up. {_ASK}")


def check_cap(db: Session, account: Account, trial: Trial, cap: str | None) -> None:
    """Anyone who steers a trial may tighten its cap."""
    looser = trial.spending_cap is not None and (cap is None or Decimal(cap) > Decimal(trial.spending_cap))
    if looser and not account.may_spend and _bills(db, trial):
        raise Forbidden(
            f"This trial's engines are billed to this server's account, so you cannot raise its cap. {_ASK}"
        )


def check_joining(db: Session, account: Account, trial: Trial) -> None:
    """Whoever gave a trial its engines agreed to the spending of its managers, and of others only up to a cap."""
    if trial.spending_cap is not None or account.may_spend or count_projects(db, trial, managed_by(account)):
        return
    if _bills(db, trial):
        raise Forbidden(
            "This trial's engines are billed to this server's account, and it has no cap. "
            "Ask its manager to set one, or an administrator to let you spend."
        )


def _bills(db: Session, trial: Trial) -> bool:
    return any(_is_billed(EngineSpec.parse(engine.spec)) for engine in engines_of(db, trial))


def _is_billed(spec: EngineSpec) -> bool:
    """A gateway or a private endpoint is inside the network, and still runs on the operator's key."""
    return spec.hosted or spec.adapter.hosted or bool(spec.settings.get("key_env"))
