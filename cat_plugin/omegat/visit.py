"""One stay in a segment, turned from OmegaT's signals into the protocol's events."""

from typing import Any

from cat_plugin.omegat.pairing import Pair
from cat_plugin.omegat.signals import Changed, Pressed, Tick
from cat_plugin.omegat.sync import ProjectSync
from postedit.events import MAX_TEXT_CHARS, Aid, Close, Discard, Edit, Event, Key, Open
from postedit.protocol import Proposal, ProposalRequest
from postedit.tags import TAG

# OmegaT has one key for both "accept" and "next". Nobody has read a proposal that they leave sooner than this.
_GLANCE_MS, _GLANCE_MS_PER_CHAR, _MOST_GLANCE_MS = 400, 10, 2000

_MODIFIERS = {"SHIFT", "CONTROL", "ALT", "ALT_GRAPH", "META", "WINDOWS", "UNDEFINED", "UNKNOWN"}
_PASTE_KEYS = {"ctrl pressed V", "meta pressed V", "shift pressed INSERT"}


class Visit:
    def __init__(self, project: ProjectSync, pair: Pair, field: str, now: Tick, resumed: bool = False) -> None:
        """`resumed` if the entry was open before the agent was listening, so that its field may hold unseen work."""
        self.pair, self.state = pair, project.state(pair)
        self.field = field
        self.text = field if project.stored(pair) else ""
        """The field, unless it only holds the source as OmegaT's placeholder."""
        self.touched = False
        self.proposal: Proposal | None = None
        self._project, self._recorder = project, project.recorder
        self._base = project.base(pair)
        self._shown_ms = now.ms
        self._key: Pressed | None = None
        self._ordered: tuple[str, str] | None = None
        self._opening: dict[str, Any] | None = self._stamp(now)
        shown = self.state.shown
        expected = ("", pair.entry.source, project.stored(pair), pair.to_omegat(shown.text) if shown else "")
        if resumed and field not in expected:
            self.text, self.touched = field, True
            if field != pair.to_omegat(self.state.target):
                self._opening["ms"] = None
        if self.touched or self.state.version or not self.state.in_trial:
            self._open(shown)

    @property
    def waiting(self) -> bool:
        """Whether a proposal is still to be shown."""
        return self._opening is not None

    @property
    def holds_raw_mt(self) -> bool:
        return self.proposal is not None and bool(self.text) and not self.touched

    def present(self) -> str | None:
        """The text to put in the field, if the proposal is there and is not yet, or no longer, showing."""
        if self.touched or not (self.waiting or self.proposal):
            return None
        if self.proposal is None:
            found = self._project.relay.look_ahead.proposals(ProposalRequest([], self.pair.segment)).proposals
            if not found:
                return None
            if found[0].kind not in ("mt", "no_mt"):
                self._open(None)
                return None
            self.proposal = found[0]
        text = self.pair.to_omegat(self.proposal.text)
        if self.field == text:
            self.text = self.field
            self._open(self.proposal)
        elif self._ordered != (self.field, text):
            self._ordered = (self.field, text)
            return text
        return None

    def replaced(self, field: str, now: Tick) -> None:
        """Our own command took effect: either the proposal is showing, or it has been discarded."""
        if self._ordered and not self.touched:
            self.field = self.text = field
            self._shown_ms, self._ordered = now.ms, None
            self._open(self.proposal)
        else:
            self.changed(Changed(now.at, now.ms, field, ""))

    def reopened(self, field: str, now: Tick) -> None:
        """OmegaT stored the entry and filled its field again, or its notice of the activation came late."""
        if field not in (self.field, self._project.stored(self.pair), self.pair.entry.source, ""):
            self.changed(Changed(now.at, now.ms, field, ""))
        elif field != self.field or self._project.stored(self.pair) == field:
            self.field, self.text = field, field if self._project.stored(self.pair) else ""
        if not self.touched and self.proposal is None:
            self.state, self._base = self._project.state(self.pair), self._project.base(self.pair)

    def discard(self, now: Tick) -> None:
        if self.state.shown and self.state.shown.kind == "mt":
            self.add(Discard, now)
        self.touch()

    def touch(self) -> None:
        if self.waiting:
            self.proposal = None
            self._open(self.state.shown)
        self.touched = True

    def pressed(self, signal: Pressed) -> None:
        """Held back until the next signal shows whether the key changed the text."""
        self.release_key()
        if signal.key.split()[-1] not in _MODIFIERS:
            self._key = signal

    def release_key(self) -> None:
        key, self._key = self._key, None
        if key and self._recorder.level == "keystrokes":
            self.add(Key, key, key=key.key.replace("pressed ", "").replace(" ", "+").lower())

    def changed(self, signal: Changed, undone: bool = False) -> None:
        self.touch()
        key, self._key = self._key, None
        old = self.pair.from_omegat(self.text)
        # Undoing the insertion of the proposal brings the placeholder back.
        self.field, self.text = signal.field, "" if undone and signal.field == self.pair.entry.source else signal.field
        new = self.pair.from_omegat(self.text)
        origin = "click" if signal.cause == "MouseEvent" else "paste" if key and key.key in _PASTE_KEYS else "key"
        detail = _difference(old, new) if self._recorder.level == "keystrokes" else {}
        self.add(Edit, signal, length=len(new), origin=origin, **detail)
        if new and TAG.findall(old) != TAG.findall(new):
            self.aid("tag", signal)

    def aid(self, name: str, now: Tick, query: str = "") -> None:
        typed = query[:MAX_TEXT_CHARS] if self._recorder.level == "keystrokes" else ""
        self.add(Aid, now, always=name == "other_mt", name=name, query=typed)

    def add(self, kind: type[Event], now: Tick, always: bool = False, **fields: Any) -> None:
        if always or self._recorder.timing:
            event: Any = kind(**self._stamp(now), **fields)
            self._recorder.events.append(event)

    def draft(self, now: Tick) -> Close:
        """How the visit ends if OmegaT quits or the agent is killed."""
        return self._close(now, self.text if self.touched else None, confirmed=False)

    def ending(self, now: Tick, moved_on: bool) -> Close:
        """`moved_on` if the translator went to the next segment, which accepts a text that they had time to read."""
        if self.touched:
            return self._close(now, self.text, confirmed=bool(self.text))
        glance_ms = min(_GLANCE_MS + _GLANCE_MS_PER_CHAR * len(self.text), _MOST_GLANCE_MS)
        undecided = not self.state.confirmed or self.state.conflicts
        accepted = moved_on and self.text and now.ms - self._shown_ms >= glance_ms
        # A text that is confirmed already needs no new version, but reading it is paid.
        return self._close(now, self.text if accepted and undecided else None, confirmed=bool(accepted))

    def end(self, close: Close) -> None:
        self._open(self.state.shown)
        self._recorder.events.append(close)
        self._recorder.flush()
        if self.touched or self.proposal:
            self._project.account_for(self.pair)

    def _close(self, now: Tick, text: str | None, confirmed: bool) -> Close:
        coded = None if text is None else self.pair.from_omegat(text)
        if coded and len(coded) > MAX_TEXT_CHARS:
            coded, confirmed = None, False
        replaces = tuple(version.id for version in self.state.conflicts[:100]) if confirmed else ()
        return Close(**self._stamp(now), text=coded, confirmed=confirmed, base=self._base, replaces=replaces)

    def _open(self, shown: Proposal | None) -> None:
        """Begin the visit at the entry's activation, citing only a draw that was really shown."""
        if self._opening is not None:
            level = "text" if self._opening["ms"] is None else self._recorder.level
            self._recorder.events.append(Open(**self._opening, draw=shown.draw if shown else None, level=level))
            self.state.shown, self._opening = shown, None

    def _stamp(self, now: Tick) -> dict[str, Any]:
        return self._recorder.stamp(self.pair.segment, now.at, now.ms)


def _difference(old: str, new: str) -> dict[str, Any]:
    start = _common_length(old, new)
    end = _common_length(old[start:][::-1], new[start:][::-1])
    return {"position": start, "deleted": old[start : len(old) - end], "inserted": new[start : len(new) - end]}


def _common_length(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((place for place in range(shorter) if one[place] != other[place]), shorter)
