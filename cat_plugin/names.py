"""Names under which a job's files can be saved on any system."""

import re
from collections import Counter
from collections.abc import Mapping

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_DEVICE = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", re.IGNORECASE)
"""Windows keeps these names for devices, with any suffix."""
_MOST_BYTES = 180
"""File systems take 255, and a name may yet get a number and a suffix."""


def file_names(names: Mapping[int, str]) -> dict[int, str]:
    """By file id. No name leads out of its folder, and no two are the same."""
    safe = {file_id: _safe(name) for file_id, name in names.items()}
    counts = Counter(name.casefold() for name in safe.values())
    return {file_id: name if counts[name.casefold()] == 1 else f"{file_id}-{name}" for file_id, name in safe.items()}


def flattened(path: str) -> str:
    """For comparing a path with the name under which it was saved: `app/UI.xlf` and `app_ui.xlf` are one."""
    return _safe(path).casefold()


def _safe(name: str) -> str:
    """A file from an archive has its folders in its name, so of a long name it is the end that is kept."""
    end = _FORBIDDEN.sub("_", name).encode()[-_MOST_BYTES:].decode(errors="ignore")
    return _DEVICE.sub("_", end.strip(". ")) or "file"
