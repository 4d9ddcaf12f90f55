"""The agent's calls to the server."""

import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple, TypeVar

import msgspec
from urllib3 import BaseHTTPResponse, Timeout
from urllib3.exceptions import HTTPError

from cat_plugin.agent.network import connections_to
from postedit.errors import InputError
from postedit.protocol import PREFIX, Problem

_Reply = TypeVar("_Reply")

_TIMEOUT = Timeout(connect=3.05, read=60)
_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "gzip"}
# What a proxy or a busy server answers. It says nothing about the request.
_TRY_LATER = {408, 429, 502, 503, 504}


class Link(NamedTuple):
    """A translator's invitation, `BASE/enter#TOKEN`."""

    base: str
    token: str

    @classmethod
    def parse(cls, link: str) -> "Link":
        address, _, token = link.strip().strip("<>\"'").partition("#")
        base, _, page = address.rstrip("/").rpartition("/")
        if not base.lower().startswith(("http://", "https://")) or page != "enter":
            raise InputError("This is not a translator's link. It looks like https://SERVER/enter#TOKEN.")
        if not (token.isascii() and token.isprintable() and token):
            raise InputError("The link is cut off. Copy all of it, with the part after #, and put it in quotes.")
        return cls(base, token)


class UnreachableError(Exception):
    """The server gave no answer of its own."""


class RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Upstream:
    def __init__(self, link: Link) -> None:
        self.link = link

    def call(self, path: str, reply: type[_Reply], body: object = None) -> _Reply:
        """A GET, or a POST if there is a body."""
        with self._explained():
            return msgspec.json.decode(self.fetch(path, body), type=reply)

    def fetch(self, path: str, body: object = None) -> bytes:
        with self._explained():
            return self._response(path, body).read()

    @contextmanager
    def lines(self, path: str) -> Iterator[Iterator[bytes]]:
        """A reply that is too large to hold, line by line."""
        with self._explained(), closing(self._response(path)) as response:
            yield iter(response)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except msgspec.DecodeError:
            # Such as the sign-in page of a hotel's network.
            raise UnreachableError(f"{self.link.base} does not answer as a tryandsee server.") from None
        except (HTTPError, ValueError) as error:
            if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in error.args):
                cure = "If your company has its own authority, set REQUESTS_CA_BUNDLE to the path of its certificate."
                raise UnreachableError(f"The certificate of {self.link.base} is not trusted. {cure}") from None
            raise UnreachableError(f"{self.link.base} cannot be reached.") from None

    def _response(self, path: str, body: object = None) -> BaseHTTPResponse:
        response = connections_to(self.link.base).request(
            "GET" if body is None else "POST",
            self.link.base + PREFIX + path,
            body=None if body is None else msgspec.json.encode(body),
            headers={**_HEADERS, "Authorization": f"Bearer {self.link.token}"},
            timeout=_TIMEOUT,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        if response.status == 200:
            return response
        content = response.read()
        message = f"{self.link.base} answers with status {response.status}."
        if response.status < 400 or response.status in _TRY_LATER:
            raise UnreachableError(message)
        with suppress(msgspec.DecodeError):
            message = msgspec.json.decode(content, type=Problem).error
        raise RefusedError(response.status, message)
