"""How this computer reaches a server: through which proxy, and trusting which certificates.

It uses urllib3 and not requests, which ignores the system's certificates and loads 6 MB that the agent does not need.
"""

import os
from functools import cache
from ssl import SSLContext
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
from urllib3 import PoolManager, ProxyManager
from urllib3.util import create_urllib3_context, make_headers, parse_url

from postedit.errors import InputError

_KEPT_CONNECTIONS = 16


def connections_to(url: str) -> PoolManager:
    """The proxy is looked up each time, as a laptop moves between networks."""
    server, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(server.scheme) or proxies.get("all")
    # A proxy cannot reach this computer's own loopback.
    if proxy and (server.hostname in ("127.0.0.1", "localhost", "::1") or proxy_bypass(server.netloc)):
        proxy = None
    return _connections(url, proxy)


@cache
def _connections(url: str, proxy: str | None) -> PoolManager:
    trusted = _trusted() if urlsplit(url).scheme == "https" else None
    if proxy is None:
        return PoolManager(maxsize=_KEPT_CONNECTIONS, ssl_context=trusted)
    address = parse_url(proxy if "://" in proxy else f"http://{proxy}")
    headers = make_headers(proxy_basic_auth=unquote(address.auth)) if address.auth else None
    return ProxyManager(address.url, proxy_headers=headers, maxsize=_KEPT_CONNECTIONS, ssl_context=trusted)


def _trusted() -> SSLContext:
    """The system's authorities, and a bundle: Python cannot read macOS's store, and Windows fills its own lazily."""
    context = create_urllib3_context()
    context.load_default_certs()
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or certifi.where()
    try:
        context.load_verify_locations(bundle)
    except OSError:
        raise InputError(f"REQUESTS_CA_BUNDLE names {bundle}, which is not a file of certificates.") from None
    return context
