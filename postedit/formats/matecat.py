"""MateCat's quality report, as CSV, JSON or XML, or as the zip file that it is downloaded in."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from postedit.files import UserFile
from postedit.formats.inline import coded_log_texts
from postedit.formats.records import Origin, Record, Records, stated_language, stated_number
from postedit.formats.xml import local_name, parse_xml, text_of
from postedit.segments import Segment
from postedit.tables import read_table
from postedit.zips import Allowance, members_of

_REQUIRED = ("sid", "segment", "translation", "status", "time_to_edit")
_REVIEWED = ("APPROVED", "APPROVED2", "REJECTED", "FIXED", "REBUTTED")


def read(file: UserFile) -> list[Records]:
    """By document. The report names no source language, and nobody: its own name stands in for the translator's."""
    documents = defaultdict[tuple[str, str], list[Record]](list)
    for row in _rows(_unzipped(file) if file.suffix == ".zip" else file):
        if lacking := [name for name in _REQUIRED if name not in row]:
            raise file.error(f"a segment of this MateCat report has no {lacking[0]}.")
        documents[row["filename"], row["target"]].append(_record(row, file.name))
    if not documents:
        raise file.error("the MateCat report holds no segments.")
    return [Records("MateCat", None, stated_language(language), found) for (_, language), found in documents.items()]


def _record(row: dict[str, str], translator: str) -> Record:
    status, system = row["status"].strip().upper(), row["suggestion_source"].strip()
    reviewed = status in _REVIEWED
    final = (reviewed and row["last_translation"]) or row["translation"]
    source, target, suggestion = coded_log_texts(row["segment"], final, row["suggestion"])
    origin = None if not suggestion else Origin.MT if system.upper().startswith("MT") else Origin.TM
    match = stated_number(row["suggestion_match"]) if origin is Origin.TM else None
    # After a review, `time_to_edit` holds the reviewer's time too.
    time = row["time_to_edit_translation"] or ("" if reviewed else row["time_to_edit"])
    locked = any(row[name].lower() in ("1", "true") for name in ("ice_locked", "locked"))
    return Record(
        Segment(row["sid"], source, target, locked, match),
        reviewed or status == "TRANSLATED",
        Origin.PROPAGATED if row["match_type"].upper() == "REPETITIONS" else origin,
        system.removeprefix("MT-"),
        mt=suggestion if origin is Origin.MT else "",
        tm=suggestion if origin is Origin.TM else "",
        total_ms=stated_number(time),
        translator=translator,
        document=row["filename"],
    )


def _rows(file: UserFile) -> Iterator[dict[str, str]]:
    """A field that a row lacks reads as empty."""
    if file.suffix == ".json":
        try:
            rows = msgspec.json.decode(file.text(), type=list[dict[str, object]])
        except (msgspec.MsgspecError, RecursionError):
            raise file.error("this is not MateCat's quality report, or it is damaged.") from None
        for row in rows:
            yield defaultdict(str, {name: "" if value is None else str(value) for name, value in row.items()})
    elif file.suffix == ".xml":
        for segment in parse_xml(file).iterchildren("segment"):
            yield defaultdict(str, {local_name(field): text_of(field) for field in segment})
    else:
        table = read_table(file, _REQUIRED)
        for index, ms in enumerate(table.numbers("time_to_edit")):
            yield defaultdict(str, zip(table.columns, table.row(index), strict=True), time_to_edit=str(ms))


def _unzipped(file: UserFile) -> UserFile:
    if len(members := members_of(file, Allowance())) != 1:
        raise file.error("this is a package. Unzip it and use the files inside.")
    return UserFile.of(f"{file.name}/{members[0].path}", members[0].data)
