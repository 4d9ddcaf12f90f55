"""An id that belongs to a colleague, or to another project, opens nothing."""

import re

from postedit.files import UserFile
from tests.harness import Visitor, sentences


def package_of(server, translator):
    """The translator's browser, and the path of their first package."""
    browser = Visitor(server.url, translator.link)
    return browser, re.search(r'href="(/tools/files/\d+)', browser.post("/tools/files/next").text)[1]


def test_a_package_is_only_its_own_translators(server):
    project = server.project()
    owner, path = package_of(server, server.translator(project, "T1", last=10))
    colleague, _ = package_of(server, server.translator(project, "T2", first=11))
    stranger, _ = package_of(server, server.translator(server.project(name="Other"), "T3"))

    assert sentences(1)[0] in UserFile("package.csv", owner.get(path).content).text()
    assert [browser.get(path).status_code for browser in (colleague, stranger)] == [404, 404]


def test_a_review_is_closed_to_its_translator_and_to_other_projects(server):
    def reviewer(project, name):
        return Visitor(server.url, server.do("invite", project, name=name, role="reviewer")["link"])

    project = server.project(sentences(1))
    translator = server.translator(project, "T1")
    translator.post_edit(segment := translator.segments()[0]["id"])
    server.do("sample-for-review", project)
    path, form = f"/review/{segment}", {"text": "Changed.", "verdict": "wrong"}

    assert reviewer(project, "R1").get(path).ok
    for outsider in reviewer(project, "T1"), reviewer(server.project(name="Other"), "R2"):
        assert (outsider.get(path).status_code, outsider.post(path, form).status_code) == (404, 404)
    assert b"Changed." not in server.do("download", project, file="job.csv")
