"""Sessions laid end to end on one time line, as the frames that every measure starts from.

`t` is the time on that line. `Time` is TPR-DB's clock, which starts with each session and runs only in its visits.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from postedit.errors import InputError
from postedit.words import count_words
from reports.process.aligning import automatic_alignments
from reports.process.logs import (
    PAUSE_MS,
    SOURCE,
    UNKNOWN,
    Alignment,
    Change,
    Detail,
    Hand,
    Move,
    Passage,
    Session,
    Visit,
)
from reports.process.replay import NOWHERE, Replay, Strokes, rebuilds_tokens, replay
from reports.process.words import Words, words_of

SESSION_COLUMNS = ("Study", "Session", "SL", "TL", "Task", "Text", "Part")
WITHOUT_MT = "no MT"

_BETWEEN_VISITS_MS = 10 * PAUSE_MS
"""Keeps any unit or window from reaching into the next visit."""
_MOST_MISSED = 0.5
"""Of the changes. The public logs miss up to a quarter."""
_PASSAGE = dict.fromkeys((*SESSION_COLUMNS, "Unit", "engine"), pl.String) | {
    **dict.fromkeys(("session", "number", "words", "detail", "keystrokes"), pl.Int64),
    **dict.fromkeys(("whole_text", "gaze", "Rebuilt"), pl.Boolean),
}


class Study:
    def __init__(
        self, sessions: Sequence[Session], others: Sequence[Session] = (), examples: Sequence[tuple[str, str]] = ()
    ) -> None:
        """`others` are further aligned translations, which count only in the entropies.

        `examples` are sources with their translations, for automatic alignment to learn from.
        """
        self.sessions, self.others, self._examples = sessions, others, examples
        self.logs = [passage for session in sessions for passage in session.passages]
        self._visits = [visit for passage in self.logs for visit in passage.visits]
        self._replays = list(map(_replayed, self.logs))
        self._strokes = [strokes for played in self._replays for strokes in played.strokes]

    def refuse_unplayable(self) -> None:
        """Refuse a session whose edits leave most of its changes unexplained: it was misread, or is not all there."""
        replays = iter(self._replays)
        for session in self.sessions:
            own = list(islice(replays, len(session.passages)))
            if sum(played.missed for played in own) > _MOST_MISSED * sum(played.changed for played in own):
                raise InputError(
                    f"{session.name}: replaying its edits comes nowhere near its final text, so no figure from it "
                    "would hold. Leave this log out, or save it again from the tool."
                )

    @cached_property
    def passages(self) -> pl.DataFrame:
        played = iter(self._replays)
        rows = [
            (
                *(session.study, session.name, session.source_lang, session.target_lang),
                *(passage.task or ("P" if passage.engine else "T"), session.text, session.translator),
                *(passage.key, passage.engine, place, number, count_words(passage.source)),
                *(int(passage.detail), passage.keystrokes, passage.whole_text),
                *(any(visit.fixations for visit in passage.visits), next(played).rebuilt),
            )
            for place, session in enumerate(self.sessions)
            for number, passage in enumerate(session.passages, 1)
        ]
        # A study's task E is editing without the source, which is no post-editing of the same engine.
        task = pl.when(pl.col("Task").is_in(["T", "P"])).then(pl.lit("")).otherwise(", task " + pl.col("Task"))
        return pl.DataFrame(rows, _PASSAGE, orient="row").with_columns(
            passage=pl.int_range(pl.len()), arm=pl.col("engine").fill_null(WITHOUT_MT) + task
        )

    @cached_property
    def origins(self) -> pl.DataFrame:
        """By passage, how many of the final characters came from each hand, and from the proposal."""
        hands = {f"{hand.name.lower()}_chars": hand for hand in Hand} | {"mt_chars": None}
        counts = [played.origins for played in self._replays]
        return _frame(**{name: [None if own is None else own[hand] for own in counts] for name, hand in hands.items()})

    @cached_property
    def visits(self) -> pl.DataFrame:
        """`t - shift` is `Time`."""
        passages = _repeated([len(passage.visits) for passage in self.logs])
        before = pl.col("length").cum_sum() - pl.col("length")
        return (
            _frame(passage=passages, length=list(map(_length_ms, self._visits)))
            .with_columns(visit=pl.int_range(pl.len()), session=self.passages["session"].gather(passages))
            .with_columns(start=before + pl.col("visit") * _BETWEEN_VISITS_MS)
            .with_columns(end=pl.col("start") + pl.col("length"), shift=pl.col("start") - before.over("session"))
        )

    @cached_property
    def events(self) -> pl.DataFrame:
        """What the hands did, in order. `edit` tells changes from moves."""

        def frame(lists: Sequence[Sequence[Change | Move]], edit: bool) -> pl.DataFrame:
            events = list(chain.from_iterable(lists))
            hands = np.fromiter((event.hand for event in events), np.int64)
            return self._timed(list(map(len, lists)), [e.ms for e in events], hand=hands).with_columns(edit=edit)

        frames = frame([v.changes for v in self._visits], True), frame([v.moves for v in self._visits], False)
        return pl.concat(frames).select("t", "visit", pl.col("hand").cast(pl.Int8), "edit").sort("t")

    @cached_property
    def typing(self) -> pl.DataFrame:
        """A row for each character, or for each edit where the log has no more. `unit` numbers the production units."""

        def column(name: str) -> np.ndarray:
            return np.concatenate([np.zeros(0, np.int64), *(getattr(strokes, name) for strokes in self._strokes)])

        counts = [len(strokes.ms) for strokes in self._strokes]
        times = np.minimum(column("ms"), np.repeat(self.visits["length"].to_numpy(), counts))
        keys = self._timed(counts, times, Cursor=column("cursors"), sign=column("signs"), place=column("places"))
        chars = list(chain.from_iterable(strokes.chars for strokes in self._strokes))
        strokes = pl.col("Char").str.len_chars().cast(pl.Int64)
        starts_visit = pl.col("visit").diff().fill_null(1) != 0
        return (
            keys.with_columns(Char=pl.Series(chars, dtype=pl.String), row=pl.int_range(pl.len()))
            .with_columns(
                Pause=pl.col("t") - pl.when(starts_visit).then("start").otherwise(pl.col("t").shift()),
                Ins=pl.when(pl.col("sign") > 0).then(strokes).when(pl.col("sign") < 0).then(0),
                Del=pl.when(pl.col("sign") < 0).then(strokes).when(pl.col("sign") > 0).then(0),
            )
            .with_columns(unit=(starts_visit | (pl.col("Pause") > PAUSE_MS)).cum_sum().cast(pl.Int64))
            .drop("start")
        )

    @cached_property
    def keys(self) -> pl.DataFrame:
        """`typing`, with the `target` token and the `segment` of each row."""
        typing, target = self.typing, self.words.target
        passages, places = typing["passage"].to_numpy(), typing["place"].to_numpy()
        given = np.array([passage.edited_words is not None for passage in self.logs], bool)[passages]
        first = np.searchsorted(target["passage"].to_numpy(), np.arange(len(self.logs)))[passages]
        tokens = np.where(given & (places >= 0), first + places, _tokens_at(target, passages, places))
        numbered = typing.with_columns(target=pl.Series(tokens, dtype=pl.Int64).replace(NOWHERE, None))
        return self._in_segments(numbered, target["segment"].gather(numbered["target"]))

    @cached_property
    def gaze(self) -> pl.DataFrame:
        fixations = [fixation for visit in self._visits for fixation in visit.fixations]
        return self._timed(
            [len(visit.fixations) for visit in self._visits],
            [fixation.ms for fixation in fixations],
            Dur=[fixation.duration_ms for fixation in fixations],
            Win=[fixation.window for fixation in fixations],
            Cursor=[fixation.position for fixation in fixations],
            place=[place for played in self._replays for place in played.seen],
        )

    @cached_property
    def fixations(self) -> pl.DataFrame:
        """`gaze`, with the `source` or the `target` token that was looked at, and its `segment`."""
        gaze, words = self.gaze, self.words
        passages, places, in_source = gaze["passage"].to_numpy(), gaze["place"].to_numpy(), gaze["Win"] == SOURCE
        source, target = (
            pl.Series(_tokens_at(tokens, passages, np.where(own, places, NOWHERE))).replace(NOWHERE, None)
            for tokens, own in ((words.source, in_source.to_numpy()), (words.target, (~in_source).to_numpy()))
        )
        segments = words.source["segment"].gather(source).fill_null(words.target["segment"].gather(target))
        return self._in_segments(gaze.with_columns(source=source, target=target), segments)

    @cached_property
    def alignments(self) -> list[Alignment]:
        """One for each passage."""
        unaligned = defaultdict[tuple[str, str], list[Passage]](list)
        for session in self.sessions:
            unaligned[session.source_lang, session.target_lang] += [p for p in session.passages if not p.alignment]
        made = {
            id(passage): alignment
            for passages in unaligned.values()
            for passage, alignment in zip(passages, automatic_alignments(passages, self._examples), strict=True)
        }
        return [passage.alignment or made[id(passage)] for passage in self.logs]

    @cached_property
    def words(self) -> Words:
        return words_of(self.alignments, self.passages, self.others)

    def _timed(self, counts: list[int], ms: list[int] | np.ndarray, **columns: Any) -> pl.DataFrame:
        """Events, given how many each visit has."""
        visits = self.visits.select("visit", "passage", "start", "shift")[_repeated(counts)]
        events = _frame(ms=ms, **columns).hstack(visits).with_columns(t=pl.col("start") + pl.col("ms"))
        return events.with_columns(Time=pl.col("t") - pl.col("shift")).drop("ms", "shift")

    def _in_segments(self, events: pl.DataFrame, segments: pl.Series) -> pl.DataFrame:
        """An event on no token counts for its passage's first segment."""
        first = self.words.segments["passage"].search_sorted(events["passage"], "left")
        return events.with_columns(segment=segments.fill_null(first.cast(pl.Int64)))


