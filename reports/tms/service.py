"""What every TMS connector shares on top of the broker's HTTP client: paging, typed replies and naming a failure."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, TypeVar

import msgspec

from broker.faults import Fault, ServiceError, with_retries
from broker.web import Client
from postedit.errors import InputError

_Value = TypeVar("_Value")

TIMEOUT_SECONDS = 60.0
MAX_PAGES = 2000


class Withheld(InputError):
    """The server answered, but will not or cannot give this one thing."""


class Service:
    """One server. Requests go to its address only: no redirect or link in a reply is followed."""

    def __init__(self, name: str, url: str, variable: str, secrets: Sequence[str]) -> None:
        self.name, self._url, self._variable = name, url, variable
        self.headers = {"User-Agent": f"tryandsee/{version('tryandsee')}"}
        self.renew: Callable[[], None] | None = None
        """Signs in again when the session has expired."""
        self._files_withheld: Withheld | None = None
        # OAuth servers refuse a token with 400.
        faults = {r"^400 .*invalid_(grant|token|request)": Fault.KEY}
        self._client = Client(url, timeout_seconds=TIMEOUT_SECONDS, secrets=secrets, faults=faults)

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(self, path: str, kind: type[_Value], **query: Any) -> _Value:
        return self.decode(path, self.send("GET", path, params=query), kind)

    def decode(self, path: str, content: bytes, kind: type[_Value]) -> _Value:
        try:
            return msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise self.unreadable(path) from None

    def pages(self, page: Callable[[int], tuple[list[_Value], bool]]) -> Iterator[_Value]:
        """`page` takes a number from 0, and gives the items and whether more follow."""
        previous = None
        for number in range(MAX_PAGES):
            items, more = page(number)
            if items == previous:
                raise InputError(f"{self.name} sent the same page twice. A proxy may be dropping the query.")
            yield from items
            if not (more and items):
                return
            previous = items
        raise InputError(f"{self.name} has more than {MAX_PAGES:,} pages in one list. Narrow it with project=.")

    def send(self, method: str, path: str, **options: Any) -> bytes:
        def attempt() -> bytes:
            return self._client.send(method, path, headers=self.headers, **options).body

        try:
            try:
                return with_retries(attempt)
            except ServiceError as error:
                if error.status != 401 or not self.renew:
                    raise
                self.renew()
                return with_retries(attempt)
        except ServiceError as error:
            if error.status == 403:
                cure = f"Check {self._variable} and the account's rights."
                raise Withheld(f"{self.name} does not let this account read {path} (HTTP 403). {cure}") from None
            cure = f" Check {self._variable}: it may be wrong or expired." if error.fault is Fault.KEY else ""
            kind = Withheld if error.status in (400, 404, 410) and error.fault is not Fault.KEY else InputError
            raise kind(f"{self.name}, at {path}: {error}{cure}") from None

    @contextmanager
    def if_readable(self, subject: str, notes: list[str], *, holds_files: bool = False) -> Iterator[None]:
        """For one item of many. An outage still fails the whole read, so that the last good data stays."""
        try:
            yield
        except Withheld as refusal:
            notes.append(f"{self.name} does not let this account read {subject}.")
            if holds_files:
                self._files_withheld = self._files_withheld or refusal

    def fail_if_all_withheld(self, tasks: Sequence[object]) -> None:
        if self._files_withheld and not tasks:
            raise self._files_withheld

    def unreadable(self, path: str) -> InputError:
        return Withheld(f"The reply from {self._url}{path} is not what {self.name} sends. Check the url.")
