"""Turns the segments of a returned file into events, remarks and questions, as their cases say."""

import re
from collections import Counter
from typing import Any, NamedTuple

from postedit.events import Close, Return, Revise, Save, is_bulk, is_contested
from postedit.formats.matching import Link
from postedit.formats.records import OUR_SYSTEM, Origin
from postedit.words import ignoring_spaces_and_tags
from server.round_trips.arrivals import Arrivals, Entry
from server.round_trips.cases import AS_DELIVERED, NOT_IN_JOB, Access, Case, Fate, case_of
from server.round_trips.tables import Clash
from server.segments.versioning import Log
from server.store.columns import now_ms

USED_TM, USED_OTHER_MT, COMMENT = "TM used instead", "other MT used instead", "comment"
_OUR_NAMES = re.compile(f"{OUR_SYSTEM}|opus", re.IGNORECASE)  # our gateway goes by the name of OPUS-CAT's plugins
_LAST_MS = 2**47 - 1


class Noted(NamedTuple):
    """A remark, not yet stored."""

    segment_id: int | None
    problem: str
    link: Link | None
    detail: str = ""


class Plan:
    """What taking a file in would do. Nothing is stored yet."""

    def __init__(self, arrivals: Arrivals, run: str, *, timed: bool) -> None:
        self._arrivals, self._run, self._timed, self._now = arrivals, run, timed, now_ms()
        self._sender = arrivals.sender
        self.events: dict[int, Save] = {}
        """By position, as is `set_aside`."""
        self.set_aside: set[int] = set()
        self.used: dict[int, Link] = {}
        """By segment id."""
        self.first_translations = 0
        self.unproposed = 0
        """How many were first translated in a package that had no proposal for them."""
        self.unchanged = 0
        self.not_used = Counter[str]()
        self.clashes: list[Clash] = []
        self.repeated: list[str] = []
        self.remarks: list[Noted] = []
        self.open_segments, ids = set[int](), {}
        for entry in arrivals.entries():
            ids[entry.segment.position] = entry.segment.id
            if not entry.closed:
                self.open_segments.add(entry.segment.id)
            self._take(entry, case_of(entry.arrival))
        for link in arrivals.upload.links:
            if not link.positions and link.records[0].segment.target.strip():
                self.not_used[NOT_IN_JOB] += 1
                self.remarks.append(Noted(None, link.kind, link))
        for on, text in arrivals.upload.comments:
            self.remarks.append(Noted(ids[on.positions[0]] if on and on.positions else None, COMMENT, on, text))

    def _take(self, entry: Entry, case: Case) -> None:
        arrival, version = entry.arrival, None
        if case.fate is Fate.UNCHANGED:
            self.unchanged += 0 if entry.closed else 1
            if case is AS_DELIVERED and self._came_under_another_name(entry):
                self._deliver(entry, beside=False)
            else:
                self._note_visit(entry, arrival.history.current if case is AS_DELIVERED else arrival.start)
            return
        if case.fate in (Fate.USED, Fate.USED_BESIDE):
            self.used[entry.segment.id] = entry.link
            self.first_translations += not arrival.delivered.text
            self.unproposed += entry.segment.position in self._arrivals.copy.unproposed and not arrival.history.current
            version = self._deliver(entry, beside=case.fate is Fate.USED_BESIDE)
        else:
            self.not_used[case.name] += 1
            if case.fate is Fate.SET_ASIDE:
                if version := arrival.among(arrival.sent):
                    self._note_visit(entry, version)
                else:
                    self.repeated += self._repeated(entry)
                    version = self._set_aside(entry)
        if case.why:
            is_conflict = version is not None and (version.run == self._run or version in arrival.history.conflicts)
            self.remarks.append(
                Noted(entry.segment.id, "conflict" if is_conflict else "not used", entry.link, case.why)
            )
        if case.asks and version is not None:
            current = arrival.history.current
            self.clashes.append(Clash(entry.segment.id, version.id, current.id if current else "", case.name))

    def _deliver(self, entry: Entry, *, beside: bool) -> Save:
        """Make the returned text the current version: on top of the last, or beside it."""
        arrival = entry.arrival
        current, conflicts = arrival.history.current, arrival.history.conflicts
        # Settling a conflict also drops what it was built on, which its sender may never have seen.
        sent, standing = {save.id: save for save in arrival.sent}, {conflict.id for conflict in conflicts}
        settled = [
            conflict.id
            for conflict in conflicts
            if conflict.id in sent
            and _foundation(conflict, sent) not in standing
            and (conflict.text == arrival.returned.text or self._arrivals.carries_on(conflict))
        ]
        base = "" if current is None else current.base if beside else current.id
        # Of two edits of one version the later is delivered, and an editor's clock may be ahead of ours.
        rivals = [*conflicts, current] if beside and current else conflicts
        return self._add_version(entry, base, tuple(settled[:100]), after=max((r.at for r in rivals), default=0))

    def _set_aside(self, entry: Entry) -> Save:
        self.set_aside.add(entry.segment.position)
        return self._add_version(entry, entry.arrival.start.id if entry.arrival.start else "", ())

    def _add_version(self, entry: Entry, base: str, replaces: tuple[str, ...], after: int = 0) -> Save:
        link, (text, confirmed) = entry.link, entry.arrival.returned
        if entry.segment.position == link.positions[0]:
            problems = link.kind != "same" and link.kind, entry.tags_left_out and "added tags left out"
            self.remarks += [Noted(entry.segment.id, p, link) for p in (*problems, self._origin(entry)) if p]
        return self._add(entry, after, text=text, confirmed=confirmed, base=base, replaces=replaces)

    def _came_under_another_name(self, entry: Entry) -> bool:
        """Whether someone else's return brought this file's own work, which must outlast the undoing of that one."""
        arrival, current = entry.arrival, entry.arrival.history.current
        return (
            self._arrivals.copy.download is not None
            and isinstance(current, Return | Revise)
            and entry.log.authors[current.id] != self._sender.id
            and arrival.returned == arrival.delivered
            and arrival.is_senders_work
            and not (entry.closed or arrival.as_it_went_out or self._arrivals.was_reviewed(entry))
        )

    def _note_visit(self, entry: Entry, held: Save | None) -> None:
        """A segment with no new text may still bring more time, or the sender's confirmation, which is paid."""
        log, arrival, repeated = entry.log, entry.arrival, self._repeated(entry)
        self.repeated += repeated
        if self._sender.role == "reviewer" or entry.closed or arrival.access is Access.NEVER_THEIRS:
            return
        own = own_returns(log, self._sender.id)
        total_ms = self._total_ms(entry, own)
        more_time = total_ms != own[-1].total_ms if own else bool(total_ms) and arrival.is_senders_work
        # A confirmation in another file goes if that is undone, unless this one repeats it.
        confirmed = any(
            isinstance(event, Save) and event.confirmed and (isinstance(event, Close) or id_ in repeated)
            for id_, event in log.events.items()
            if log.authors[id_] == self._sender.id and (id_ not in log.late or is_contested(event))
            if not is_bulk(event)
        )
        if arrival.returned.confirmed and arrival.is_senders_work and not confirmed:
            self._add(entry, confirmed=True, base=held.id if held else "")
        elif more_time:
            self._add(entry)

    def _repeated(self, entry: Entry) -> list[str]:
        """What an earlier file brought, and this one says again, must outlast the undoing of that one."""
        arrival = entry.arrival
        if entry.closed or arrival.passed_over:
            return []
        return [
            id_
            for id_, save in entry.log.events.items()
            if isinstance(save, Revise) or (isinstance(save, Return) and entry.log.authors[id_] == self._sender.id)
            if arrival.holds(save.text, save.confirmed)
            or (save.text is None and save.confirmed and arrival.returned.confirmed)
        ]

    def _add(self, entry: Entry, after: int = 0, **fields: Any) -> Save:
        segment, own = entry.segment, own_returns(entry.log, self._sender.id)
        at = min(max(self._now, after + 1, own[-1].at + 1 if own else 0), _LAST_MS)
        fields |= {"device": "server", "run": self._run, "seq": segment.position, "segment": segment.id, "at": at}
        if self._sender.role == "reviewer":
            event: Save = Revise(**fields)
        else:
            event = Return(
                **fields,
                draw=self._draw(entry),
                total_ms=self._total_ms(entry, own),
                other_origin=self._origin(entry) is not None,
                unmatched=entry.link.kind != "same",
                contested=segment.position in self.set_aside and entry.arrival.is_senders_work,
            )
        self.events[segment.position] = event
        return event

    def _draw(self, entry: Entry) -> str | None:
        """None if the proposal came too late for this copy."""
        copy, position = self._arrivals.copy, entry.segment.position
        return None if position in copy.unproposed or position in copy.redrawn else entry.segment.shown_draw

    def _total_ms(self, entry: Entry, own: list[Return]) -> int | None:
        """The sender's time so far. It never falls, so an older copy takes none away."""
        known_ms, copy_ms, download = own[-1].total_ms if own else None, self._time(entry), self._arrivals.copy.download
        # In a fresh download, the tool counts from the start again.
        if copy_ms is not None and download and (before := [sent for sent in own if sent.at <= download.fetched_at]):
            untimed = before[-1].total_ms is None and any(sent.text is not None for sent in before)
            copy_ms = None if untimed else (before[-1].total_ms or 0) + copy_ms
        return max((ms for ms in (known_ms, copy_ms) if ms is not None), default=None)

    def _time(self, entry: Entry) -> int | None:
        """The tool's running total, less what it stood at in the job's own file."""
        total_ms, before_ms = entry.link.records[0].total_ms, entry.segment.original_ms or 0
        if not self._timed or entry.link.kind != "same" or total_ms is None:
            return None
        return total_ms - before_ms if total_ms > before_ms or not before_ms else None

    def _origin(self, entry: Entry) -> str | None:
        """What the translator began from, if the tool says that it was not what we drew."""
        record = entry.link.records[0]
        if self._sender.role == "reviewer" or entry.link.kind != "same" or not (self._draw(entry) and record.origin):
            return None
        if record.origin is not Origin.MT:
            return USED_TM
        if _OUR_NAMES.search(record.system):
            return None
        if record.mt:  # Phrase gives an engine only a number, but keeps its output
            ours = ignoring_spaces_and_tags(record.mt) == ignoring_spaces_and_tags(entry.arrival.proposal)
            return None if ours else USED_OTHER_MT
        return USED_OTHER_MT if record.system.strip("0123456789") else None


def own_returns(log: Log, person_id: int) -> list[Return]:
    """Oldest first, as `postedit.visits` orders them."""
    own = (event for id_, event in log.events.items() if isinstance(event, Return) and log.authors[id_] == person_id)
    return sorted(own, key=lambda save: (save.at, save.run, save.seq))


def _foundation(save: Save, sent: dict[str, Save]) -> str:
    """The nearest version under this one that its sender did not send."""
    while save.base in sent:
        save = sent[save.base]
    return save.base
