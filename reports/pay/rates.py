"""What translators are paid for a word or an hour, and for each band."""

import re
from decimal import Decimal
from typing import Literal

from msgspec import Struct, json

from postedit.eligibility import MATCH_BANDS
from postedit.errors import InputError
from postedit.observations import Exclusion

MT_BAND, NO_MT_BAND, REPETITION_BAND, TRANSLATED_BAND = "MT", "no MT", "repetition", "already translated"
DEFAULT_GRID = {
    MT_BAND: 100,
    "75–84%": 60,
    "85–94%": 60,
    "95–99%": 60,
    "100%": 30,
    REPETITION_BAND: 30,
    TRANSLATED_BAND: 30,
}
"""Per cent of the word rate. Matches are as in MateCat; MT has no discount until someone has measured one."""


class Rate(Struct, frozen=True):
    amount: Decimal
    currency: str
    unit: Literal["word", "hour"]

    @classmethod
    def parse(cls, amount: str, currency: str, unit: Literal["word", "hour"]) -> "Rate":
        return cls(parse_amount(amount, "a rate"), parse_currency(currency), unit)

    @staticmethod
    def from_json(stored: str | None) -> "Rate | None":
        return json.decode(stored, type=Rate) if stored else None

    def to_json(self) -> str:
        return json.encode(self).decode()

    def __str__(self) -> str:
        return f"{self.amount:f} {self.currency} {'a word' if self.unit == 'word' else 'an hour'}"


class Rates(Struct, frozen=True):
    """Those in force at one moment."""

    default: Rate | None = None
    translators: dict[str, Rate] = {}
    grid: dict[str, Decimal] = {}
    """Where it differs from `DEFAULT_GRID`. Words that got no MT have no band here: they are always paid in full."""

    def of(self, translator: str) -> Rate | None:
        return self.translators.get(translator, self.default)

    def percent(self, band: str) -> Decimal:
        return self.grid.get(band, Decimal(DEFAULT_GRID[band])) if band in DEFAULT_GRID else Decimal(100)

    def in_words(self, translator: str) -> str:
        """What a translator is told before they start. Empty if they have no rate."""
        rate = self.of(translator)
        if not rate:
            return ""
        if rate.unit == "hour":
            return (
                f"{rate} of active time, with or without MT. "
                "Time is not recorded, and so not paid, while you pause or record text only."
            )
        bands = ", ".join(f"{band_name(band)} {self.percent(band):f}%" for band in DEFAULT_GRID)
        return f"{rate} without MT. Of that: {bands}. How much you edit does not change your pay."


def parse_amount(text: str, what: str, most: int = 10**9) -> Decimal:
    text = text.strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"The comma in {what} “{text}” may mark decimals or thousands. Use a point, or nothing.")
    if not re.fullmatch(r"(?a)\d{1,10}|\d{0,10}[.,]\d{1,8}", text) or Decimal(text.replace(",", ".")) > most:
        raise InputError(f"{what.capitalize()} must be a number from 0 to {most:,}, such as 0.12, not “{text[:40]}”.")
    return Decimal(text.replace(",", "."))


def parse_currency(text: str) -> str:
    from babel.numbers import is_currency

    if not is_currency(code := text.strip().upper()):
        raise InputError(f"“{text[:40]}” is not a currency. Give its code, such as EUR or USD.")
    return code


def band_of(excluded: str | None, match: int | None, *, with_mt: bool, translated: bool = False) -> str:
    """The band of a segment's words. `translated` says that the file came with a finished translation."""
    if excluded == Exclusion.REPETITION:
        return REPETITION_BAND
    if excluded == Exclusion.MATCH:
        band = next(name for name in reversed(MATCH_BANDS) if (match or 0) >= MATCH_BANDS[name])
        if band in DEFAULT_GRID:
            return band
    if translated:
        return TRANSLATED_BAND
    return MT_BAND if with_mt else NO_MT_BAND


def band_name(band: str) -> str:
    return f"{band} match" if "%" in band else band


class Money(Struct, frozen=True):
    amount: Decimal
    currency: str

    def __str__(self) -> str:
        return f"{self.amount:,f} {self.currency}"
