"""Loopback stand-ins for the TMSs. Each holds the same invented job, in its own service's shapes."""

import json
import threading
from contextlib import contextmanager
from xml.sax.saxutils import escape

from lxml import etree
from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

SECRET = "s3cret-<&>-token"


def as_json(value, status=200):
    return Response(json.dumps(value), status, mimetype="application/json")


class StandIn:
    """`trouble` may answer a request in the service's place."""

    def __init__(self):
        self.requests, self.trouble, self.url = [], lambda request: None, ""

    @Request.application
    def __call__(self, request):
        request.get_data()
        self.requests.append(request)
        return self.trouble(request) or self.answer(request)

    @property
    def spec(self):
        return f"{type(self).__name__.lower()},url={self.url}"


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def serving(stand_in):
    server = make_server("127.0.0.1", 0, stand_in, request_handler=_Quiet)
    stand_in.url = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield stand_in
    finally:
        server.shutdown()
        server.server_close()


def tags(**children):
    """Pasted together with no escaping, as GlobalSight does."""
    return "".join(f"<{name}>{value}</{name}>" for name, value in children.items())


def soap(content, status=200):
    envelope = '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{}</e:Body></e:Envelope>'
    return Response(envelope.format(content), status, mimetype="text/xml")


def fault(message):
    cause = escape(f"com.globalsight.webservices.WebServiceException: {message}")
    return soap(f"<e:Fault>{tags(faultcode='e:Server.userException', faultstring=cause)}</e:Fault>", 500)


def soap_call(request):
    return etree.fromstring(request.get_data())[0][0]


class GlobalSight(StandIn):
    TOKEN = "77aa+_+Acme"

    def __init__(self):
        super().__init__()
        self.project, self.job, self.file, self.state = "Manuals", "Spring", "en_US\\docs\\guide.po", "DISPATCHED"
        self.ids, self.hidden, self.results = ["12"], set(), {}
        self.tasks = [("Translation1_1000", "TRANS", "anna", "Anna Berg"), ("Review1_1000", "TRANS", "rob", "Rob Roy")]

    def answer(self, request):
        if request.path != "/globalsight/services/AmbassadorWebService":
            return Response("<html>Not found</html>", 404)
        call = soap_call(request)
        name = etree.QName(call).localname
        if name == "login" and call[1].text != SECRET:
            return fault(f"Illegal web service access attempt. Invalid password {call[1].text}")
        if name != "login" and call[0].text != self.TOKEN:
            return fault(f"<status>Failed</status><error>The security token {call[0].text} is not valid</error>")
        result = self.results[name] if name in self.results else getattr(self, name)(*call[1:])
        if isinstance(result, Response):
            return result
        nil = ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"' * (result is None)
        inner = f"<{name}Return{nil}>{escape(result or '')}</{name}Return>"
        return soap(f'<n:{name}Response xmlns:n="http://www.globalsight.com/webservices/">{inner}</n:{name}Response>')

    def login(self, _password):
        return self.TOKEN

    def fetchJobIdsPerCompany(self):
        return ",".join(self.ids)

    def fetchJobsPerCompany(self, ids):
        if not len(ids):
            return "There is no jobs in current company."
        jobs = [
            tags(
                id=item.text,
                name=escape(self.job),
                state=self.state,
                createDate="21/02/11 5:00 午後",
                project=tags(projectId=3, projectName=self.project),
                sourceLang="en_US",
                sourcePages=tags(sourcePage=tags(sourcePageId=5, externalPageId=self.file.replace("&", "&amp;"))),
                workflows="".join(
                    tags(workflow=tags(wfId=item.text + code, workflowName=self.project, targetLang=locale))
                    for code, locale in (("8", "fr_FR"), ("9", "de_DE"))
                ),
            )
            for item in ids
            if item.text not in self.hidden
        ]
        return '<?xml version="1.0" encoding="UTF-8" ?>\r\n' + tags(Jobs="".join(tags(Job=job) for job in jobs))

    def getJobAndWorkflowInfo(self, job):
        counts = f'<targetWordCount total="120">{tags(noMatch=100, noExactMatch=20)}</targetWordCount>'
        flow = tags(id=job.text + "9", targetLocale="German (Germany)", dispatchDate="Feb 21, 2011") + counts
        page = tags(sourcePage=tags(id=5, externalPageId=self.file, wordCount=120))
        return tags(jobInfo=tags(sourceLocale="English (US)", sourcePages=page, workflowInfo=tags(workflow=flow)))

    def getTasksInJob(self, job, _name):
        tasks = []
        for activity, kind, user, name in self.tasks:
            first, _, last = name.partition(" ")
            accepter = tags(accepter=tags(userid=user, firstName=first, lastName=last, email=f"{user}@example.com"))
            task = tags(workflowId=job.text + "9", name=activity, state="ODD", type=kind)
            tasks.append(tags(task=task + (accepter if user else tags(assignees="All qualified users"))))
        return tags(tasksInJob=tags(jobId=job.text) + "".join(tasks))


