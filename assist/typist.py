"""Measures prediction and options by typing known translations, each learned from only once it is done."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

from assist.agreement import consensus
from assist.experience import Experience
from assist.lattice import Lattice
from assist.lexicon import Lexicon
from assist.options import Options
from assist.prediction import Predictor
from assist.tokens import MAX_TEXT_CHARS, MAX_TEXT_TOKENS, fold, folded_words, is_short, tokens
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.languages import language_tag
from postedit.tables import read_table


class Task(NamedTuple):
    languages: tuple[str, ...]
    source: str
    reference: str
    outputs: dict[str, str]


class Result(NamedTuple):
    segments: int
    words: int
    word_accuracy: float
    best_engine: str
    best_engine_word_accuracy: float
    keystroke_ratio: float
    option_coverage: float | None
    best_engine_coverage: float | None


def read_tasks(file: UserFile) -> list[Task]:
    """The segments that have a reference and some engine's output, in the table's order."""
    table = read_table(file, ["engine", "mt", "reference", "segment|source"])
    languages = zip(*(table.names(column) for column in ("source_lang", "target_lang")), strict=True)
    places = zip(*(table.names(column) for column in ("project", "document", "segment")), strict=True)
    texts = (
        [normalize("NFC", cell.strip()) for cell in table.texts(column)] for column in ("source", "reference", "mt")
    )
    tasks: dict[tuple[object, ...], Task] = {}
    rows = zip(languages, places, table.names("engine"), *texts, strict=True)
    for index, (spellings, place, engine, source, reference, mt) in enumerate(rows):
        if not (engine and mt and reference):
            continue
        if not is_short(source, reference, mt):
            raise table.error(
                index, f"a text has over {MAX_TEXT_TOKENS} words or {MAX_TEXT_CHARS} characters. Split it."
            )
        pair = tuple(language_tag(spelling) for spelling in spellings if spelling)
        # Rows that differ only in punctuation or case are one segment, whose reference must not be typed twice.
        wording = tuple(folded_words(normalize("NFKC", source or reference)))
        task = tasks.setdefault((pair, place, wording), Task(pair, source, reference, {}))
        task.outputs.setdefault(engine, mt)
    if not tasks:
        raise InputError(f"{table.name}: no row has an engine, its mt and a reference.")
    return list(tasks.values())


def measure(tasks: Iterable[Task], *, learn: bool = True) -> Result:
    teachers = defaultdict[tuple[str, ...], tuple[Experience, Lexicon]](lambda: (Experience(), Lexicon()))
    total = Counter[str]()
    alone: list[tuple[dict[str, int], int]] = []
    covered: list[tuple[dict[str, int], int]] = []
    for languages, source, reference, by_engine in tasks:
        experience, lexicon = teachers[languages]
        outputs, typed = sorted(by_engine.values()), tokens(reference)
        predictor, usual = Predictor(outputs, experience), consensus(outputs)
        right = sum(predictor.next_word(typed[:place]) == word for place, word in enumerate(typed))
        total.update(right=right, words=len(typed), keys=_keystrokes(predictor, reference), chars=len(reference))
        # An engine that skipped the segment is credited with the consensus, so that all are judged on the same words.
        stand_in = list(by_engine.values()).index(usual)
        hits = _hits_alone(list(by_engine.values()), typed)
        alone.append((dict(zip(by_engine, hits, strict=True)), hits[stand_in]))
        if source:
            wanted, columns = folded_words(reference), Options(source, predictor, lexicon).columns
            offered = " ".join(option.text for column in columns for option in column.options)
            total.update(wanted=len(wanted), offered=_found(wanted, offered))
            covered.append(({engine: _found(wanted, mt) for engine, mt in by_engine.items()}, _found(wanted, usual)))
        if learn:
            experience.learn(reference, usual)
            lexicon.add(source, reference)
    hits_alone, best_engine = _best(alone)
    return Result(
        segments=len(alone),
        words=total["words"],
        word_accuracy=total["right"] / total["words"],
        best_engine=best_engine,
        best_engine_word_accuracy=hits_alone / total["words"],
        keystroke_ratio=total["keys"] / total["chars"],
        option_coverage=total["offered"] / total["wanted"] if total["wanted"] else None,
        best_engine_coverage=_best(covered)[0] / total["wanted"] if total["wanted"] else None,
    )


def _keystrokes(predictor: Predictor, reference: str) -> int:
    """Tab when the whole suggestion is right, and otherwise the next character."""
    keys = typed = 0
    while typed < len(reference):
        suggestion = predictor.complete(reference[:typed])
        typed += len(suggestion) if suggestion and reference.startswith(suggestion, typed) else 1
        keys += 1
    return keys


def _hits_alone(outputs: list[str], typed: list[str]) -> list[int]:
    """The words that each output predicts by itself: the one after its best match to the prefix."""
    lattice, hits = Lattice(outputs, outputs[0]), [0] * len(outputs)
    paths, costs = [tokens(output) for output in outputs], lattice.start()
    for word in typed:
        for row, place in enumerate(lattice.best_places(costs[0])):
            if paths[row][place : place + 1] == [word]:
                hits[row] += 1
        costs = lattice.advance(costs, fold(word))
    return hits


def _found(wanted: list[str], text: str) -> int:
    return sum(map(set(folded_words(text)).__contains__, wanted))


def _best(segments: list[tuple[dict[str, int], int]]) -> tuple[int, str]:
    engines = {engine for counts, _ in segments for engine in counts}
    return max((sum(counts.get(engine, usual) for counts, usual in segments), engine) for engine in engines)
