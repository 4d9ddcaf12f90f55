"""The manager's page on quality."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from sqlmodel import Session, func, select

from reports.output.differences import marked_differences
from reports.output.html import table_html
from reports.quality.appendix import quality_appendix
from reports.quality.findings import qualities_of
from server.core import web
from server.review.failures import failed_review_of
from server.review.sample import reviews_of, reviews_wanted_and_done
from server.review.tables import SampledSegment
from server.store.tables import Person, Project

blueprint = Blueprint("quality", __name__, template_folder="templates")
_MOST_LISTED = 100


@blueprint.app_template_global()
def failed_review(trial_id: int, engine: str | None) -> str | None:
    with web.services().store.read() as db:
        return failed_review_of(db, trial_id, engine)


@web.project_page(blueprint, "/quality")
def quality(db: Session, project: Project) -> ResponseReturnValue:
    reviews = reviews_of(db, project)
    appendix = quality_appendix(qualities_of(reviews))
    faulted = [review for review in reviews if review.changed or review.errors or not review.right]
    faulted.sort(key=lambda review: (bool(review.right), -(review.points or 0), -(review.distance or 0)))
    sampled = db.exec(select(func.count()).where(SampledSegment.project_id == project.id)).one()
    wanted, done = reviews_wanted_and_done(db, project)
    return render_template(
        "quality.html",
        sentence=appendix.data[0]["sentence"] if appendix else "",
        tables=map(table_html, appendix.tables if appendix else ()),
        reviewers=db.exec(select(Person.name).where(Person.project_id == project.id, Person.role == "reviewer")).all(),
        sampled=sampled,
        wanted=wanted,
        done=done,
        faulted=faulted[:_MOST_LISTED],
        unlisted=len(faulted[_MOST_LISTED:]),
        marked=marked_differences,
    )
