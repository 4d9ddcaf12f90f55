"""Keeps a spreadsheet from running users' text: such text gets an apostrophe before it, as OWASP advises.

The apostrophe changes the text, so each kind of file guards as much as its readers can bear.
"""

import re

IN_REPORT = re.compile(r"\s*[=+\-@]|[\t\r]")
"""All of OWASP's list. People only read a report, so a needless apostrophe does no harm."""

IN_TRANSLATION = re.compile(r"\s*(=|[-+@].*(\w\(|\|))", re.DOTALL)
"""A translation is delivered, and a leading sign is common in it: a list item, dialogue, a telephone number. So a sign
counts only before a function call or the bar of a DDE link."""

IN_TOKEN_TABLE = r"(?s)^(=|[+@-].*[\p{L}\p{N}])"
"""TPR-DB's scripts read these tables, in which a lone hyphen is a common token or keystroke. In Polars' syntax."""


def inert(text: str, formula: re.Pattern[str]) -> str:
    return f"'{text}" if formula.match(text) else text
