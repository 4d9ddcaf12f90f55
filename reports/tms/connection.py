"""Which TMS to read, and which part of it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlsplit

from broker.engines.base import secret
from broker.faults import ServiceError
from broker.spec import split_settings
from postedit.errors import InputError
from postedit.languages import same_locale
from reports.tms.snapshot import Role

_Project = TypeVar("_Project")

_SERVICE = ("url", "project", "plain_http")
_STEPS = ("translate", "review")
OPTIONS = {
    "globalsight": _SERVICE + _STEPS,
    "phrase": _SERVICE + _STEPS,
    "weblate": _SERVICE,
    "crowdin": _SERVICE,
    "sheet": ("file",),
}
_USUAL_STEPS: dict[Role, re.Pattern[str]] = {
    "translator": re.compile(r"translat(e|ion)|post.?edit(ing)?|mtpe"),
    "reviewer": re.compile(r"(client |linguistic )?(review|revision)|proofread(ing)?|edit(ing)?"),
}


@dataclass(frozen=True)
class Connection:
    kind: str
    options: dict[str, str] = field(default_factory=dict)
    source_lang: str = ""
    target_lang: str = ""
    since_ms: int = 0
    """Edits before this time are not read."""
    known_words: Mapping[str, int] = field(default_factory=dict)
    """By task, from the last read. They need not be asked for again."""
    passed_over: set[tuple[str, str]] = field(default_factory=set, compare=False)
    """The pairs that `wants` has turned down."""

    @classmethod
    def parse(cls, spec: str, source_lang: str = "", target_lang: str = "", since_ms: int = 0) -> "Connection":
        """Read `KIND[,key=value...]`. Messages never repeat a value, which may be a misplaced secret."""
        kind, _, rest = spec.partition(",")
        settings = dict(split_settings(rest))
        if (kind := kind.strip().lower()) not in OPTIONS or None in settings.values():
            raise InputError(f"A TMS is given as KIND[,key=value...], and the kinds are {', '.join(OPTIONS)}.")
        options = {key: value or "" for key, value in settings.items()}
        if unknown := sorted(options.keys() - OPTIONS[kind]):
            raise InputError(
                f"{kind} has no option “{unknown[0]}”. It has {', '.join(OPTIONS[kind])}. "
                "Tokens and passwords come from the environment."
            )
        if "url" in options:
            _check_address(options["url"], options.get("plain_http") == "yes")
        return cls(kind, options, source_lang, target_lang, since_ms)

    def url(self, default: str = "") -> str:
        if not (url := self.options.get("url", default)):
            advice = "Give the server's address"
            example = f"{self.kind},url=https://tms.example.com"
            raise InputError(f"{advice}, as in {example}.", field="url", on_page=f"{advice}.")
        return url.rstrip("/")

    def wants(self, source_lang: str, target_lang: str) -> bool:
        wanted = same_locale(self.source_lang, source_lang) and same_locale(self.target_lang, target_lang)
        if not wanted:
            self.passed_over.add((source_lang, target_lang))
        return wanted

    def chosen(self, items: Iterable[_Project], names: Callable[[_Project], Iterable[object]]) -> list[_Project]:
        """Those of the project that the `project` option names; without it, all."""
        if not (wanted := self.options.get("project")):
            return list(items)
        found = [item for item in items if wanted.casefold() in {str(name).casefold() for name in names(item)}]
        if not found:
            raise InputError(f"This account sees no project “{wanted}”. Check the name and the account's rights.")
        return found

    def role(self, step: str) -> Role | None:
        """What people do in a workflow step. The options decide; without them only the usual names are known."""
        name = step.strip().casefold()
        stem = re.sub(r"[\s_\d]+\Z", "", name)
        options: dict[Role, str] = {"translator": "translate", "reviewer": "review"}
        for role, option in options.items():
            if name in {part.strip() for part in self.options.get(option, "").casefold().split("|") if part}:
                return role
        return next((role for role, usual in _USUAL_STEPS.items() if usual.fullmatch(stem)), None)


def unknown_step(step: str) -> str:
    return f"The step “{step}” counts as neither translation nor review. If it is one, add translate= or review=."


def credential(variable: str) -> str:
    """A token, user name or password from the environment."""
    try:
        return secret(variable, in_header=variable.endswith("TOKEN"))
    except ServiceError as error:
        raise InputError(error.detail) from None


def _check_address(url: str, plain_http: bool) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("The url must be an address such as https://tms.example.com.", field="url")
    if "@" in parts.netloc or parts.query or parts.fragment:
        cause = "The url must hold no user, password or query. Credentials come from the environment."
        raise InputError(cause, field="url")
    if parts.scheme == "http" and not plain_http and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise InputError("Over http the credentials would travel unencrypted. Use https, or add plain_http=yes.")
