"""Turns the segments of a returned file into events."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from postedit.events import Event, Return, Revise, Save
from postedit.formats.matching import Link, targets
from postedit.formats.records import OUR_SYSTEM, Origin
from postedit.segments import Segment, Translation
from postedit.tags import TAG
from postedit.words import ignoring_spaces_and_tags
from server.segments.versioning import Log
from server.store.columns import now_ms

USED_TM, USED_OTHER_MT = "TM used instead", "other MT used instead"
_OUR_NAMES = re.compile(f"{OUR_SYSTEM}|opus", re.IGNORECASE)  # our gateway goes by the name of OPUS-CAT's plugins


@dataclass
class Importer:
    run: str
    person_id: int
    review: bool
    later_runs: Container[str]
    """Of the sender's earlier imports, those whose files were saved after this one."""
    timed: bool
    job: Sequence[Segment]
    segments: Mapping[int, Any]
    """By position, the stored segments of the links to be taken, each with the `proposal` that it was shown with."""
    logs: Mapping[int, Log]
    given: Mapping[int, str]
    """By position, the version that the sender's package held."""
    events: list[Save] = field(default_factory=list)
    changed: dict[int, Link] = field(default_factory=dict)
    """The segments that get a new version."""
    remarks: list[tuple[int | None, str, Link]] = field(default_factory=list)

    def take(self, link: Link) -> None:
        if not link.positions:
            if link.records[0].segment.target.strip():
                self.remarks.append((None, link.kind, link))
            return
        texts, tags_left_out = targets(link, self.job)
        confirmed = all(record.confirmed for record in link.records)
        saves = [
            self._save(link, place, Translation(text, confirmed))
            for place, text in zip(link.positions, texts, strict=True)
        ]
        self.events += filter(None, saves)
        if any(save and save.text is not None for save in saves):
            first = self.segments[link.positions[0]]
            problems = [
                link.kind != "same" and link.kind,
                tags_left_out and "added tags left out",
                self._origin(link, first),
            ]
            self.remarks += [(first.id, problem, link) for problem in problems if problem]
            self.changed |= {save.segment: link for save in saves if save and save.text is not None}

    def _save(self, link: Link, position: int, returned: Translation) -> Save | None:
        segment = self.segments[position]
        log = self.logs[segment.id]
        own = own_returns(log, self.person_id, Revise if self.review else Return)
        sent = next((save for save in reversed(own) if save.text is not None), None)
        outdated = sent is not None and sent.run in self.later_runs
        base = sent.base if sent and outdated else self._base(position, log, sent)
        # An outdated copy, or one that we have no note of, may hold any earlier version.
        unknown = outdated or (self.review and position not in self.given)
        held = log.events.values() if unknown else map(log.events.get, (base, segment.version))
        locked = link.records[0].segment.locked
        untouched = unknown or locked or not base or not returned.confirmed
        text = (
            None
            if self._is_known(position, returned, held, locked=locked, may_be_original=untouched)
            else returned.text
        )
        at = max([now_ms(), *(save.at + 1 for save in own)])
        if text is not None and segment.version not in ("", base):
            at = max(0, log.events[segment.version].at - 1)  # of two edits of one version, the older is the conflict
        fields: dict[str, Any] = {"device": "server", "run": self.run, "seq": position, "segment": segment.id}
        fields |= {"at": at, "text": text, "confirmed": returned.confirmed and text is not None, "base": base}
        if self.review:
            return None if text is None else Revise(**fields)
        known_ms = own[-1].total_ms if own and isinstance(own[-1], Return) else None
        total_ms = max((ms for ms in (known_ms, self._time(link)) if ms is not None), default=None)
        if text is None and (total_ms == known_ms or not own):
            return None
        return Return(
            **fields,
            draw=segment.shown_draw,
            total_ms=total_ms,
            other_origin=self._origin(link, segment) is not None,
            unmatched=link.kind != "same",
        )

    def _base(self, position: int, log: Log, sent: Save | None) -> str:
        """The newest version that the sender's copy can have held."""
        given = self.given.get(position)
        if sent and not (given and given in log.events and log.events[given].at > sent.at):
            return sent.id
        if given is not None:
            return given
        current: str = self.segments[position].version
        return current if self.review else ""

    def _is_known(
        self, position: int, returned: Translation, held: Iterable[Event | None], *, locked: bool, may_be_original: bool
    ) -> bool:
        """Whether the segment came back as it went out, or as it stands already."""
        segment = self.segments[position]
        # A proposal that was only passed through is nobody's work, and an empty draft must erase none.
        passed = not returned.text.strip() or (
            segment.proposal and ignoring_spaces_and_tags(returned.text) == ignoring_spaces_and_tags(segment.proposal)
        )
        if passed and not returned.confirmed:
            return True
        known = [(save.text, save.confirmed) for save in held if isinstance(save, Save) and save.text is not None]
        if may_be_original:
            known.append((segment.original_target, segment.original_confirmed))
            # The file's own target that the trial replaces. Confirming it is work only where a draw is at stake.
            known += [(segment.replaced_target, segment.shown_draw is None or locked)] * bool(segment.replaced_target)
        return any(
            (confirmed or not returned.confirmed)
            and returned.text in (text, TAG.sub(lambda found: found[0] * (found[0] in self.job[position].source), text))
            for text, confirmed in known
        )

    def _time(self, link: Link) -> int | None:
        """The tool's running total, less what it stood at in the job's own file."""
        total_ms, before_ms = link.records[0].total_ms, self.segments[link.positions[0]].original_ms or 0
        if not self.timed or link.kind != "same" or total_ms is None:
            return None
        return total_ms - before_ms if total_ms > before_ms or not before_ms else None

    def _origin(self, link: Link, segment: Any) -> str | None:
        """What the translator began from, if the tool says that it was not what we drew."""
        record = link.records[0]
        if self.review or link.kind != "same" or segment.shown_draw is None or record.origin is None:
            return None
        if record.origin is not Origin.MT:
            return USED_TM
        if _OUR_NAMES.search(record.system):
            return None
        # Phrase gives an engine only a number, but keeps its output.
        other = (
            ignoring_spaces_and_tags(record.mt) != ignoring_spaces_and_tags(segment.proposal)
            if record.mt
            else record.system.strip("0123456789")
        )
        return USED_OTHER_MT if other else None


def own_returns(log: Log, person_id: int, kind: type[Save]) -> list[Save]:
    """Oldest first, as `postedit.visits` orders them."""
    own = (event for id_, event in log.events.items() if isinstance(event, kind) and log.authors[id_] == person_id)
    return sorted(own, key=lambda save: (save.at, save.run, save.seq))
