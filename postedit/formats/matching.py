"""Finds the segments of a job in a returned file, in which some may have been split, merged or corrected."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from postedit.formats.inline import TAG_OR_TEXT
from postedit.formats.records import Record
from postedit.segments import Segment
from postedit.tags import TAG
from postedit.words import HAN_AND_KANA, ignoring_spaces_and_tags

_MAX_PARTS = 50
_NEEDS_NO_SPACE = regex.compile(rf"[\s{HAN_AND_KANA}。！？、，]")
_PHRASE_FORMATTING = regex.compile(r"\{[biu_^]+>|<[biu_^]+\}")
"""It needs no markup of the file's, so it can be delivered as it is written."""


class Link(NamedTuple):
    """Segments of the job, by position, and the records that stand for them."""

    positions: list[int]
    records: list[Record]
    kind: Literal["same", "split", "merged", "source changed", "not in the job"]


def align(segments: Sequence[Segment], records: Sequence[Record]) -> list[Link]:
    """Each record is in exactly one link, and each segment in at most one."""
    by_key = {segment.key: position for position, segment in enumerate(segments)}
    links, strays = [], []
    for record in records:
        position, source = by_key.get(record.segment.key), record.segment.source
        if position is not None and (
            segments[position].source == source
            or ignoring_spaces_and_tags(segments[position].source) == ignoring_spaces_and_tags(source)
        ):
            links.append(Link([by_key.pop(record.segment.key)], [record], "same"))
        else:
            strays.append(record)
    for link in list(_by_text(segments, list(by_key.values()), strays)):
        for position in link.positions:
            del by_key[segments[position].key]
        links.append(link)
    # Unrelated files also have segments named 1, 2 and 3, so names and places count only if the rest fits.
    fits = 2 * sum(len(link.records) for link in links) >= len(records)
    return links + list(_leftovers(records, links, by_key if fits else {}))


def _leftovers(records: Sequence[Record], links: list[Link], free: dict[str, int]) -> Iterator[Link]:
    """Records with a source that was rewritten, known by their key or by the gap that they fill."""
    places = {id(record): link.positions for link in links for record in link.records}
    for record in records:
        if id(record) not in places and record.segment.key in free:
            places[id(record)] = [free.pop(record.segment.key)]
            yield Link(places[id(record)], [record], "source changed")
    unclaimed, strays = set(free.values()), list[Record]()
    before: list[int] = []
    for after, group in groupby(records, lambda record: places.get(id(record))):
        if after is None:
            strays = list(group)
            continue
        gap = range(before[-1] + 1, after[0]) if before and strays else ()
        if 0 < len(gap) <= len(strays) + 1 and unclaimed.issuperset(gap):
            unclaimed.difference_update(gap)
            yield Link(list(gap), strays, "source changed")
        else:
            yield from (Link([], [record], "not in the job") for record in strays)
        before, strays = after, []
    yield from (Link([], [record], "not in the job") for record in strays)


def targets(link: Link, segments: Sequence[Segment]) -> tuple[list[str], int]:
    """The returned text for each of the link's segments, in the job's own tags, and how many tags were left out.

    Merged text goes to the first segment, and the others keep only their tags. A tag that the tool added is left out,
    as the job's file has no markup for it.
    """
    if link.kind == "same" and not link.records[0].segment.tags:
        return [link.records[0].segment.target], 0
    own = [TAG.findall(segments[position].source) for position in link.positions]
    in_job = [char if part == 0 else "" for part, chars in enumerate(own) for char in chars]
    in_return = [
        (part, char)
        for part, record in enumerate(link.records)
        for char in TAG.findall(record.segment.source)
        if record.segment.tags.get(char) != "{j}" or len(own) == 1
    ]
    renamed = dict(zip(in_return, in_job, strict=True)) if len(in_return) == len(in_job) else {}
    text, left_out = "", 0
    for part, record in enumerate(link.records):
        if record.segment.target:
            text += _space_after(text)
        for place, piece in enumerate(TAG_OR_TEXT.split(record.segment.target)):
            meaning = record.segment.tags.get(piece, "")
            if place % 2 == 0:
                text += piece
            elif (part, piece) in renamed:
                text += renamed[part, piece]
            elif meaning == "{j}":
                text += _space_after(text)
            elif _PHRASE_FORMATTING.fullmatch(meaning):
                text += meaning
            elif "comment" not in meaning:
                left_out += 1
    return [text, *("".join(chars) if text else "" for chars in own[1:])], left_out


def _space_after(text: str) -> str:
    return " " if text and not _NEEDS_NO_SPACE.match(text[-1]) else ""


def _by_text(segments: Sequence[Segment], positions: list[int], records: list[Record]) -> Iterator[Link]:
    ours = [ignoring_spaces_and_tags(segments[position].source) for position in positions]
    theirs = [ignoring_spaces_and_tags(record.segment.source) for record in records]
    for our, their in _runs(ours, theirs):
        parts, returned = positions[our], records[their]
        if parts[-1] - parts[0] == len(parts) - 1:
            yield Link(parts, returned, "merged" if len(parts) > 1 else "split" if len(returned) > 1 else "same")


def _runs(ours: list[str], theirs: list[str]) -> Iterator[tuple[slice, slice]]:
    """Runs that hold the same text: in step for as long as that works, and then between the texts that are equal."""
    our = their = 0
    while our < len(ours) and their < len(theirs):
        if not (ends := _equal_runs(ours, our, len(ours), theirs, their, len(theirs))):
            break
        yield slice(our, ends[0]), slice(their, ends[1])
        our, their = ends
    skipped = our, their
    for block in Levenshtein.opcodes(ours[our:], theirs[their:]).as_matching_blocks():
        our_end, their_end = block.a + skipped[0], block.b + skipped[1]
        while their < their_end:
            for first in range(our, min(our + _MAX_PARTS, our_end)):
                if ends := _equal_runs(ours, first, our_end, theirs, their, their_end):
                    yield slice(first, ends[0]), slice(their, ends[1])
                    our, their = ends
                    break
            else:
                their += 1
        for offset in range(block.size):
            yield slice(our_end + offset, our_end + offset + 1), slice(their_end + offset, their_end + offset + 1)
        our, their = our_end + block.size, their_end + block.size


def _equal_runs(
    ours: list[str], our: int, our_end: int, theirs: list[str], their: int, their_end: int
) -> tuple[int, int] | None:
    """Where the shortest runs that start at these places and hold the same text end."""
    left, right = ours[our], theirs[their]
    for _ in range(_MAX_PARTS):
        if left == right:
            return our + 1, their + 1
        if right.startswith(left) and (our := our + 1) < our_end:
            left += ours[our]
        elif left.startswith(right) and (their := their + 1) < their_end:
            right += theirs[their]
        else:
            break
    return None
