"""Hands a message to Apprise, which speaks to mail servers, Slack, Teams and webhooks."""

import logging
import os
import re
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from sqlmodel import Session

from postedit.errors import InputError
from server.store.tables import ServerValue

if TYPE_CHECKING:
    from apprise import NotifyBase

MAIL_SERVER = "mail_server"
TIMEOUT_SECONDS = 30
_EMAIL = re.compile(r"[\w.+'-]+@[\w-]+(\.[\w-]+)+", re.ASCII)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LOGIN = re.compile(r"(?P<scheme>mailtos?://)(?P<login>((?!\?\w+=).)*)@")
"""Up to the last @ before the options."""
_RECIPIENTS = "to=", "cc=", "bcc="
_NO_MAIL_SERVER = "No mail server is set. An administrator can set one on the Notices page."
logging.getLogger("apprise").propagate = False  # its warnings can quote an address with its password


def mail_server(db: Session) -> str:
    """Its Apprise URL, or nothing."""
    return stored.value if (stored := db.get(ServerValue, MAIL_SERVER)) else ""


def is_email(address: str) -> bool:
    return bool(_EMAIL.fullmatch(address))


def check(address: str, mail_server: str) -> None:
    """Refuse an address that no message could reach."""
    _service(address, mail_server)


def check_mail_server(url: str) -> None:
    if not url.startswith(("mailto://", "mailtos://")):
        raise InputError("Write the mail server as mailtos://USER:PASSWORD@HOST:PORT?from=ADDRESS.", field="url")
    check("someone@example.com", url)


def shown_mail_server(url: str) -> str:
    return shown(_escaped(url))


def shown(address: str) -> str:
    """Without the password or token that a URL may hold in any of its parts."""
    if is_email(address) or _VARIABLE.fullmatch(address):
        return address
    parts = urlsplit(address)
    names_a_host = parts.scheme.startswith(("mailto", "http", "json", "form", "xml"))
    return f"{parts.scheme}://{parts.hostname if names_a_host else ''}…"


def send(address: str, title: str, text: str, mail_server: str) -> str | None:
    """Returns the cause of a failure."""
    from apprise import Apprise, NotifyFormat

    try:
        service = _service(address, mail_server)
    except InputError as error:
        return str(error)
    result = Apprise(service).notify(text, title, body_format=NotifyFormat.TEXT, timeout=TIMEOUT_SECONDS)
    causes = (entry.message for entry in result.logs() if entry.level in ("WARNING", "ERROR"))
    return None if result else next(causes, "The service did not take it.")


def _service(address: str, mail_server: str) -> "NotifyBase":
    from apprise import Apprise, AppriseAsset

    url = _mail_url(address, mail_server) if is_email(address) else _filled_in(address)
    sender = AppriseAsset(app_id="tryandsee", app_desc="tryandsee", image_url_mask="", image_url_logo="")
    if (service := Apprise.instantiate(url, asset=sender)) is None:
        raise InputError("That is neither one e-mail address nor a URL that Apprise knows.", field="address")
    return service


def _mail_url(email: str, mail_server: str) -> str:
    """To this recipient alone, since an invitation holds a token."""
    if not mail_server:
        raise InputError(_NO_MAIL_SERVER)
    parts = urlsplit(_escaped(_filled_in(mail_server)))
    options = [option for option in parts.query.split("&") if option and not option.lower().startswith(_RECIPIENTS)]
    return f"{parts.scheme}://{parts.netloc}?{'&'.join([*options, 'format=text', f'to={quote(email)}'])}"


def _escaped(url: str) -> str:
    """With a mail server's user and password as people type them. Unescaped, a part would pass for the host."""
    if not (found := _LOGIN.match(url)):
        return url
    if re.search("@[^@:]*(:[0-9]+)?/", found["login"]):
        raise InputError("Name no recipient in the mail server, and write an @ in its password as %40.", field="url")
    login = ":".join(quote(part, safe="%") for part in found["login"].split(":", 1))
    return f"{found['scheme']}{login}@{url[found.end() :]}"


def _filled_in(url: str) -> str:
    def value(variable: re.Match[str]) -> str:
        if (found := os.environ.get(variable[1])) is None:
            raise InputError(f"The server's environment has no variable {variable[1]}.")
        is_credential = "@" in url[variable.end() :].partition("?")[0]
        return quote(found, safe="") if is_credential else found

    return _VARIABLE.sub(value, url)
