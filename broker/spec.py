"""`NAME=KIND,key=value`: how a user names an engine and its settings."""

import hashlib
import ipaddress
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from urllib.parse import urlsplit

from broker.engines import adapter, kinds
from broker.engines.base import Engine, Setting
from postedit.errors import InputError

MAX_SPEC_CHARACTERS = 4000
MAX_NAME_CHARACTERS = 60

_COMMON = {
    "version": Setting("Any label. Change it when the engine changes, and it counts as a new one."),
    "deadline": Setting("Seconds for which a draw waits for this engine.", "10", "seconds", affects_output=False),
    "timeout": Setting("Seconds after which a call is given up.", "60", "seconds", affects_output=False),
    "concurrency": Setting("Calls at one time.", form="count", affects_output=False),
}
_PRICES = {
    "characters": {"price": Setting("Price of a million characters.", form="number", affects_output=False)},
    "tokens": {
        "input_price": Setting("Price of a million tokens sent.", form="number", affects_output=False),
        "output_price": Setting("Price of a million tokens received.", form="number", affects_output=False),
    },
}
_FORMS = {
    "text": (r".+", "one line of text"),
    "word": (r"[A-Za-z0-9_][A-Za-z0-9_-]*", "letters, digits and hyphens"),
    "region": (r"[a-z]{2}(-[a-z]+)+-\d", "a region such as eu-west-1"),  # it becomes part of an address
    "count": (r"[1-9]|[1-5]\d|6[0-4]", "a whole number from 1 to 64"),
    "seconds": (r"(?=.*[1-9])\d{1,3}(\.\d+)?", "a number of seconds above 0 and below 1000, such as 2.5"),
    "number": (r"\d{1,9}(\.\d{1,9})?", "a number with a decimal point and no currency, such as 20 or 0.15"),
    "url": (
        r"https?://([\w-]+(\.[\w-]+)*\.?|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[^\s?#@{}]*)?",
        "an address such as http://localhost:5000, with no password or query in it",
    ),
    "variable": (r"(?!A[KS]IA)[A-Z_][A-Z0-9_]*", "the name of an environment variable in capitals, not the key itself"),
}
# Names that public DNS never resolves: RFC 6761, 6762 and 8375, and ICANN's .internal.
_PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".home.arpa")
_MILLION = 1_000_000


def split_settings(text: str) -> Iterator[tuple[str, str | None]]:
    """Each key and value of `key=value,...`. Text that has no `=` comes with None."""
    # A comma starts a new setting only before "key=", so that instructions and names can hold commas.
    for item in re.split(r",(?=\s*[\w-]+\s*=)", text) if text.strip(", ") else ():
        key, equals, value = item.partition("=")
        yield key.strip().lower().replace("-", "_"), value.strip(", \t\r\n") if equals else None


def options_of(kind: str) -> dict[str, Setting]:
    engine = adapter(kind)
    return {**engine.options, **_PRICES[engine.billed_by], **_COMMON}


def options_by_kind() -> dict[str, dict[str, Setting]]:
    options = {}
    for kind in kinds():
        with suppress(InputError):  # an add-on that does not load says so when it is used
            options[kind] = options_of(kind)
    return options


