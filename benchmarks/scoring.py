"""Scoring against sacreBLEU: python -m benchmarks.scoring

The studies hold about 12,000 distinct post-edits. To reach 50,000 real pairs, each MT output is also paired with the
other post-edits of its source. sacreBLEU is timed on every tenth pair, and its time multiplied by ten.
"""

import csv
import io
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from sacrebleu import BLEU, CHRF, TER

from benchmarks.figures import SHARED, Figures
from postedit.files import UserFile
from postedit.scores import score_pairs
from postedit.scores.batch import ter_counts
from postedit.scores.tokens import Vocabulary, prepared
from postedit.tables import read_table

PAIRS = 50_000
SAMPLE_STEP = 10
BATCH_PAIRS = 250
SCRIPTS = Path(sys.executable).parent

Pair = tuple[str, str]


def real_pairs() -> tuple[list[Pair], list[Pair]]:
    """The post-edits, and then those crossed within a source."""
    by_source = defaultdict(list)
    for path in sorted(SHARED.glob("data/*/segments.csv.gz")):
        table = read_table(UserFile.open(path), ["mt"])
        for *key, mt, target in zip(*map(table.texts, ("source", "target_lang", "mt", "target")), strict=True):
            if mt and target:
                by_source[tuple(key)].append((prepared(mt), prepared(target)))
    own = dict.fromkeys(pair for pairs in by_source.values() for pair in pairs)
    crossed = dict.fromkeys((mt, target) for pairs in by_source.values() for mt, _ in pairs for _, target in pairs)
    return list(own), [pair for pair in crossed if pair not in own]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def run(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, check=True, text=True)
    return time.perf_counter() - start, done.stdout


def score_command(pairs: list[Pair], folder: Path, *options: object) -> tuple[float, str]:
    with (folder / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("mt", "target"), *pairs])
    return run(SCRIPTS / "tryandsee", "score", folder / "pairs.csv", "--format", "csv", *options)


def our_ter(pairs: list[Pair]) -> None:
    for start in range(0, len(pairs), BATCH_PAIRS):
        mts, targets = (list(map(prepared, side)) for side in zip(*pairs[start : start + BATCH_PAIRS], strict=True))
        ter_counts(mts, targets, "", Vocabulary())


def their_ter(pairs: list[Pair], edits: list[int]) -> None:
    ter = TER(normalized=True, case_sensitive=True, asian_support=True)
    edits.extend(ter.sentence_score(mt, [target]).num_edits for mt, target in pairs)


def their_chrf_and_bleu(pairs: list[Pair]) -> None:
    for metric in CHRF(), BLEU(effective_order=True):
        for mt, target in pairs:
            metric.sentence_score(mt, [target])


def compare(figures: Figures, name: str, pairs: list[Pair], folder: Path, target: float) -> float:
    edits: list[int] = []
    ter = SAMPLE_STEP * seconds(their_ter, pairs[::SAMPLE_STEP], edits)
    theirs = ter + SAMPLE_STEP * seconds(their_chrf_and_bleu, pairs[::SAMPLE_STEP])
    ours, output = score_command(pairs, folder, "--processes", 1)
    rows = list(csv.DictReader(io.StringIO(output)))[::SAMPLE_STEP]
    wrong = sum(int(row["ter_edits"]) != expected for row, expected in zip(rows, edits, strict=True))
    figures.show(f"{name}: tryandsee score, one core", ours, "s")
    figures.show(f"{name}: times as fast as sacreBLEU", theirs / ours, "x", at_least=target)
    figures.show(f"{name}: TER alone, times as fast", ter / seconds(our_ter, pairs), "x", at_least=20)
    figures.show(f"{name}: sampled edit counts that differ", wrong, at_most=0)
    return ours


def small_input(figures: Figures, pairs: list[Pair], folder: Path) -> None:
    mts, targets = folder / "mt.txt", folder / "target.txt"
    for path, side in zip((mts, targets), zip(*pairs, strict=True), strict=True):
        path.write_text("".join(" ".join(text.split()) + "\n" for text in side), encoding="utf-8")
    options = "-m bleu chrf ter --ter-normalized --ter-case-sensitive --ter-asian-support".split()  # noqa: SIM905
    theirs = min(run(SCRIPTS / "sacrebleu", targets, "-i", mts, *options)[0] for _ in range(3))
    ours = min(score_command(pairs, folder)[0] for _ in range(3))
    name = f"{len(pairs)} pairs, with start-up: times as fast as the sacrebleu command"
    figures.show(name, theirs / ours, "x", at_least=2)


def long_segments(figures: Figures, pairs: list[Pair]) -> None:
    mt, target = (" ".join(side).split()[:1000] for side in zip(*pairs[:200], strict=True))
    for name, words in {
        "post-edited": target,
        "halves swapped": target[500:] + target[:500],
        "shuffled": random.Random(0).sample(target, len(target)),
    }.items():
        taken = seconds(score_pairs, [" ".join(mt)], [" ".join(words)])
        figures.show(f"1,000-word segment, {name}", taken, "s", at_most=1)


def main() -> None:
    own, crossed = real_pairs()
    pairs = own + random.Random(0).sample(crossed, PAIRS - len(own))
    with Figures() as figures, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        one_core = compare(figures, f"{len(pairs):,} pairs", pairs, folder, target=30)
        figures.show("All cores: times as fast as one", one_core / score_command(pairs, folder)[0], "x", at_least=1.3)
        compare(figures, f"{len(own):,} post-edits only", own, folder, target=10)
        small_input(figures, random.Random(0).sample(own, 200), folder)
        long_segments(figures, own)


if __name__ == "__main__":
    main()
