from tests.harness import Visitor
from tests.pages import send, the_form


def test_client_and_content_type_can_be_cleared(server):
    project, manager = server.project(client="Acme", domain="legal"), Visitor(server.url, server.manager_link)
    server.do("configure", project, idle_seconds=60)
    assert (server.do("projects")[0]["client"], server.do("projects")[0]["domain"]) == ("Acme", "legal")

    send(manager, the_form(manager, f"/projects/{project}/settings", "configure"), client=" ", domain="")

    assert (server.do("projects")[0]["client"], server.do("projects")[0]["domain"]) == ("", "")
    assert server.do("clients") == []


def test_a_name_with_stray_spaces_can_be_typed_to_delete_the_project(server):
    project = server.project()
    server.do("configure", project, name="Pumps  2 ")

    server.do("delete-project", project, name="Pumps 2")

    assert server.do("projects") == []