class Phrase(StandIn):
    def __init__(self):
        super().__init__()
        self.sessions, self.files, self.steps = 0, ["guide.po"], ["Translation", "Revision"]

    def answer(self, request):
        if request.path == "/idm/oauth/token":
            if request.form["subject_token"] != SECRET or not request.form["grant_type"].endswith(":token-exchange"):
                return as_json({"error": "invalid_grant"}, 400)
            self.sessions += 1
            return as_json({"access_token": f"session{self.sessions}", "expires_in": 14399})
        if request.headers.get("Authorization") != f"Bearer session{self.sessions}":
            return as_json({"errorCode": "AuthUnauthorized"}, 401)
        level = request.args.get("workflowLevel", 1, int)
        steps = [{"name": name, "workflowLevel": number} for number, name in enumerate(self.steps, 1)]
        project = {"uid": "P", "name": "Manuals", "sourceLang": "en_us", "targetLangs": ["de_de"]}
        job = {"status": "NEW", "targetLang": "de_de", "providers": [{"type": "USER", "id": "1", "uid": f"U{level}"}]}
        prices = [{"workflowStep": step, "price": price} for step, price in zip(steps, (0.11, 0.03), strict=False)]
        found = {
            "v1/projects": [project | {"client": {"name": "Acme"}, "workflowSteps": steps}],
            "v2/projects/P/jobs": [
                job | {"uid": f"J{level}-{number}", "innerId": str(number), "filename": name}
                for number, name in enumerate(self.files)
            ],
            **{f"v1/projects/P/jobs/J1-{number}": {"wordsCount": 120} for number in range(len(self.files))},
            "v1/users": [
                {"uid": "U1", "userName": "anna", "firstName": "Anna", "lastName": "Berg"},
                {"uid": "U2", "userName": "rob", "firstName": "Rob", "lastName": "Roy"},
            ],
            "v1/projects/P/financialSettings": {"priceList": {"id": "1", "uid": "L", "name": "2027"}},
            "v1/priceLists/L": {"name": "2027", "currencyCode": "EUR", "billingUnit": "Word"},
            "v1/priceLists/L/priceSets": [{"sourceLang": "en_us", "targetLang": "de_de", "prices": prices}],
        }.get(request.path.removeprefix("/web/api2/"))
        if isinstance(found, list):
            size = min(50, int(request.args["pageSize"]))
            found = {"content": found[int(request.args["pageNumber"]) * size :][:size], "totalPages": 0}
        return as_json(found, 200 if found else 404)


