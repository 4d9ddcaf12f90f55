"""Phrase TMS. It has one job for each file, language and workflow step; we join the steps into one task."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Generic, TypeVar
from urllib.parse import quote, urlsplit

from msgspec import Struct

from postedit.languages import tms_language
from reports.tms.connection import Connection, credential, unknown_step
from reports.tms.service import Service
from reports.tms.snapshot import UNITS, Member, Rate, Role, Snapshot, Task

_Item = TypeVar("_Item")

_PAGE_SIZE = 50
_TOKEN_SERVERS = {"cloud.memsource.com": "https://eu.phrase.com", "us.cloud.memsource.com": "https://us.phrase.com"}
_TOKEN_PATH = "/idm/oauth/token"


class _Reply(Struct, rename="camel"):
    pass


class _Page(_Reply, Generic[_Item]):
    content: list[_Item]


class _Token(Struct):
    access_token: str


class _Reference(_Reply):
    uid: str = ""
    name: str = ""
    workflow_level: int = 1


class _Project(_Reply):
    uid: str
    name: str
    source_lang: str
    target_langs: list[str]
    client: _Reference | None = None
    workflow_steps: list[_Reference] | None = None


class _Job(_Reply):
    uid: str
    filename: str
    target_lang: str
    inner_id: str = ""
    status: str = ""
    providers: list[_Reference] | None = None


class _Details(_Reply):
    words_count: int | None = None


class _User(_Reply):
    uid: str
    user_name: str
    first_name: str | None = None
    last_name: str | None = None
    email: str | None = None


class _Finances(_Reply):
    price_list: _Reference | None = None


class _PriceList(_Reply):
    name: str
    billing_unit: str
    currency_code: str | None = None


class _Price(_Reply):
    price: Decimal | None = None
    workflow_step: _Reference | None = None


class _PriceSet(_Reply):
    source_lang: str
    target_lang: str
    prices: list[_Price]


def read(connection: Connection) -> Snapshot:
    url = connection.url("https://cloud.memsource.com").removesuffix("/api2").removesuffix("/web")
    snapshot = Snapshot()
    with Service("Phrase TMS", f"{url}/web/api2", "PHRASE_TOKEN", [credential("PHRASE_TOKEN")]) as service:
        service.renew = lambda: _sign_in(service, _TOKEN_SERVERS.get(urlsplit(url).netloc, url))
        service.renew()
        projects = _list(service, "/v1/projects", _Project, includeArchived="true")
        for project in connection.chosen(projects, lambda p: (p.uid, p.name)):
            source = tms_language(project.source_lang)
            if any(connection.wants(source, tms_language(target)) for target in project.target_langs):
                with service.if_readable(f"the project “{project.name}”", snapshot.notes, holds_files=True):
                    snapshot.tasks.extend(_tasks(service, connection, project, snapshot.notes))
                with service.if_readable("rates", snapshot.notes):
                    snapshot.rates.extend(_rates(service, connection, project))
        service.fail_if_all_withheld(snapshot.tasks)
        working, users = {uid for task in snapshot.tasks for uid in task.translators + task.reviewers}, {}
        with service.if_readable("users' names", snapshot.notes):
            users = {user.uid: user for user in _list(service, "/v1/users", _User, includeDeleted="true")}
    for uid in sorted(working):
        user = users.get(uid, _User(uid, f"Provider {uid}"))  # such as a vendor
        name = f"{user.first_name or ''} {user.last_name or ''}".strip()
        snapshot.members.append(Member(uid, name or user.user_name, (user.user_name, user.email or "")))
    return snapshot


def _sign_in(service: Service, token_server: str) -> None:
    secret = credential("PHRASE_TOKEN")
    form = {"grant_type": "urn:ietf:params:oauth:grant-type:token-exchange", "subject_token": secret}
    with Service(service.name, token_server, "PHRASE_TOKEN", [secret]) as issuer:
        token = issuer.decode(_TOKEN_PATH, issuer.send("POST", _TOKEN_PATH, data=form), _Token)
    service.headers["Authorization"] = f"Bearer {token.access_token}"


def _list(service: Service, path: str, kind: type[_Item], **query: Any) -> Iterator[_Item]:
    def page(number: int) -> tuple[list[_Item], bool]:
        # The list of jobs has no true totals unless it is asked to count, so a short page marks the end.
        items = service.get(path, _Page[kind], pageNumber=number, pageSize=_PAGE_SIZE, **query).content  # type: ignore[valid-type]
        return items, len(items) == _PAGE_SIZE

    return service.pages(page)


def _tasks(service: Service, connection: Connection, project: _Project, notes: list[str]) -> Iterator[Task]:
    source, path = tms_language(project.source_lang), f"projects/{quote(project.uid, safe='')}/jobs"
    steps = defaultdict[tuple[str, str, str], list[_Job]](list)
    people = defaultdict[tuple[object, Role], list[str]](list)
    for step in sorted(project.workflow_steps or [_Reference()], key=lambda step: step.workflow_level):
        role = connection.role(step.name) if project.workflow_steps else "translator"
        for job in _list(service, f"/v2/{path}", _Job, workflowLevel=step.workflow_level):
            if job.status == "CANCELLED" or not connection.wants(source, tms_language(job.target_lang)):
                continue
            steps[key := (job.inner_id, job.filename, job.target_lang)].append(job)
            if job.providers and job.status != "DECLINED":
                if role:
                    people[key, role] += [provider.uid for provider in job.providers]
                else:
                    notes.append(unknown_step(step.name))
    for key, (job, *later) in steps.items():
        if (words := connection.known_words.get(job.uid)) is None:
            with service.if_readable("some word counts", notes):
                words = service.get(f"/v1/{path}/{quote(job.uid, safe='')}", _Details).words_count
        yield Task(
            id=job.uid,
            client=project.client.name if project.client else "",
            project=project.name,
            job=project.name,
            file=job.filename,
            source_lang=source,
            target_lang=tms_language(job.target_lang),
            words=words,
            translators=tuple(dict.fromkeys(people[key, "translator"])),
            reviewers=tuple(dict.fromkeys(people[key, "reviewer"])),
            aliases=tuple(step.uid for step in later),
        )


def _rates(service: Service, connection: Connection, project: _Project) -> Iterator[Rate]:
    chosen = service.get(f"/v1/projects/{quote(project.uid, safe='')}/financialSettings", _Finances).price_list
    if chosen is None:
        return
    path = f"/v1/priceLists/{quote(chosen.uid, safe='')}"
    price_list = service.get(path, _PriceList)
    unit = UNITS.get(price_list.billing_unit.lower())
    for price_set in _list(service, f"{path}/priceSets", _PriceSet):
        source, target = tms_language(price_set.source_lang), tms_language(price_set.target_lang)
        for price in price_set.prices if connection.wants(source, target) else ():
            role = connection.role(price.workflow_step.name) if price.workflow_step else "translator"
            if role and unit and price.price:
                yield Rate(
                    price_list=price_list.name,
                    project=project.name,
                    source_lang=source,
                    target_lang=target,
                    role=role,
                    unit=unit,
                    amount=price.price,
                    currency=price_list.currency_code or "",
                )
