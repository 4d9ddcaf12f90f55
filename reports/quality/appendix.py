"""The findings on quality as tables."""

from collections.abc import Mapping
from dataclasses import asdict

from reports.inputs.pairs import LanguagePair
from reports.output.tables import (
    Appendix,
    Column,
    Row,
    Table,
    count,
    counted,
    decimal,
    distance,
    percent,
    signed_distance,
    signed_percent,
)
from reports.quality.findings import ArmQuality, Quality
from reports.quality.reviews import SEVERITY_POINTS

_QUESTIONS = {"right": "Right or wrong", "changed": "Corrected or not", "error_tagged": "Any error or none"}
_POINTS = ", ".join(f"{severity} {points}" for severity, points in SEVERITY_POINTS.items())


def quality_appendix(qualities: Mapping[LanguagePair, Quality]) -> Appendix | None:
    data, tables = [], []
    for pair, quality in qualities.items():
        data.append({**pair._asdict(), "sentence": _sentence(quality), **asdict(quality)})
        tables += [table for table in _tables(quality, pair) if table.rows]
    return Appendix(data, tables) if data else None


def review_in_words(quality: Quality) -> str:
    return f"Reviewers judged {counted(sum(arm.segments for arm in quality.arms), 'translation')}. {_sentence(quality)}"


def failed_review(quality: Quality, engine: str) -> str | None:
    """What must be said beside a verdict for this engine, if it left more to fix than no MT or a rival did."""
    arms = {arm.engine: arm for arm in quality.arms}
    if not (own := arms.pop(engine, None)) or not arms:
        return None
    if engine == quality.baseline:
        better = [arm for arm in arms.values() if arm.finding == "better" or (_undecided(arm) and _apart(arm, own))]
    else:
        baseline = arms[quality.baseline]
        better = [baseline] if own.finding == "worse" or (_undecided(own) and _apart(baseline, own)) else []
    if not better:
        return None
    other = better[0]
    sentence = f"{engine} failed its review: reviewers found more to fix with it than with {_name(other.engine)}"
    if own.wrong_rate and other.wrong_rate and own.wrong_rate.estimate > other.wrong_rate.estimate:
        rates = percent(own.wrong_rate.estimate), percent(other.wrong_rate.estimate)
        sentence += " ({} of segments wrong, against {})".format(*rates)
    return f"{sentence}. The verdict measures effort, not quality."


def _undecided(arm: ArmQuality) -> bool:
    return arm.finding in (None, "not_shown")


def _apart(better: ArmQuality, worse: ArmQuality) -> bool:
    """Whether the plain counts differ beyond doubt: still a warning where the adjusted comparison shows nothing."""
    names = ("wrong_rate", "edit_distance", "points_per_1000_words")
    rates = ((getattr(better, name), getattr(worse, name)) for name in names)
    return any(lower and higher and lower.high < higher.low for lower, higher in rates)


def _name(engine: str | None) -> str:
    return engine or "no MT"


def _sentence(quality: Quality) -> str:
    baseline = _name(quality.baseline)
    others = [arm for arm in quality.arms if arm.engine != quality.baseline]
    worse, better, unknown = (
        ", ".join(_name(arm.engine) for arm in others if arm.finding == finding)
        for finding in ("worse", "better", None)
    )
    if not any(arm.finding for arm in others):
        return "The reviews cannot compare the arms: they show too little, or each arm had its own texts or people."
    sentences = [
        f"Reviewers found more to fix with {worse} than with {baseline}."
        if worse
        else f"Nothing is shown to be worse than {baseline}, which does not prove that it is as good.",
        better and f"There was less to fix with {better}.",
        unknown and f"Not yet comparable: {unknown}.",
    ]
    return " ".join(filter(None, sentences))


def _tables(quality: Quality, pair: LanguagePair) -> list[Table]:
    found = Table(
        f"Quality, {pair}: what reviewers found",
        [
            Column("Arm"),
            Column("Segments", count),
            Column("Words", count),
            Column("Corrected", percent, "of segments"),
            Column("Reviewer's edits", distance, "distance, 0 to 1"),
            Column("Wrong", percent, "of segments"),
            Column("Errors", decimal, "per 1,000 words"),
            Column("Penalty", decimal, "points per 1,000 words"),
        ],
        [
            Row([_name(arm.engine), arm.segments, arm.source_words, arm.changed_rate, arm.edit_distance, arm.wrong_rate,
                 arm.errors_per_1000_words, arm.points_per_1000_words])
            for arm in quality.arms
        ],
        f"{_sentence(quality)} Lower is better. As counted, with 95% intervals for a single look. Points: {_POINTS}.",
    )  # fmt: skip
    compared = Table(
        f"Quality, {pair}: against {_name(quality.baseline)}",
        [
            Column("Arm"),
            Column("Reviewer's edits", signed_distance, "more distance"),
            Column("Wrong", signed_percent, "more, of all segments"),
            Column("Penalty", lambda value: f"{value:+z,.1f}".replace("-", "−"), "more points per 1,000 words"),
        ],
        [
            Row([_name(arm.engine), *arm.against_baseline.values()])
            for arm in quality.arms
            if any(arm.against_baseline.values())
        ],
        "Above zero is worse. Adjusted for translator, text and length, with 95% intervals. "
        "An arm is called worse only if that holds after allowing for the number of comparisons.",
    )
    errors = Table(
        f"Quality, {pair}: errors by category",
        [Column("Arm"), Column("Category"), *(Column(severity.capitalize(), count) for severity in SEVERITY_POINTS)],
        [Row([_name(error.engine), error.category, *error.severities.values()]) for error in quality.errors],
        "Every reviewer's tags are counted, so arms with more reviews have more.",
        folded=True,
    )
    agreement = Table(
        f"Quality, {pair}: agreement between reviewers",
        [
            Column("Question"),
            Column("Segments", count, "reviewed twice or more"),
            Column("Same answer", percent),
            Column("Krippendorff's alpha", "{:z.2f}".format, "1 is full agreement, 0 is chance"),
        ],
        [Row([_QUESTIONS[row.question], row.segments, row.same_answer, row.alpha]) for row in quality.agreement],
    )
    return [found, compared, errors, agreement]
