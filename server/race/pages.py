"""The race over time, its decisions and its plan."""

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from broker.race.referee import gain_range
from reports.productivity.race_chart import race_chart
from server.core import web
from server.race import state
from server.race.continuation import continuable, has_begun
from server.race.state import race_of
from server.store.tables import Project

blueprint = Blueprint("race", __name__, template_folder="templates")


@web.project_page(blueprint, "/race")
def progress(db: Session, project: Project) -> ResponseReturnValue:
    race = race_of(db, project.trial)
    standing, settings = race.standing(), race.settings
    words_left = state.words_left(db, project.trial)
    words = min(max(request.args.get("words", words_left, type=int), 0), 10**9)
    fresh = not has_begun(db, project)
    return render_template(
        "race.html",
        standing=standing,
        settings=settings,
        arms=sorted(
            standing.arms, key=lambda arm: (arm.pruned, arm.engine != standing.recommended, arm.behind.estimate)
        ),
        no_mt_share=race.no_mt_share,
        gain_range=gain_range,
        chart=race_chart(standing.history, settings),
        latest={decision.arm: decision for decision in standing.decisions},
        plan=race.plan(words) if race.engines and not (race.settled or project.ended_at) else None,
        words_left=words_left,
        earlier=[other for other in continuable(db, g.account, project) if other.trial.opened] if fresh else [],
    )
