"""Finds the arms whose segments translators put off. The finished ones are then the easy ones, and flatter the arm."""

import math

import polars as pl

from postedit.observations import NO_MT, Exclusion

_UNFINISHED = [Exclusion.NOT_STARTED, Exclusion.UNCONFIRMED, Exclusion.HANDED_OVER]
_STANDARD_ERRORS = 2.5
_HARMLESS_SHARE = 0.02
"""Leaving out so few of an arm's segments moves its edit distance by no more than the default margin."""


def put_off(frame: pl.DataFrame) -> pl.Expr:
    """True for the rows of an arm whose drawn segments were left unfinished more often than chance explains."""
    arm, unfinished = pl.col("engine").fill_null(NO_MT), pl.col("excluded").is_in(_UNFINISHED)
    drawn = frame.lazy().filter("randomised", unfinished | (pl.col("excluded") == ""))
    seen = drawn.select("pair", pl.col("^chance:.*$"), arm=arm, unfinished=unfinished).collect()
    found = pl.lit(False)
    for pair, name in seen.filter("unfinished").select("pair", "arm").unique().iter_rows():
        if _is_put_off(seen.filter(pair=pair), name):
            found |= (pl.col("pair") == pair) & (arm == name)
    return found


def _is_put_off(seen: pl.DataFrame, arm: str) -> bool:
    """The score test of the draw against being unfinished, which holds however the arm's chances changed."""
    chance, unfinished = pl.col(f"chance:{arm}"), pl.col("unfinished").cast(pl.Float64)
    luck, spread = (pl.col("arm") == arm).cast(pl.Float64) - chance, chance * (1 - chance)
    usual = (spread * unfinished).sum() / spread.sum()
    excess, variance, finished = seen.select(
        excess=(luck * (unfinished - usual)).sum(),
        variance=(spread * (unfinished - usual) ** 2).sum(),
        finished=(spread * (1 - unfinished)).sum(),
    ).row(0)
    return bool(excess > max(_STANDARD_ERRORS * math.sqrt(variance), _HARMLESS_SHARE * finished))
