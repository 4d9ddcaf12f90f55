"""Users' files as bytes and text, within the size limit."""

import codecs
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from postedit.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
GZIP_SIGNATURE = b"\x1f\x8b"
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError)
"""What `zipfile` raises for a damaged or encrypted archive."""

# Excel for Mac saves CSV in Mac Roman. Its other code pages would more often be a misreading of a Windows file.
_RARE_ON_MACS = ["mac-cyrillic", "mac-greek", "mac-iceland", "mac-latin2", "mac-turkish"]
_BYTES_AT_ONCE = 2**15


class UserFile(NamedTuple):
    """A file from a disk or an upload, unpacked if it was gzipped."""

    name: str
    data: bytes

    @classmethod
    def open(cls, path: str | Path) -> "UserFile":
        try:
            with Path(path).open("rb") as file:
                return cls.of(Path(path).name, file.read(MAX_FILE_BYTES + 1))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None

    @classmethod
    def of(cls, name: str, data: bytes, most_bytes: int | None = None) -> "UserFile":
        most_bytes = most_bytes or MAX_FILE_BYTES
        if data.startswith(GZIP_SIGNATURE):
            try:
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(most_bytes + 1)
            except (OSError, EOFError, zlib.error):
                raise InputError(f"{name}: the gzip file is damaged or cut off.") from None
            name = name[:-3] if name.lower().endswith(".gz") else name
        file = cls(name, data)
        if len(data) > most_bytes:
            raise file.error(f"the file holds more than {most_bytes >> 20} MB. Split it.")
        if not data or data.isspace():
            raise file.error("the file is empty.")
        return file

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def encoding(self, stated: str = "") -> str:
        """The encoding of the bytes. One that the file states for itself narrows the choice to that and UTF-8."""
        if not stated and (likely := self.encoding_if_utf_8()) and _is_utf_8(self.data):
            return likely  # chardet would say so too, but takes several times as long, and holds the file twice more
        import chardet

        era = chardet.EncodingEra.ALL if stated else chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
        unlikely = [*_RARE_ON_MACS, "mac-roman"] if isinstance(self, FirstReading) else _RARE_ON_MACS
        candidates = [stated, "utf-8", "utf-8-sig"] if stated else None
        try:
            found = chardet.detect(
                self.data, encoding_era=era, include_encodings=candidates, max_bytes=len(self.data),
                exclude_encodings=None if stated else unlikely, prefer_superset=True,
                no_match_encoding=stated or "cp1252",
            )  # fmt: skip
        except ValueError:
            raise self.error(f"it states an unknown encoding, {stated}. Save it as UTF-8, and state that.") from None
        if found["encoding"] is None:
            raise self.error("this is not a text file.")
        return found["encoding"]

    def encoding_if_utf_8(self) -> str | None:
        """What `encoding` is if all the bytes decode as UTF-8. None if they may still be binary, UTF-16 or ISO 2022."""
        if self.data.isascii() or b"\0" in self.data or b"\x1b" in self.data:
            return None
        return "utf-8-sig" if self.data.startswith(codecs.BOM_UTF8) else "utf-8"

    def text(self, stated_encoding: str = "") -> str:
        with self._decoding():
            return self.data.decode(self.encoding(stated_encoding))

    def lines(self, encoding: str = "", *, as_written: bool = False) -> Iterator[str]:
        """The text a line at a time, for files too large to hold twice. Each ends in `\\n`, or else `as_written`."""
        with self._decoding():
            yield from io.TextIOWrapper(
                io.BytesIO(self.data), encoding or self.encoding(), newline="" if as_written else None
            )

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise self.error("the text is damaged or mixes encodings. Save it as UTF-8.") from None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")


class FirstReading(UserFile):
    """A stored job file that is cut into segments as release 0.1 cut it, since its translations belong to those.

    See `postedit.formats.as_taken_in`.
    """

    __slots__ = ()


def _is_utf_8(data: bytes) -> bool:
    decode = codecs.getincrementaldecoder("utf-8")().decode
    try:
        for start in range(0, len(data), _BYTES_AT_ONCE):
            decode(data[start : start + _BYTES_AT_ONCE], final=start + _BYTES_AT_ONCE >= len(data))
    except UnicodeError:
        return False
    return True


def write_whole(path: str | Path, data: bytes) -> None:
    """Write the file or leave what was there: never half of it."""
    path = Path(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise InputError(f"{path}: cannot write it: {error.strerror}.") from None
