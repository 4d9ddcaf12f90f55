"""The agent as a wheel of its own, made from the code that this server runs, so the two always match."""

import base64
import hashlib
import io
import re
import zipfile
from functools import cache
from importlib import metadata
from pathlib import Path

import assist
import cat_plugin
import postedit
from postedit.files import UserFile

# What the three packages import. The server's statistics and database libraries are many times their size.
LIBRARIES = {
    "babel", "certifi", "chardet", "click", "flask", "langcodes", "lxml", "markdown-it-py", "msgspec", "numpy",
    "openpyxl", "platformdirs", "portalocker", "pystemmer", "python-calamine", "python-levenshtein", "rapidfuzz",
    "regex", "unicode-rbnf", "urllib3", "waitress",
}  # fmt: skip
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
"""Those for which every library has wheels, as a translator's computer has no compiler. PyStemmer has none for 3.15."""
FETCHED_PYTHON = "3.12"
"""What the installers fetch for a computer that has none of them."""


@cache
def agent_wheel() -> UserFile:
    """The format is that of https://packaging.python.org/specifications/binary-distribution-format/."""
    version = metadata.version("tryandsee")
    members = {}
    for package in (assist, cat_plugin, postedit):
        folder = Path(package.__path__[0])
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                members[path.relative_to(folder.parent).as_posix()] = path.read_bytes()
    needed = [
        line for line in metadata.requires("tryandsee") or () if re.split(r"[^\w-]", line)[0].lower() in LIBRARIES
    ]
    about = ["Metadata-Version: 2.1", "Name: tryandsee-cat", f"Version: {version}", "Requires-Python: >=3.11"]
    info = f"tryandsee_cat-{version}.dist-info"
    members[f"{info}/METADATA"] = _lines(*about, *(f"Requires-Dist: {line}" for line in needed))
    members[f"{info}/WHEEL"] = _lines("Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any")
    members[f"{info}/entry_points.txt"] = _lines("[console_scripts]", "tryandsee-cat = cat_plugin.commands:main")
    record = [f"{name},sha256={_digest(data)},{len(data)}" for name, data in members.items()]
    members[f"{info}/RECORD"] = _lines(*record, f"{info}/RECORD,,")
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return UserFile(f"tryandsee_cat-{version}-py3-none-any.whl", wheel.getvalue())


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
