"""Checking quality: the reviewers' sample and its results."""

import random
from typing import Annotated, Any

from msgspec import Meta

from postedit.errors import InputError
from postedit.files import UserFile
from server.core.actions import Done, Scope, action


@action()
def sample_for_review(
    scope: Scope,
    *,
    per_arm: Annotated[
        int, Meta(ge=1, le=10_000, description="Segments to add from each engine, and from no MT.")
    ] = 50,
    twice_percent: Annotated[int, Meta(ge=0, le=100, description="How many get a second reviewer.")] = 20,
    correct: Annotated[bool, Meta(description="Reviewers correct the text, and that is delivered.")] = True,
    tag_errors: Annotated[bool, Meta(description="Reviewers tag errors by category and severity.")] = True,
) -> Done:
    """Draw confirmed segments at random for blind review. Reviewers mark each one right or wrong."""
    from server.review.sample import draw_sample

    asked = {"correct": correct, "tag_errors": tag_errors}
    with scope.writing() as (db, project):
        added = draw_sample(db, project, per_arm, twice_percent / 100, random.SystemRandom(), **asked)
        if not added:
            raise InputError("There is nothing to add: the trial has no confirmed segment that is not in the sample.")
    return Done(f"Segments added to the reviewers' sample: {added:,}.")


@action(reads=True)
def quality(scope: Scope) -> list[Any]:
    """Show what reviewers found in each arm."""
    from reports.quality.appendix import quality_appendix
    from reports.quality.findings import qualities_of
    from server.review.sample import reviews_of

    with scope.reading() as (db, project):
        appendix = quality_appendix(qualities_of(reviews_of(db, project)))
        return appendix.data if appendix else []


@action(reads=True)
def export_reviews(scope: Scope) -> UserFile:
    """Download every review, as a spreadsheet that `tryandsee analyse` reads."""
    from reports.output.sheets import xlsx_bytes
    from reports.quality.reviews import review_sheet
    from server.review.sample import reviews_of

    with scope.reading() as (db, project):
        return UserFile("reviews.xlsx", xlsx_bytes([review_sheet(reviews_of(db, project))]))
