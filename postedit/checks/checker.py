"""Runs every check on a segment."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from postedit import icu
from postedit.checks.code import Coded, placeholder_faults, plural_findings, tag_faults
from postedit.checks.findings import Finding, Problem, named
from postedit.checks.numbers import number_faults
from postedit.checks.wording import length_findings, wording_findings
from postedit.inline_code import Role
from postedit.segments import Constraints
from postedit.tags import TAG
from postedit.words import ignoring_spacing


class Subject(NamedTuple):
    """A segment to check."""

    source: str
    target: str
    constraints: Constraints | None = None
    repetition: Hashable = None
    """Equal for segments that should share a translation."""


@dataclass(frozen=True)
class Checker:
    source_lang: str
    target_lang: str
    terms: Callable[[str, str], Iterable[Finding]] | None = None
    """A glossary's check of a source and its translation."""

    def check(self, source: str, target: str, constraints: Constraints | None = None) -> list[Finding]:
        """What is amiss with one translation, the gravest first. An empty one is untranslated, and has no findings."""
        if not target.strip():
            return []
        ours, constraints = Coded.of(source), constraints or Constraints()
        theirs = Coded.of(target, ours)
        return [
            *self._dangers(ours, theirs, constraints),
            *plural_findings(ours, theirs, self.target_lang),
            *length_findings(theirs, constraints),
            *(self.terms(source, target) if self.terms else ()),
            *wording_findings(ours, theirs, self.source_lang, self.target_lang),
        ]

    def check_together(self, subjects: Sequence[Subject]) -> list[list[Finding]]:
        """As `check` for each, and also whether repetitions among them agree."""
        wordings = defaultdict[Hashable, dict[str, None]](dict)
        for subject in subjects:
            if subject.repetition is not None and subject.target.strip():
                wordings[subject.repetition][ignoring_spacing(subject.target)] = None
        results = []
        for source, target, constraints, repetition in subjects:
            results.append(self.check(source, target, constraints))
            if target.strip() and len(wordings.get(repetition, ())) > 1:
                other = next(wording for wording in wordings[repetition] if wording != ignoring_spacing(target))
                results[-1].append(Finding(Problem.REPETITION, f"Elsewhere: {named([other])}"))
        return results

    def dangers(self, source: str, target: str) -> list[Finding]:
        """Only the errors that change a fact or break a program: in numbers, placeholders and tags."""
        ours = Coded.of(source)
        return list(self._dangers(ours, Coded.of(target, ours), Constraints()))

    def _dangers(self, source: Coded, target: Coded, constraints: Constraints) -> Iterator[Finding]:
        faults = self._number_faults(source, target)
        if faults and source.written(Role.SYNTAX):  # a branch that the language lacks takes its numbers with it
            faults = self._number_faults(Coded.of(icu.with_categories_of(self.target_lang, source.text)), target)
        if faults:
            yield Finding(Problem.NUMBERS, faults)
        pattern = Coded.of(constraints.plural) if constraints.plural else source
        if faults := placeholder_faults(pattern, target, constraints.format):
            yield Finding(Problem.PLACEHOLDERS, faults)
        if faults := tag_faults(source, target):
            yield Finding(Problem.TAGS, faults)

    def _number_faults(self, source: Coded, target: Coded) -> str:
        ours, theirs = (TAG.sub("\t", side.prose) for side in (source, target))
        return number_faults(ours, theirs, self.source_lang, self.target_lang)
