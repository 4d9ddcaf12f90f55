"""The race over time, its decisions and its plan."""

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from postedit.intervals import gain_range, how_sure, signed_percent
from reports.productivity.race_chart import periods_chart, race_chart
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
        gain_range=gain_range,
        signed_percent=signed_percent,
        sure=how_sure(settings.risk),
        chart=race_chart(standing.history, settings),
        periods_chart=periods_chart(standing.periods, settings),
        latest={decision.arm: decision for decision in standing.decisions},
        plan=race.plan(words) if race.engines and not (race.settled or project.ended_at) else None,
        words_left=words_left,
        earlier=[other for other in continuable(db, g.account, project) if other.trial.opened] if fresh else [],
    )
