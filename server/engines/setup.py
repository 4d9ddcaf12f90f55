"""An engine's form: a field for each setting, turned into the spec that the actions take."""

import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import date

from babel import Locale, UnknownLocaleError
from babel.dates import format_date

from broker.catalogue import Field, Kind, catalogue
from broker.spec import EngineSpec, split_settings
from postedit.errors import InputError
from postedit.languages import base_language
from server.store.tables import Account

PREFIX = "setting-"
"""Of a setting's field. A browser lets a field named `matches`, say, hide the form's own method of that name."""
_ENGLISH_SAMPLE = "Press the green button to start the machine."


def kind_named(name: str) -> Kind:
    if (kind := next((kind for kind in catalogue() if kind.name == name), None)) is None:
        raise InputError("There is no such kind of engine. Choose one from the list.")
    return kind


def fields_for(kind: Kind, account: Account) -> list[Field]:
    """Those that this manager may set. A table of outputs is uploaded and never called, so it has few."""
    fields = [field for field in kind.fields if account.administrator or not field.administrator]
    return [field for field in fields if kind.name != "file" or field.name in ("engine", "price")]


def is_service(kind: Kind) -> bool:
    """Whether its text goes to a company's servers, unless it is given another address."""
    return kind.hosted or any(field.name == "url" and field.default.startswith("https:") for field in kind.fields)


def is_open_to(kind: Kind, account: Account) -> bool:
    needs_administrator = any(field.required and field.administrator for field in kind.fields)
    return account.administrator or not (needs_administrator or (is_service(kind) and not account.may_spend))


def has_key(kind: Kind) -> bool:
    return bool(os.environ.get(kind.key_variable, "").strip())


def settings_text(values: Mapping[str, str]) -> str:
    """As `key=value,...`."""
    tidy = {key: " ".join(value.split()) for key, value in values.items()}
    for key, value in tidy.items():
        if len(list(split_settings(f"{key}={value}"))) > 1:
            raise InputError("This cannot hold an equals sign straight after a comma and a word.", field=PREFIX + key)
    return ",".join(f"{key}={value}" for key, value in tidy.items())


def spec_text(name: str, kind: Kind, values: Mapping[str, str]) -> str:
    """An empty value is left out."""
    if "," in name or "=" in name:
        raise InputError("A name cannot hold a comma or an equals sign.", field="name")
    text = f"{name.strip()}={kind.name},{settings_text({key: v for key, v in values.items() if v.strip()})}"
    try:
        EngineSpec.parse(text)
    except InputError as error:
        if field := next((field for field in kind.fields if field.name == error.field), None):
            raise InputError(f"Give {field.wanted}.", field=PREFIX + field.name) from None
        raise
    return text


def changes(spec: EngineSpec, values: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in values.items() if value.strip() != dict(spec.given).get(key, "")}


def sample_in(language: str) -> str:
    """Text to try an engine on that is no client's. Outside English it is a date, which CLDR has in any language."""
    if base_language(language) != "en":
        with suppress(UnknownLocaleError, ValueError):
            return format_date(date.today(), "full", Locale.parse(language, sep="-"))
    return _ENGLISH_SAMPLE
