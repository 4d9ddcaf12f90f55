"""JSON: each string value is a segment. Keys, numbers, repeated keys and layout stay as they are spelt."""

import json
import re
from collections.abc import Container, Iterator
from functools import partial

from postedit.files import UserFile
from postedit.formats.characters import encode_like
from postedit.formats.documents.coding import Span
from postedit.formats.documents.paragraphs import Document, Piece
from postedit.formats.documents.spliced import Spliced

MAX_NESTING = 200
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} deep."
_STRING = r'(?P<string>"(?:[^"\\]++|\\.)*+"?)'
_TOKEN = re.compile(rf"{_STRING}(?P<key>\s*+:)?|[\[\]{{}},]")
_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
# Editors allow comments and a last comma, and JSON that was copied from a page is indented with no-break spaces.
_TOLERATED = re.compile(rf"{_STRING}|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}])|[^\S \t\r\n]")


def read(file: UserFile, target_lang: str) -> Document:
    text = Spliced(file.text())
    bare = _TOLERATED.sub(lambda found: found["string"] or re.sub(".", " ", found[0]), text.text)
    try:
        content = json.loads(bare, strict=False, parse_int=str)
    except json.JSONDecodeError as error:
        raise file.error(f"this is not JSON, or it is damaged at line {error.lineno}, column {error.colno}.") from None
    except RecursionError:
        raise file.error(_TOO_DEEP) from None
    paragraphs = []
    for steps, token in _strings(file, bare):
        path, span = ".".join(map(str, steps)), Span(*token.span())
        if path == "@@locale" and target_lang:
            text.replace(span, partial(quoted, [target_lang.replace("-", "_")]))
        elif not (path.startswith("@") and _is_about_messages(str(steps[0]), content)):
            paragraphs.append(
                text.paragraph(span, [json.loads(token[0], strict=False)], quoted, path, path, whole=True)
            )
    return Document("JSON", paragraphs, lambda: encode_like(file, text.written()))


def _is_about_messages(key: str, keys: Container[str]) -> bool:
    """In Flutter's ARB, `@name` describes the message `name`, and `@@name` the file. The build reads them."""
    return key.startswith("@@") or key[1:] in keys


def _strings(file: UserFile, bare: str) -> Iterator[tuple[list[str | int], re.Match[str]]]:
    """Each string value, and the keys and indexes that lead to it."""
    steps: list[str | int] = []
    for token in _TOKEN.finditer(bare):
        if token["key"]:
            steps[-1] = json.loads(token["string"], strict=False)
        elif token["string"]:
            yield steps, token
        elif token[0] in "[{":
            steps.append(0 if token[0] == "[" else "")
            if len(steps) > MAX_NESTING:
                raise file.error(_TOO_DEEP)
        elif token[0] in "]}":
            steps.pop()
        elif isinstance(steps[-1], int):
            steps[-1] += 1


def quoted(pieces: list[Piece]) -> str:
    """A JSON string. Half of a surrogate pair, which UTF-8 cannot hold, stays an escape."""
    return json.dumps("".join(map(str, pieces)), ensure_ascii=False).encode(errors="backslashreplace").decode()
