"""What a report adds to its own findings: the reviews and, on request, the research."""

from collections.abc import Sequence
from operator import attrgetter

from postedit.observations import Observation
from reports.inputs.pairs import LanguagePair
from reports.productivity.report import Report
from reports.quality.appendix import failed_review, quality_appendix
from reports.quality.reviews import Review

_place = attrgetter("project", "document", "segment", "translator", "target_lang", "client", "job")


def add_appendices(
    report: Report, observations: Sequence[Observation], reviews: Sequence[Review], research: bool
) -> None:
    """Add quality and research to a report that was built from these observations, under its filters."""
    found = {}
    if reviews:
        kept = {_place(observations[row]) for row in report.segments["row"]}
        passing = [review for review in reviews if _place(review.work) in kept]
        found["quality"] = quality_appendix(passing)
        for pair in report.pairs:
            # A race's verdict is the whole trial's, so whoever supplied it has weighed all of that trial's reviews.
            if pair.recommended and pair.rules != "race":
                own = [review for review in passing if str(LanguagePair.of(review.work)) == pair.key]
                pair.open_with_review(failed_review(own, pair.recommended))
    if research:
        from reports.research.appendix import research_appendix
        from reports.style.appendix import posteditese_appendix

        shown = [observations[row] for row in report.segments["row"]]
        found |= {"research": research_appendix(shown), "posteditese": posteditese_appendix(shown)}
    report.appendices |= {key: appendix for key, appendix in found.items() if appendix}
