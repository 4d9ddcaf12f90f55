"""Weblate. A component in one language is a job, and its change log tells who translated, who reviewed and what."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar
from urllib.parse import quote, unquote, urlsplit

from msgspec import Struct

from postedit.events import Serial
from postedit.languages import tms_language
from reports.tms.connection import Connection, credential
from reports.tms.service import Service
from reports.tms.snapshot import Edit, Member, Snapshot, Task

_Item = TypeVar("_Item")

_PAGE_SIZE = 1000
# From weblate/trans/actions.py: changed, added, suggestion accepted, reverted, uploaded, replaced, bulk edit,
# approved, marked for edit. Automatic translation (6) and propagation (77) are nobody's post-edit.
_SAVES = (2, 5, 7, 8, 9, 27, 32, 36, 37)
_APPROVAL = 36
_TRANSLATED = 20
_PLURAL_SEPARATOR = "\x1e\x1e"
_TOO_OLD = "This Weblate's change log lacks the texts, so edits and their authors are not read. Version 5.14 has them."


class _Page(Struct, Generic[_Item]):
    results: list[_Item]
    next: str | None


class _Language(Struct):
    code: str


class _Project(Struct):
    name: str
    slug: str


class _Component(Struct):
    name: str
    url: str
    source_language: _Language
    is_glossary: bool = False


class _Translation(Struct):
    language: _Language
    url: str
    filename: str
    is_source: bool
    total_words: int


class _Details(Struct):
    source: str = ""
    context: str = ""
    state: int = 0
    old_state: int = 0


class _Change(Struct):
    id: Serial
    action: int
    timestamp: datetime
    unit: str | None
    author: str | None
    target: str
    old: str = ""
    details: _Details | None = None
    """Weblate 5.4 sends neither this nor `old`."""


class _User(Struct):
    full_name: str = ""
    email: str | None = None


def read(connection: Connection) -> Snapshot:
    token, snapshot = credential("WEBLATE_TOKEN"), Snapshot()
    with Service("Weblate", f"{connection.url().removesuffix('/api')}/api", "WEBLATE_TOKEN", [token]) as service:
        service.headers["Authorization"] = f"Token {token}"
        for project in connection.chosen(_list(service, "/projects/", _Project), lambda p: (p.slug, p.name)):
            components = []
            with service.if_readable(f"the project “{project.name}”", snapshot.notes, holds_files=True):
                components = list(_list(service, f"/projects/{quote(project.slug, safe='')}/components/", _Component))
            for component in components:
                if not component.is_glossary:
                    with service.if_readable(f"the component “{component.name}”", snapshot.notes, holds_files=True):
                        snapshot.tasks.extend(_tasks(service, connection, project, component, snapshot))
        service.fail_if_all_withheld(snapshot.tasks)
        for name in sorted({edit.member for edit in snapshot.edits}):
            user = _User()
            with service.if_readable("users' full names", snapshot.notes):
                user = service.get(f"/users/{quote(name, safe='')}/", _User)
            snapshot.members.append(Member(name, user.full_name or name, (name, user.email or "")))
    return snapshot


def _list(service: Service, path: str, kind: type[_Item], **query: Any) -> Iterator[_Item]:
    def page(number: int) -> tuple[list[_Item], bool]:
        found = service.get(path, _Page[kind], page=number + 1, page_size=_PAGE_SIZE, **query)  # type: ignore[valid-type]
        return found.results, found.next is not None

    return service.pages(page)


def _tail(link: str, parts: int) -> list[str]:
    """The end of a link's path, which names an object and its categories. The link's host is never used."""
    return urlsplit(link).path.rstrip("/").split("/")[-parts:]


def _tasks(
    service: Service, connection: Connection, project: _Project, component: _Component, snapshot: Snapshot
) -> Iterator[Task]:
    source, since = (
        tms_language(component.source_language.code),
        datetime.fromtimestamp(connection.since_ms / 1000, UTC),
    )
    for translation in _list(service, f"/components/{'/'.join(_tail(component.url, 2))}/translations/", _Translation):
        target = tms_language(translation.language.code)
        if translation.is_source or not connection.wants(source, target):
            continue
        path = "/".join(_tail(translation.url, 3))
        task_id = unquote(unquote(path))  # a category's slash is escaped twice
        log = _list(
            service, f"/translations/{path}/changes/", _Change, action=_SAVES, timestamp_after=since.isoformat()
        )
        translators, reviewers = dict[str, str](), dict[str, None]()
        for change in sorted(log, key=lambda change: change.id):
            if change.details is None:
                snapshot.notes.append(_TOO_OLD)
            elif edit := _edit(task_id, change, change.details):
                snapshot.edits.append(edit)
                approves = change.action == _APPROVAL and change.details.old_state >= _TRANSLATED
                if not approves:
                    translators.setdefault(edit.unit, edit.member)
                if translators.get(edit.unit) != edit.member:
                    reviewers[edit.member] = None
        yield Task(
            id=task_id,
            project=project.name,
            job=component.name,
            file=translation.filename,
            source_lang=source,
            target_lang=target,
            words=translation.total_words,
            translators=tuple(dict.fromkeys(translators.values())),
            reviewers=tuple(reviewers),
            aliases=tuple(f"{task_id.replace('/', '-')}.{suffix}" for suffix in ("po", "xlf")),
        )


def _edit(task_id: str, change: _Change, details: _Details) -> Edit | None:
    author = unquote(_tail(change.author or "", 1)[0])
    if not (author and change.unit) or ":" in author:  # only Weblate's own robots have a colon, as in mt:deepl
        return None
    return Edit(
        id=change.id,
        task=task_id,
        unit=_tail(change.unit, 1)[0],
        member=author,
        at=round(change.timestamp.timestamp() * 1000),
        context=details.context,
        sources=tuple(details.source.split(_PLURAL_SEPARATOR)),
        before=tuple(change.old.split(_PLURAL_SEPARATOR)),
        after=tuple(change.target.split(_PLURAL_SEPARATOR)),
        confirmed=details.state >= _TRANSLATED,
    )
