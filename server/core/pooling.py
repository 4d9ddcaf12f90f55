"""Which work may be pooled in one trial."""

from typing import Protocol

from postedit.languages import likeliest_locale
from postedit.observations import Observation


class Work(Protocol):
    source_lang: str
    target_lang: str
    effort: str


def kind_of(work: Work) -> tuple[object, ...]:
    """What a project and its trial have in common. One file says `de` and the next `de-DE`, but `de-AT` is apart."""
    return likeliest_locale(work.source_lang), likeliest_locale(work.target_lang), work.effort


def spelt_as(work: Work, seen: Observation) -> Observation:
    """The observation under this work's language tags, so that a report pools it with the rest."""
    return seen._replace(source_lang=work.source_lang, target_lang=work.target_lang)
