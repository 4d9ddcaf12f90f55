"""Where a server keeps its data and how it is reached."""

import ipaddress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from postedit.errors import InputError


@dataclass(frozen=True)
class Settings:
    data: Path = Path("tryandsee-data")
    database: str | None = None
    """An SQLAlchemy URL. Without one, SQLite in the data folder."""
    host: str = "127.0.0.1"
    port: int = 8470
    public_url: str | None = None
    backups: Path | None = None
    keep_backups: int = 14

    def __post_init__(self) -> None:
        if self.public_url:
            parts = urlsplit(self.public_url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
                raise InputError(f"“{self.public_url}” is no public address. Give one such as https://mt.example.com.")

    @cached_property
    def database_url(self) -> str:
        return self.database or f"sqlite:///{self.data.resolve() / 'tryandsee.db'}"

    @property
    def base_url(self) -> str:
        """What links begin with. It never comes from a request, whose Host header anyone can set."""
        if self.public_url:
            return self.public_url.rstrip("/")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def loopback_warning(self) -> str:
        """Empty if links can work on other computers."""
        host = urlsplit(self.base_url).hostname or ""
        try:
            loopback = ipaddress.ip_address(host).is_loopback
        except ValueError:
            loopback = host == "localhost"
        advice = "Links work on this computer only. To invite others, the server needs a public address."
        return advice if loopback else ""
