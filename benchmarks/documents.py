"""A generated Word file of 300 pages in and out, beside python-docx if that is installed.

python-docx only gives and sets the text of runs: it finds no sentences and merges no tags, so it does less.
"""

import io
import random
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from benchmarks.figures import Figures
from postedit.files import UserFile
from postedit.formats import as_taken_in, prepare_job, read_job, write_job
from postedit.segments import Translation
from tests.harness import Server
from tests.postedit.formats.documents.jobs import paragraph, run, word_file

PAGES, PARAGRAPHS_A_PAGE = 300, 10
_WORDS = "the valve must be closed before any pressure sensor is removed from its housing and cleaned"
_FONT = '<w:rFonts w:ascii="Arial" w:hAnsi="Arial"/>{}<w:sz w:val="22"/><w:lang w:val="en-GB"/>'

_Result = TypeVar("_Result")


def manual() -> UserFile:
    """480 words to a page, in runs of four as Word leaves them after editing. One run in ten is bold."""
    rng = random.Random(1)

    def sentence() -> list[str]:
        words = f"{' '.join(rng.sample(_WORDS.split(), 16)).capitalize()}.".split()
        bold = ["<w:b/>" if rng.random() < 0.1 else "" for _ in range(4)]
        return [run(" ".join(words[4 * n : 4 * n + 4]) + " ", _FONT.format(bold[n])) for n in range(4)]

    body = (paragraph(*sentence(), *sentence(), *sentence()) for _ in range(PAGES * PARAGRAPHS_A_PAGE))
    return word_file("".join(body))


def _timed(figures: Figures, name: str, task: Callable[[], _Result], at_most: float | None = None) -> _Result:
    start, cpu_start = time.perf_counter(), time.process_time()
    result = task()
    figures.show(f"Word, {PAGES} pages: {name}", time.perf_counter() - start, "s", at_most=at_most)
    figures.show(f"Word, {PAGES} pages: {name}, CPU", time.process_time() - cpu_start, "s")
    return result


def _with_peer(file: UserFile, *, write: bool) -> None:
    import docx

    document = docx.Document(io.BytesIO(file.data))
    for each in (each for block in document.paragraphs for each in block.runs):
        text = each.text
        if write:
            each.text = text.upper()
    if write:
        document.save(io.BytesIO())


def _through_a_server(figures: Figures, file: UserFile, folder: Path) -> None:
    server = Server(folder)
    try:
        project = server.do("create-project", name="Manual", source_lang="en", target_lang="de")["project"]
        _timed(figures, "upload", lambda: server.do("upload", project, files=[file]), 3)
        translator = server.translator(project, file=file.name)
        events = [event for at in translator.segments() for event in translator.visit(at["id"], at["source"].upper())]
        for first in range(0, len(events), 500):
            translator.send(events[first : first + 500])
        _timed(figures, "download", lambda: server.do("download", project, file=file.name), 3)
    finally:
        server.stop()


def main() -> None:
    file = manual()
    with tempfile.TemporaryDirectory() as folder, Figures() as figures:
        segments = _timed(figures, "read", lambda: read_job(prepare_job(file, "de", "en")).segments, 3)
        figures.show(f"Word, {PAGES} pages: segments", len(segments))
        sources = {position: segment.source for position, segment in enumerate(segments)}
        stored = as_taken_in(file, sources, complete=True, target_lang="de")
        translations = {position: Translation(source.upper(), True) for position, source in sources.items()}
        _timed(figures, "write", lambda: write_job(stored, translations), 3)
        if find_spec("docx"):
            _timed(figures, "read with python-docx", lambda: _with_peer(file, write=False))
            _timed(figures, "write with python-docx", lambda: _with_peer(file, write=True))
        _through_a_server(figures, file, Path(folder))


if __name__ == "__main__":
    main()
