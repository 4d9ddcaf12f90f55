"""Our files and people are linked to the TMS's by id or name. Where that is not certain, there is no link."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from postedit.languages import same_locale
from postedit.words import ignoring_spacing
from reports.tms.snapshot import Member, Snapshot, Task

if TYPE_CHECKING:
    import polars as pl

_BILINGUAL_SUFFIX = re.compile(r"\.(sdlxliff|mqxliff|mxliff|xliff|xlf|txlf)\Z")
_FROM_TMS = "client", "job", "reviewer"


class Link(NamedTuple):
    candidates: tuple[str, ...] = ()
    """Ids in the TMS: one is a link, none is unmatched and several are ambiguous."""

    @property
    def id(self) -> str | None:
        return self.candidates[0] if len(self.candidates) == 1 else None


class Directory:
    """A snapshot to look things up in. `chosen` is the manager's own link; an empty one means “not in the TMS”."""

    def __init__(self, snapshot: Snapshot, stated: Mapping[str, Sequence[str]] = {}) -> None:
        """`stated` has, by the name of our file, what the file itself says that the TMS calls it, surest first."""
        self._stated = stated
        self.tasks: dict[str, Task] = {task.id: task for task in snapshot.tasks}
        self.members: dict[str, Member] = {member.id: member for member in snapshot.members}
        self._paths = _index((task.id, (task.id, _path(task.file), *task.aliases)) for task in snapshot.tasks)
        self._files = _index((task.id, (_path(task.file).rpartition("/")[2],)) for task in snapshot.tasks)
        self._people = _index((member.id, (member.id, member.name, *member.aliases)) for member in snapshot.members)

    def file(self, name: str, source_lang: str, target_lang: str, chosen: str | None = None) -> Link:
        if chosen is not None:
            return Link((chosen,) if chosen in self.tasks else ())
        path = _key(_path(name))
        stated = (_key(_path(other)) for other in self._stated.get(name, ()))
        for spelling in *stated, path, _BILINGUAL_SUFFIX.sub("", path):
            # A bare name fits a file in any folder, so one at the top has no better claim to it.
            found = [self.tasks[id_] for id_ in self._paths.get(spelling, {}) | self._files.get(spelling, {})]
            found = [task for task in found if same_locale(source_lang, task.source_lang)]
            if ids := tuple(task.id for task in found if same_locale(target_lang, task.target_lang)):
                return Link(ids)
        return Link()

    def person(self, name: str, chosen: str | None = None) -> Link:
        if chosen is not None:
            return Link((chosen,) if chosen in self.members else ())
        return Link(tuple(self._people.get(_key(name), ())))

    def names(self, member_ids: Iterable[str]) -> str:
        return ", ".join(sorted(self.members[id_].name for id_ in member_ids))

    def annotate(self, columns: "pl.DataFrame", chosen: Mapping[str, str] = {}) -> "pl.DataFrame":
        """Fill in client, job and reviewer, and the translator where we have none and the TMS has exactly one."""
        import polars as pl  # slow to import, and every action loads this module

        files = columns.select("document", "source_lang", "target_lang").unique()
        facts = [
            (name, source, target, *self._facts(self.file(name, source, target, chosen.get(name))))
            for name, source, target in files.iter_rows()
        ]
        schema = dict.fromkeys([*files.columns, "client", "job", "translator", "reviewer"], pl.String)
        known = columns.join(pl.DataFrame(facts, schema, orient="row"), files.columns, maintain_order="left")
        return known.with_columns(
            *(pl.coalesce(pl.col(f"{name}_right").replace("", None), name).alias(name) for name in _FROM_TMS),
            pl.coalesce(pl.col("translator").replace("", None), "translator_right"),
        ).select(columns.columns)

    def _facts(self, link: Link) -> tuple[str, str, str, str]:
        if link.id is None:
            return "", "", "", ""
        task = self.tasks[link.id]
        translator = self.names(task.translators) if len(task.translators) == 1 else ""
        return task.client, task.job or task.project, translator, self.names(task.reviewers)


def _index(entries: Iterable[tuple[str, Iterable[str]]]) -> dict[str, dict[str, None]]:
    index = defaultdict[str, dict[str, None]](dict)
    for id_, names in entries:
        for name in filter(None, names):
            index[_key(name)][id_] = None
    return index


def _key(name: str) -> str:
    return ignoring_spacing(name).casefold()


def _path(name: str) -> str:
    return name.replace("\\", "/").strip("/")
