"""Observations from files that CAT tools returned, with no server and no draws behind them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from postedit.distance import edit_distance
from postedit.eligibility import MATCH_THRESHOLD, Eligibility, repetition_key
from postedit.files import UserFile
from postedit.formats import is_bilingual, read_records
from postedit.formats.logs import document_name, log_kind, read_logs, with_log
from postedit.formats.records import Origin, Record, Records
from postedit.languages import language_tag
from postedit.observations import Exclusion, Observation, capped_seconds
from postedit.tables import read_table
from postedit.words import count_words


class _Row(NamedTuple):
    """Of the side table. An empty `system`, or no `numbers`, fits every segment."""

    numbers: range | None
    system: str
    engine: str
    document: str
    translator: str


def is_cat_file(file: UserFile) -> bool:
    return log_kind(file) is not None or is_bilingual(file)


def cat_observations(
    files: Sequence[UserFile],
    *,
    tm_as_mt: bool = False,
    engines: UserFile | None = None,
    source_lang: str | None = None,
    target_lang: str | None = None,
    match_threshold: int = MATCH_THRESHOLD,
) -> list[Observation]:
    """One observation for each segment. The languages serve for files that state none."""
    side_table = _SideTable(engines) if engines else None
    observations: list[Observation] = []
    for file, found in _documents(files):
        languages = found.source_lang or source_lang, found.target_lang or target_lang
        if not (languages[0] and languages[1]):
            side, option = ("target", "--to") if languages[0] else ("source", "--from")
            raise file.error(f"the file does not state its {side} language. Give it with {option}.")
        pair = language_tag(languages[0]), language_tag(languages[1])
        eligibility, counted = Eligibility(None if tm_as_mt else match_threshold), Counter[str]()
        for number, record in enumerate(found.records, 1):
            row = side_table.row(file, number, record) if side_table else None
            document = (row and row.document) or document_name(record) or file.name
            counted[document] += 1
            engine, mt = _engine(record, tm_as_mt)
            segment = record.segment
            key = repetition_key(segment.source, segment.note, found.format)
            # The 100% that a tool gives to a propagated segment is no match from a memory.
            unworked = replace(segment, match=None) if record.origin is Origin.PROPAGATED else segment
            excluded = eligibility.settle(unworked, key) or _unmeasured(record, tm_as_mt)
            if row:
                engine, mt = row.engine or None, mt if row.engine else ""
            elif side_table and not row and (engine or side_table.names_segments):
                excluded = excluded or Exclusion.UNMATCHED
            observation = Observation(
                "",
                document,
                segment.key if found.format == "Qualitivity" else str(counted[document]),
                (row and row.translator) or record.translator or file.name,
                *pair,
                engine,
                segment.source,
                mt,
                segment.target,
                count_words(segment.source),
                edit_distance(mt, segment.target) if mt else None,
                excluded=excluded,
                order=number,  # files do not say which of them was done first
                match=None if tm_as_mt else segment.match,
                confirmed=record.confirmed,
            )
            observations.append(_timed(observation, record.total_ms))
    if side_table:
        side_table.check_used()
    return observations


def _documents(files: Sequence[UserFile]) -> Iterator[tuple[UserFile, Records]]:
    """A log lends its times to the job file that it is of, and otherwise stands by itself."""
    files = list({file.data: file for file in files}.values())
    jobs = [(file, read_records(file)) for file in files if not log_kind(file)]
    logs = [file for file in files if log_kind(file)]
    for log in read_logs(logs):
        for place, (file, job) in enumerate(jobs):
            if timed := with_log(job, log):
                jobs[place] = file, timed
                break
        else:
            yield next(file for file in logs if file.name == log.records[0].translator), log
    yield from jobs


def _engine(record: Record, tm_as_mt: bool) -> tuple[str | None, str]:
    """The engine and its raw output. A suggestion that was on offer and then cleared still counts against it."""
    if record.origin is Origin.MT or (record.origin is None and record.mt):
        kind, mt = "MT", record.mt
    elif tm_as_mt and (record.origin is Origin.TM or record.tm):
        kind, mt = "TM", record.tm
    else:
        return None, ""
    return f"{kind} {record.system}" if record.system.isdigit() else record.system or kind, mt


def _unmeasured(record: Record, tm_as_mt: bool) -> Exclusion | None:
    """Why the work on an eligible segment is in no arm, if it is in none."""
    segment = record.segment
    reasons = {
        Exclusion.REPETITION: record.origin is Origin.PROPAGATED,
        Exclusion.NOT_STARTED: not segment.target,
        Exclusion.UNCONFIRMED: not record.confirmed,
        Exclusion.OTHER_ORIGIN: not tm_as_mt and record.origin is Origin.TM,
        # Phrase keeps only the first part's suggestion for joined segments.
        Exclusion.UNMATCHED: "{j}" in segment.tags.values(),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _timed(observation: Observation, total_ms: int | None) -> Observation:
    if not total_ms:  # a tool that did not time a segment writes 0
        return observation
    raw = total_ms / 1000
    active = capped_seconds(raw, observation.source_words)
    return observation._replace(raw_seconds=raw, active_seconds=active, capped=active < raw)


class _SideTable:
    """Names engines by `file`, `segment` and `system`. The first row that fits a segment decides."""

    def __init__(self, file: UserFile) -> None:
        table = self._table = read_table(file, ["engine", "file|segment|system"])
        self.names_segments = "segment" in table
        self._rows: dict[str, list[tuple[int, _Row]]] = {}
        self._single: dict[tuple[str, int], tuple[int, _Row]] = {}
        self._used = False
        columns = map(table.names, ("file", "segment", "system", "engine", "document", "translator"))
        for index, (name, numbers, system, *names) in enumerate(zip(*columns, strict=True)):
            row = _Row(self._range(index, numbers), system.casefold(), *names)
            name = name.casefold().removesuffix(".gz")
            if row.numbers and len(row.numbers) == 1 and not system:
                self._single.setdefault((name, row.numbers[0]), (index, row))
            else:
                self._rows.setdefault(name, []).append((index, row))

    def row(self, file: UserFile, number: int, record: Record) -> _Row | None:
        names = {file.name.casefold(), PurePath(file.name).stem.casefold(), document_name(record).casefold(), ""}
        fitting = [self._single[name, number] for name in names if (name, number) in self._single]
        for name in names:
            fitting += (
                (index, row)
                for index, row in self._rows.get(name, ())
                if (not row.numbers or number in row.numbers) and row.system in ("", record.system.casefold())
            )
        self._used |= bool(fitting)
        return min(fitting, key=lambda found: found[0])[1] if fitting else None

    def check_used(self) -> None:
        if not self._used:
            raise self._table.error(0, "neither this row nor any other fits a segment. Check the file names.")

    def _range(self, index: int, cell: str) -> range | None:
        if not cell:
            return None
        found = re.fullmatch(r"(\d{1,9})(?: ?[-–] ?(\d{1,9}))?", cell)
        if not found or not (numbers := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise self._table.error(index, f"segment “{cell[:40]}” is neither a number nor a range such as 12-30.")
        return numbers
