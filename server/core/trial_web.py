"""What the pages of a trial share."""

from collections.abc import Callable
from functools import wraps

from flask import Blueprint, abort, g
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from server.core import web
from server.core.steering import managed_by, seen_by
from server.store.tables import Project, Trial

_TrialView = Callable[[Session, Trial], ResponseReturnValue]


def trial_page(blueprint: Blueprint, path: str) -> Callable[[_TrialView], _TrialView]:
    """A manager's page under the trial's path. Its forms act through `g.project`, the first of their projects in it."""

    def register(view: _TrialView) -> _TrialView:
        @blueprint.get(f"/trials/<int(max=2147483647):trial_id>{path}")
        @wraps(view)
        def checked(trial_id: int) -> ResponseReturnValue:
            with web.services().store.read() as db:
                account = web.manager(db)
                g.trial = db.exec(select(Trial).where(Trial.id == trial_id, seen_by(account))).first()
                if g.trial is None:
                    abort(404, "There is no such trial, or none of your projects is in it.")
                own = select(Project).where(Project.trial_id == trial_id, managed_by(account))
                if first := db.exec(own.order_by(col(Project.id)).limit(1)).first():
                    g.project = first
                return view(db, g.trial)

        return view

    return register
