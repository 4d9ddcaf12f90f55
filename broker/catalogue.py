"""The kinds of engine and their settings, described so that a form can be built from them."""

from typing import Literal

from msgspec import Struct

from broker.engines import adapter
from broker.engines.base import Setting
from broker.spec import FORMS, options_by_kind

Group = Literal["main", "context", "price", "advanced"]

_KINDS = {
    "amazon": "Amazon Translate",
    "anthropic": "Anthropic",
    "apertium": "Apertium on this server",
    "apy": "An Apertium server (APy)",
    "azure": "Azure Translator",
    "ctranslate2": "A CTranslate2 model on this server",
    "deepl": "DeepL",
    "file": "A table of outputs",
    "google": "Google Cloud Translation",
    "http": "A vendor's own engine",
    "libretranslate": "LibreTranslate",
    "modernmt": "ModernMT",
    "openai": "OpenAI, or a server with its protocol",
}
_LABELS = {"url": "Address", "key_env": "Key's environment variable", "hosted": "Text leaves your network"}
_ADVANCED = {"key_env", "hosted", "source_code", "target_code", "version", "deadline", "timeout", "concurrency"}
_TYPES = {
    "count": "integer",
    "few": "integer",
    "tokens": "integer",
    "seconds": "number",
    "number": "number",
    "url": "url",
}


class Field(Struct):
    """One setting. An empty value is left out of the spec."""

    name: str
    label: str
    help: str
    type: str
    """`text`, `url`, `integer`, `number` or `choice`."""
    default: str
    choices: tuple[str, ...]
    wanted: str
    """What a value must be like, in words."""
    required: bool
    administrator: bool
    secret: bool
    """It names the environment variable of a key. No setting holds a key itself."""
    affects_output: bool
    """If so, it cannot be changed after the first translation."""
    group: Group


class Kind(Struct):
    name: str
    label: str
    hosted: bool
    """Whether text always leaves the network. If not, the address decides."""
    key_variable: str
    """Where its key is looked for unless `key_env` is set. Empty if nowhere."""
    fields: list[Field]


def catalogue() -> list[Kind]:
    kinds = []
    for name, options in options_by_kind().items():
        engine = adapter(name)
        fields = [_field(key, setting, key in engine.context_settings) for key, setting in options.items()]
        kinds.append(Kind(name, _KINDS.get(name, name), engine.hosted, getattr(engine, "key_variable", ""), fields))
    return kinds


def _field(name: str, setting: Setting, is_context: bool) -> Field:
    return Field(
        name,
        setting.label or _LABELS.get(name) or name.replace("_", " ").capitalize(),
        setting.help,
        "choice" if setting.choices else _TYPES.get(setting.form, "text"),
        setting.default,
        setting.choices,
        " or ".join(setting.choices) or FORMS[setting.form][1],
        setting.required,
        setting.administrator,
        secret=setting.form == "variable",
        affects_output=setting.affects_output,
        group="context" if is_context else _group(name, setting),
    )


def _group(name: str, setting: Setting) -> Group:
    if name in ("price", "input_price", "output_price"):
        return "price"
    return "advanced" if name in _ADVANCED or (name == "url" and setting.default) else "main"