class Crowdin(StandIn):
    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {SECRET}":
            return as_json({"error": {"code": 401, "message": "Unauthorized"}}, 401)
        project = {"id": 3, "name": "Manuals", "identifier": "manuals", "sourceLanguageId": "en"}
        task = {"targetLanguageId": "de", "fileIds": [5]}
        anna, rob = (
            {"id": i, "username": n, "fullName": f} for i, n, f in ((1, "anna", "Anna Berg"), (2, "rob", "Rob Roy"))
        )
        config = {
            "baseRates": {"fullTranslation": 0.11, "proofread": 0.03},
            "individualRates": [{"languageIds": ["de", "uk"], "userIds": [1], "fullTranslation": 0.13, "proofread": 0}],
        }
        found = {
            "projects": [project | {"targetLanguageIds": ["de", "pirate"]}],
            "languages": [{"id": f"x{n}", "locale": "xx"} for n in range(1000)]
            + [{"id": "en", "locale": "en-US"}, {"id": "de", "locale": "de-DE"}],
            "projects/3/files": [{"id": 5, "path": "/docs/guide.po"}],
            "projects/3/files/5/languages/progress": [
                {"languageId": language, "words": {"total": 120}} for language in ("de", "pirate")
            ],
            "projects/3/tasks": [
                task | {"title": "Check", "type": 1, "assignees": [rob]},
                task | {"title": "Spring", "type": 0, "assignees": [anna]},
            ],
            "projects/3/reports/settings-templates": [
                {"name": "2027", "currency": "EUR", "unit": "words", "config": config}
            ],
        }.get(request.path.removeprefix("/api/v2/"))
        if found is None:
            return as_json({"error": {"code": 404, "message": "Not Found"}}, 404)
        page = found[int(request.args["offset"]) :][: min(500, int(request.args["limit"]))]
        return as_json({"data": [{"data": item} for item in page]})


class Weblate(StandIn):
    """Pages hold two items, and links name the address in `site`, as those of a Weblate behind a proxy can."""

    def __init__(self):
        super().__init__()
        self.site, self.changes = "", []
        self.save("mt:libretranslate", "Hello", "", "Hallo", action=6, state=10)
        self.save("anna", "Hello", "Hallo", "Hallo!")
        self.save("rob", "Hello", "Hallo!", "Hallo!", action=36, state=30)

    def save(self, author, source, old, target, *, action=2, state=20, context="", at="2100-01-01T10:00:00.5Z"):
        details = {"source": source, "context": context, "state": state, "old_state": 20 if action == 36 else 0}
        links = {"unit": f"/api/units/{(context + source).encode().hex()}/", "author": f"/api/users/{author}/"}
        change = {"id": len(self.changes) + 1, "action": action, "timestamp": at, "old": old, "target": target}
        self.changes.insert(0, change | links | {"details": details})

    def answer(self, request):
        if request.headers.get("Authorization") != f"Token {SECRET}":
            return as_json({"type": "client_error", "errors": [{"code": "authentication_failed"}]}, 401)
        site = self.site or self.url
        component = {"name": "Spring", "url": f"{site}/api/components/m/s/", "source_language": {"code": "en_US"}}
        actions = request.args.getlist("action", int)
        found = {
            "projects/": [{"name": "Manuals", "slug": "m"}],
            "projects/m/components/": [component, component | {"is_glossary": True}],
            "components/m/s/translations/": [
                {
                    "language": {"code": code},
                    "url": f"{site}/api/translations/m/s/{code}/",
                    "filename": f"{code}/guide.po",
                    "is_source": code == "en_US",
                    "total_words": 120,
                }
                for code in ("en_US", "sr@latin", "de_DE")
            ],
            "translations/m/s/de_DE/changes/": [change for change in self.changes if change["action"] in actions],
            "translations/m/s/sr@latin/changes/": [],
            "users/anna/": {"full_name": "Anna Berg"},
            "users/rob/": {"full_name": "Rob Roy"},
        }.get(request.path.removeprefix("/api/"))
        if isinstance(found, list):
            end = 2 * int(request.args["page"])
            found = {"results": found[end - 2 : end], "next": f"{site}/next" if end < len(found) else None}
        return as_json(found) if found else Response("<html>Not found</html>", 404)
