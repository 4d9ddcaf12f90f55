"""A CSV or xlsx export from any other TMS: a row for each file, or for each person on a file."""

import re
from dataclasses import replace
from decimal import Decimal

from msgspec import structs

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.languages import several_languages
from postedit.tables import Table, read_table
from postedit.totals import without_totals
from reports.tms.connection import Connection
from reports.tms.snapshot import Member, Rate, Snapshot, Task, Unit

_SYNONYMS = {
    "customer": "client",
    "filename": "file",
    "file_name": "file",
    "document": "file",
    "word_count": "words",
}
_THOUSANDS = re.compile(r"(?<=\d)[.,](?=\d{3}\b)")
_RATES: dict[str, Unit] = {"word_rate": "word", "hourly_rate": "hour"}


def read(connection: Connection) -> Snapshot:
    if "file" not in connection.options:
        raise InputError("Name the sheet, as in sheet,file=jobs.xlsx.")
    return read_sheet(UserFile.open(connection.options["file"]), connection)


def read_sheet(file: UserFile, connection: Connection) -> Snapshot:
    table = read_table(file, ["file|filename|file_name|document"])
    synonyms = {synonym: name for synonym, name in _SYNONYMS.items() if name not in table}
    table = replace(table, columns=[synonyms.get(name, name) for name in table.columns])
    table = without_totals(_with_plain_counts(table, "words"), ["words"], ["file", "translator", "reviewer"])
    table = _with_one_target_a_row(table)
    names = {column: table.names(column) for column in ("client", "project", "job", "file", "translator", "reviewer")}
    sources, targets = table.languages("source_lang"), table.languages("target_lang")
    numbers = {column: _amounts(table, column) for column in (*_RATES, "words")}
    currencies = table.names("currency")
    tasks, members, rates = dict[str, Task](), dict[str, Member](), dict[Rate, None]()
    for row, (source, target) in enumerate(zip(sources, targets, strict=True)):
        client, project, job, name, *people = (cells[row] for cells in names.values())
        if not name and any(people):
            raise table.error(row, "the row names people but no file. Fill in the file on every row.")
        if not name or not connection.wants(source, target):
            continue
        translator, reviewer = (
            (members.setdefault(person.casefold(), Member(person, person)).id,) if person else () for person in people
        )
        words = numbers["words"][row]
        id_ = "/".join((client, project, job, name, source, target))
        task = Task(id=id_, client=client, project=project, job=job, file=name, source_lang=source, target_lang=target)
        task = tasks.get(id_, task)
        tasks[id_] = structs.replace(
            task,
            words=task.words if words is None else max(round(words), task.words or 0),
            translators=tuple(dict.fromkeys(task.translators + translator)),
            reviewers=tuple(dict.fromkeys(task.reviewers + reviewer)),
        )
        for column, unit in _RATES.items():
            if amount := numbers[column][row]:
                rate = Rate(
                    client=client,
                    project=project,
                    job=job,
                    source_lang=source,
                    target_lang=target,
                    member="".join(translator or reviewer),
                    role="reviewer" if reviewer and not translator else "translator",
                    unit=unit,
                    amount=Decimal(str(amount)),
                    currency=currencies[row].upper(),
                )
                rates[rate] = None
    return Snapshot(list(tasks.values()), list(members.values()), list(rates))


def _with_one_target_a_row(table: Table) -> Table:
    """A row for `de, fr` stands for one in each language."""
    if "target_lang" not in table:
        return table
    spelt = [
        (row, lang) for row, cell in enumerate(table.texts("target_lang")) for lang in several_languages(cell) or [""]
    ]
    return _with_column(table.only([row for row, _ in spelt]), "target_lang", [lang for _, lang in spelt])


def _amounts(table: Table, column: str) -> list[float | None]:
    amounts = table.numbers(column)
    for row, amount in enumerate(amounts):
        if amount and amount < 0:
            raise table.error(row, f"{column} is negative.")
    return amounts


def _with_plain_counts(table: Table, column: str) -> Table:
    """Counts are whole, so in 1.200 and 1,200 the mark can only group thousands."""
    if column not in table:
        return table
    return _with_column(table, column, [_THOUSANDS.sub("", cell) for cell in table.texts(column)])


def _with_column(table: Table, column: str, cells: list[str]) -> Table:
    place = table.columns.index(column)
    return replace(table, cells=[*table.cells[:place], cells, *table.cells[place + 1 :]])
