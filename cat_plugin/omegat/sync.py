"""Keeps the translations in an OmegaT project and in the journal the same."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from functools import partial

from cat_plugin.agent.recorder import Recorder
from cat_plugin.agent.relay import Relay
from cat_plugin.omegat.pairing import Pair, pair_up
from cat_plugin.omegat.signals import Loaded, Stored
from postedit.events import MAX_TEXT_CHARS, Aid, Close, Level, Open
from postedit.protocol import SegmentState


class ProjectSync:
    """A translation of OmegaT's that differs from ours is news the first time it is seen, and stale after that.

    So edits made while the agent was down reach the server, and a project that OmegaT had not saved when it crashed
    gets its newer translations back.
    """

    def __init__(self, loaded: Loaded, relay: Relay) -> None:
        self.loaded, self.relay = loaded, relay
        self.id = _digest(loaded.folder)
        self.recorder = Recorder(relay, self.id)
        self.pairs: dict[int, Pair] = {}
        self._first_with: dict[str, Pair] = {}
        self._stored: dict[int, Stored] = {}
        self._unsettled: set[int] = set()
        self._entry_of: dict[int, int] = {}
        self._revision = self._change = -1
        self.note(loaded.stored)
        self.follow_server()

    def follow_server(self) -> None:
        if self._revision == self.relay.sync.revision:
            self._change, changed = self.relay.journal.changed_since(self._change)
            self._unsettled.update(self._entry_of[state.id] for state in changed if state.id in self._entry_of)
            return
        self._revision, self._change = self.relay.sync.revision, self.relay.journal.last_change()
        files = [content for file in self.relay.journal.files() if (content := self.relay.journal.file(file.id))]
        self.pairs = pair_up(self.loaded.entries, files)
        self._entry_of = {pair.segment: number for number, pair in self.pairs.items()}
        editable = {state.id for file in files for state in file.segments if state.editable}
        self._first_with = {
            pair.entry.source: pair for pair in reversed(self.pairs.values()) if pair.segment in editable
        }
        self._unsettled.update(self.pairs)

    def resembles_job(self) -> bool:
        """Whether most of one file, on either side, is found on the other."""
        theirs = Counter(entry.file for entry in self.loaded.entries)
        ours = {file.id: file.segments for file in self.relay.journal.files()}
        shared = Counter((pair.entry.file, pair.file) for pair in self.pairs.values())
        return any(2 * count > min(theirs[name], ours[file_id]) for (name, file_id), count in shared.items())

    def note(self, stored: Iterable[Stored]) -> None:
        for translation in stored:
            self._stored[translation.entry] = translation
            self._unsettled.add(translation.entry)

    def state(self, pair: Pair) -> SegmentState:
        gone = SegmentState(pair.segment, 0, "", editable=False)
        return self.relay.journal.segment(pair.segment) or gone

    def stored(self, pair: Pair) -> str:
        translation = self._stored.get(pair.entry.number)
        return (translation.text or "") if translation else ""

    def first_of(self, pair: Pair) -> Pair:
        """The first entry with this source. OmegaT gives its translation to the others."""
        return self._first_with.get(pair.entry.source, pair)

    def stands_alone(self, pair: Pair) -> bool:
        """Whether OmegaT takes for a repetition what the job does not, such as a second plural form."""
        return self.first_of(pair).segment != pair.segment and self.state(pair).in_trial

    def base(self, pair: Pair) -> str:
        """The version that OmegaT's text comes from."""
        state = self.state(pair)
        if state.version.startswith(self.id) or self.stored(pair) == _wanted(pair, state):
            return state.version
        return next(reversed(self.relay.journal.seen_translations(self.id, pair.segment).values()), "")

    def account_for(self, pair: Pair) -> None:
        """Mark what OmegaT now stores for the entry as known: it was seen being typed, so it is no news."""
        self._unsettled.add(pair.entry.number)
        if self.stored(pair):
            self.relay.journal.note_seen(self.id, [(pair.segment, self._mark(pair), self.base(pair))])

    def settle(self, at: int, busy: Pair | None) -> list[object]:
        """Journal the news, and give the words of a `store` command for the rest. `busy` is being edited."""
        pairs = [self.pairs[number] for number in sorted(self._unsettled) if number in self.pairs]
        waiting = {pair.entry.number for pair in pairs if busy and pair.entry.source == busy.entry.source}
        pairs = [pair for pair in pairs if pair.entry.number not in waiting]
        self.save_news(at, *pairs)
        seen, stores = [], []
        for pair in pairs:
            state = self.state(pair)
            wanted = _wanted(pair, state)
            if not self._travels(pair, state):
                continue
            if wanted != self.stored(pair):
                first = self.first_of(pair)
                stores.append((wanted == _wanted(first, self.state(first)), pair, wanted))
            elif wanted:
                seen.append((pair.segment, self._mark(pair), state.version))
        if seen:
            self.relay.journal.note_seen(self.id, seen)
        self._unsettled = waiting
        # Alternative translations go first, or the default would reach their entries and look like an edit.
        stores.sort(key=lambda store: store[0])
        return [
            word for default, pair, text in stores for word in (pair.entry.number, self.stored(pair), text, default)
        ]

    def save_news(self, at: int, *pairs: Pair) -> None:
        news = [pair for pair in pairs if self._is_news(pair)]
        for pair in news:
            self._save(pair, at)
        if news:
            self.recorder.flush()
            seen = [(pair.segment, self._mark(pair), self.state(pair).version) for pair in news]
            self.relay.journal.note_seen(self.id, seen)

    def _is_news(self, pair: Pair) -> bool:
        text = self.stored(pair)
        if not text or self._came_with_the_file(pair):
            return False
        state, first = self.state(pair), self.first_of(pair)
        known = [_wanted(pair, state), self._unaccepted(pair), self._unaccepted(first)]
        if self.stands_alone(pair):
            known.append(_wanted(first, self.state(first)))
        if text in known or not self._travels(pair, state):
            return False
        return self._mark(pair) not in self.relay.journal.seen_translations(self.id, pair.segment)

    def _came_with_the_file(self, pair: Pair) -> bool:
        """Whether OmegaT's translation only repeats what is in the file, and so is nobody's work.

        It imports a bilingual file's targets with no date (`RealProject.importTranslationsFromSources`). And where a
        translation may equal its source, passing by stores the placeholder.
        """
        if not self._stored[pair.entry.number].changed:
            return True
        worked_on = self.state(pair).version or self.state(self.first_of(pair)).version
        return self.stored(pair) == pair.entry.source and not worked_on

    def _travels(self, pair: Pair, state: SegmentState) -> bool:
        """Another's segment, or a text too long for the protocol, stays as it is on both sides."""
        return state.editable and len(pair.from_omegat(self.stored(pair))) <= MAX_TEXT_CHARS

    def _unaccepted(self, pair: Pair) -> str | None:
        """A proposal that OmegaT may have stored only because the translator passed by."""
        proposal = self.relay.journal.proposal(pair.segment, self.relay.look_ahead.epoch)
        return pair.to_omegat(proposal.text) if proposal and not self.state(pair).version else None

    def _save(self, pair: Pair, at: int) -> None:
        """Journal the entry's text as a visit: untimed, or of no time if it only fills in a repetition."""
        text, shown, first = self.stored(pair), self.state(pair).shown, self.first_of(pair)
        original = self.state(first)
        propagated = first is not pair and text == _wanted(first, original)
        events, stamp = self.recorder.events, partial(self.recorder.stamp, pair.segment, at, 0 if propagated else None)
        opening = stamp()
        level: Level = "text" if opening["ms"] is None else "timing"
        events.append(Open(**opening, draw=shown.draw if shown else None, level=level))
        if propagated:
            events.append(Aid(**stamp(), name="propagation"))
        confirmed = original.confirmed or not propagated
        events.append(Close(**stamp(), text=pair.from_omegat(text), confirmed=confirmed, base=self.base(pair)))

    def _mark(self, pair: Pair) -> str:
        # The project's file keeps times to the second.
        stored = self._stored[pair.entry.number]
        return _digest(f"{stored.changed // 1000} {stored.text}")


def _wanted(pair: Pair, state: SegmentState) -> str:
    """What OmegaT should store. A target that the manager chose to replace with a proposal stays out."""
    return pair.to_omegat(state.target) if state.version or not state.in_trial else ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
