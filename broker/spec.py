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
from typing import Any
from urllib.parse import urlsplit

from msgspec import structs

from broker.engines import adapter, kinds
from broker.engines.base import Engine, Setting
from postedit.context import MOST_MATCHES, MOST_NEIGHBOURS, Ingredients, Passage
from postedit.errors import InputError
from postedit.languages import language_name

MAX_SPEC_CHARACTERS = 4000
MAX_NAME_CHARACTERS = 60

_YES_OR_NO = ("yes", "no")
CONTEXT_SETTINGS = {
    "terms": Setting(
        "Send the glossary's terms that occur in the segment.", choices=_YES_OR_NO, label="Glossary terms"
    ),
    "matches": Setting(
        f"Send up to this many of the memory's best matches, at most {MOST_MATCHES}.",
        form="few",
        label="Memory matches",
    ),
    "neighbours": Setting(
        f"Send this many sources on each side of the segment, at most {MOST_NEIGHBOURS}.", form="few"
    ),
    "notes": Setting("Send the segment's note.", choices=_YES_OR_NO),
    "client_instructions": Setting(
        "Send the instructions for translators. Unless set, as notes.",
        choices=_YES_OR_NO,
        label="Client's instructions",
    ),
    "length_limit": Setting("Send the segment's length limit. Unless set, as notes.", choices=_YES_OR_NO),
}
_COMMON = {
    "source_code": Setting("Sent as the source language, in place of our choice.", form="code"),
    "target_code": Setting("Sent as the target language, in place of our choice.", form="code"),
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
FORMS = {
    "text": (r".+", "one line of text"),
    "word": (r"[A-Za-z0-9_][A-Za-z0-9_-]*", "letters, digits and hyphens"),
    "region": (r"[a-z]{2}(-[a-z]+)+-\d", "a region such as eu-west-1"),  # it becomes part of an address
    "count": (r"[1-9]|[1-5]\d|6[0-4]", "a whole number from 1 to 64"),
    "few": (r"\d|10", "a whole number from 0 to 10"),
    "tokens": (r"[1-9]\d{0,5}", "a whole number of tokens, such as 8000"),
    "code": (r"[A-Za-z][A-Za-z0-9_ ()-]{0,59}", "the engine's code or name for a language, such as fr-CA"),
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
_CODES = "source_code", "target_code"
_MILLION = 1_000_000


def split_settings(text: str) -> Iterator[tuple[str, str | None]]:
    """Each key and value of `key=value,...`. Text that has no `=` comes with None."""
    # A comma starts a new setting only before "key=", so that instructions and names can hold commas.
    for item in re.split(r",(?=\s*[\w-]+\s*=)", text) if text.strip(", ") else ():
        key, equals, value = item.partition("=")
        yield key.strip().lower().replace("-", "_"), value.strip(", \t\r\n") if equals else None


def options_of(kind: str) -> dict[str, Setting]:
    engine = adapter(kind)
    shared = {key: CONTEXT_SETTINGS[key] for key in engine.context_settings} | _PRICES[engine.billed_by] | _COMMON
    # An add-on's own setting keeps its meaning, should it have the name of one of these.
    return {**engine.options, **shared, **{key: engine.options[key] for key in _CODES if key in engine.options}}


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
                raise InputError(f"Engine {name}: {cause}.", field=key)
            given[key] = value
        for key, option in options.items():
            if option.required and key not in given:
                raise InputError(f"Engine {name}: add the setting {key}. {option.help}", field=key)
        if given.get("terms") == "yes" and (own := adapter(kind).own_glossary) in given:
            raise InputError(f"Engine {name}: it takes one glossary, so set either terms or {own}.")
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
        for key in ("client_instructions", "length_limit"):
            if key in self.adapter.context_settings:
                settings[key] = settings[key] or settings.get("notes", "")
        # To turn one off is the same as not to name it, so both are one engine.
        return settings | {key: "" for key in self.adapter.context_settings if settings[key] in ("no", "0")}

    @cached_property
    def ingredients(self) -> Ingredients:
        """The context that it asks for."""
        chosen = {key: self.settings[key] for key in self.adapter.context_settings if self.settings[key]}
        values: dict[str, Any] = {key: int(value) if value.isdigit() else True for key, value in chosen.items()}
        return Ingredients(**values)

    def passage(self, given: str | Passage) -> Passage:
        """The source with as much of its context as this engine is sent."""
        if isinstance(given, str):
            return Passage(given)
        context = given.context
        if self.ingredients.terms:
            context = structs.replace(context, terms=tuple(filter(None, map(self.adapter.usable_term, context.terms))))
        return Passage(given.source, self.ingredients.taken_from(context))

    def languages(self, source_lang: str, target_lang: str) -> tuple[str, str]:
        """The two languages as they are sent."""
        source, target = ("" if key in self.adapter.options else self.settings[key] for key in _CODES)
        language = self.adapter.language
        return source or language(source_lang, target=False), target or language(target_lang, target=True)

    def language_warning(self, target_lang: str) -> str:
        """Empty unless the engine may answer in another alphabet or variety than the one that is wanted."""
        if self.kind == "file" or self.settings["target_code"] or not self.adapter.drops_variety(target_lang):
            return ""
        return (
            f"{self.name} is asked for “{self.adapter.language(target_lang, target=True)}”, which need not be "
            f"{language_name(target_lang)}. If the engine has a code for that, set target_code."
        )

    def refuse_pair(self, source_lang: str, target_lang: str) -> None:
        """Raise if these settings are known not to serve the pair."""
        if cause := self.adapter.objection_to(*self.languages(source_lang, target_lang), self.settings):
            raise InputError(f"Engine {self.name}: {cause}")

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
    if key in CONTEXT_SETTINGS and key not in options:
        able = [kind for kind, settings in options_by_kind().items() if settings.get(key) is CONTEXT_SETTINGS[key]]
        return f"this kind cannot use {key}. The kinds that can are {', '.join(able)}"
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
    pattern, wanted = FORMS[options[key].form]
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
