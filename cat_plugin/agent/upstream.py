"""The agent's calls to the server."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests

from postedit.errors import InputError
from postedit.protocol import PREFIX, Problem

_Reply = TypeVar("_Reply")

_TIMEOUT_SECONDS = (3.05, 60)
_CHUNK_BYTES = 2**16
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
        self._local = threading.local()

    def call(self, path: str, reply: type[_Reply], body: object = None) -> _Reply:
        """A GET, or a POST if there is a body."""
        with self._explained():
            return msgspec.json.decode(self.fetch(path, body), type=reply)

    def fetch(self, path: str, body: object = None) -> bytes:
        with self._explained():
            return self._response(path, body).content

    @contextmanager
    def lines(self, path: str) -> Iterator[Iterator[bytes]]:
        """A reply that is too large to hold, line by line."""
        with self._explained(), self._response(path) as response:
            yield response.iter_lines(_CHUNK_BYTES)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except msgspec.DecodeError:
            # Such as the sign-in page of a hotel's network.
            raise UnreachableError(f"{self.link.base} does not answer as a tryandsee server.") from None
        except requests.exceptions.SSLError:
            cure = "If your company has its own authority, set REQUESTS_CA_BUNDLE to the path of its certificate."
            raise UnreachableError(f"The certificate of {self.link.base} is not trusted. {cure}") from None
        except (requests.RequestException, ValueError):
            raise UnreachableError(f"{self.link.base} cannot be reached.") from None

    def _response(self, path: str, body: object = None) -> requests.Response:
        response = self._session().request(
            "GET" if body is None else "POST",
            self.link.base + PREFIX + path,
            data=None if body is None else msgspec.json.encode(body),
            timeout=_TIMEOUT_SECONDS,
            allow_redirects=False,
            stream=True,
        )
        if response.status_code == 200:
            return response
        content = response.content
        message = f"{self.link.base} answers with status {response.status_code}."
        if response.status_code < 400 or response.status_code in _TRY_LATER:
            raise UnreachableError(message)
        with suppress(msgspec.DecodeError):
            message = msgspec.json.decode(content, type=Problem).error
        raise RefusedError(response.status_code, message)

    def _session(self) -> requests.Session:
        if not hasattr(self._local, "session"):
            self._local.session = requests.Session()
            self._local.session.headers["Content-Type"] = "application/json"
            self._local.session.auth = self._sign
            # A proxy from the environment cannot reach this computer's own loopback.
            self._local.session.trust_env = urlsplit(self.link.base).hostname not in ("127.0.0.1", "localhost", "::1")
        session: requests.Session = self._local.session
        return session

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self.link.token}"
        return request
