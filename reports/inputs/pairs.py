"""Work that may be pooled: one language pair, under one kind of post-editing."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from postedit.languages import language_name
from postedit.observations import Observation


class LanguagePair(NamedTuple):
    source_lang: str
    target_lang: str
    effort: str

    @classmethod
    def of(cls, work: Observation) -> "LanguagePair":
        return cls(work.source_lang, work.target_lang, work.effort)

    def __str__(self) -> str:
        languages = " to ".join(map(language_name, self[:2]))
        return languages if self.effort == "full" else f"{languages}, {self.effort} post-editing"


def by_pair(observations: Iterable[Observation]) -> dict[LanguagePair, list[Observation]]:
    groups = defaultdict(list)
    for work in observations:
        groups[LanguagePair.of(work)].append(work)
    return dict(sorted(groups.items()))


def post_edits(observations: Iterable[Observation]) -> list[Observation]:
    """The work that tells how much a proposal was edited."""
    return [work for work in observations if work.engine and not work.excluded and work.edit_distance is not None]
