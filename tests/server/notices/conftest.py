"""A real SMTP server and a webhook, both on loopback."""

import email
import email.policy

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from server.notices.tasks import look_for_news, send_notices
from tests.ports import reserved_port

PASSWORD = "p/ss?w@rd"


class Inbox:
    def __init__(self):
        self.messages, self.refusing = [], False

    async def handle_DATA(self, _server, _session, envelope):
        if self.refusing:
            return "451 Try again later"
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.messages.append((envelope.rcpt_tos, message["Subject"], message.get_body().get_content()))
        return "250 OK"

    def take(self):
        taken, self.messages = self.messages, []
        return taken


@pytest.fixture(autouse=True)
def no_scheduler(monkeypatch):
    """The tests say when the tasks run."""
    monkeypatch.setattr("server.core.scheduler._SCHEDULE", [])


@pytest.fixture
def inbox(server, monkeypatch):
    def authenticate(_server, _session, _envelope, _mechanism, data):
        return AuthResult(success=data.password == PASSWORD.encode(), handled=False)

    port = reserved_port()
    options = {"authenticator": authenticate, "auth_require_tls": False}
    smtp = Controller(inbox := Inbox(), hostname="127.0.0.1", port=port, **options)
    smtp.start()
    monkeypatch.setenv("SMTP_PASSWORD", PASSWORD)
    inbox.url = f"mailto://mt:${{SMTP_PASSWORD}}@127.0.0.1:{port}?from=mt@example.com&bcc=archive@example.com"
    server.do("set-mail-server", url=inbox.url)
    yield inbox
    smtp.stop()


@pytest.fixture
def post(server, inbox, monkeypatch):
    """post() runs the tasks and gives the new mail; post(minutes=5) lets that time pass first."""
    from server.notices import outbox

    real, ahead = outbox.now_ms, [0]
    monkeypatch.setattr(outbox, "now_ms", lambda: real() + ahead[0])
    server.do("add-notice-address", manager="admin", address="admin@example.com")

    def post(minutes=0):
        ahead[0] += 60_000 * minutes
        look_for_news(server.services)
        send_notices(server.services)
        return inbox.take()

    return post
