"""Puts the plugin in OmegaT's configuration folder."""

import sys
from pathlib import Path
from xml.sax.saxutils import escape

from postedit.errors import InputError
from postedit.files import write_whole

JAR = Path(__file__).with_name("tryandsee.jar")

_CONFIG_FOLDERS = {"darwin": "Library/Preferences/OmegaT", "win32": "AppData/Roaming/OmegaT"}

_SHARING_VIOLATION = 32

# Java insists on this DOCTYPE, and does not fetch it.
_SETTINGS = """\
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE properties SYSTEM "http://java.sun.com/dtd/properties.dtd">
<properties>
<entry key="address">{address}</entry>
<entry key="start">{start}</entry>
</properties>
"""


class PluginInUseError(InputError):
    """Windows does not let go of a jar while OmegaT runs."""


def default_config_folder() -> Path:
    return Path.home() / _CONFIG_FOLDERS.get(sys.platform, ".omegat")


def install(config_folder: Path, address_file: Path, start_command: list[str]) -> Path:
    """Beside the jar goes a file that tells it where to find the agent, and how to start it."""
    plugins = config_folder / "plugins"
    try:
        plugins.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{plugins}: {error.strerror}. Name OmegaT's folder with --config-dir.") from None
    jar = plugins / JAR.name
    # The jar goes first, so that an old one which has to stay keeps its own agent.
    if not jar.exists() or jar.read_bytes() != JAR.read_bytes():
        if _is_held(jar):
            raise PluginInUseError("OmegaT is open, so its plugin cannot be updated.")
        write_whole(jar, JAR.read_bytes())
    settings = _SETTINGS.format(address=escape(str(address_file)), start=escape("\n".join(start_command)))
    write_whole(plugins / "tryandsee.properties", settings.encode())
    return jar


def _is_held(path: Path) -> bool:
    """Whether a program has the file open on Windows, which then refuses even to give it the name that it has."""
    try:
        path.replace(path)
    except OSError as error:
        return getattr(error, "winerror", None) == _SHARING_VIOLATION
    return False
