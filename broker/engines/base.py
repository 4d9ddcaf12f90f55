"""What an adapter declares and does. It converts requests and replies; every policy lives in the broker."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import langcodes

from broker.faults import Fault, ServiceError
from broker.markup import Markup
from postedit import errors
from postedit.context import SegmentContext, TermInUse
from postedit.languages import base_language, likeliest_locale


@dataclass(frozen=True)
class Setting:
    help: str
    default: str = ""
    form: Literal[
        "text", "word", "region", "count", "few", "tokens", "code", "seconds", "number", "url", "variable"
    ] = "text"
    choices: tuple[str, ...] = ()
    required: bool = False
    affects_output: bool = True
    administrator: bool = False
    """True for what reaches outside a project: an address, a path, a program or a key."""
    label: str = ""
    """For forms, where the setting's own name will not do."""

    @property
    def notes(self) -> list[str]:
        notes = (
            "required" if self.required else "",
            " or ".join(self.choices),
            f"default {self.default}" if self.default else "",
            "administrators only" if self.administrator else "",
        )
        return [note for note in notes if note]


LATIN_AMERICAN_SPANISH = {
    f"es-{region}": "es-419"
    for region in "419 AR BO CL CO CR CU DO EC GT HN MX NI PA PE PR PY SV US UY VE".split()  # noqa: SIM905
}


class Limits(NamedTuple):
    """Of one call. A text that is larger than `size` on its own fails without being sent."""

    texts: int
    size: int
    unit: Literal["characters", "bytes", "JSON bytes"] = "characters"


class Request(NamedTuple):
    texts: list[str]
    source: str
    target: str
    """The languages, as `Engine.language` wrote them."""
    marked: bool
    """Whether the texts are in the engine's markup. If not they are plain, and nothing is escaped."""


class Unusable(NamedTuple):
    """Stands for an answer that was cut off or refused."""

    reason: str


class Result(NamedTuple):
    texts: Sequence[str | Unusable]
    """In the order of the request."""
    billed_characters: int | None = None
    """Where the service says. Otherwise the characters sent are taken as billed."""
    input_tokens: int = 0
    output_tokens: int = 0


class Engine(ABC):
    """Implement `translate`, and declare the rest as data. One instance serves several threads."""

    version: ClassVar[int] = 1
    """Raise it when a change to the adapter changes outputs, so that stored ones are not reused."""
    options: ClassVar[Mapping[str, Setting]] = {}
    limits: ClassVar[Limits]
    concurrency: ClassVar[int] = 4
    hosted: ClassVar[bool] = False
    """True if text always leaves the operator's network. If false, the `url` setting decides."""
    billed_by: ClassVar[Literal["characters", "tokens"]] = "characters"
    markup: ClassVar[Markup] = Markup.HTML
    escapes_answer: ClassVar[bool] = True
    """False if the engine decodes entities even when it answers in markup."""
    fragile: ClassVar[str] = ""
    """A pattern for text that the engine damages, and that is therefore hidden like a placeholder."""
    whole_messages: ClassVar[bool] = False
    """True if an ICU message must come as one text, and not branch by branch."""
    source_codes: ClassVar[Mapping[str, str]] = {}
    target_codes: ClassVar[Mapping[str, str]] = {}
    """The engine's code for a BCP 47 tag, where that is not the bare language."""
    context_settings: ClassVar[tuple[str, ...]] = ()
    """Those of `postedit.context.Ingredients` that it can use. It then implements `translate_in_context`."""
    context_per_call: ClassVar[tuple[str, ...]] = ()
    """Fields of a context that a call takes once, so that only texts that agree in them travel together."""
    bills_context: ClassVar[bool] = True
    own_glossary: ClassVar[str] = ""
    """The setting that names a glossary in the account, which cannot be used together with `terms`."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        """Runs on a worker thread, so it may be slow. `settings` has every option, with defaults filled in."""
        self.settings = settings

    @abstractmethod
    def translate(self, request: Request) -> Result:
        """Make one attempt, and raise `ServiceError` if it fails."""

    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result:
        """As `translate`, with a context for each text. It is called if any of them is not empty."""
        raise NotImplementedError

    def continuations(self, request: Request, prefix: str, count: int) -> list[str]:
        """The best translations of one text that begin with these whole words. Only a local model can say."""
        return []

    def close(self) -> None:  # noqa: B027 (most engines hold nothing)
        """Release connections and processes."""

    @classmethod
    def most_tokens(cls, text: str, settings: Mapping[str, str]) -> tuple[int, int]:
        """For engines billed by tokens: the most that this text can take, sent and received."""
        return 0, 0

    @classmethod
    def payload(cls, request: Request, contexts: Sequence[SegmentContext], settings: Mapping[str, str]) -> object:
        """What `translate` sends, as JSON and with no key in it, for a manager to see."""
        return {"source": request.source, "target": request.target, "texts": request.texts}

    @classmethod
    def usable_term(cls, term: TermInUse) -> TermInUse | None:
        """As much of it as the API takes, so that the record is true and no other change is paid for."""
        return term

    @classmethod
    def added_by(cls, context: SegmentContext, text: str) -> str:
        """What this context adds to the request for this text. It is counted as sent, and as billed if it is."""
        return "".join(context.texts())

    @classmethod
    def language(cls, tag: str, *, target: bool) -> str:
        """The closest that the engine has: zh-HK finds zh-Hant, and bare pt its likeliest region, pt-BR."""
        codes, base = cls.target_codes if target else cls.source_codes, base_language(tag)
        full = langcodes.get(tag).maximize()
        closest = (f"{base}-{full.territory}", f"{base}-{full.script}", base)
        return next((codes[spelling] for spelling in closest if spelling in codes), base)

    @classmethod
    def drops_variety(cls, tag: str) -> bool:
        """Whether the code for this target lacks a script or region that sets it apart from the bare language."""
        base = base_language(tag)
        bare = cls.language(tag, target=True) == cls.language(base, target=True) and base not in cls.target_codes
        return bare and likeliest_locale(tag) != likeliest_locale(base)

    @classmethod
    def objection_to(cls, source: str, target: str, settings: Mapping[str, str]) -> str | None:
        """Why these settings cannot serve this pair, where that is known without asking."""
        return None


def secret(variable: str, *, required: bool = True, in_header: bool = True) -> str:
    """A key from the environment. One that travels in an HTTP header must be ASCII."""
    key = os.environ.get(variable, "").strip()
    if required and not key:
        raise ServiceError(Fault.KEY, f"Set the environment variable {variable} where tryandsee runs.")
    if not key.isprintable() or (in_header and not key.isascii()):
        raise ServiceError(Fault.KEY, f"{variable} holds a line break or stray character. Copy the key again.")
    return key


def missing_extra(extra: str) -> ServiceError:
    return ServiceError(Fault.SETUP, errors.missing_extra(extra))
