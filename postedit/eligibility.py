"""Which segments may be in a trial. A live project and `analyse` ask here, so they count and pay alike."""

from collections.abc import Iterable

from postedit.observations import Exclusion
from postedit.segments import PLURAL_NOTE, Segment
from postedit.words import has_prose

MATCH_THRESHOLD = 75
"""Per cent, unless the manager sets another."""
MATCH_BANDS = {"no match": 0, "50–74%": 50, "75–84%": 75, "85–94%": 85, "95–99%": 95, "100%": 100}
"""Each from its lowest match."""

RepetitionKey = tuple[str, str]


def repetition_key(source: str, note: str, file_format: str) -> RepetitionKey:
    """Equal for segments that should share a translation. A digest of the source serves as well as the source."""
    # Plural forms share a source, need different targets, and differ in their note.
    return source, note if file_format == "PO" or note.startswith(PLURAL_NOTE) else ""


class Eligibility:
    """Settles a job's segments, one after another in their order."""

    def __init__(self, match_threshold: int | None, earlier: Iterable[RepetitionKey] = ()) -> None:
        """With no threshold, no match is too good. `earlier` has the keys of the unlocked segments settled before."""
        self._match_threshold, self._seen = match_threshold, set(earlier)

    def settle(self, segment: Segment, key: RepetitionKey, *, translated: bool = False) -> Exclusion | None:
        """Why the segment stays out of the trial, if it does. `translated` says that it came with a target to keep.

        The first reason that holds sets the band of pay, so a repeated match is a match. Nobody translates a locked
        segment, so nothing repeats it.
        """
        if segment.locked:
            return Exclusion.LOCKED
        repeated = key in self._seen
        self._seen.add(key)
        if not has_prose(segment.source):
            return Exclusion.TAG_ONLY
        if self._match_threshold is not None and (segment.match or 0) >= self._match_threshold:
            return Exclusion.MATCH
        if translated:
            return Exclusion.TRANSLATED
        return Exclusion.REPETITION if repeated else None
