"""Every route is asked with every kind of caller, and must give each only what is theirs."""

import io
import re
import zipfile

import pytest
import requests
from sqlmodel import SQLModel

from server.core.actions import all_actions
from tests.harness import Translator, Visitor, bearer, table

MARKUP = "<script>alert(1)</script>"


def secret_project(server, mark, engines=None, **settings):
    """Everything in it is marked, so that a leak can be searched for."""
    sources = [f"{mark}-text {number} {MARKUP}" for number in range(8)]
    engines = engines or (f"{mark}-own", f"{mark}-rival")
    names = {"name": f"{mark}-name {MARKUP}", "client": f"{mark}-client"}
    project = server.project(sources, engines, no_mt_share=0, **names, **settings)
    server.do("upload", project, files=[table(f"{mark}-file <img src=x>.csv", ["source"], [[f"{mark}-unassigned"]])])
    colleague = server.translator(project, f"{mark}-colleague", first=5)
    translator = server.translator(project, f"{mark}-translator {MARKUP}", last=4)
    for person, own in ((translator, slice(0, 4)), (colleague, slice(4, 8))):
        for segment in person.segments()[own]:
            person.post_edit(segment["id"], lambda mt: f"{mt} <img src=x>")
    links = {
        "translator": translator.link,
        "reviewer": server.do("invite", project, name="R", role="reviewer")["link"],
        "vendor": server.do("invite", project, name="V", role="vendor", engine=engines[0])["link"],
    }
    return project, translator.file_id, links


def addresses(server, project, file):
    """(method, path) for every route, aimed at this project and file."""
    for rule in server.routes():
        names = all_actions() if rule.endpoint in ("manage.call", "forms.submit") else ["x"]
        for name in names:
            values = {"project_id": project, "file_id": file, "name": name}
            path = re.sub(r"<(?:[^>]*:)?(\w+)>", lambda found, values=values: str(values.get(found[1], 1)), rule.rule)
            yield from ((method, path) for method in sorted(rule.methods & {"GET", "POST"}))


def walk(server, visitor, link, project, file, methods=("GET", "POST")):
    for method, path in addresses(server, project, file):
        if method in methods and path != "/sign-out":
            query = {"file": "job.csv", "segment": 1} if path.endswith("history") else {}
            reply = visitor.request(method, path, params=query, headers=bearer(link), allow_redirects=False)
            if reply.headers.get("Location", "").startswith(f"{path}?"):  # to the same page, with its job named
                reply = visitor.get(reply.headers["Location"], allow_redirects=False)
            assert reply.status_code < 500, (method, path)
            yield (method, path), reply


