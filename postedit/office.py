"""The zip file that holds a Word document or a workbook: its parts, and their relations (ECMA-376, part 2)."""

import io
import posixpath
import zipfile
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from postedit.files import ZIP_ERRORS, UserFile
from postedit.formats.xml import parse_xml
from postedit.zips import Allowance, opened


class Relation(NamedTuple):
    id: str
    kind: str
    """The last word of its type, such as `worksheet`."""
    part: str


class OfficeFile:
    def __init__(self, file: UserFile, kind: str) -> None:
        """`kind` is what messages call it."""
        self.file = file
        self._archive = opened(file, kind, Allowance())
        try:
            if self._archive.testzip():  # calamine reads past a wrong checksum, and gives changed text
                raise zipfile.BadZipFile
        except ZIP_ERRORS:
            raise file.error(f"this is not a {kind}, or it is damaged.") from None
        self._names = {_plain_name(name): name for name in self._archive.namelist()}

    def part_named(self, name: str) -> str:
        """The archive's own spelling of a part's name. Empty if there is no such part."""
        return self._names.get(_plain_name(name), "")

    def part(self, name: str) -> UserFile:
        """Under the whole file's name, for messages."""
        return UserFile(self.file.name, self._archive.read(name))

    def related(self, part: str = "") -> Iterator[Relation]:
        """The parts that a part refers to, or else those that the file as a whole does."""
        folder, name = posixpath.split(f"/{_plain_name(part)}")
        if relations := self.part_named(posixpath.join(folder, "_rels", f"{name}.rels")):
            for link in parse_xml(self.part(relations)).iterchildren("{*}Relationship"):
                target = self.part_named(posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))))
                if target and link.get("TargetMode") != "External":
                    yield Relation(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target)

    def with_parts(self, parts: Mapping[str, bytes | None]) -> bytes:
        """The file with these parts replaced, or left out for None."""
        with zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
            for name in dict.fromkeys(self._archive.namelist()):
                if (data := parts[name] if name in parts else self._archive.read(name)) is not None:
                    archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return result.getvalue()


def _plain_name(part: str) -> str:
    return part.replace("\\", "/").lstrip("/").lower()
