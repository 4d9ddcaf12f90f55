"""The ways of working that a manager can compare (Koehn 2009, section 4.1), and what each may be shown."""

from collections.abc import Sequence
from random import Random
from typing import cast

from assist.agreement import consensus
from postedit.protocol import Condition, Proposal

NAMES: dict[Condition, str] = {
    "unassisted": "Unassisted",
    "postedit": "Post-editing",
    "marked": "Post-editing with disagreements marked",
    "options": "Options",
    "prediction": "Prediction",
    "both": "Options and prediction",
}


def assign(conditions: Sequence[Condition], design: str, *, translator: int, document: int, rng: Random) -> Condition:
    """One segment's condition. The Latin square is the paper's Table I, over translators and documents from 0."""
    if design == "latin":
        return conditions[(document - translator) % len(conditions)]
    return rng.choice(conditions)


def shown_as(engine: str | None, condition: str) -> str:
    """What a draw gave the translator, in words for the manager."""
    known = cast(Condition, condition)
    return NAMES[known] if uses_outputs(known) else engine or "no MT"


def uses_outputs(condition: Condition) -> bool:
    """Whether a mix of all engines helps, so that the segment says nothing about any one of them."""
    return condition not in ("unassisted", "postedit")


def proposal(segment: int, draw: str, condition: Condition, outputs: Sequence[str]) -> Proposal:
    """What the translator gets in any condition but plain post-editing, which is the race's own draw."""
    if not uses_outputs(condition):
        return Proposal(segment, "no_mt", draw, condition=condition)
    # Sorted by their text, the outputs' order tells nothing of the engines.
    outputs = sorted(outputs)
    text = consensus(outputs) if condition == "marked" else ""
    return Proposal(segment, "assisted", draw, text, condition=condition, outputs=outputs)


def taught_by(proposal_text: str, outputs: Sequence[str]) -> str:
    """The machine translation against which a confirmed text shows the translator's corrections."""
    return proposal_text or (consensus(outputs) if outputs else "")
