"""A trial's own page, and what a project's pages say of their trial."""

from typing import NamedTuple

from flask import Blueprint, g, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col

from postedit.intervals import gain_range, signed_percent
from server.core import web
from server.core.steering import count_projects, managed_by, may_steer
from server.core.trial_web import trial_page
from server.engines.health import troubles_of
from server.race.state import standing_of
from server.store.tables import Project, Trial
from server.trials import listing, project_search
from server.trials.attention import concerns
from server.trials.portfolio import pair_title
from server.trials.tables import ContentReversals

blueprint = Blueprint("trials", __name__, template_folder="templates")
for _filter in (gain_range, signed_percent, pair_title):
    blueprint.add_app_template_filter(_filter)


class Reach(NamedTuple):
    """How far a change to the trial of the project in view goes."""

    other_jobs: int
    strangers: int
    """Those of them that are not this manager's."""
    may_steer: bool
    shared: bool
    """The trial is more than this project's own."""


@blueprint.app_template_global()
def trial_reach() -> Reach:
    if "reach" not in g:
        trial = g.project.trial
        with web.services().store.read() as db:
            others, strangers = count_projects(db, trial) - 1, count_projects(db, trial, ~managed_by(g.account))
            g.reach = Reach(others, strangers, may_steer(db, g.account, trial), bool(others or trial.name))
    reach: Reach = g.reach
    return reach


@blueprint.app_template_global()
def failing_engines(trial_id: int) -> dict[str, str]:
    """What is wrong, by engine. The race allots them a share that they cannot take."""
    with web.services().store.read() as db:
        troubles = troubles_of(db, [trial_id])[trial_id]
    return {trouble.engine: trouble.sentence for trouble in troubles if trouble.kind == "failing"}


@blueprint.get("/trials")
def index() -> ResponseReturnValue:
    with web.services().store.read() as db:
        return render_template("trials.html", trials=listing.summaries(db, web.manager(db)))


@trial_page(blueprint, "")
def overview(db: Session, trial: Trial) -> ResponseReturnValue:
    [summary] = listing.summaries(db, g.account, col(Trial.id) == trial.id)
    reversals = db.get(ContentReversals, trial.id)
    in_trial = col(Project.trial_id) == trial.id
    troubled = concerns(web.services(), db, g.account, in_trial)
    return render_template(
        "trial_overview.html",
        summary=summary,
        standing=standing_of(db, trial),
        better=reversals.against(summary.advice) if reversals else {},
        found=project_search.search(
            db, g.account, troubled, web.asked_for(project_search.CRITERIA), web.page_number(), in_trial
        ),
    )
