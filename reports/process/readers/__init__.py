"""Reads logs of any kind, and finds the word alignments that lie beside them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.xml import root_name
from reports.process.logs import Session
from reports.process.readers import casmacat, key_tables, pet, qualitivity, tprdb, translog
from reports.process.readers.rows import header_of

_PRODUCT_SUFFIXES = (".atag", ".src", ".tgt", ".st", ".tt")
_STUDY_FOLDERS = ("alignment", "alignments", "tables")
_LOG_FOLDERS = ("logs", "translog-ii", "events")
_THREADS = 2
"""Parsing takes about half of the time, and only it runs beside other threads."""


class _Folders:
    """The alignment files of a study, which lie with its logs or in a folder beside theirs, or are given."""

    def __init__(self, folder: Path, given: Sequence[Path]) -> None:
        self.study = (folder.parent if folder.name.lower() in (*_STUDY_FOLDERS, *_LOG_FOLDERS) else folder).name
        self.paths: dict[tuple[str, str], Path] = {}
        near = [path for place in (folder, folder.parent) for path in _listed(place)]
        places = [folder, *(path for path in near if path.name.lower() in _STUDY_FOLDERS)]
        for path in chain(*map(_listed, places), given):
            if (parts := _parts(path))[1] in _PRODUCT_SUFFIXES:
                self.paths.setdefault(parts, path)

    def aligned(self, name: str) -> Session | None:
        def files(*suffixes: str) -> list[UserFile]:
            found = [self.paths.get((name, suffix)) for suffix in suffixes]
            return [UserFile.open(path) for path in found if path] if all(found) else []

        if found := files(".atag", ".src", ".tgt"):
            session = tprdb.read_atag(*found)
        elif (found := files(".st", ".tt")) and "ttid" in header_of(found[0]):  # those of 2013 hold no links
            session = tprdb.read_token_tables(*found)
        else:
            return None
        session.study = session.study or self.study
        return session

    def alike(self, names: set[str]) -> list[str]:
        """The other sessions whose names end in the same numbers."""
        texts = set(map(_text_number, names)) - {None}
        return sorted({name for name, _ in self.paths if _text_number(name) in texts} - names)


def read_logs(paths: Sequence[Path], *, alone: bool = False) -> tuple[list[Session], list[Session]]:
    """The sessions, and unless `alone`, the study's other aligned translations of the same texts."""
    paths = list(dict.fromkeys(path.absolute() for path in paths))
    products = {path: _parts(path) for path in paths if _parts(path)[1] in _PRODUCT_SUFFIXES}
    logs = [path for path in paths if path not in products]
    logged = {_parts(path)[0] for path in logs}
    logs += {(path.parent, name): path for path, (name, _) in products.items() if name not in logged}.values()
    given = defaultdict[Path, set[str]](set)
    for path in logs:
        given[path.parent].add(_parts(path)[0])
    studies = {folder: _Folders(folder, list(products)) for folder in given}
    with ThreadPoolExecutor(_THREADS) as pool:
        sessions = list(chain.from_iterable(pool.map(_read, logs, (studies[path.parent] for path in logs))))
    _refuse_repeats(sessions)
    others: dict[tuple[str, str], Session] = {}
    for folder, study in () if alone else studies.items():
        others |= {
            (other.study, other.name): other for other in filter(None, map(study.aligned, study.alike(given[folder])))
        }
    for session in sessions:
        others.pop((session.study, session.name), None)
    return sessions, list(others.values())


def _read(path: Path, study: _Folders) -> list[Session]:
    name, suffix = _parts(path)
    if suffix in _PRODUCT_SUFFIXES:
        if aligned := study.aligned(name):
            return [aligned]
        raise InputError(
            f"{path.name}: an alignment needs its .src, .tgt and .atag, or its .st and .tt, in one folder."
        )
    file = UserFile.open(path)
    if b"<" not in file.data[:1000].lstrip()[:8]:
        return [key_tables.read(file, study.aligned(name))]
    match root_name(file):
        case "LogFile" if casmacat.is_segmented(file):
            return [casmacat.read(file)]
        case "LogFile":
            return [_with_alignment(translog.read(file), study.aligned(name), file)]
        case "job":
            return [pet.read(file)]
        case "QualitivityProfessional":
            return qualitivity.read(file)
    raise file.error("this is no log of Translog-II, CASMACAT, PET or Qualitivity, and no .kd table.")


def _with_alignment(session: Session, aligned: Session | None, file: UserFile) -> Session:
    if aligned:
        passage, product = session.passages[0], aligned.passages[0]
        passage.alignment = product.alignment
        passage.source = passage.source or product.source
        if passage.alignment and not (
            tprdb.place_tokens(passage.alignment.source, product.source, passage.source)
            and tprdb.place_tokens(passage.alignment.target, product.final, passage.final)
        ):
            raise file.error("the alignment of this name is of another text. Use the files of one session.")
        session.study = aligned.study
        session.source_lang = aligned.source_lang or session.source_lang
        session.target_lang = aligned.target_lang or session.target_lang
    return session


def _refuse_repeats(sessions: Sequence[Session]) -> None:
    """Refuse a session that two files hold: it would count twice in every entropy."""
    seen = set()
    for session in sessions:
        if session.passages[0].alignment and (session.study, session.name) in seen:
            raise InputError(f"{session.name}: two of the files hold this session. Give only one of them.")
        seen.add((session.study, session.name))


def _text_number(name: str) -> str | None:
    parts = tprdb.SESSION_NAME.fullmatch(name)
    return parts["text"] if parts else None


def _parts(path: Path) -> tuple[str, str]:
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return plain.stem, plain.suffix.lower()


def _listed(folder: Path) -> Iterator[Path]:
    try:
        yield from sorted(folder.iterdir(), key=str)
    except OSError:
        return
