"""What adapters for HTTP services share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from broker.engines.base import Engine, Request, Result, Setting, secret
from broker.faults import Fault
from postedit.context import NO_CONTEXT, SegmentContext


def address(default: str = "") -> dict[str, Setting]:
    """The options of any service. Without a default address, one must be given."""
    return {
        "url": Setting("The address of the API.", default, "url", required=not default, administrator=True),
        "key_env": Setting(
            "The environment variable that holds the key.", form="variable", affects_output=False, administrator=True
        ),
        "hosted": Setting(
            "Whether text leaves your network, where the address misleads.",
            choices=("yes", "no"),
            affects_output=False,
            administrator=True,
        ),
    }


def chosen(settings: Mapping[str, str], **fields: str) -> dict[str, str]:
    """For each field of a request, the value of the setting named, unless that is empty."""
    return {field: settings[name] for field, name in fields.items() if settings[name]}


class Service(Engine):
    key_variable: ClassVar[str] = ""
    """Where the key is looked for unless `key_env` names another variable."""
    faults: ClassVar[Mapping[str, Fault]] = {}
    """Patterns in "STATUS BODY" of an error, where the status alone misleads. The first that is found wins."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        from broker.web import Client

        super().__init__(settings)
        usual_url = self.options["url"].default
        at_vendor = self.hosted or settings["url"] == usual_url
        # The key for a vendor's service must not go to another server that speaks the same protocol.
        variable = settings["key_env"] or (self.key_variable if at_vendor or not usual_url else "")
        self.key = secret(variable, required=at_vendor or bool(settings["key_env"]))
        self.client = Client(
            self.url(),
            timeout_seconds=float(settings["timeout"]),
            secrets=self.secrets(),
            faults=self.faults,
            direct=settings["hosted"] == "no",
        )

    def url(self) -> str:
        return self.settings["url"]

    def secrets(self) -> list[str]:
        return [self.key]

    def chosen(self, **fields: str) -> dict[str, str]:
        return chosen(self.settings, **fields)

    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def post(self, path: str, **options: Any) -> Any:
        return self.client.send("POST", path, **options).json()

    def close(self) -> None:
        self.client.close()


class ServiceWithContext(Service):
    """Implement `translate_in_context`, which then also serves for texts that have none."""

    def translate(self, request: Request) -> Result:
        return self.translate_in_context(request, [NO_CONTEXT] * len(request.texts))

    @abstractmethod
    def translate_in_context(self, request: Request, contexts: Sequence[SegmentContext]) -> Result: ...
