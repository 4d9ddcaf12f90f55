"""How often an engine's outputs use the glossary's terms."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct

from assist.glossary import Glossary
from assist.messages import FoundTerm
from postedit.intervals import Interval
from reports.output.tables import Column, percent
from reports.stats.rare_events import share

COLUMN = Column("Term hits", percent, "of the glossary's terms in the sources; higher is better")


class TermHits(Struct):
    """A term counts once in each segment."""

    terms: int
    hits: int
    rate: Interval


def term_hits(outputs: Iterable[tuple[Glossary, Sequence[FoundTerm], str]]) -> TermHits | None:
    """Of outputs, each after its glossary and the terms found in its source. None if no source has a term."""
    terms = missed = 0
    for glossary, found, output in outputs:
        terms += len({tuple(term.targets) for term in found})
        missed += len(glossary.missing(found, output, strict=True))
    return TermHits(terms, terms - missed, share(np.repeat([1.0, 0.0], [terms - missed, missed]))) if terms else None
