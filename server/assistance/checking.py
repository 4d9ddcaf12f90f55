"""Runs the checks on stored segments, with the project's glossary."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sqlmodel import Session

from assist.glossary import Glossary
from postedit.checks.checker import Checker, Subject
from postedit.checks.findings import Finding
from postedit.eligibility import repetition_key
from server.files.assets import Pool
from server.files.glossary import glossary_of
from server.files.intake import constraints_of
from server.store.tables import Project


def findings_of(db: Session, project: Project, segments: Sequence[Any]) -> dict[int, list[Finding]]:
    """By id, dismissed or not, for segments' rows that also have their file's `format`."""
    return checking(db, project)(segments)


def checking(db: Session, project: Project) -> Callable[[Sequence[Any]], dict[int, list[Finding]]]:
    """`findings_of`, for one part after another."""
    languages, terms = (project.source_lang, project.target_lang), glossary_of(db, Pool.of(project))
    return partial(_findings, Checker(*languages, Glossary(terms, *languages).findings if terms else None))


def _findings(checker: Checker, segments: Sequence[Any]) -> dict[int, list[Finding]]:
    subjects = [
        Subject(row.source, row.target, constraints_of(row), repetition_key(row.digest, row.note, row.format))
        for row in segments
    ]
    return {row.id: found for row, found in zip(segments, checker.check_together(subjects), strict=True)}
