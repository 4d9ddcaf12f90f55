"""The bytes that a race is stored as, and the steps from format 1, which release 0.1.0 wrote."""

import zlib
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from broker.race.batches import Array
from broker.race.comparison import Comparison
from broker.race.counting import Reader, frozen_entries
from broker.race.evidence import Evidence, Mean
from broker.race.prediction import Predictor
from broker.race.records import Draw
from broker.race.speed import Speed
from broker.race.state import State
from postedit.errors import InputError

_FORMAT = 2
_CARRIED_OVER = "The trial goes on from an earlier job, with the evidence of {:,} segments."
_RENAMED_NOTES = {"twins": "identical", "effort_hope": "effort_least_lead"}


def dumps(state: State) -> bytes:
    return bytes([_FORMAT]) + zlib.compress(_ENCODER.encode(state), 1)


def loads(data: bytes) -> State:
    if data[0] > _FORMAT:
        raise InputError("This trial was saved by a newer version of tryandsee. Upgrade to go on with it.")
    packed = zlib.decompress(data[1:])
    return _DECODER.decode(packed) if data[0] == _FORMAT else _state_from_1(msgspec.msgpack.decode(packed))


def current(draw: Draw) -> Draw:
    """A draw with today's notes. Stored draws never change, so those of format 1 are converted as they are read."""
    if "watch" in draw.notes:
        return draw
    notes = {_RENAMED_NOTES.get(name, name): value for name, value in draw.notes.items()}
    return replace(draw, notes={**notes, "epoch": draw.epoch, "watch": []})


def complete(state: State, read: Reader) -> None:
    """Work out from the segments what the sums of format 1 lack.

    Those sums ignored revisions, so they are replaced where the segments can stand in for all of them. Where they
    hold an earlier project's segments, or times that have been erased, they stay.
    """
    old, fresh, entries = state.settled, Evidence.new(len(state.entrants)), frozen_entries(state, read, 0)
    fresh.add(entries, state.settings, risks=state.risks)
    case, speed, state.incomplete = old.case, fresh.case.speed, False
    speed.held, fresh.case.discards.upper = case.speed.held, case.discards.upper
    erased = (speed.counts < case.speed.counts).any() or fresh.case.effort.observations < case.effort.observations
    if len(entries) == state.frozen and not erased:
        state.settled = fresh
        return
    for name in ("sums", "precision", "counts"):
        merged = getattr(case.speed, name).copy()
        merged[..., 1:, 1:] = getattr(speed, name)[..., 1:, 1:]
        setattr(case.speed, name, merged)
    # What only the sums hold counts as one more file.
    by_file, earlier = fresh.by_file, np.eye(len(fresh.by_file.segments))[0]
    by_file.segments = by_file.segments + earlier * max(old.segments - fresh.segments, 0)
    for name in ("precision", "differences"):
        grouped = getattr(by_file, name)
        setattr(by_file, name, grouped + np.multiply.outer(earlier, getattr(case.effort, name) - grouped.sum(0)))
    case.timed = fresh.case.timed
    case.extent = extent = fresh.case.extent
    extent.segments += max(old.segments - fresh.segments, 0)
    extent.words += max(old.words - fresh.words, 0)
    old.by_file, old.by_period = by_file, fresh.by_period


def _state_from_1(stored: dict[str, Any]) -> State:
    versions = _evidence_from_1(stored.pop("settled")), _evidence_from_1(stored.pop("evidence"))
    blank = msgspec.msgpack.decode(_ENCODER.encode(Evidence.new()))
    state = _DECODER.decode(msgspec.msgpack.encode({**stored, "settled": blank}))
    state.settled, state.tail = versions
    state.opened, state.incomplete = state.frozen, True
    if state.chosen is not None:
        state.compared = sorted({*state.field(), *stored["unbeaten"]} - {state.chosen})
        state.cheapest = any("cheapest" in decision.sentence for decision in state.decisions)
    held, barely = state.case.speed.held, 1.001
    if state.mt_pays and state.paying_engine is not None:
        held[0, state.paying_engine + 1] = barely
    elif state.mt_pays is False:
        held[np.add(state.surviving(), 1), 0] = barely / (1 + state.settings.time_margin)
    state.settled.case.speed.held = held
    # The managers of a trial's other projects read its decisions.
    state.decisions = [
        replace(old, sentence=_CARRIED_OVER.format(old.segments)) if old.kind == "carried_over" else old
        for old in state.decisions
    ]
    return state


def _evidence_from_1(stored: dict[str, Any]) -> Evidence:
    shown = _array(stored["shown"])
    evidence = Evidence.new(len(shown) - 1)
    case = evidence.case
    case.effort, case.discards = _comparison_from_1(stored["effort"]), _comparison_from_1(stored["discards"])
    _fill_speed(case.speed, *(_array(stored["speed"][name]) for name in ("sums", "precision", "counts")))
    case.distance, case.discarded = Mean(**stored["distance"]), Mean(**stored["discarded"])
    case.shown = evidence.shown = shown
    case.extent.segments = evidence.segments = int(shown.sum())
    case.extent.words = evidence.words = stored["words"]
    evidence.unconfirmed, evidence.longest_seconds = stored["unconfirmed"], stored["longest_seconds"]
    evidence.seconds, evidence.smearing = Mean(**stored["seconds"]), Mean(**stored["smearing"])
    for model in ("distance_model", "time_model"):
        setattr(evidence, model, Predictor(**{name: _array(packed) for name, packed in stored[model].items()}))
    return evidence


def _comparison_from_1(stored: dict[str, Any]) -> Comparison:
    fields = {name: _array(value) if isinstance(value, list) else value for name, value in stored.items()}
    return replace(Comparison.new(len(fields["stakes"])), **fields)


def _fill_speed(speed: Speed, sums: Array, precision: Array, counts: Array) -> None:
    """Format 1 had no MT against each engine only, in three cases: worst for MT, as predicted, best for MT."""
    speed.sums[:, :, 0, 1:] = sums[[0, 1, 0]]
    speed.sums[:, :, 1:, 0] = sums[[2, 1, 2]][:, [1, 0, 4, 3, 2]]
    speed.precision[0, 1:] = speed.precision[1:, 0] = precision
    speed.counts[0, 1:], speed.counts[1:, 0] = counts


def _pack(array: Array) -> tuple[tuple[int, ...], bytes]:
    return array.shape, array.astype("<f8").tobytes()


def _array(packed: Any) -> Array:
    shape, data = packed
    return np.frombuffer(data, "<f8").reshape(shape)


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_pack, order="deterministic")
_DECODER = msgspec.msgpack.Decoder(State, dec_hook=lambda _, packed: _array(packed))
