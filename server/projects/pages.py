"""The home page, an upload's languages, and one project's files, people and settings."""

from flask import Blueprint, g, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col

from postedit.languages import language_name
from server.cat_tools.unmatched import managers_notices
from server.core import access, failures, web
from server.core.steering import batch_of
from server.engines.outputs import engines_of
from server.engines.usage import notices
from server.files.progress import progress_of
from server.people.roster import known_linguists
from server.people.team import team_of
from server.race.continuation import has_begun
from server.race.state import race_of
from server.store.tables import Project, Trial
from server.tms.tables import TmsConnection
from server.trials import project_search
from server.trials.attention import concerns
from server.trials.briefing import obstacles
from server.trials.listing import summaries
from server.trials.names import known_names, same_kind
from server.trials.portfolio import portfolio_rows

blueprint = Blueprint("projects", __name__, template_folder="templates")


@blueprint.get("/")
def index() -> ResponseReturnValue:
    with web.services().store.read() as db:
        account = web.manager(db)
        troubled, criteria = concerns(web.services(), db, account), web.asked_for(project_search.CRITERIA)
        return render_template(
            "projects.html",
            portfolio=portfolio_rows(db, account, summaries(db, account), troubled),
            found=project_search.search(db, account, troubled, criteria, web.page_number()),
            trial_names=known_names(db, account),
            failures=map(failures.in_words, failures.failed_tasks(db, account)),
        )


@web.project_page(blueprint, "/languages")
def languages(db: Session, project: Project) -> ResponseReturnValue:
    batch = sorted(batch_of(db, g.account, project), key=lambda member: language_name(member.target_lang))
    trials = {trial.id: trial for trial in summaries(db, g.account, col(Trial.id).in_([m.trial_id for m in batch]))}
    editions = [
        {
            "project": member,
            "trial": trials[member.trial_id],
            "shares": progress_of(db, member),
            "engines": [engine.name for engine in engines_of(db, member.trial)],
            "obstacles": [*notices(web.services(), db, member), *obstacles(db, member)],
        }
        for member in batch
    ]
    linguists = [(str(linguist.id), linguist.label) for linguist in known_linguists(db, g.account)]
    return render_template("languages.html", editions=editions, linguists=linguists)


@web.project_page(blueprint, "")
def overview(db: Session, project: Project) -> ResponseReturnValue:
    return render_template(
        "overview.html",
        shares=progress_of(db, project),
        team=team_of(db, g.account, project),
        engines=engines_of(db, project.trial),
        engine_notices=[*notices(web.services(), db, project), *obstacles(db, project)],
        unmatched=managers_notices(db, project),
        tms=db.get(TmsConnection, project.id),
        standing=race_of(db, project.trial).standing(),
    )


@web.project_page(blueprint, "/settings")
def settings(db: Session, project: Project) -> ResponseReturnValue:
    race = race_of(db, project.trial)
    standing = race.standing()
    suggested = "" if standing.verdict == "mt_does_not_pay" else standing.recommended
    return render_template(
        "settings.html",
        managers=access.managers_of(db, project),
        engines=engines_of(db, project.trial),
        race=race.settings,
        suggested=suggested,
        begun=has_begun(db, project),
        trial_names=known_names(db, g.account, same_kind(db, project)),
    )
