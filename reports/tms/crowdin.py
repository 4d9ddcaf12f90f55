"""Crowdin's API v2. A task there is a job here; a file that is in no task stands under its project."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Generic, TypeVar

from msgspec import Struct

from postedit.languages import base_language, tms_language
from reports.tms.connection import Connection, credential
from reports.tms.service import Service
from reports.tms.snapshot import UNITS, Member, Rate, Role, Snapshot, Task

_Item = TypeVar("_Item")

_PAGE_SIZE = 500
_STRING_BASED = 1
_ROLES: dict[int, Role] = {0: "translator", 1: "reviewer", 2: "translator", 3: "reviewer"}  # 2 and 3: by a vendor


class _Reply(Struct, rename="camel"):
    pass


class _Wrapped(_Reply, Generic[_Item]):
    data: _Item


class _Language(_Reply):
    id: str
    locale: str


class _Project(_Reply):
    id: int
    name: str
    identifier: str
    source_language_id: str
    target_language_ids: list[str]
    type: int = 0


class _File(_Reply):
    id: int
    path: str


class _Words(_Reply):
    total: int


class _Progress(_Reply):
    language_id: str
    words: _Words


class _Assignee(_Reply):
    id: int
    username: str
    full_name: str | None = None


class _Task(_Reply):
    title: str
    type: int
    target_language_id: str
    file_ids: list[int] | None = None
    assignees: list[_Assignee] | None = None


class _Prices(_Reply):
    full_translation: Decimal | None = None
    proofread: Decimal | None = None
    language_ids: list[str] = []
    user_ids: list[int] = []


class _Config(_Reply):
    base_rates: _Prices | None = None
    individual_rates: list[_Prices] = []


class _Template(_Reply):
    name: str
    currency: str
    unit: str
    config: _Config


def read(connection: Connection) -> Snapshot:
    url = connection.url("https://api.crowdin.com").removesuffix("/api/v2")
    token, snapshot = credential("CROWDIN_TOKEN"), Snapshot()
    with Service("Crowdin", f"{url}/api/v2", "CROWDIN_TOKEN", [token]) as service:
        service.headers["Authorization"] = f"Bearer {token}"
        projects = connection.chosen(_list(service, "/projects", _Project), lambda p: (p.id, p.name, p.identifier))
        locales = {language.id: language.locale for language in _list(service, "/languages", _Language)}
        for project in projects:
            source = _tags([project.source_language_id], locales)[project.source_language_id]
            targets = _tags(project.target_language_ids, locales)
            if not (targets := {id_: target for id_, target in targets.items() if connection.wants(source, target)}):
                continue
            if project.type == _STRING_BASED:
                snapshot.notes.append(f"The project “{project.name}” is string-based, so it has no files to link.")
            else:
                with service.if_readable(f"the project “{project.name}”", snapshot.notes, holds_files=True):
                    snapshot.tasks.extend(_tasks(service, project, source, targets, snapshot))
                with service.if_readable("rates", snapshot.notes):
                    snapshot.rates.extend(_rates(service, project, source, targets))
        service.fail_if_all_withheld(snapshot.tasks)
    return snapshot


def _tags(ids: list[str], locales: dict[str, str]) -> dict[str, str]:
    """Crowdin gives every language a locale, even plain English. A bare id needs its region only beside another."""
    uses = Counter(map(base_language, ids))
    # A custom language's id is no tag at all.
    bare = {id_ for id_ in ids if uses[id_] == 1 and base_language(locales.get(id_, id_)) == id_}
    return {id_: tms_language(id_ if id_ in bare else locales.get(id_, id_)) for id_ in ids}


def _list(service: Service, path: str, kind: type[_Item]) -> Iterator[_Item]:
    def page(number: int) -> tuple[list[_Item], bool]:
        items = service.get(path, _Wrapped[list[_Wrapped[kind]]], limit=_PAGE_SIZE, offset=number * _PAGE_SIZE).data  # type: ignore[valid-type]
        return [item.data for item in items], len(items) == _PAGE_SIZE

    return service.pages(page)


def _tasks(
    service: Service, project: _Project, source: str, targets: dict[str, str], snapshot: Snapshot
) -> Iterator[Task]:
    path = f"/projects/{project.id}"
    work = defaultdict[tuple[int, str, Role | None], list[_Task]](list)
    tasks = []
    with service.if_readable(f"the tasks of “{project.name}”", snapshot.notes):
        tasks = list(_list(service, f"{path}/tasks", _Task))
    for task in tasks:
        if task.target_language_id in targets:
            snapshot.members.extend(
                Member(str(a.id), a.full_name or a.username, (a.username,)) for a in task.assignees or ()
            )
            for file_id in task.file_ids or ():
                work[file_id, task.target_language_id, _ROLES.get(task.type)].append(task)
    for file in _list(service, f"{path}/files", _File):
        languages = []
        with service.if_readable(f"the file {file.path}", snapshot.notes, holds_files=True):
            languages = list(_list(service, f"{path}/files/{file.id}/languages/progress", _Progress))
        for progress in languages:
            if (language := progress.language_id) not in targets:
                continue
            translating, reviewing = work[file.id, language, "translator"], work[file.id, language, "reviewer"]
            yield Task(
                id=f"{project.id}/{file.id}/{language}",
                project=project.name,
                job=", ".join(task.title for task in translating or reviewing) or project.name,
                file=file.path,
                source_lang=source,
                target_lang=targets[language],
                words=progress.words.total,
                translators=_assignees(translating),
                reviewers=_assignees(reviewing),
            )


def _assignees(tasks: list[_Task]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(assignee.id) for task in tasks for assignee in task.assignees or ()))


def _rates(service: Service, project: _Project, source: str, targets: dict[str, str]) -> Iterator[Rate]:
    for template in _list(service, f"/projects/{project.id}/reports/settings-templates", _Template):
        if (unit := UNITS.get(template.unit)) is None:
            continue
        for prices in filter(None, [template.config.base_rates, *template.config.individual_rates]):
            amounts: dict[Role, Decimal | None] = {"translator": prices.full_translation, "reviewer": prices.proofread}
            yield from (
                Rate(
                    price_list=template.name,
                    project=project.name,
                    source_lang=source,
                    target_lang=targets[language],
                    member=member,
                    role=role,
                    unit=unit,
                    amount=amount,
                    currency=template.currency,
                )
                for language in prices.language_ids or targets
                for member in list(map(str, prices.user_ids)) or [""]
                for role, amount in amounts.items()
                if amount and language in targets
            )
