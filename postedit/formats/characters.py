"""Makes any text fit to be written to a file."""

import re

from postedit.files import UserFile
from postedit.tags import TAG

_UNWRITABLE = re.compile("[\0-\b\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
ODD = re.compile(f"{_UNWRITABLE.pattern}|{TAG.pattern}")


def writable(text: str) -> str:
    """Without the characters that XML forbids, none of which shows. Those that part words become spaces."""
    return _UNWRITABLE.sub(_stand_in, text)


def plain(text: str, source: str) -> str:
    """For formats that have no tags. An odd character that the source holds too is the client's own, and stays."""
    return ODD.sub(lambda found: found[0] if found[0] in source else _stand_in(found), text)


def _stand_in(odd: re.Match[str]) -> str:
    return " " if odd[0].isspace() else ""


def encode_like(original: UserFile, text: str) -> bytes:
    """Unicode keeps its form. An older encoding, which seldom holds the target language, becomes UTF-8 with a mark."""
    encoding = original.encoding().lower()
    if not encoding.startswith(("utf-8", "utf-16")):
        encoding = "utf-8" if original.data.isascii() else "utf-8-sig"
    return text.encode(encoding)
