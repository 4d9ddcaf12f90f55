"""What a report adds to its own findings: the reviews and, on request, the research."""

import polars as pl

from reports.inputs.columns import observations_in
from reports.inputs.frame import Selection, select
from reports.inputs.pairs import LanguagePair
from reports.productivity.report import Report
from reports.quality.appendix import failed_review, quality_appendix, review_in_words
from reports.quality.findings import Quality, qualities_of

_PLACE = "project", "document", "segment", "translator", "target_lang", "client", "job"


def qualities_under(
    filters: Selection, columns: pl.DataFrame, frame: pl.DataFrame, reviews: pl.DataFrame
) -> dict[LanguagePair, Quality]:
    """Of the reviews whose work passes the filters in the frame. This needs no report, so it can run beside one.

    They name that work as its columns do, whatever a TMS has changed in the frame.
    """
    if filters and len(reviews):
        reviews = reviews.join(columns[select(frame, filters)["row"]], _PLACE, "semi", maintain_order="left")
    return qualities_of(reviews)


def add_appendices(
    report: Report, columns: pl.DataFrame, qualities: dict[LanguagePair, Quality], research: bool
) -> None:
    """Add quality and research to a report that was built from these columns, under its filters."""
    found = {}
    if qualities:
        found["quality"] = quality_appendix(qualities)
        for pair in report.pairs:
            # A race's verdict is the whole trial's, so whoever supplied it has weighed all of that trial's reviews.
            quality = qualities.get(LanguagePair(pair.source_lang, pair.target_lang, pair.effort))
            if quality and pair.rules != "race":
                failure = failed_review(quality, pair.recommended) if pair.recommended else None
                pair.open_with_review(review_in_words(quality), failure)
    if research:
        from reports.research.appendix import research_appendix
        from reports.style.appendix import posteditese_appendix

        work = observations_in(columns[report.segments["row"]] if report.filters else columns)
        found |= {"research": research_appendix(work), "posteditese": posteditese_appendix(work)}
    report.appendices |= {key: appendix for key, appendix in found.items() if appendix}
