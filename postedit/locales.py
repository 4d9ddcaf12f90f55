"""A language's conventions, from Unicode's CLDR."""

from contextlib import suppress
from functools import lru_cache

from babel import Locale, UnknownLocaleError


@lru_cache(maxsize=256)
def locale_of(tag: str) -> Locale | None:
    """The nearest locale that CLDR describes, if any."""
    parts = tag.split("-")
    for length in range(len(parts), 0, -1):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse("_".join(parts[:length]))
    return None
