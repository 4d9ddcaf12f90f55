"""HTTP calls to an outside service, with every failure put in plain words and no key among them."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
import urllib3

from broker.faults import Fault, ServiceError

MAX_ANSWER_BYTES = 64 * 2**20
CONNECT_SECONDS = 5.0

_FAULT_BY_STATUS = {
    401: Fault.KEY,
    402: Fault.QUOTA,
    403: Fault.KEY,
    404: Fault.SETUP,
    405: Fault.SETUP,
    408: Fault.BUSY,
    429: Fault.BUSY,
    501: Fault.SETUP,
}


class Answer(NamedTuple):
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise ServiceError(Fault.MALFORMED, "It is not JSON. Check that the address is that of the API.") from None


class Client:
    """Thread-safe, and keeps its connections open.

    `faults` maps patterns to what they mean, for services whose status alone misleads. The first that is found
    in "STATUS BODY" wins. `direct` ignores the environment's proxy, which may stand outside the network.
    """

    def __init__(
        self,
        url: str,
        *,
        timeout_seconds: float,
        secrets: Sequence[str] = (),
        faults: Mapping[str, Fault] | None = None,
        direct: bool = False,
    ) -> None:
        self._url, self._host = url, urlsplit(url).netloc.rpartition("@")[2]
        self._timeout_seconds, self._faults = timeout_seconds, faults or {}
        self._secrets = [secret for secret in secrets if secret]
        self._session = session = requests.Session()
        # Read the environment once. Left on, requests reads it for each call and lets ~/.netrc replace our key.
        environment = session.merge_environment_settings(url, {}, None, None, None)
        session.trust_env, session.verify = False, environment["verify"]
        session.proxies = {} if direct else dict(environment["proxies"])
        session.mount(f"{urlsplit(url).scheme}://", requests.adapters.HTTPAdapter(pool_maxsize=64))

    def send(self, method: str, path: str = "", **options: Any) -> Answer:
        """One attempt, with the options of `requests.request`.

        Anything but a 2xx or a SOAP fault raises `ServiceError`.
        """
        url = self._url.rstrip("/") + path if path else self._url
        timeout = (min(CONNECT_SECONDS, self._timeout_seconds), self._timeout_seconds)
        give_up_at = time.monotonic() + self._timeout_seconds
        try:
            # A redirect would carry the text and the key to an address that nobody approved.
            with self._session.request(
                method, url, timeout=timeout, stream=True, allow_redirects=False, **options
            ) as response:
                body = _read(response, give_up_at)
        except (requests.RequestException, urllib3.exceptions.HTTPError, TimeoutError) as error:
            raise self._broken(error) from None
        if response.status_code >= 300 and not _is_soap_fault(response):
            raise self._refusal(response, body.decode(errors="replace"))
        return Answer(response.headers, body)

    def close(self) -> None:
        self._session.close()

    def _broken(self, error: Exception) -> ServiceError:
        """The library's own message stays out: it can quote the headers and the query."""
        if isinstance(error, requests.ReadTimeout | urllib3.exceptions.ReadTimeoutError | TimeoutError):
            return ServiceError(Fault.TIMEOUT, f"We waited {self._timeout_seconds:g} s for {self._host}.")
        if isinstance(error, requests.exceptions.SSLError):
            cure = "Check http or https in the address, and the certificate."
            return ServiceError(Fault.SETUP, f"No secure connection to {self._host} could be made. {cure}")
        if isinstance(error, requests.exceptions.ProxyError):
            return ServiceError(Fault.UNREACHABLE, f"The proxy did not connect us to {self._host}.")
        if not isinstance(error, requests.RequestException):
            return ServiceError(Fault.MALFORMED, "It broke off before its end.")
        if not isinstance(error, requests.ConnectionError):
            return ServiceError(Fault.SETUP, "The address or the key holds characters that HTTP does not allow.")
        if error.args and isinstance(error.args[0], urllib3.exceptions.ProtocolError):
            return ServiceError(Fault.DOWN, f"{self._host} closed the connection without an answer.")
        return ServiceError(Fault.UNREACHABLE, f"Nothing answers at {self._host}. Check the address and that it runs.")

    def _refusal(self, response: requests.Response, body: str) -> ServiceError:
        status = response.status_code
        if status < 400:
            return ServiceError(
                Fault.SETUP, f"{self._host} redirects elsewhere (HTTP {status}). Give the final address.", status=status
            )
        by_status = _FAULT_BY_STATUS.get(status, Fault.DOWN if status >= 500 else Fault.REJECTED)
        said = f"{status} {body[:4000]}"
        known = next((fault for sign, fault in self._faults.items() if re.search(sign, said, re.I | re.S)), None)
        fault = known or by_status
        # Services quote parts of a key that they refuse.
        message = "" if fault is Fault.KEY else _message(body)
        for secret in self._secrets:
            message = message.replace(secret, "[key]")
        detail = f"{self._host} answered HTTP {status}" + (f": “{' '.join(message.split())[:300]}”" if message else ".")
        if status in (404, 405) and not known:
            detail += " Check the address."
        return ServiceError(fault, detail, _retry_after_seconds(response.headers), status=status)


def _is_soap_fault(response: requests.Response) -> bool:
    """SOAP 1.1 sends a fault with status 500. It is a considered answer, for the caller to read and not to retry."""
    is_xml = "xml" in response.headers.get("Content-Type", "")
    return response.status_code == 500 and "SOAPAction" in response.request.headers and is_xml


def _read(response: requests.Response, give_up_at: float) -> bytes:
    """The library's time-out is per read, so a service that drips bytes would never meet it."""
    body = bytearray()
    while chunk := response.raw.read1(2**16, decode_content=True):
        body += chunk
        if len(body) > MAX_ANSWER_BYTES:
            raise ServiceError(Fault.MALFORMED, f"It is larger than {MAX_ANSWER_BYTES >> 20} MB.")
        if time.monotonic() > give_up_at:
            raise TimeoutError
    return bytes(body)


def _message(body: str) -> str:
    """The sentence in a JSON error, wherever the service puts it."""
    try:
        return _sentence(json.loads(body))
    except (ValueError, RecursionError):
        return ""


def _sentence(found: object) -> str:
    """Gemini wraps its error in a list. Mistral, like any FastAPI server, lists the fields that it objects to."""
    if isinstance(found, list):
        return " ".join(filter(None, map(_sentence, found)))
    if not isinstance(found, dict):
        return found if isinstance(found, str) else ""
    if isinstance(place := found.get("loc"), list):
        return f"{'.'.join(map(str, place))}: {_sentence(found.get('msg'))}"
    return _sentence(next(filter(None, map(found.get, ("explanation", "error", "message", "Message", "detail"))), ""))


def _retry_after_seconds(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0, int(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError, OverflowError, urllib3.exceptions.InvalidHeader):
        return urllib3.Retry().parse_retry_after(headers["Retry-After"])
    return 0.0
