"""Erasure takes a person's times, but not what they are owed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from sqlmodel import Session

from postedit.errors import InputError
from reports.pay.statements import PayLine, payable, sum_line
from server.pay.repetitions import unaided_repetitions
from server.pay.statements import lines_of
from server.pay.tables import ClosedStatement
from server.store.tables import Person, Project


def announce_pay(db: Session, people: Iterable[Person], statement_kept: bool) -> list[str]:
    """What these people are owed, in words. If some is for hours, refuses until the manager has their statement."""
    told, for_hours = [], False
    for person in people:
        project = db.get_one(Project, person.project_id)
        if lines := [line for line in lines_of(db, project, person) if line.amount]:
            total = " and ".join(map(str, payable(lines)[person.name]))
            told.append(f"{person.name} is owed {total} in “{project.name}” ({'; '.join(map(_in_words, lines))}).")
            for_hours |= any(line.unit == "hour" for line in lines)
    if for_hours and not statement_kept:
        cause = "Nothing was erased, because the hours behind their pay would go for good. Download their statement"
        raise InputError(
            f"{cause}, then give --statement-kept. {' '.join(told)}",
            field="statement_kept",
            on_page=f"{cause}, then tick “I have their statement”. {' '.join(told)}",
        )
    return told


@contextmanager
def keeping_what_is_owed(db: Session, project: Project, person: Person) -> Iterator[None]:
    """Wrap a person's erasure. Their statement stays as it was, but for the name, the hours and the hourly rate."""
    lines = lines_of(db, project, person)
    hourly = payable(line for line in lines if line.unit == "hour").get(person.name, [])
    kept = [sum_line("", "active time, erased", money) for money in hourly]
    kept += [line._replace(translator="") for line in lines if line.unit != "hour"]
    unaided = sorted(unaided_repetitions(db, project))
    yield
    if person.role == "translator":
        db.merge(ClosedStatement(person_id=person.id, lines=_json(kept), unaided=_json(unaided)))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _in_words(line: PayLine) -> str:
    working = f"{line.quantity:,f} {line.unit}s at {line.rate:f}, " if line.quantity is not None else ""
    return f"{line.band}: {working}{line.amount:,f} {line.currency}"
