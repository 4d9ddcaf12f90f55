"""TPR-DB's .kd tables. They name the target word of each key, so their sessions need no MT to be measured."""

from collections.abc import Iterable

from postedit.files import UserFile
from reports.process.logs import UNKNOWN, Alignment, Change, Detail, Session, Token, Visit, whole_number
from reports.process.readers import tprdb
from reports.process.readers.rows import read_rows

_MOST_UNTYPED_TOKENS = 200_000
# Later tables leave out a quotation mark, and those of 2013 escape it for R.
_SPELLINGS = {"": UNKNOWN, '\\"': '"', "\\'": "'"}


def read(file: UserFile, aligned: Session | None) -> Session:
    changes: list[Change] = []
    words: list[int] = []
    places: dict[tuple[str, str, str], int] = {}
    description: list[str] = []
    last_ms = 0
    for row, (time, kind, cursor, text, sources, target, sentence, strokes, *description) in read_rows(  # noqa: B007
        file, ["time", "type", "cursor", "char"], ["stid", "ttid", "ttseg", "strokes", *tprdb.DESCRIPTION]
    ):
        try:
            ms, position = whole_number(time.removesuffix(".0")), whole_number(cursor.removesuffix(".0"))
        except ValueError:
            raise file.error(
                f"row {row}: Time “{time[:20]}” and Cursor “{cursor[:20]}” must be whole numbers."
            ) from None
        if ms < last_ms:
            raise file.error(f"row {row}: the time runs backwards. Give one session a file, in order of time.")
        last_ms, text, verb = ms, _SPELLINGS.get(text, text), kind.rstrip()[-3:].lower()
        if verb == "ins":
            changes.append(Change(ms, position, "", text))
        elif verb == "del":
            # Tables that count strokes place a deleted selection at its last character.
            changes.append(Change(ms, max(0, position - len(text) + 1) if strokes else position, text))
        else:
            raise file.error(f"row {row}: the Type “{kind[:20]}” is neither an insertion nor a deletion.")
        if (word := (sources, target, sentence)) not in places:
            places[word] = tprdb.first_number(target) - 1
        words.append(places[word])
    if not changes and not aligned:
        raise file.error("the table has a header but no rows.")
    session = aligned or tprdb.aligned_session(file.name, _numbered_alignment(file, places, len(changes)))
    if not changes:  # as for a reference translation
        return session
    passage = session.passages[0]
    # TPR-DB gives what was deleted after the last word a number of its own.
    last = len(passage.alignment.target if passage.alignment else ()) - 1
    if max(words) > last + 1:
        raise file.error("it names words that its alignment lacks. Use the files of one session.")
    passage.edited_words, passage.detail = [min(word, last) for word in words], Detail.KEYSTROKES
    passage.visits = [Visit(last_ms, None if passage.engine else "", passage.final if aligned else None, changes)]
    return tprdb.described(session, *description)


def _numbered_alignment(file: UserFile, words: Iterable[tuple[str, str, str]], keys: int) -> Alignment:
    """From the keys' STid, TTid and TTseg."""
    source: list[Token] = []
    target: list[Token] = []
    pairs = set[tuple[int, int]]()
    for source_cell, target_cell, sentence in words:
        sources, targets = tprdb.numbers(source_cell), tprdb.numbers(target_cell)
        for tokens, named in ((source, sources), (target, targets)):
            for number in named:
                if number > _MOST_UNTYPED_TOKENS + keys:
                    raise file.error("its STid or TTid are too large to number the words of one text.")
                while len(tokens) < number:
                    tokens.append(Token("", 0, 1))
                tokens[number - 1].sentence = tprdb.first_number(sentence) or 1
        pairs.update((one - 1, other - 1) for one in sources for other in targets)
    return Alignment(source, target, sorted(pairs), "numbers")
