"""The sessions of a TPR-DB study, and their word alignments as .src, .tgt and .atag, or as .st and .tt tables."""

import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from postedit.files import UserFile
from postedit.formats.records import stated_language
from postedit.formats.xml import parse_xml
from reports.process.aligning import number_sentences
from reports.process.logs import Alignment, Detail, Passage, Session, Token
from reports.process.readers.rows import read_rows

SESSION_NAME = re.compile(r"(?P<translator>[^_]+)_(?P<task>[A-Za-z]+)(?P<text>\d+)")
_SCRATCH_TASKS = ("T", "C")
_NUMBERS = re.compile(r"(?<![-\d])[1-9]\d{0,8}")
_LINK_END = re.compile(r"\S+?(?=(?<=\d)[ab]\d|\s|$)")
"""Older files write several with no space between them: b17b18b19."""
_SAME_TEXT = 0.7
DESCRIPTION = ("study", "sl", "tl")


def named_session(file_name: str, passage: Passage, translator: str = "") -> Session:
    """TPR-DB names a session like P01_T3: translator, task and text."""
    name = Path(file_name).stem
    if parts := SESSION_NAME.fullmatch(name):
        passage.task = parts["task"]
        return Session(name=name, translator=parts["translator"], text=parts["text"], passages=[passage])
    return Session(name=name, translator=translator or name, text=name, passages=[passage])


def read_atag(links: UserFile, source: UserFile, target: UserFile) -> Session:
    """A session with an alignment and no log."""
    root = parse_xml(links)
    (sources, source_text), (targets, target_text) = _xml_tokens(source), _xml_tokens(target)
    sides = {"a": sources, "b": targets}
    places = {side: {name: place for place, name in enumerate(tokens)} for side, tokens in sides.items()}
    pairs = set[tuple[int, int]]()
    for link in root.iter("align"):
        ends = _LINK_END.findall(f"{link.get('in', '')} {link.get('out', '')}")
        if missing := [end for end in ends if end[1:] not in places.get(end[0], ())]:
            raise links.error(f"it links {missing[0]}, which its .src and .tgt lack. Use the files of one session.")
        own, other = ([places[side][end[1:]] for end in ends if end[0] == side] for side in sides)
        pairs.update((one, partner) for one in own for partner in other)
    alignment = Alignment(list(sources.values()), list(targets.values()), sorted(pairs))
    session = aligned_session(links.name, alignment, source_text, target_text)
    session.source_lang, session.target_lang = (stated_language(root.get(side)) or "" for side in ("source", "target"))
    return session


def read_token_tables(source: UserFile, target: UserFile) -> Session:
    """A session with an alignment and no log. Only tokens, segments and links are taken, never a measure."""
    sources = [cells for _, cells in read_rows(source, ["stoken", "ttid"], ["stseg", "pos", *DESCRIPTION])]
    targets = [cells for _, cells in read_rows(target, ["ttoken", "stid"], ["ttseg", "pos"])]
    pairs = {(place, number - 1) for place, cells in enumerate(sources) for number in numbers(cells[1])}
    if not sources or any(partner >= len(targets) for _, partner in pairs):
        raise source.error(f"its tokens do not go with those of {target.name}. Use the tables of one session.")
    alignment = Alignment(_table_tokens(sources), _table_tokens(targets), sorted(pairs))
    texts = (" ".join(cells[0] for cells in side) for side in (sources, targets))
    return described(aligned_session(source.name, alignment, *texts), *sources[0][-len(DESCRIPTION) :])


def place_tokens(tokens: Sequence[Token], spelt: str, text: str) -> bool:
    """Move the tokens from the text that they spell to the log's own. False if that is another text."""
    if spelt == text[: len(spelt)] and not text[len(spelt) :].strip():
        return True
    places = [len(text)] * (len(spelt) + 1)
    same = 0
    for step in Levenshtein.opcodes(spelt, text, score_hint=64):
        length = step.src_end - step.src_start
        places[step.src_start : step.src_end] = [min(step.dest_start + n, step.dest_end) for n in range(length)]
        if step.tag == "equal":
            same += length
    for token in tokens:
        token.start = places[token.start]
    return same >= _SAME_TEXT * len(text.strip())


def aligned_session(file_name: str, alignment: Alignment, source: str = "", final: str = "") -> Session:
    for tokens, text in ((alignment.source, source), (alignment.target, final)):
        if not all(token.sentence for token in tokens):
            number_sentences(tokens, text)
    passage = Passage(source=source, final=final, visits=[], detail=Detail.NONE, whole_text=True, alignment=alignment)
    session = named_session(file_name, passage)
    passage.engine = "MT" if passage.task and passage.task not in _SCRATCH_TASKS else None
    return session


def described(session: Session, study: str, source_lang: str, target_lang: str) -> Session:
    """With what a table's row says of it."""
    session.study = study.strip() or session.study
    session.source_lang = stated_language(source_lang) or session.source_lang
    session.target_lang = stated_language(target_lang) or session.target_lang
    return session


def _xml_tokens(file: UserFile) -> tuple[dict[str, Token], str]:
    """By id, and the text that they spell."""
    tokens, parts, end = {}, [], 0
    for word in parse_xml(file).iter("W"):
        text, space = word.text or "", word.get("space", "")
        sentence = first_number(word.get("segId", ""))
        tokens[word.get("id", "")] = Token(text, end + len(space), sentence, word.get("pos", ""))
        parts += [space, text]
        end += len(space) + len(text)
    if not tokens:
        raise file.error("it holds no words (<W> elements).")
    return tokens, "".join(parts)


def _table_tokens(rows: Sequence[Sequence[str]]) -> list[Token]:
    starts = accumulate((len(word) + 1 for word, *_ in rows), initial=0)
    return [
        Token(word, start, first_number(sentence), tag.strip("- "))
        for (word, _, sentence, tag, *_), start in zip(rows, starts, strict=False)
    ]


def first_number(cell: str) -> int:
    return int(found[0]) if (found := _NUMBERS.search(cell)) else 0


def numbers(cell: str) -> list[int]:
    """`5+6` lists two. `---`, 0 and -1 list none."""
    return list(map(int, _NUMBERS.findall(cell)))