@dataclass(frozen=True)
class EngineSpec:
    """Holds no key, so it can be stored, shown and logged."""

    name: str
    kind: str
    given: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, text: str) -> "EngineSpec":
        """The name may be left out, and is then the kind. No message repeats a value, which could be a key."""
        if len(text) > MAX_SPEC_CHARACTERS:
            raise InputError(f"An engine's settings may take {MAX_SPEC_CHARACTERS} characters at most.")
        head, _, rest = text.partition(",")
        name, _, kind = (part.strip() for part in head.rpartition("="))
        options = options_of(kind := kind.lower())
        name = name or kind
        if len(name) > MAX_NAME_CHARACTERS or "=" in name or not name.isprintable():
            raise InputError(
                f"Write an engine as NAME=KIND,key=value, with {MAX_NAME_CHARACTERS} characters of name at most."
            )
        given: dict[str, str] = {}
        for key, value in split_settings(rest):
            if value is None:
                raise InputError(f"Engine {name}: write each setting as key=value.")
            if cause := _objection(key, value, options, given):
                raise InputError(f"Engine {name}: {cause}.")
            given[key] = value
        for key, option in options.items():
            if option.required and key not in given:
                raise InputError(f"Engine {name}: add the setting {key}. {option.help}")
        return cls(name, kind, tuple(sorted(given.items())))

    def changed(self, settings: str) -> "EngineSpec":
        """With these settings, written as `key=value,...`, in place of or beside its own."""
        keys = {key for key, _ in split_settings(settings)}
        kept = (f"{key}={value}" for key, value in self.given if key not in keys)
        return self.parse(",".join([f"{self.name}={self.kind}", settings, *kept]))

    def __str__(self) -> str:
        return ",".join([f"{self.name}={self.kind}", *(f"{key}={value}" for key, value in self.given)])

    @property
    def adapter(self) -> type[Engine]:
        return adapter(self.kind)

    @cached_property
    def settings(self) -> Mapping[str, str]:
        """Every setting of the kind, with defaults filled in. One that has no value is empty."""
        settings = {key: option.default for key, option in options_of(self.kind).items()} | dict(self.given)
        settings["concurrency"] = settings["concurrency"] or str(self.adapter.concurrency)
        if not settings.get("hosted"):
            hosted = self.adapter.hosted or (bool(settings.get("url")) and not _is_private(settings["url"]))
            settings["hosted"] = "yes" if hosted else "no"
        if self.kind == "file":
            settings["engine"] = settings["engine"] or self.name
        return settings

    @property
    def hosted(self) -> bool:
        """Whether text leaves the operator's machines and network."""
        return self.settings["hosted"] == "yes"

    @property
    def destination(self) -> str:
        """Where text goes, for people to read."""
        return urlsplit(self.settings.get("url", "").format_map(self.settings)).netloc or "this server"

    @property
    def needs_administrator(self) -> bool:
        options = options_of(self.kind)
        return any(options[key].administrator for key, _ in self.given)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two specs whose outputs can stand in for each other."""
        shaping = {key: self.settings[key] for key, option in options_of(self.kind).items() if option.affects_output}
        identity = [self.kind, self.adapter.version, sorted(item for item in shaping.items() if item[1])]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]

    @property
    def deadline_seconds(self) -> float:
        return float(self.settings["deadline"])

    @property
    def priced(self) -> bool:
        """False if a price is missing, so that the engine's cost is unknown and counted too low."""
        return all(self.settings[key] for key in _PRICES[self.adapter.billed_by])

    def cost(self, characters: int, input_tokens: int = 0, output_tokens: int = 0) -> Decimal:
        amounts = {"price": characters, "input_price": input_tokens, "output_price": output_tokens}
        return sum((Decimal(self.settings.get(key) or 0) * n for key, n in amounts.items()), Decimal(0)) / _MILLION


def _objection(key: str, value: str, options: Mapping[str, Setting], given: Mapping[str, str]) -> str | None:
    if key not in options:
        if re.search("key|secret|password|token$", key):
            return (
                "a key does not belong in the settings. Put it in an environment variable, and name that with key_env"
            )
        named = f" “{key}”" if re.fullmatch("[a-z_]{1,20}", key) else ""
        return f"there is no such setting{named}. This kind has {', '.join(options)}"
    if key in given:
        return f"{key} is given twice"
    if choices := options[key].choices:
        return None if value in choices else f"{key} must be {' or '.join(choices)}"
    pattern, wanted = _FORMS[options[key].form]
    if re.fullmatch(pattern, value, re.ASCII):
        with suppress(ValueError):
            if options[key].form != "url" or urlsplit(value).port != 0:
                return None
    return f"{key} must be {wanted}"


def _is_private(url: str) -> bool:
    """Judged by the address as written, with no look-up. In doubt it is public."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        single_label = "." not in host and host[:1].isalpha()  # a bare number is an IPv4 address to the resolver
        return single_label or host.endswith(_PRIVATE_SUFFIXES)
