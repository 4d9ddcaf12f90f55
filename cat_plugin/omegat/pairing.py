"""Which entry of an OmegaT project is which segment of the job, and how their tags correspond.

OmegaT has no ids that we could rely on, so entries are paired by file, source and order.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import eq
from pathlib import PurePosixPath

from cat_plugin.names import flattened
from cat_plugin.omegat.signals import Entry
from postedit.protocol import FileContent, SegmentState
from postedit.tags import TAG

_SHORTCUT = r"</?[a-zA-Z]+[0-9]+/?>"
# Text that only looks like one of OmegaT's tags is found on both sides, and so pairs with itself.
_TOKEN = re.compile(f"{_SHORTCUT}|{TAG.pattern}")
_ATOM = re.compile(rf"({_TOKEN.pattern}|\s+)")


@dataclass(frozen=True, slots=True)
class Pair:
    entry: Entry
    file: int
    segment: int
    tags: Sequence[tuple[str, str]]
    """Ours and OmegaT's."""
    before: str
    after: str
    """Tags and space at the segment's ends, which OmegaT keeps out of the entry."""

    def to_omegat(self, text: str) -> str:
        names = dict.fromkeys(TAG.findall(self.before + self.after), "") | dict(self.tags)
        text = TAG.sub(lambda tag: names.get(tag[0], tag[0]), text.removeprefix(self.before).removesuffix(self.after))
        return unicodedata.normalize("NFC", text)

    def from_omegat(self, text: str) -> str:
        unused = defaultdict(list)
        for ours, theirs in reversed(self.tags):
            unused[theirs].append(ours)

        def coded(tag: re.Match[str]) -> str:
            # OmegaT gives tags with the same content one name.
            same = unused.get(tag[0], [tag[0]])
            return same.pop() if len(same) > 1 else same[0]

        return text and self.before + _TOKEN.sub(coded, text) + self.after


def pair_up(entries: Sequence[Entry], files: Sequence[FileContent]) -> dict[int, Pair]:
    """By entry number. A file of OmegaT's takes the job's file with which it shares most sources."""
    theirs: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        theirs[entry.file][_key(entry.source)].append(entry)
    ours: dict[int, dict[str, list[SegmentState]]] = defaultdict(lambda: defaultdict(list))
    holders = defaultdict[str, list[int]](list)
    for file in files:
        for state in file.segments:
            ours[file.id][_key(state.source)].append(state)
        for key in ours[file.id]:
            holders[key].append(file.id)
    names = {file.id: _spellings(file.name) for file in files}
    overlaps = []
    for name, keys in theirs.items():
        own, counts = _spellings(name), Counter(file_id for key in keys for file_id in holders.get(key, ()))
        for file_id, shared in sorted(counts.items()):
            overlaps.append((shared, tuple(map(eq, own, names[file_id])), name, file_id))
    pairs = {}
    for _, _, name, file_id in sorted(overlaps, key=lambda overlap: overlap[:2], reverse=True):
        if name not in theirs or file_id not in ours:
            continue
        states = ours.pop(file_id)
        for key, alike in theirs.pop(name).items():
            # Our package leaves out what the translator cannot edit; their own project does not.
            editable = [state for state in states[key] if state.editable]
            for entry, state in zip(alike, editable if len(editable) == len(alike) else states[key], strict=False):
                if pair := _pair(entry, file_id, state):
                    pairs[entry.number] = pair
    return dict(sorted(pairs.items()))


def _spellings(name: str) -> tuple[str, str]:
    """The path as our package writes it, and the bare stem. They tell apart files with the same text."""
    stem = PurePosixPath(name.replace("\\", "/")).name.partition(".")[0].casefold()
    return flattened(name).removesuffix(".xlf"), stem


def _parts(source: str) -> tuple[list[str], list[str], list[str]]:
    """The tags and spaces at the start, the rest, and those at the end."""
    atoms = [atom for atom in _ATOM.split(source) if atom]
    words = [place for place, atom in enumerate(atoms) if not _ATOM.fullmatch(atom)] or [0, len(atoms)]
    return atoms[: words[0]], atoms[words[0] : words[-1] + 1], atoms[words[-1] + 1 :]


def _key(source: str) -> str:
    core = _TOKEN.sub("\0", "".join(_parts(source)[1])) if _TOKEN.search(source) else source
    return " ".join(unicodedata.normalize("NFC", core).split())


def _pair(entry: Entry, file_id: int, state: SegmentState) -> Pair | None:
    if entry.source == state.source:
        return Pair(entry, file_id, state.id, (), "", "")
    (start, core, end), (their_start, _, their_end) = _parts(state.source), _parts(entry.source)
    hidden = max(0, len(start) - len(their_start))
    ours = _TOKEN.findall("".join(start[hidden:] + core + end[: len(their_end)]))
    theirs = _TOKEN.findall(entry.source)
    if len(ours) != len(theirs):
        return None
    tags = list(zip(ours, theirs, strict=True))
    return Pair(entry, file_id, state.id, tags, "".join(start[:hidden]), "".join(end[len(their_end) :]))
