"""Always-valid bounds on the difference between each two engines, by betting.

Let D be the difference of engine a's and engine b's scores on a segment, with mean μ. Before the draw, fix a guess c
and a stake λ so small that 1 + λ(c − D) is positive whatever happens. As 1 + x ≤ exp(x), the product over segments of

    (1 + λ(c − D)) · exp(λ(μ − c))

is a non-negative supermartingale. By Ville's inequality it ever reaches 1/α with probability at most α. So

    μ ≤ (Σ [λc − log(1 + λ(c − D))] + log(1/α)) / Σ λ

at all times at once. This needs no normal approximation and no estimate of the variance to be right.

A pending segment counts at its worst for each claim. That would block a verdict for good if it were never confirmed.
So the lost segments of all engines are taken to share one unknown value, and count at the end of its range that is
worse for the claim. Where only one engine's are lost, that is the worst case still. No stake was sized for such
values, so they are not bet on: their sum is added to the losses, with two standard errors.
"""

from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from broker.race.batches import Array, Column, pair_precisions, slices

_MOST_FORFEITED = 0.95
"""The share of its capital that a bet may lose on one segment."""
_PRIOR_VARIANCE_SEGMENTS = 10
_ROUNDING = 1e-9
"""What may be left of a sum when all its terms have been taken back."""
_TRUSTED_LEAD = 0.6
"""The part of an estimated lead that is bet on. Betting on all of it lets noise swing the stakes."""
_TOLERATED_WEAKENING = 0.5
"""In nats. Bounds are set just as they are crossed, so without this any small revision would undo a decision."""

Risk = Array | float
"""Of one bound: the same for all, or by pair."""


class Scale(NamedTuple):
    """What is expected of a measure before there is data. It sizes the stakes, and has no bearing on validity."""

    margin: float
    spread: float
    """The standard deviation of engines' means."""
    variance: float
    """Of one observation about its prediction."""


class Bets(NamedTuple):
    """A batch, by segment and engine. All but the scores were fixed before the draw."""

    eligible: Array
    confirmed: Array
    lost: Array
    least: Array
    most: Array
    """The scores, with unconfirmed segments at their least and their most."""
    shares: Array
    effects: Array
    variance: Array
    least_lead: Array
    """That is bet on. Of engines that are level, the one that wins will have had some luck."""
    ceiling: Array
    """No prediction is higher."""
    top: Array
    """No outcome is higher."""

    def parts(self) -> list["Bets"]:
        return [Bets(*(column[rows] for column in self)) for rows in slices(*self.eligible.shape)]

    def precisions(self) -> Array:
        return pair_precisions(self.shares * self.eligible)

    def differences(self) -> Array:
        """By segment and pair, at their largest."""
        differences: Array = self.most[:, :, None] - self.least[:, None, :]
        return differences