def readable(content):
    """Workbooks and archives are opened, since a search would find nothing in them."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    archive = zipfile.ZipFile(io.BytesIO(content))
    return b"".join(name.encode() + readable(archive.read(name)) for name in archive.namelist())


def dump(server, *skipped):
    with server.services.store.read() as db:
        tables = [table for table in SQLModel.metadata.sorted_tables if table.name not in skipped]
        return {table.name: sorted(map(repr, db.connection().execute(table.select()))) for table in tables}


@pytest.mark.parametrize("caller", ["nobody", "revoked", "manager", "translator", "reviewer", "vendor"])
def test_nobody_sees_or_changes_another_project(server, caller):
    project, file, theirs = secret_project(server, "theirs")
    link = {"nobody": "#none", "revoked": theirs["translator"]}.get(caller)
    if caller == "manager":
        link = server.do("add-manager", name="other")["link"]
    link = link or secret_project(server, "ours")[2][caller]
    visitor = Visitor(server.url, link)
    if caller == "revoked":
        server.do("revoke", project, name=f"theirs-translator {MARKUP}")
    before = dump(server)

    for address, reply in walk(server, visitor, link, project, file):
        assert b"theirs-" not in readable(reply.content), address
        if any(part in address[1] for part in (f"/projects/{project}", f"/v1/files/{file}", "/trials/1")):
            assert reply.status_code in (302, 400, 401, 403, 404, 405), address
    after = dump(server)
    for name in ("segment", "event", "file", "engine"):
        assert [row for row in after[name] if "theirs-" in row] == [row for row in before[name] if "theirs-" in row]


@pytest.mark.parametrize("caller", ["manager", "translator", "reviewer", "vendor"])
def test_two_clients_that_share_a_trial_share_no_text_or_names(server, caller):
    made = {}
    for mark in ("theirs", "ours"):
        made[mark] = project, _, links = secret_project(server, mark, ("one", "other"), trial="Shared")
        links["manager"] = server.do("add-manager", name=f"{mark}-manager")["link"]
        server.do("share-project", project, manager=f"{mark}-manager")
        server.do("configure", project, share_text=True)
        server.advance(project)
    link = made["ours"][2][caller]
    visitor, before = Visitor(server.url, link), dump(server)

    # Reading comes first, while nothing has been changed. Trial 1 is the shared one.
    for methods in (["GET"], ["POST"]):
        for project, file, _ in made.values() if caller == "manager" else [made["theirs"]]:
            replies = dict(walk(server, visitor, link, project, file, methods))
            for address, reply in replies.items():
                assert b"theirs-" not in readable(reply.content), address
        if methods == ["GET"]:
            assert sum(reply.ok for reply in replies.values()) > 5
            assert (b"Another file" in replies["GET", "/trials/1/report/segments"].content) == (caller == "manager")
    after = dump(server)
    for name in ("project", "segment", "event", "file", "output"):
        assert [row for row in after[name] if "theirs-" in row] == [row for row in before[name] if "theirs-" in row]


@pytest.mark.parametrize(
    ("role", "hidden"),
    [
        ("translator", ["own", "rival", "colleague", "unassigned"]),
        ("reviewer", ["own", "rival", "colleague", "translator"]),
        ("vendor", ["rival", "colleague", "translator", "text", "client", "name", "file"]),
    ],
)
def test_each_role_sees_only_its_part_of_its_own_project(server, role, hidden):
    project, file, links = secret_project(server, "ours")

    replies = dict(walk(server, Visitor(server.url, links[role]), links[role], project, file))

    assert sum(reply.ok for reply in replies.values()) > 5
    for address, reply in replies.items():
        assert not [mark for mark in hidden if f"ours-{mark}".encode() in reply.content], address


def test_markup_stays_text_on_every_page(server):
    project, file, links = secret_project(server, "ours", trial=MARKUP, domain=MARKUP)
    server.do("configure", project, share_text=True)
    visitor = Visitor(server.url, server.manager_link)
    for link in links.values():
        visitor.post("/enter", {"token": link})

    replies = walk(server, visitor, server.manager_link, project, file, ["GET"])
    pages = {address: reply.text for address, reply in replies if "html" in reply.headers.get("Content-Type", "")}

    assert sum("&lt;script&gt;" in page for page in pages.values()) > 8
    assert not [address for address, page in pages.items() if MARKUP in page or "<img src=x" in page]


def test_a_form_from_another_site_changes_nothing(server):
    project = server.project()
    visitor = Visitor(server.url, server.manager_link)
    visitor.csrf = "forged"

    assert visitor.post(f"/projects/{project}/do/delete-project", {"name": "Pumps"}).status_code == 400
    assert visitor.get(f"/projects/{project}/do/delete-project?name=Pumps").status_code == 405
    assert visitor.post(f"/api/v1/manage/projects/{project}/delete-project", {"name": "Pumps"}).status_code == 401
    assert len(server.do("projects")) == 1


def test_passwords_sign_in_until_guessed_at_too_often(server):
    password = "correct horse battery"
    Visitor(server.url, server.manager_link).post("/account/password", {"password": password, "again": password})
    visitor = Visitor(server.url)

    assert "New project" in visitor.post("/sign-in", {"name": "Admin", "password": password}).text
    cookies = visitor.cookies.copy()
    visitor.post("/sign-out")
    assert requests.get(server.url, cookies=cookies).url.endswith("/sign-in")
    statuses = [visitor.post("/sign-in", {"name": "admin", "password": "guess"}).status_code for _ in range(11)]
    assert statuses == [403] * 10 + [429]


def test_a_new_link_replaces_the_old_and_neither_is_stored(server):
    project = server.project()
    old = server.translator(project)
    new = Translator(server.do("invite", project, name="T1")["link"])

    assert (old.call("/job").status_code, new.json("/job")["translator"]) == (401, "T1")
    assert new.link.partition("#")[2] not in repr(dump(server))


def test_only_an_administrator_gives_an_engine_an_address(server):
    manager = server.do("add-manager", name="other")["link"]
    project = server.do("create-project", link=manager, name="Own", source_lang="en", target_lang="de")["project"]

    for spec in (f"a=libretranslate,url={server.url}", "a=file,path=outputs.csv"):
        assert server.call("add-engine", project, link=manager, spec=spec).status_code == 403
    assert server.call("add-manager", link=manager, name="other", administrator=True).status_code == 403
