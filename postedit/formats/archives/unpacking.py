"""Sorts what an upload's archives hold into job files, memories, logs and the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats import NoSegments, is_bilingual, is_job_format, read_records
from postedit.formats.archives.archive import Archive, Entry, is_archive
from postedit.formats.archives.trados import PROJECT_SUFFIX, RESOURCE_SUFFIXES, RETURN_SUFFIX
from postedit.formats.kinds import xml_root
from postedit.formats.logs import log_kind
from postedit.formats.records import Records, stated_language
from postedit.languages import language_name, likeliest_locale, same_locale
from postedit.zips import SIGNATURE, Allowance, opened

Purpose = Literal["job", "return", "study"]
"""A job may be in any format. Returns and studies are of XLIFF and PO files, with their logs."""

_MAYBE_DATA = ".csv", ".tsv", ".xlsx", ".json", ".xml"
"""These hold glossaries, prices and settings as often as jobs, so one that is no job does not stop the rest."""
_OFFICE = ".docx", ".docm", ".dotx", ".xlsx"
_MOST_NAMED = 50


class Contents:
    """Of one uploaded archive."""

    def __init__(self, archive: Archive, purpose: Purpose, allowance: Allowance) -> None:
        self.archive, self._purpose = archive, purpose
        self.jobs: list[tuple[Entry, Records]] = []
        self.memories: list[Entry] = []
        self.logs: list[UserFile] = []
        self._left: list[Entry] = []
        self._causes: list[str] = []
        entries = list(archive.entries())
        for holder in dict.fromkeys([archive, *(entry.holder for entry in entries)]):
            _check_direction(holder, purpose)
        for entry in entries:
            self._sort(entry, allowance)
        self._leave_sources()
        if not (self.jobs or self.logs):
            raise self._nothing_to_take()

    @property
    def languages(self) -> list[str]:
        """The target languages that its files state."""
        return list(dict.fromkeys(job.target_lang for _, job in self.jobs if job.target_lang))

    def files(self, targets: Sequence[str]) -> list[UserFile]:
        """Its logs, and its job files for these target languages, or for all if none is given."""
        wanted = self._chosen(targets)
        return [entry.file for entry, job in self.jobs if job.target_lang in (None, "", *wanted)] + self.logs

    def notes(self, targets: Sequence[str]) -> Iterator[str]:
        """What is not taken."""
        name, taking_job = self.archive.file.name, self._purpose == "job"
        if unwanted := [tag for tag in self.languages if tag not in self._chosen(targets)]:
            yield f"{name}: its files for {_in_words(unwanted)} were left out."
        resources = [entry for entry in self._left if taking_job and entry.file.suffix in RESOURCE_SUFFIXES]
        if resources:
            yield (
                f"{name}: Trados's own memories and termbases cannot be read: {_listed(resources)}. "
                "Export them as TMX or TBX, and add those."
            )
        if rest := [entry for entry in self._left if not (resources and entry.file.suffix in RESOURCE_SUFFIXES)]:
            yield f"{name}: {'not translated, and kept as they are' if taking_job else 'not read'}: {_listed(rest)}."
        yield from self._causes[:_MOST_NAMED]

    def _sort(self, entry: Entry, allowance: Allowance) -> None:
        file, taking_job = entry.file, self._purpose == "job"
        if file.suffix == ".tmx" or (file.suffix == ".xml" and xml_root(file) == "tmx"):
            (self.memories if taking_job else self._left).append(entry)
        elif entry.role == "reference" or not file.data.strip():
            self._left.append(entry)
        elif not taking_job and log_kind(file):
            _charge_parts(file, allowance)
            self.logs.append(file)
        elif is_job_format(file) and (taking_job or is_bilingual(file)):
            _charge_parts(file, allowance)
            self._read(entry)
        else:
            self._left.append(entry)

    def _read(self, entry: Entry) -> None:
        try:
            job = read_records(entry.file)
        except NoSegments:
            self._left.append(entry)
        except InputError as refusal:
            if entry.file.suffix not in _MAYBE_DATA or xml_root(entry.file) in ("xliff", "resources"):
                raise
            self._left.append(entry)
            self._causes.append(str(refusal))
        else:
            self.jobs.append((entry, job._replace(target_lang=job.target_lang or stated_language(entry.language))))

    def _leave_sources(self) -> None:
        """Leave what other members were made from."""
        sources = {entry.path for entry in (*_originals(self.jobs), *_templates(self.jobs))}
        self._left += [entry for entry, _ in self.jobs if entry.path in sources and not entry.holder.trados]
        self.jobs = [(entry, job) for entry, job in self.jobs if entry.path not in sources]

    def _chosen(self, targets: Sequence[str]) -> list[str]:
        """An archive in one language is judged as its files would be by themselves."""
        held = self.languages
        if not targets or len(set(map(likeliest_locale, held))) < 2:
            return held
        chosen = []
        for target in targets:
            fitting = [tag for tag in held if same_locale(tag, target)]
            if len(set(map(likeliest_locale, fitting))) > 1:
                if target not in held:
                    raise self.archive.file.error(f"{target} could be {' or '.join(fitting)} in it. Say which.")
                fitting = [target]
            chosen += fitting
        if not chosen:
            raise self.archive.file.error(f"it is for {_in_words(held)}, and has nothing for {_in_words(targets)}.")
        return chosen

    def _nothing_to_take(self) -> InputError:
        held = f" It holds {_listed(entries)}." if (entries := self._left + self.memories) else ""
        if self._purpose != "job":
            return self.archive.file.error(f"there is no XLIFF or PO file in it, and no log of times.{held}")
        if self.archive.trados:
            return self.archive.file.error(f"it has no SDLXLIFF file to translate. Prepare the files in Trados.{held}")
        return self.archive.file.error(" ".join([f"there is nothing to translate in it.{held}", *self._causes[:3]]))


@dataclass(frozen=True)
class Unpacked:
    parts: Sequence[UserFile | Contents]
    """In the order of the upload."""

    @property
    def archives(self) -> list[Contents]:
        return [part for part in self.parts if isinstance(part, Contents)]

    def files(self, targets: Sequence[str] = ()) -> list[UserFile]:
        """Loose files, and those of the archives that are for these target languages."""
        return [file for part in self.parts for file in (part.files(targets) if isinstance(part, Contents) else [part])]

    def read(self, files: Iterable[UserFile]) -> list[tuple[UserFile, Records]]:
        """Each of these job files with its segments. Those in archives have been read already."""
        known = {entry.file.name: job for contents in self.archives for entry, job in contents.jobs}
        return [(file, known.get(file.name) or read_records(file)) for file in files]

    def notes(self, targets: Sequence[str] = ()) -> list[str]:
        return [note for contents in self.archives for note in contents.notes(targets)]


def unpack(files: Iterable[UserFile], purpose: Purpose) -> Unpacked:
    """Open the archives among these files. One allowance serves them all, and one fault refuses them all."""
    allowance, parts = Allowance(), list[UserFile | Contents]()
    for file in files:
        if is_archive(file):
            archive = Archive(file, allowance)
            is_report = purpose != "job" and len(archive.members) == 1 and log_kind(file)
            parts.append(file if is_report else Contents(archive, purpose, allowance))
        else:
            if purpose == "job":  # loose logs and tables are read one at a time, and let go
                _charge_parts(file, allowance)
            parts.append(file)
    unpacked = Unpacked(parts)
    if purpose == "job":
        names = Counter(entry.file.name for contents in unpacked.archives for entry, _ in contents.jobs)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise InputError(f"{repeated[0]} is in the upload twice.")
    return unpacked


def _check_direction(archive: Archive, purpose: Purpose) -> None:
    file, trados = archive.file, archive.trados
    is_return = file.suffix == RETURN_SUFFIX or (trados is not None and trados.is_return)
    if purpose == "job" and is_return:
        raise file.error(
            "this is a return package. A job starts from the project package (.sdlppx). "
            "To take finished work in, import this as a returned file."
        )
    if purpose == "job" and file.suffix == PROJECT_SUFFIX and not trados:
        raise file.error("the package has no project file (.sdlproj). Make it again in Trados.")
    if purpose == "return" and trados and not is_return:
        raise file.error(
            "this is a project package, as it went out. In Trados choose Create Return Package and return that "
            "(.sdlrpx), or return the translated SDLXLIFF file."
        )


def _charge_parts(file: UserFile, allowance: Allowance) -> None:
    """A document or workbook is a zip file too."""
    if file.suffix in _OFFICE and file.data.startswith(SIGNATURE):
        opened(file, "workbook" if file.suffix == ".xlsx" else "Word document", allowance)


def _originals(jobs: Sequence[tuple[Entry, Records]]) -> list[Entry]:
    """For `a.docx.xlf`, the `a.docx` beside it, or failing that the one in any folder."""
    documents = [entry for entry, job in jobs if not (job.target_lang or is_bilingual(entry.file))]
    made_from = {PurePosixPath(entry.name).with_suffix("") for entry, _ in jobs if is_bilingual(entry.file)}
    elsewhere = {path.name for path in made_from - {PurePosixPath(entry.name) for entry in documents}}
    return [entry for entry in documents if (path := PurePosixPath(entry.name)) in made_from or path.name in elsewhere]


def _templates(jobs: Sequence[tuple[Entry, Records]]) -> Iterator[Entry]:
    """Bilingual files for no language, whose text is also there for one: `a.pot` beside `de/a.po` or `de.po`."""
    bilingual = [(entry, PurePosixPath(entry.name), job) for entry, job in jobs if is_bilingual(entry.file)]
    by_stem, catalogues_in = defaultdict[str, list[Records]](list), defaultdict[PurePosixPath, list[Records]](list)
    for entry, path, job in bilingual:
        if job.target_lang:
            by_stem[path.stem].append(job)
            if entry.file.suffix == ".po":
                catalogues_in[path.parent].append(job)
    for entry, path, job in bilingual:
        if job.target_lang:
            continue
        copies = by_stem[path.stem] + (catalogues_in[path.parent] if entry.file.suffix == ".pot" else [])
        # Trados cuts only the target language's copy into sentences, so the two have different segments.
        if any(job.format == copy.format == "SDLXLIFF" or _sources(job) <= _sources(copy) for copy in copies):
            yield entry


def _sources(job: Records) -> set[str]:
    return {record.segment.source for record in job.records}


def _in_words(tags: Iterable[str]) -> str:
    return ", ".join(map(language_name, tags))


def _listed(entries: Iterable[Entry]) -> str:
    names = list(dict.fromkeys(entry.name for entry in entries))
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