def _replayed(passage: Passage) -> Replay:
    """Only keystrokes that do not name their words need playing."""
    if passage.detail is Detail.KEYSTROKES and passage.edited_words is None:
        return replay(passage)
    strokes = []
    for visit in passage.visits:
        changes = visit.changes
        strokes.append(
            Strokes.of(
                [change.ms for change in changes],
                [change.position for change in changes],
                [(1 if change.inserted else 0) - (1 if change.deleted else 0) for change in changes],
                [(change.inserted or change.deleted).replace(UNKNOWN, "") for change in changes],
                passage.edited_words or [NOWHERE] * len(changes),
            )
        )
    return Replay(strokes, [], rebuilds_tokens(passage.visits[0]) if passage.edited_words else None)


def _length_ms(visit: Visit) -> int:
    """Long enough for all its events."""
    looked = (fixation.ms + fixation.duration_ms for fixation in visit.fixations)
    return max(chain([visit.length_ms], looked, (c.ms for c in visit.changes), (move.ms for move in visit.moves)))


def _tokens_at(tokens: pl.DataFrame, passages: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A token owns the space after it, and the first also what comes before."""
    if tokens.is_empty():
        return np.full(len(places), NOWHERE)
    owners = tokens["passage"].to_numpy()
    starts = np.where(np.diff(owners, prepend=-1) == 0, tokens["start"].to_numpy(), 0)
    found = np.searchsorted((owners << 38) + starts, (passages << 38) + places, "right") - 1
    return np.where((places >= 0) & (found >= 0) & (owners[found] == passages), found, NOWHERE)


def _repeated(counts: list[int]) -> np.ndarray:
    return np.repeat(np.arange(len(counts)), counts)


def _frame(**columns: Any) -> pl.DataFrame:
    return pl.DataFrame(columns, dict.fromkeys(columns, pl.Int64))
