"""GlobalSight's Ambassador SOAP service. It has no clients and gives no rate amounts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.sax.saxutils import escape

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.xml import Element, parse_xml
from postedit.languages import tms_language
from reports.tms.connection import Connection, credential, unknown_step
from reports.tms.service import Service, Withheld
from reports.tms.snapshot import Member, Role, Snapshot, Task

_PATH = "/globalsight/services/AmbassadorWebService"
_ENVELOPE = (
    '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>'
    '<g:{0} xmlns:g="http://www.globalsight.com/webservices/">{1}</g:{0}></s:Body></s:Envelope>'
)
_HEADERS = {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": '""'}
_JOBS_A_CALL = 50
_DROPPED_STATES = {"CANCELLED", "IMPORT_FAILED"}
# The server pastes these into its XML as they are, so that a project called R&D breaks the document.
_UNESCAPED = re.compile(
    r"<(name|projectName|groupName|workflowName|localizationProfileName|creator|externalPageId|currentActivity"
    r"|userid|firstName|lastName|title|email|assignees)>(.*?)(</\1>|\Z)",
    re.DOTALL,
)
_LOGIN_ADVICE = " Check GLOBALSIGHT_USER, GLOBALSIGHT_PASSWORD and the company's IP filter."
_BARE_AMPERSAND = re.compile(r"&(?!(amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")


class _Ambassador:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._secrets = [credential("GLOBALSIGHT_PASSWORD")]
        # A refusal is never tried again: failed logins can get our address blocked.
        self._token = self._call("login", p_username=credential("GLOBALSIGHT_USER"), p_password=self._secrets[0])
        if not self._token:
            raise service.unreadable(_PATH)
        self._secrets.append(self._token.partition("+_+")[0])

    def text(self, operation: str, **arguments: str | list[str]) -> str:
        return self._call(operation, p_accessToken=self._token, **arguments)

    def document(self, operation: str, root: str, **arguments: str | list[str]) -> Element:
        text = self.text(operation, **arguments)
        if f"<{root}>" not in text and f"<{root}/>" not in text:
            raise self.fault(operation, text or "it gave no result")
        text = _UNESCAPED.sub(_escaped, re.sub(r"\A<\?xml.*?\?>", "", text))
        try:
            return parse_xml(UserFile(f"GlobalSight's {operation}", _BARE_AMPERSAND.sub("&amp;", text).encode()))
        except InputError as error:
            raise Withheld(str(error)) from None

    def fault(self, operation: str, text: str) -> InputError:
        """Errors come as a fault or as a result, and as one XML root, two roots or a sentence."""
        for secret in self._secrets:
            text = text.replace(secret, "…").replace(escape(secret), "…")
        found = re.search(r"<error>(.*?)</error>", text[:5000], re.DOTALL)
        cause = " ".join((found[1] if found else re.sub(r"\A[\w.]+Exception:?", "", text)).split())[:200].rstrip(".")
        advice = _LOGIN_ADVICE if operation == "login" else ""
        return Withheld(f"GlobalSight refused {operation}: {cause}.{advice}")

    def _call(self, operation: str, **arguments: str | list[str]) -> str:
        body = "".join(_element(name, value) for name, value in arguments.items())
        request = _ENVELOPE.format(operation, body).encode()
        content = self._service.send("POST", _PATH, data=request)
        try:
            envelope = parse_xml(UserFile("reply", content))
        except InputError:
            raise self._service.unreadable(_PATH) from None
        if (fault := envelope.findtext(".//faultstring")) is not None:
            raise self.fault(operation, fault)
        if (result := envelope.findtext(f".//{{*}}{operation}Return")) is None:
            raise self._service.unreadable(_PATH)
        return result.strip()


def read(connection: Connection) -> Snapshot:
    url = re.sub(r"/globalsight(/.*)?\Z", "", connection.url())
    snapshot = Snapshot()
    with Service("GlobalSight", url, "GLOBALSIGHT_PASSWORD", [credential("GLOBALSIGHT_PASSWORD")]) as service:
        service.headers |= _HEADERS
        ambassador = _Ambassador(service)
        jobs = connection.chosen(
            _jobs(ambassador, snapshot.notes),
            lambda job: (_text(job, "project/projectName"), _text(job, "project/projectId")),
        )
        for job in jobs:
            if _text(job, "state") not in _DROPPED_STATES:
                # An account may list every job, yet see the tasks only of projects that it is a member of.
                with service.if_readable(
                    f"some jobs of “{_text(job, 'project/projectName')}”", snapshot.notes, holds_files=True
                ):
                    snapshot.tasks.extend(_tasks(ambassador, connection, job, snapshot.members, snapshot.notes))
        service.fail_if_all_withheld(snapshot.tasks)
    return snapshot


def _jobs(ambassador: _Ambassador, notes: list[str]) -> list[Element]:
    listed = ambassador.text("fetchJobIdsPerCompany")
    if not re.fullmatch(r"[\d,\s]*", listed):
        raise ambassador.fault("fetchJobIdsPerCompany", listed)
    ids, jobs = re.findall(r"\d+", listed), list[Element]()
    for start in range(0, len(ids), _JOBS_A_CALL):
        batch = ids[start : start + _JOBS_A_CALL]
        jobs += ambassador.document("fetchJobsPerCompany", "Jobs", p_jobIds=batch).findall("Job")
    if skipped := len(set(ids) - {_text(job, "id") for job in jobs}):
        notes.append(f"GlobalSight lists {len(ids)} jobs but withholds {skipped} of them from this account.")
    return jobs


def _tasks(
    ambassador: _Ambassador, connection: Connection, job: Element, members: list[Member], notes: list[str]
) -> Iterator[Task]:
    # Only this list has locale codes: getJobAndWorkflowInfo gives display names.
    job_id, source = _text(job, "id"), tms_language(_text(job, "sourceLang"))
    targets = {_text(flow, "wfId"): tms_language(_text(flow, "targetLang")) for flow in job.iterfind("*/workflow")}
    targets = {workflow: target for workflow, target in targets.items() if connection.wants(source, target)}
    if not targets:
        return
    info = ambassador.document("getJobAndWorkflowInfo", "jobInfo", p_jobId=job_id)
    words = {_text(page, "id"): _text(page, "wordCount") for page in info.iterfind("*/sourcePage")}
    people = defaultdict[tuple[str, Role], dict[str, None]](dict)
    for task in ambassador.document("getTasksInJob", "tasksInJob", p_jobId=job_id, p_taskName="").iterfind("task"):
        # `userid` holds the user's name. `type` is TRANS for reviews too, so the activity's name decides.
        user, activity = _text(task, "accepter/userid"), re.sub(r"_\d+\Z", "", _text(task, "name"))
        if not user or _text(task, "type") == "DTP" or _text(task, "workflowId") not in targets:
            continue
        name = f"{_text(task, 'accepter/firstName')} {_text(task, 'accepter/lastName')}".strip()
        members.append(Member(user, name or user, (_text(task, "accepter/email"),)))
        if role := connection.role(activity):
            people[_text(task, "workflowId"), role][user] = None
        else:
            notes.append(unknown_step(activity))
    for workflow, target in targets.items():
        for page in job.iterfind("*/sourcePage"):
            page_id = _text(page, "sourcePageId")
            yield Task(
                id=f"{workflow}/{page_id}",
                project=_text(job, "project/projectName"),
                job=_text(job, "name"),
                file=_text(page, "externalPageId"),
                source_lang=source,
                target_lang=target,
                words=int(words[page_id]) if words.get(page_id, "").isdecimal() else None,
                translators=tuple(people[workflow, "translator"]),
                reviewers=tuple(people[workflow, "reviewer"]),
            )


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _element(name: str, value: str | list[str]) -> str:
    content = escape(value) if isinstance(value, str) else "".join(_element("item", item) for item in value)
    return f"<{name}>{content}</{name}>"


def _escaped(found: re.Match[str]) -> str:
    return f"<{found[1]}>{found[2].replace('<', '&lt;').replace('>', '&gt;')}{found[3]}"
