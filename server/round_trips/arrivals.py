"""Sets each segment of a returned file beside what the server knows of it, ready for `cases`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from postedit.events import Save
from postedit.formats.matching import Link, targets
from postedit.segments import Translation
from server.round_trips.cases import Access, Arrival, Order, versions_in
from server.round_trips.copies import Copy, copy_of, restored_at
from server.round_trips.recognition import Upload
from server.round_trips.seen import Seen
from server.round_trips.tables import ReturnedFile
from server.segments import versioning
from server.store import chunks
from server.store.tables import Draw, File, Person, Segment, Share


@dataclass(slots=True)
class Entry:
    """A segment of the job that the file holds."""

    link: Link
    segment: Any
    """Its row, with the `proposal` that it was shown with."""
    log: versioning.Log
    arrival: Arrival
    closed: bool
    """It was not open to the sender in this copy."""
    tags_left_out: int


class Arrivals:
    """The entries of one returned file. With their logs they are large, so each pass reads them a part at a time."""

    def __init__(self, db: Session, sender: Person, upload: Upload) -> None:
        self._db, self.sender, self.upload = db, sender, upload
        self.copy: Copy = copy_of(db, sender, upload)
        own = select(ReturnedFile).where(ReturnedFile.person_id == sender.id, ReturnedFile.file_id == upload.file_id)
        self._earlier = {file.run: file for file in db.exec(own)}
        self._share = db.get(Share, (sender.id, upload.file_id))
        self._removed = db.get_one(File, upload.file_id).removed
        self._finished = db.get_one(Person, sender.id).finished or bool(self._share and self._share.finished)
        reviewers = db.exec(select(Person).where(Person.project_id == sender.project_id, Person.role == "reviewer"))
        self._other_reviewers = {one.id for one in reviewers if one.name.casefold() != sender.name.casefold()}

    def entries(self) -> Iterator[Entry]:
        """Store nothing of the file until the last has been taken."""
        seen = None
        if self.sender.role == "reviewer" and self.copy.download is None:
            open_ones = ((entry.log, entry.arrival) for entry in self._each_alone() if not entry.closed)
            seen = Seen(open_ones, restored_at(self._db, self.sender.project_id))
        for entry in self._each_alone():
            if start := self._start_from_a_return(entry):
                entry.arrival.order = self.order_against(start)
                if entry.arrival.order is Order.OLDER:
                    entry.arrival.went_out = [*entry.arrival.went_out, *self._issued(entry.segment, entry.log)]
            elif seen:
                entry.arrival.maybe_unseen = not seen.includes(entry.log, entry.arrival)
            yield entry

    def order_against(self, sent: Save) -> Order:
        """How this file stands to the one that made a version: by the tool's dates, or else by the work in it."""
        this, that = self.upload.returned.last_change, self._earlier[sent.run].last_change
        if not (this and that):
            return self._trend
        return Order.OLDER if this < that or (this == that and self._trend is Order.OLDER) else Order.LATER

    def carries_on(self, sent: Save) -> bool:
        """Whether this file is a later saving of the copy that made a version. Another download never held it."""
        return self._maybe_this_copy(sent) and self.order_against(sent) is Order.LATER

    def was_reviewed(self, entry: Entry) -> bool:
        """Whether the current text is somebody else's review of the sender's."""
        authors = [entry.log.authors[version.id] for version in entry.arrival.history.lineage]
        return self.sender.id in authors and authors[0] in self._other_reviewers

    def _maybe_this_copy(self, sent: Save) -> bool:
        download = self.upload.download
        return not (download and download.stamp) or self._earlier[sent.run].stamp in ("", download.stamp)

    def _each_alone(self) -> Iterator[Entry]:
        """Without what follows from the file as a whole."""
        for links in versioning.in_parts(link for link in self.upload.links if link.positions):
            rows = _rows(self._db, self.upload.file_id, [position for link in links for position in link.positions])
            logs = versioning.logs_of(self._db, (row.id for row in rows.values()))
            for link in links:
                yield from self._entries(link, rows, logs)

    def _entries(self, link: Link, rows: Mapping[int, Any], logs: Mapping[int, versioning.Log]) -> list[Entry]:
        texts, tags_left_out = targets(link, self.upload.job)
        confirmed, entries = all(record.confirmed for record in link.records), []
        for position, text in zip(link.positions, texts, strict=True):
            row = rows[position]
            log, outside = logs[row.id], self.copy.download is not None and position not in self.copy.given
            closed, history = outside or link.records[0].segment.locked, log.history()
            sent = [save for save in versions_in(log.events) if save.run in self._earlier]
            start = None if outside else self._start(position, log, history.lineage, sent)
            returned = Translation(text, confirmed)
            arrival = Arrival(
                returned=returned,
                source=row.source,
                proposal=row.proposal or "",
                original=row.original_target,
                access=self._access(row),
                delivered=Translation(row.target, row.confirmed),
                history=history,
                sent=sent,
                start=start,
                went_out=self._went_out(row, log, start, closed=closed, draft=not confirmed),
                other_source=link.kind == "source changed" and self.upload.download is None,
                merged=len(link.positions) > 1,
            )
            entries.append(Entry(link, row, log, arrival, closed, tags_left_out))
        return entries

    def _access(self, row: Any) -> Access:
        if self.sender.role == "reviewer":
            return Access.OPEN
        if row.translator_id != self.sender.id:
            if self.copy.holder_id not in (None, self.sender.id) or self._share is None:
                return Access.NEVER_THEIRS
            if not self._removed:
                return Access.HANDED_OVER
        return Access.LOCKED if row.locked else Access.FINISHED if self._finished else Access.OPEN

    def _start(self, position: int, log: versioning.Log, lineage: Sequence[Save], sent: Sequence[Save]) -> Save | None:
        """What went out, or what the sender has returned from this copy since."""
        given, own = self.copy.given.get(position), {save.id for save in sent if self._maybe_this_copy(save)}
        if held := next((version for version in lineage if version.id == given or version.id in own), None):
            return held
        if given is None and self.sender.role == "reviewer":  # a review of the delivery, as far as we can tell
            return lineage[0] if lineage else None
        return version if isinstance(version := log.stored.get(given or ""), Save) else None

    def _went_out(
        self, row: Any, log: versioning.Log, start: Save | None, *, closed: bool, draft: bool
    ) -> list[Translation]:
        unnoted = self.copy.download is None and row.position not in self.copy.given
        if not unnoted:
            held = [log.stored.get(version) for version in self.copy.maybe_given.get(row.position, ())]
        elif start is None or start.run not in self._earlier:  # any text of somebody else's can only have come from us
            others = (save for save in versions_in(log.events) if log.authors[save.id] != self.sender.id)
            held = [save for save in others if save.id not in log.late]
        else:
            held = []
        texts = [Translation(save.text or "", save.confirmed) for save in (start, *held) if isinstance(save, Save)]
        if start is None or closed or draft or (unnoted and start.run not in self._earlier):
            texts.append(Translation(row.original_target, row.original_confirmed))
            # A package holds no target that is to be replaced. Elsewhere, confirming it is work if a draw is at stake.
            if row.replaced_target and (closed or self.copy.download is None):
                texts.append(Translation(row.replaced_target, closed or row.shown_draw is None))
        return texts

    def _issued(self, row: Any, log: versioning.Log) -> list[Translation]:
        given = log.stored.get(self.copy.given.get(row.position, ""))
        if isinstance(given, Save):
            return [Translation(given.text or "", given.confirmed)]
        return [Translation(row.original_target, row.original_confirmed)]

    def _start_from_a_return(self, entry: Entry) -> Save | None:
        """The start, unless it is what went out: the file is then the later by all means."""
        start = entry.arrival.start
        returned = start and start.run in self._earlier and start.id != self.copy.given.get(entry.segment.position)
        return start if returned else None

    @cached_property
    def _trend(self) -> Order:
        """Work only goes forward: a copy that lacks some is the older, and one that adds some the later."""
        trend = Order.UNKNOWN
        for entry in self._each_alone():
            arrival = entry.arrival
            if entry.closed or arrival.as_delivered or (arrival.as_it_went_out and not arrival.passed_over):
                continue
            start = self._start_from_a_return(entry)
            if start and start.confirmed:
                beneath = (version for version in arrival.history.lineage if version.run in self._earlier)
                if arrival.is_raw or arrival.among(beneath):
                    return Order.OLDER
            elif arrival.returned.confirmed and not any(save.confirmed for save in arrival.sent):
                trend = Order.LATER
        return trend


def _rows(db: Session, file_id: int, positions: Sequence[int]) -> dict[int, Any]:
    columns: tuple[Any, ...] = (
        Segment.id, Segment.position, Segment.source, Segment.target, Segment.confirmed, Segment.locked,
        Segment.translator_id, Segment.ineligible, Segment.shown_draw, col(Draw.text).label("proposal"),
        Segment.original_target, Segment.original_confirmed, Segment.replaced_target, Segment.original_ms,
    )  # fmt: skip
    query = sa.select(*columns).select_from(Segment).outerjoin(Draw, col(Draw.id) == Segment.shown_draw)
    queries = (
        query.where(col(Segment.file_id) == file_id, col(Segment.position).in_(few)) for few in chunks(positions)
    )
    return {row.position: row for each in queries for row in db.connection().execute(each)}
