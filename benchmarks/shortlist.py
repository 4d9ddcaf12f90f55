"""Whether a shortlist keeps the engines that post-editors found best, and what it saves the race.

python -m benchmarks.shortlist [keeping] [seeded] [--runs N]
"""

import argparse
import runpy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from benchmarks.figures import SHARED, Figures
from benchmarks.race import BASELINE, ENGINES_ONLY, TABLES, allowed
from broker.simulation import Summary, run, summarise
from broker.simulation.recorded import TableWorld
from broker.spec import EngineSpec
from postedit.context import Ingredients
from postedit.files import UserFile
from postedit.observations import Observation
from reports.inputs.tables import read_observations
from reports.shortlist.asking import Asking
from reports.shortlist.findings import Shortlist
from reports.shortlist.ranking import shortlist_of
from reports.shortlist.sampling import read_references, sample_of

Work = Sequence[Observation]
REFERENCES = {**TABLES, "zouhar_en_cs": SHARED / "data" / "zouhar2021" / "segments.csv.gz"}


def study(name: str) -> tuple[Work, Mapping[str, str]]:
    """The post-edits, and an independent translation of each source."""
    work = read_observations(UserFile.open(TABLES[name]))
    references = dict(read_references(UserFile.open(REFERENCES[name]), work[0].source_lang, work[0].target_lang))
    return work, references


def shortlisted(work: Work, references: Mapping[str, str]) -> Shortlist:
    pairs = list({row.source: references[row.source] for row in work if row.source in references}.items())
    sample = sample_of(pairs, work[0].source_lang, work[0].target_lang, 1000, Ingredients())
    asking = Asking(sample, [EngineSpec.parse(f"{engine}=file") for engine in distances(work)])
    for spec in asking.specs:
        asking.supply(spec, {row.source: row.mt for row in work if row.engine == spec.name})
    return shortlist_of(asking)


def distances(work: Work) -> dict[str, list[float]]:
    found = defaultdict[str, list[float]](list)
    for row in work:
        found[row.engine or ""].append(row.edit_distance or 0)
    return dict(sorted(found.items()))


def kept(shortlist: Shortlist) -> list[str]:
    return [row.engine for row in shortlist.engines if row.keep]


def keeping(figures: Figures) -> None:
    for name in TABLES:
        work, references = study(name)
        truth = {engine: float(np.mean(own)) for engine, own in distances(work).items()}
        best_first, whole = sorted(truth, key=truth.__getitem__), kept(shortlisted(work, references))
        figures.show(f"{name}: dropped, of {len(truth)}", len(truth) - len(whole), at_least=4 * (name == "iwslt_en_de"))
        figures.show(f"{name}: kept, of the best three", len({*best_first[:3]} & {*whole}), at_least=3)

        pairs = list(combinations(best_first, 2))
        duels = (shortlisted([row for row in work if row.engine in pair], references) for pair in pairs)
        lost = sum(pair[0] not in kept(duel) for pair, duel in zip(pairs, duels, strict=True))
        figures.show(f"{name}: of {len(pairs)} pairs of engines, those whose better one is dropped", lost)

        rng, sources = np.random.default_rng(0), sorted(references)
        for size in (size for size in (50, 200) if size < len(sources)):
            samples = (
                {sources[at]: references[sources[at]] for at in rng.permutation(len(sources))[:size]} for _ in range(20)
            )
            lists = [kept(shortlisted(work, sample)) for sample in samples]
            label = f"{name}: 20 samples of {size} (dropping {len(truth) - np.mean(list(map(len, lists))):.1f})"
            figures.show(
                f"{label}, those that drop the best", sum(best_first[0] not in own for own in lists), at_most=1
            )

        memories = ({row.source: row.target for row in work if row.engine == engine} for engine in truth)
        lost = sum(best_first[0] not in kept(shortlisted(work, memory)) for memory in memories)
        figures.show(f"{name}: of {len(truth)} memories post-edited from one engine, those that drop the best", lost)


def seeded(figures: Figures, runs: int) -> None:
    """Each half of a table is raced with the shortlist of the other, so the two share no sentence."""
    even_split = runpy.run_path(str(BASELINE))["one_trial"]

    def baseline(work: Work) -> float:
        table, rng = np.array(list(distances(work).values())).T, np.random.default_rng(0)
        return float(np.mean([even_split(table, rng, 5000, 0.02)[0] for _ in range(runs)]))

    def raced(work: Work, expected: Mapping[str, float] | None) -> Summary:
        world = TableWorld(work, ENGINES_ONLY)
        trials = (run(world, ENGINES_ONLY, np.random.default_rng(seed), 100_000, expected) for seed in range(runs))
        return summarise(world, trials)

    def show(label: str, theirs: float, summaries: Sequence[Summary], at_least: float | None = None) -> None:
        ours, wrong = np.mean([(summary.mean_segments, summary.wrong_rate) for summary in summaries], 0)
        figures.show(f"{label}: {ours:,.0f} segments against {theirs:,.0f}", theirs / ours, "times", at_least=at_least)
        figures.show(f"{label}: wrong verdicts", wrong, at_most=allowed(runs))

    for name in TABLES:
        work, references = study(name)
        shortlist, theirs, target = shortlisted(work, references), baseline(work), 6 if name == "iwslt_en_de" else None
        expected = shortlist.expected()
        show(f"{name}, all engines, seeded", theirs, [raced(work, expected)], target)
        show(
            f"{name}, the kept engines, seeded",
            theirs,
            [raced([row for row in work if row.engine in kept(shortlist)], expected)],
        )
        show(
            f"{name}, all engines, seeded upside down", theirs, [raced(work, {e: -gap for e, gap in expected.items()})]
        )
        if target:
            half = set(sorted(references)[::2])
            halves = [[row for row in work if (row.source in half) is side] for side in (True, False)]
            theirs = float(np.mean(list(map(baseline, halves))))
            show(f"{name}, halves, not seeded", theirs, [raced(own, None) for own in halves])
            crossed = zip(halves, reversed(halves), strict=True)
            summaries = [raced(own, shortlisted(other, references).expected()) for own, other in crossed]
            show(f"{name}, halves, each seeded by the other", theirs, summaries, target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["keeping", "seeded"])
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    with Figures() as figures:
        if "keeping" in arguments.parts:
            keeping(figures)
        if "seeded" in arguments.parts:
            seeded(figures, arguments.runs)
