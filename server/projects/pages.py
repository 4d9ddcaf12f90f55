"""The home page, an upload's languages, and one project's files, people and settings."""

from collections import Counter

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from postedit.languages import language_name
from reports.productivity.sections import REASONS
from server.cat_tools.unmatched import managers_notices
from server.core import access, failures, web
from server.core.prebuilt import Prebuilt, Shown, is_large
from server.core.steering import batch_of
from server.engines.forecast import forecasts
from server.engines.roster import current_engines
from server.engines.usage import notices
from server.files.counts import counts_of
from server.files.progress import progress_of
from server.files.tables import MemoryEntry
from server.people.roster import known_linguists
from server.people.team import team_of
from server.projects.guide import Guide, guide_for
from server.race.continuation import has_begun
from server.race.state import race_of, standing_of, words_left
from server.store.tables import Project, Trial
from server.tms.tables import TmsConnection
from server.trials import project_search
from server.trials.attention import concerns
from server.trials.briefing import obstacles
from server.trials.listing import summaries
from server.trials.names import known_names, same_kind
from server.trials.portfolio import portfolio_rows

blueprint = Blueprint("projects", __name__, template_folder="templates")
_PARENTS = {
    "engines.setup": "engines.use",
    "process.segment": "process.overview",
    "reports.segments": "reports.report",
    "round_trips.returns": "delivery.check",
    "segments.history": "delivery.check",
    "sent.engine_request": "engines.use",
    "shortlist.progress": "engines.use",
}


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
            "engines": [engine.name for engine in current_engines(db, member.trial)],
            "obstacles": [*notices(web.services(), db, member), *obstacles(db, member)],
        }
        for member in batch
    ]
    return render_template("languages.html", editions=editions, linguists=known_linguists(db, g.account))


@blueprint.app_template_global()
def tab_endpoint() -> str:
    """That of the tab under which this page stands."""
    return _PARENTS.get(endpoint := request.endpoint or "", endpoint)


@blueprint.app_template_global()
def project_guide() -> Guide:
    with web.services().store.read() as db:
        return guide_for(db, g.project, request.endpoint or "")


@web.project_page(blueprint, "/files")
def files(db: Session, project: Project) -> ResponseReturnValue:
    counts = counts_of(db, project)
    in_job = [count for count in counts if not count.file.removed]
    return render_template(
        "files.html",
        counts=in_job,
        words=sum((count.words for count in in_job), Counter[str | None]()),
        reasons=REASONS,
        has_memory=db.exec(select(MemoryEntry.id).filter_by(project_id=project.id).limit(1)).first() is not None,
        removed=[count.file for count in counts if count.file.removed],
    )


@web.project_page(blueprint, "/outlook")
def outlook(db: Session, project: Project) -> ResponseReturnValue:
    race = race_of(db, project.trial)
    own_words = sum(count.words[None] for count in counts_of(db, project) if not count.file.removed)
    large = is_large(db, project, sums_only=True)
    shown = Prebuilt(project.id, forecasts).shown(web.services().store, db, large=large) if own_words else Shown([])
    return render_template(
        "outlook.html",
        shown=shown,
        forecasts=shown.value,
        words_without_mt=0 if project.ended_at else race.no_mt_share * own_words,
        plan=race.plan(words_left(db, project.trial)) if race.engines and own_words else None,
    )


@web.project_page(blueprint, "")
def overview(db: Session, project: Project) -> ResponseReturnValue:
    return render_template(
        "overview.html",
        shares=progress_of(db, project),
        team=team_of(db, g.account, project),
        linguists=known_linguists(db, g.account),
        engines=current_engines(db, project.trial),
        engine_notices=[*notices(web.services(), db, project), *obstacles(db, project)],
        unmatched=managers_notices(db, project),
        tms=db.get(TmsConnection, project.id),
        standing=standing_of(db, project.trial),
    )


@web.project_page(blueprint, "/settings")
def settings(db: Session, project: Project) -> ResponseReturnValue:
    race = race_of(db, project.trial)
    standing = standing_of(db, project.trial)
    suggested = "" if standing.verdict == "mt_does_not_pay" else standing.recommended
    return render_template(
        "settings.html",
        managers=access.managers_of(db, project),
        engines=current_engines(db, project.trial),
        race=race.settings,
        suggested=suggested,
        begun=has_begun(db, project),
        trial_names=known_names(db, g.account, same_kind(db, project)),
    )