class Comparison(Struct):
    """Matrices are indexed [a, b] and concern a's mean less b's."""

    stakes: Array
    losses: Array
    upper: Array
    """The lowest upper bound so far that later evidence has left standing."""
    weakened: Array
    """How much revisions have taken from the evidence for that bound since it was set."""
    precision: Array
    differences: Array
    lost: Array
    """The staked differences on lost segments, and their squares: if all were at their least, and at their most."""
    squares: float = 0.0
    weight: float = 0.0
    observations: int = 0

    @classmethod
    def new(cls, engines: int) -> Self:
        zeros = np.zeros((engines, engines))
        return cls(zeros, zeros, zeros + np.inf, zeros, zeros, zeros, np.zeros((2, 2, engines, engines)))

    def admit(self, column: Column) -> None:
        for name in ("stakes", "losses", "weakened", "precision", "differences", "lost"):
            setattr(self, name, column.blank(getattr(self, name), 2))
        self.upper = column.blank(self.upper, 2, np.inf)

    def add(self, bets: Bets, scale: Scale, sign: int = 1, risk: Risk | None = None) -> None:
        """Count the bets, or with a sign of −1 take them back. Given the risk of one bound, lower the bounds too."""
        if bets.eligible.any():
            for part in bets.parts():
                self._add(part, scale, sign, risk)

    def _add(self, bets: Bets, scale: Scale, sign: int, risk: Risk | None) -> None:
        rarity = 1 / np.where(bets.eligible, bets.shares, 1)
        precision, difference = bets.precisions(), bets.differences()
        guess = bets.effects[:, :, None] - bets.effects[:, None, :]

        # Kelly's stake against "a is worse by the margin", cut to what the largest possible difference allows.
        edge = scale.margin + np.maximum(bets.least_lead[:, None, None], -_TRUSTED_LEAD * guess)
        largest = np.maximum((bets.top[:, None] * rarity)[:, :, None], (bets.ceiling[:, None] * rarity)[:, None, :])
        stake = np.minimum(edge * precision / bets.variance[:, None, None], _MOST_FORFEITED / (largest + np.abs(guess)))
        lost = self.lost[:, :, None]
        if bets.lost.any():
            ends = np.stack([bets.least, bets.most])
            staked = stake * bets.lost[:, None, None]
            terms = staked * (ends[..., None] - ends[:, :, None, :])
            lost = lost + sign * np.stack([terms, terms**2]).cumsum(2)
            stake = stake - staked
        # Only a time far above any seen before can meet this floor.
        loss = stake * guess - np.log(np.maximum(1 + stake * (guess - difference), 1 - _MOST_FORFEITED))

        stakes, losses = self.stakes + sign * stake.cumsum(0), self.losses + sign * loss.cumsum(0)
        self.stakes, self.losses, self.lost = stakes[-1].copy(), losses[-1].copy(), lost[:, :, -1].copy()
        if risk is not None:
            # Every prefix gives a valid bound, so pending segments do not hold back the evidence before them.
            self._lower_to(_bound(stakes, losses + _allowance(lost), risk).min(0))

        precision *= bets.confirmed[:, None, None]
        self.precision = self.precision + sign * precision.sum(0)
        self.differences = self.differences + sign * np.einsum("sab,sab->ab", precision, difference)
        surprise = precision * (difference - guess)
        self.squares += sign * float(np.vdot(surprise, surprise))
        self.weight += sign * float(precision.sum())
        self.observations += sign * int(np.count_nonzero(bets.confirmed & (bets.eligible.sum(1) > 1)))

    def _lower_to(self, upper: Array) -> None:
        self.weakened = np.where(upper < self.upper, 0, self.weakened)
        self.upper = np.minimum(self.upper, upper)

    def weaken(self, change: "Comparison", risk: Risk) -> None:
        """Give up the bounds that revisions, already counted, have undermined. `change` holds their sums alone."""
        self.weakened = np.maximum(self.weakened + change.shortfall(self.upper.clip(-1, 1), 1), 0)
        self.reset(risk, self.weakened > _TOLERATED_WEAKENING)
        self._lower_to(self.bound(risk))

    def reset(self, risk: Risk, pairs: Array | bool = True) -> None:
        """Put the bounds of these pairs where the evidence now stands."""
        self.upper = np.where(pairs, self.bound(risk), self.upper)
        self.weakened = np.where(pairs, 0, self.weakened)

    def bound(self, risk: Risk) -> Array:
        """The upper bounds from all the evidence as it stands."""
        return _bound(self.stakes, self.losses + _allowance(self.lost), risk)

    def shortfall(self, limit: Array | float, risk: Risk) -> Array:
        """What the evidence lacks, in nats, to put each bound at this limit."""
        shortfall: Array = self.losses + _allowance(self.lost) - limit * self.stakes - np.log(risk)
        return shortfall

    def means(self) -> Array:
        """Of the confirmed segments; NaN where there are none."""
        means: Array = self.differences / np.where(self.precision > _ROUNDING, self.precision, np.nan)
        return means

    def variance(self, scale: Scale) -> float:
        seen = self.observations * max(self.squares, 0) / self.weight if self.observations > 0 else 0.0
        return (seen + _PRIOR_VARIANCE_SEGMENTS * scale.variance) / (self.observations + _PRIOR_VARIANCE_SEGMENTS)

    def effects(self, scale: Scale, among: Array, expected: Array | float = 0.0) -> tuple[Array, Array]:
        """Each engine's mean less the average engine's, and its standard error.

        They come from a ridge regression on the differences, which shrinks them towards what was expected.
        """
        pairs = among[:, None] & among
        precision = self.precision.clip(min=0) * pairs
        # An engine's observations count in all of its pairs, so share out each pair's precision.
        own = precision.max(1)
        part = np.divide(2 * own, precision.sum(1) + own, out=np.zeros(len(own)), where=own > 0)
        part = np.maximum(part[:, None], part) * pairs
        weights, variance = precision * part, self.variance(scale)
        prior = variance / scale.spread**2
        moments = (self.differences * part).sum(1) + prior * expected
        effects = np.linalg.solve(np.diag(weights.sum(1) + prior) - weights, moments)
        return effects, np.sqrt(variance / (weights.sum(1) + prior))


def _allowance(lost: Array) -> Array:
    allowance: Array = (lost[0] + 2 * np.sqrt(lost[1].clip(min=0))).max(0)
    return allowance


def _bound(stakes: Array, losses: Array, risk: Risk) -> Array:
    return np.where(stakes > _ROUNDING, (losses - np.log(risk)) / np.maximum(stakes, _ROUNDING), np.inf)
