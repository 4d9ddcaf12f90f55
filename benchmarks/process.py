"""Agreement with published process tables, and the time and memory that a million events take."""

import gzip
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from benchmarks.figures import Figures
from postedit.files import UserFile
from postedit.tables import read_table
from reports.process.aligning import automatic_alignments
from reports.process.literality import variation_by_task
from reports.process.logs import Alignment, Passage
from reports.process.states import held_out
from tests.reports.process.studies import BML12, CREAMT, DATA, LECONTRA, agreement, creamt_agreement, study

EVENTS = 1_000_000
_HF12 = "tprdb2013/HF12/logs/*"
_COMPARED = (
    (LECONTRA, "pu", "Time", "", 1),
    (LECONTRA, "pu", "Dur", "", None),
    *((LECONTRA, name, column, "", 0.99) for name in ("st", "tt") for column in ("HTra", "Cross", "Dur", "Ins")),
    (LECONTRA, "st", "Munit", "", None),
    (LECONTRA, "st", "Runs", "Munit", None),
    *((LECONTRA, "au", column, "", None) for column in ("Time", "Type", "Dur", "Phase")),
    (LECONTRA, "sg", "Dur", "", None),
    *((BML12, "pu", column, "", 1) for column in ("Time", "Dur", "Ins", "Del", "STid", "TTid")),
    *((BML12, "fd", column, "", None) for column in ("Time", "TTid")),
    (BML12, "st", "TrtS", "GazeS", 1),
    (BML12, "st", "TrtT", "GazeT", 1),
    (BML12, "tt", "TrtT", "GazeT", 1),
    (BML12, "st", "Cross", "", None),
)


def show_agreement(figures: Figures) -> None:
    for logs, name, column, theirs, least in _COMPARED:
        label = f"{'lecontra' if logs == LECONTRA else 'BML12'} .{name} {column} equals {theirs or 'theirs'}"
        figures.show(label, 100 * agreement(logs, name, column, theirs), "%", at_least=least and 100 * least)
    for column, theirs in (("Dur", "ev_time_ms"), ("nKey", "k_total")):
        figures.show(f"creamt .sg {column} equals {theirs}", 100 * creamt_agreement(column, theirs), "%", at_least=100)
    for name, logs in (("lecontra", LECONTRA), ("BML12", BML12), ("HF12", _HF12), ("creamt", CREAMT)):
        rebuilt = study(logs).passages["Rebuilt"].drop_nulls()
        figures.show(f"{name}: of {len(rebuilt)} texts, rebuilt by replay", float(rebuilt.sum()))
        if bits := held_out(study(logs)):
            figures.show(f"{name}: held-out bits a window, without transitions", bits.without)
            figures.show(f"{name}: with transitions", bits.with_transitions, at_most=round(bits.without, 2))
    figures.show("BML12: automatic links that its alignments have", 100 * _precision(study(BML12).logs), "%")
    for row in variation_by_task(study("tprdb2013/BML12/alignment/*.atag").words.choices).to_dicts():
        for measure in ("translations", "HTra", "Perplexity", "paired"):
            figures.show(f"BML12 task {row['Task']}, {row['words']} words: {measure}", row[measure])


def _precision(logs: Sequence[Passage]) -> float:
    def links(alignment: Alignment) -> set[tuple[int, int]]:
        return {(alignment.source[one].start, alignment.target[other].start) for one, other in alignment.links}

    made = list(map(links, automatic_alignments(logs)))
    right = (own & links(log.alignment) for own, log in zip(made, logs, strict=True) if log.alignment)
    return sum(map(len, right)) / sum(map(len, made))


def _pairs() -> Iterator[tuple[str, str]]:
    table = read_table(UserFile.open(next((DATA / "iwslt_en_de").glob("*.csv.gz"))), ["source", "target"])
    return cycle(zip(table.texts("source"), table.texts("target"), strict=True))


def _gaps_ms(seed: int) -> Iterator[int]:
    chance = random.Random(seed)
    while True:
        yield round(chance.lognormvariate(5.2, 1))


def _translog(folder: Path, events: int) -> None:
    """Sessions of 20 sentences without alignments. Every fourth event is a fixation."""
    pairs, gaps, session = _pairs(), _gaps_ms(1), 0
    while events > 0:
        source, target = map("\n".join, zip(*(next(pairs) for _ in range(20)), strict=True))
        lines, ms = [], 0
        for place, char in enumerate(target):
            ms += next(gaps)
            lines.append(f'<Key Time="{ms}" Cursor="{place}" Type="insert" Value={quoteattr(char)} />')
            if place % 3 == 0:
                window, seen = (1, place * len(source) // len(target)) if place % 30 < 12 else (2, place)
                lines.append(f'<Fix Time="{ms + 1}" Win="{window}" Cursor="{seen}" Block="7" Dur="200" />')
        session, events = session + 1, events - len(lines)
        (folder / f"P{session % 10}_T{session}.xml").write_text(
            f"<LogFile><SourceTextUTF8>{escape(source)}</SourceTextUTF8><Events>{''.join(lines)}</Events>"
            f"<FinalTextUTF8>{escape(target)}</FinalTextUTF8></LogFile>",
            "utf-8",
        )


def _key_table(folder: Path, events: int) -> None:
    """One long session."""
    gaps, ms, lines = _gaps_ms(2), 0, ["Id\tTime\tType\tCursor\tChar\tTTseg\tSTid\tTTid"]
    for place in range(events):
        ms, word = ms + next(gaps), place // 6 + 1
        lines.append(f'{place}\t{ms}\tMins\t{place}\t"{"words_"[place % 6]}"\t{word // 20 + 1}\t{word}\t{word}')
    (folder / "long.kd.gz").write_bytes(gzip.compress("\n".join(lines).encode(), 1))


def _run(folder: Path, *options: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "server", "process", *map(str, folder.iterdir()), *options]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"tryandsee process {' '.join(options)} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def show_speed(figures: Figures, name: str, write: Callable[[Path, int], None], *runs: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        write(Path(small), EVENTS // 4)
        write(Path(large), EVENTS)
        for options in runs:
            label = f"1M simulated events, {name}, {' '.join(options) or 'summary'}"
            seconds, megabytes = _run(Path(large), *options)
            figures.show(label, seconds, "s", at_most=10)
            figures.show("  memory", megabytes, "MB", at_most=1024)
            figures.show("  time against a quarter of them", seconds / _run(Path(small), *options)[0], at_most=4.8)


if __name__ == "__main__":
    with Figures() as shown:
        show_speed(shown, "Translog", _translog, (), ("--table", "st"))
        show_speed(shown, "one .kd", _key_table, ("--table", "kd"))
        show_agreement(shown)
