"""What every source of post-edits ends as, and every report starts from."""

import datetime
from enum import StrEnum
from typing import NamedTuple


class Exclusion(StrEnum):
    """Why a segment is in no arm."""

    LOCKED = "locked"
    TRANSLATED = "already_translated"
    TAG_ONLY = "tag_only"
    REPETITION = "repetition"
    MATCH = "tm_match"
    NOT_STARTED = "not_started"
    UNCONFIRMED = "unconfirmed"
    OUTAGE = "outage"
    AFTER_TRIAL = "after_trial"
    ASSISTED = "assistance_study"
    HANDED_OVER = "handed_over"
    OTHER_ORIGIN = "other_origin"
    """The translator worked from the TM or another MT instead of what was drawn."""
    UNMATCHED = "unmatched"
    """Split, merged or not found in a returned file."""


class Observation(NamedTuple):
    """One translator's work on one segment. What is not known is None, never zero."""

    project: str
    document: str
    segment: str
    translator: str
    source_lang: str
    target_lang: str
    engine: str | None
    """None is the no-MT arm."""
    source: str
    mt: str
    target: str
    source_words: float
    edit_distance: float | None = None
    raw_seconds: float | None = None
    active_seconds: float | None = None
    capped: bool = False
    """Whether the idle limit or the cap on totals shortened the active time."""
    discarded: bool | None = None
    discard_seconds: float | None = None
    excluded: Exclusion | None = None
    """If set, the segment is counted under this reason, and `engine` says at most what was drawn for it."""
    probabilities: dict[str, float] | None = None
    """Each arm's chance in the draw, with `NO_MT` as the key of no MT. None where the work was not randomised."""
    order: int = 0
    """Rises with the time of first opening."""
    match: int | None = None
    effort: str = "full"
    """`full` or `light` post-editing, which are never pooled."""
    client: str = ""
    job: str = ""
    reviewer: str = ""
    condition: str = "postedit"
    segment_id: int | None = None
    """The segment's id in the server's store. None for work that was read from a file."""
    date: datetime.date | None = None
    """The day on which the work began."""
    domain: str = ""
    """The content type, such as legal or marketing."""
    confirmed: bool = True
    """False where a CAT tool's file says so, whatever else keeps the segment out of the trial."""
    simulated: bool = False
    """Made up, as in the demo. Whatever is built from it says so."""


NO_MT = ""
"""The no-MT arm wherever arms are keyed by name. No engine can have this name."""


def capped_seconds(total_seconds: float, source_words: float) -> float:
    """Active time from a log that has only totals: at most 120 s and 30 s a word."""
    return min(total_seconds, 120 + 30 * source_words)
