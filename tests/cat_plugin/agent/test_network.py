"""The agent behind a company's proxy and certificate authority."""

import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cat_plugin.agent.upstream import Link, UnreachableError, Upstream
from postedit.errors import InputError


class Echo(BaseHTTPRequestHandler):
    """Answers with what it was asked for. At /cut it stops early, and from /moved it redirects."""

    def do_GET(self):
        text = f"{self.path}\n{self.headers['Proxy-Authorization']}\n".encode()
        self.send_response(307 if self.path.endswith("/moved") else 200)
        self.send_header("Location", "/")
        self.send_header("Content-Length", len(text) + self.path.endswith("/cut"))
        self.end_headers()
        self.wfile.write(text)


@contextmanager
def echoing(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def asked(base, path="/job"):
    return Upstream(Link(base, "token")).fetch(path).decode().splitlines()


def test_a_companys_authority_is_trusted_if_the_system_or_the_variable_has_it(program, tmp_path, monkeypatch):
    certificate, key = tmp_path / "company.pem", tmp_path / "key.pem"
    subject = "-subj", "/CN=Company", "-addext", "subjectAltName=IP:127.0.0.1"
    new = program("openssl"), "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate
    subprocess.run([*new, *subject], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    with echoing(context) as address:
        with pytest.raises(UnreachableError, match=r"not trusted.*REQUESTS_CA_BUNDLE"):
            asked(f"https://{address}")
        # OpenSSL takes the first of these for the system's store.
        for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
            with monkeypatch.context() as changed:
                changed.setenv(variable, str(certificate))
                assert asked(f"https://{address}/{variable}")[0] == f"/{variable}/api/v1/job"
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(key))
        with pytest.raises(InputError, match="not a file of certificates"):
            asked(f"https://{address}/wrong")


@pytest.mark.parametrize("scheme", ["", "http://"])
def test_a_proxy_gets_its_password_and_nothing_for_this_computer(monkeypatch, scheme):
    with echoing() as proxy, echoing() as local:
        monkeypatch.setenv("http_proxy", f"{scheme}anna:p%40ss@{proxy}")
        monkeypatch.setenv("no_proxy", "")
        # No name is looked up: the made-up address goes to the test's own proxy.
        password = b64encode(b"anna:p@ss").decode()
        assert asked("http://translate.test") == ["http://translate.test/api/v1/job", f"Basic {password}"]
        assert asked(f"http://{local}") == ["/api/v1/job", "None"]


def test_a_redirect_is_not_followed_and_half_a_reply_is_none():
    with echoing() as address:
        with pytest.raises(UnreachableError, match="status 307"):
            asked(f"http://{address}", "/moved")
        with pytest.raises(UnreachableError), Upstream(Link(f"http://{address}", "token")).lines("/cut") as lines:
            list(lines)
