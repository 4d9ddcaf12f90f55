"""Reading, writing and importing a large SDLXLIFF file, beside Translate Toolkit if that is installed.

The file is generated, with as much metadata to a segment as Trados writes.
"""

import multiprocessing
import random
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from benchmarks.figures import Figures
from postedit.files import UserFile
from postedit.formats import read_job, write_job
from postedit.segments import Translation

SEGMENTS = 50_000
_SENTENCE = "the valve must be closed before any pressure sensor is removed from its housing and cleaned"
_VALUES = "".join(
    f'<sdl:value key="{key}">02/25/2020 07:10:32</sdl:value>'
    for key in ("SegmentIdentityHash", "created_by", "created_on", "last_modified_by", "modified_on")
)


def sdlxliff(segments: int) -> bytes:
    """Two segments to a paragraph, a third of them with tags, and every fifth with a TM match."""
    rng, units = random.Random(1), []
    for first in range(1, segments, 2):
        texts, marks, targets, definitions = [], [], [], []
        for number in (first, first + 1):
            text = f"{' '.join(rng.choices(_SENTENCE.split(), k=rng.randint(5, 25)))} {number}."
            texts.append(f'<g id="{number}">Note</g> {text}<x id="x{number}"/>' if number % 3 == 0 else text)
            marks.append(f'<mrk mtype="seg" mid="{number}">{texts[-1]}</mrk>')
            targets.append(f'<mrk mtype="seg" mid="{number}"/>' if number % 5 else marks[-1])
            match = "" if number % 5 else ' conf="Draft" origin="tm" origin-system="Main" percent="85"'
            definitions.append(f'<sdl:seg id="{number}"{match}>{_VALUES}</sdl:seg>')
        units.append(
            f'<group><sdl:cxts><sdl:cxt id="1"/></sdl:cxts><trans-unit id="{rng.getrandbits(128):032x}">'
            f"<source>{' '.join(texts)}</source><seg-source>{' '.join(marks)}</seg-source>"
            f"<target>{' '.join(targets)}</target><sdl:seg-defs>{''.join(definitions)}</sdl:seg-defs>"
            "</trans-unit></group>"
        )
    return (
        '<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns="urn:oasis:names:tc:xliff:document:1.2" '
        'version="1.2"><file original="manual.docx" source-language="en-US" target-language="de-DE"><body>'
        f"{''.join(units)}</body></file></xliff>"
    ).encode()


def _read(path: Path) -> None:
    assert len(read_job(UserFile.open(path)).segments) == SEGMENTS


def _read_and_write(path: Path) -> None:
    file = UserFile.open(path)
    segments = read_job(file).segments
    translations = {place: Translation(f"{segment.source}!", True) for place, segment in enumerate(segments)}
    _translated(path).write_bytes(write_job(file, translations))


def _manage(path: Path, *calls: tuple[str, dict[str, object]]) -> None:
    """Runs a manager's actions on the project in the store beside the file."""
    import server.features  # noqa: F401 - for its actions
    from server.core import access
    from server.core.actions import all_actions
    from server.core.services import Services
    from server.core.settings import Settings

    with Services(Settings(data=path.parent / "data")) as services:
        with services.store.write() as db:
            manager = access.first_administrator(db)
        for name, fields in calls:
            all_actions()[name].run(services, manager, 1, fields)


def _upload(path: Path) -> None:
    _manage(path, ("create-project", {"name": "Manual", "source_lang": "en", "target_lang": "de"}))
    _manage(path, ("upload", {"files": [UserFile.open(path)]}), ("invite", {"name": "T"}))
    _manage(path, ("assign", {"file": path.name, "translator": "T"}))


def _take_back(path: Path) -> None:
    _manage(path, ("import-files", {"files": [UserFile.open(_translated(path))], "name": "T", "step": "translation"}))


def _translated(path: Path) -> Path:
    return path.with_stem("translated")


def _read_with_peer(path: Path) -> None:
    """It gives paragraphs and their tags. It knows neither Trados's segments nor their states."""
    from translate.storage.xliff import xlifffile

    units = [(unit.rich_source, unit.rich_target) for unit in xlifffile.parsefile(str(path)).units]
    assert 2 * len(units) == SEGMENTS


def _measure(task: Callable[[Path], None], path: Path) -> tuple[float, float, float]:
    start, cpu_start = time.perf_counter(), time.process_time()
    task(path)
    return (
        time.perf_counter() - start,
        time.process_time() - cpu_start,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    )


def _write_sample(path: Path) -> None:
    path.write_bytes(sdlxliff(SEGMENTS))


def main() -> None:
    tasks = {
        "read": _read,
        "read, translate and write": _read_and_write,
        "import as a job": _upload,
        "import as a return": _take_back,
    }
    if find_spec("translate"):
        tasks["read with Translate Toolkit"] = _read_with_peer
    # A new process for each step, so that its peak memory is its own.
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh, Figures() as figures:
        path = Path(folder, "manual.sdlxliff")
        fresh.submit(_write_sample, path).result()
        spent = {}
        for name, task in tasks.items():
            seconds, cpu_seconds, megabytes = fresh.submit(_measure, task, path).result()
            spent[task] = cpu_seconds
            is_import = task in (_read, _upload, _take_back)
            label = f"SDLXLIFF, {SEGMENTS:,} segments: {name}"
            figures.show(label, seconds, "s", at_most=10 if is_import else None)
            figures.show(f"{label}, CPU", cpu_seconds, "s")
            figures.show(f"{label}, peak", megabytes, "MB", at_most=500 if is_import else None)
        if _read_with_peer in spent:
            ratio = spent[_read_with_peer] / spent[_read]
            figures.show("SDLXLIFF: read, against Translate Toolkit, CPU", ratio, "times as fast", at_least=2)


if __name__ == "__main__":
    main()
