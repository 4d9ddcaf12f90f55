"""The standing, and downloading reports, now or on a schedule."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace
from sqlmodel import col, delete, select

from broker.race import Standing
from postedit.errors import InputError
from postedit.files import UserFile
from reports.productivity import MAX_YEARLY_WORDS, YEARLY_WORDS
from server.core.actions import Done, Number, Scope, action
from server.race.state import standing_of
from server.reporting.tables import ReportSchedule, SavedReport

Extension = Literal["html", "xlsx", "json", "txt", "csv", "jsonl"]
YearlyWords = Annotated[int, Meta(ge=1, le=MAX_YEARLY_WORDS, description="The volume that money is stated for.")]


@action(reads=True)
def standing(scope: Scope) -> Standing:
    """Show the race: the verdict, each engine's interval and every decision."""
    from server.review.failures import failed_review_of

    with scope.reading() as (db, project):
        found = standing_of(db, project.trial)
        failure = failed_review_of(db, project.trial_id, found.recommended)
    return replace(found, sentence=f"{failure} {found.sentence}") if failure else found


@action(reads=True)
def report(
    scope: Scope,
    *,
    extension: Extension = "json",
    whole_trial: Annotated[bool, Meta(description="Report on all of the trial's projects together.")] = False,
    project_name: Annotated[str, Meta(description="One of the trial's projects, as its report names it.")] = "",
    client: str = "",
    domain: str = "",
    job: str = "",
    document: str = "",
    translator: str = "",
    reviewer: str = "",
    since: Annotated[str, Meta(description="The first day or month of the work, as 2026-03-31 or 2026-03.")] = "",
    until: Annotated[str, Meta(description="The last day or month.")] = "",
    research: Annotated[bool, Meta(description="Add the research questions and post-editese. Slower.")] = False,
    summary: Annotated[bool, Meta(description="Only the first page, as HTML. It holds no text or names.")] = False,
    yearly_words: YearlyWords = YEARLY_WORDS,
) -> UserFile:
    """Download the report, or only its part on some work. csv and jsonl hold the segments that it adds up from."""
    from reports.inputs.dates import date_range
    from server.reporting.builds import report_file
    from server.reporting.subjects import Subject

    wanted = {"client": client, "domain": domain, "job": job, "document": document}
    wanted |= {"project": project_name, "translator": translator, "reviewer": reviewer}
    filters = {facet: name for facet, name in wanted.items() if name} | date_range(since, until)
    with scope.reading() as (db, project):
        subject = Subject.whole_trial(db, scope.account, project.trial_id) if whole_trial else Subject(project.id)
        return report_file(db, subject, "summary" if summary else extension, filters, research, yearly_words)


@action()
def schedule_reports(
    scope: Scope,
    *,
    hours: Annotated[int, Meta(ge=0, le=24 * 366, description="From one report to the next. 0 stops them.")],
    extension: Extension = "html",
) -> Done:
    """Have the report written now and then at this interval. The newest 30 are kept."""
    with scope.writing() as (db, project):
        db.exec(delete(ReportSchedule).where(col(ReportSchedule.project_id) == project.id))
        if not hours:
            return Done("No more reports will be written.")
        db.add(ReportSchedule(project_id=project.id, hours=hours, extension=extension))
    return Done(f"A report will be written within a minute, and then every {hours} h.")


@action(reads=True)
def saved_report(
    scope: Scope, *, number: Annotated[Number, Meta(description="Without it, the newest.")] | None = None
) -> UserFile:
    """Download a report that the schedule wrote."""
    with scope.reading() as (db, project):
        query = select(SavedReport).where(SavedReport.project_id == project.id).order_by(col(SavedReport.id).desc())
        saved = db.exec((query.where(SavedReport.id == number) if number else query).limit(1)).first()
        if saved is None:
            raise InputError("There is no such report. Set a schedule, and the first is written within a minute.")
        return UserFile(saved.name, saved.data)
