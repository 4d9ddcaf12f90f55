"""Picks the sentences of a shortlist from a memory, each with the context that engines may be given."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from msgspec import Struct

from assist.context import ContextBuilder, wording
from assist.glossary_files import language_columns
from assist.memory import TEMPORARY_FILE, Memory, Pair
from assist.messages import FoundTerm, Term
from postedit.context import Ingredients, Passage
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.tmx import read_tmx
from postedit.languages import same_language
from postedit.tables import in_languages, read_tables
from postedit.tags import coded
from postedit.words import count_words, has_letters, has_prose

_LONGEST_CHARACTERS = 2000
"""A longer unit is a page, and would outweigh a hundred sentences."""


class Sentence(Struct, frozen=True):
    passage: Passage
    """With all the context that any of the engines asks for."""
    reference: str
    words: int
    terms: list[FoundTerm]


class Sample(Struct, frozen=True):
    source_lang: str
    target_lang: str
    units: int
    """In the whole memory."""
    sentences: list[Sentence]

    @property
    def sources(self) -> list[str]:
        return [sentence.passage.source for sentence in self.sentences]

    @property
    def words(self) -> int:
        return sum(sentence.words for sentence in self.sentences)


def read_references(file: UserFile, source_lang: str, target_lang: str) -> list[Pair]:
    """The sources and translations of a TMX or a table, in order. A table's `reference` goes before its `target`."""
    if file.suffix in (".tmx", ".xml"):
        return read_tmx(file, source_lang, target_lang)
    tables = read_tables(file, ["source", "reference|target"], partial(language_columns, source_lang, target_lang))
    pairs = list[Pair]()
    for table in in_languages(tables.found, source_lang, target_lang):
        column = "reference" if any(map(str.strip, table.texts("reference"))) else "target"
        pairs += zip(table.texts("source"), table.texts(column), strict=True)
    translated = [(coded(source), coded(target)) for source, target in pairs if source.strip() and target.strip()]
    if not translated:
        raise file.error("no row has both a source and a translation.")
    return list(dict.fromkeys(translated))


def sample_of(
    pairs: Sequence[Pair],
    source_lang: str,
    target_lang: str,
    size: int,
    wanted: Ingredients,
    terms: Sequence[Term] = (),
    *,
    instructions: str = "",
    owner: str = "",
) -> Sample:
    """Up to `size` different sentences. The rest of the memory gives each its matches and neighbours."""
    picked = list(islice(_shuffled(pairs, translates=not same_language(source_lang, target_lang)), size))
    if not picked:
        raise InputError("The memory has no translated sentence to compare the engines with.")
    memory = Memory(pairs, TEMPORARY_FILE) if wanted.matches else None
    builder = ContextBuilder(terms, memory, source_lang, target_lang, instructions=instructions, owner=owner)
    sources = list(dict.fromkeys(source for source, _ in pairs))
    places, near = {source: place for place, source in enumerate(sources)}, wanted.neighbours

    def sentence(source: str, reference: str) -> Sentence:
        place = places[source]
        before, after = sources[max(place - near, 0) : place], sources[place + 1 : place + 1 + near]
        context = builder.context(source, wanted, before=before, after=after, translation=reference)
        return Sentence(Passage(source, context), reference, count_words(source), builder.glossary.find(source))

    return Sample(source_lang, target_lang, len(pairs), [sentence(*pair) for pair in picked])


def _shuffled(pairs: Sequence[Pair], translates: bool) -> Iterator[Pair]:
    """One usable pair for each wording of a source, in an order that its text alone decides.

    So a larger sample, or one from a memory that has grown, holds the sentences that have been paid for already.
    """
    by_wording = defaultdict[bytes, list[Pair]](list)
    for pair in pairs:
        by_wording[_hash(wording(pair[0]))].append(pair)
    for _, duplicates in sorted(by_wording.items()):
        # Not the last one: where a table has a post-edit for each engine, that would always be the same engine's.
        if usable := [pair for pair in duplicates if _is_usable(*pair, translates)]:
            yield min(usable, key=lambda pair: _hash("\0".join(pair)))


def _is_usable(source: str, target: str, translates: bool) -> bool:
    return (
        max(len(source), len(target)) <= _LONGEST_CHARACTERS
        and all(has_prose(text) and has_letters(text) and "\0" not in text for text in (source, target))
        and not (translates and wording(source) == wording(target))
    )


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()
