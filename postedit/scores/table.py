"""Scores a user's table of MT and post-edits."""

from collections import defaultdict
from dataclasses import dataclass

from postedit.events import MAX_TEXT_CHARS
from postedit.files import UserFile
from postedit.languages import language_tag
from postedit.scores.batch import Scores, score_pairs, signature
from postedit.tables import Table, read_table


@dataclass(frozen=True)
class Total:
    source_lang: str | None
    target_lang: str | None
    engine: str | None
    segments: int
    ter_edits: int
    ter_words: int
    edit_distance: float
    """The mean of the segments' distances."""
    hter: float
    chrf: float
    bleu: float


@dataclass(frozen=True)
class ScoredTable:
    table: Table
    source_langs: list[str]
    target_langs: list[str]
    scores: Scores
    tokenize: str

    def columns(self) -> dict[str, list[float] | list[int]]:
        return {"row": self.table.row_numbers} | {
            name: getattr(self.scores, name).tolist()
            for name in ("edit_distance", "ter_edits", "ter_words", "chrf", "bleu")
        }

    def signatures(self) -> list[str]:
        return list(dict.fromkeys(signature(tag, self.tokenize) for tag in dict.fromkeys(self.target_langs)))

    def totals(self) -> list[Total]:
        """By language pair and engine. Rows with a blank side were not post-edited, and count in none."""
        groups = defaultdict(list)
        keys = zip(self.source_langs, self.target_langs, self.table.names("engine"), strict=True)
        for row, (key, mt, target) in enumerate(zip(keys, *map(self.table.texts, ("mt", "target")), strict=True)):
            if mt.strip() and target.strip():
                groups[key].append(row)
        return [_total(key, self.scores[rows]) for key, rows in sorted(groups.items())]


def score_table(file: UserFile, default_language: str = "", processes: int = 1, tokenize: str = "") -> ScoredTable:
    table = read_table(file, ["mt", "target"])
    mts, targets = bounded_texts(table, "mt"), bounded_texts(table, "target")
    source_langs = table.languages("source_lang")
    target_langs = table.languages("target_lang", default_language and language_tag(default_language))
    scores = score_pairs(mts, targets, target_langs, processes=processes, tokenize=tokenize)
    return ScoredTable(table, source_langs, target_langs, scores, tokenize)


def bounded_texts(table: Table, column: str) -> list[str]:
    texts = table.texts(column)
    if len(longest := max(texts, key=len)) > MAX_TEXT_CHARS:
        raise table.error(
            texts.index(longest), f"{column} has over {MAX_TEXT_CHARS:,} characters. Split it into segments."
        )
    return texts


def _total(key: tuple[str, ...], scores: Scores) -> Total:
    source_lang, target_lang, engine = key
    return Total(
        source_lang or None,
        target_lang or None,
        engine or None,
        len(scores),
        int(scores.ter_edits.sum()),
        int(scores.ter_words.sum()),
        float(scores.edit_distance.mean()),
        *map(float, scores.corpus()),
    )
