"""A manager's access ends when it is meant to."""

import requests

from tests.harness import Visitor
from tests.server.linguists.agency import Manager

OLD, NEW = "correct horse battery", "a different long one"


def is_in(browser):
    return not browser.get("/").url.endswith("/sign-in")


def set_password(browser, password, **fields):
    return browser.post("/account/password", {"password": password, "again": password, **fields})


def signs_in(server, password):
    return Visitor(server.url).post("/sign-in", {"name": "mia", "password": password}).ok


def test_a_new_link_ends_the_password_that_was_set_through_the_old(server):
    old = Manager(server, "mia").link
    finder = Visitor(server.url, old)
    set_password(finder, OLD)
    assert signs_in(server, OLD)

    new = Manager(server, "mia").link

    assert not is_in(finder) and not signs_in(server, OLD) and not server.call("projects", link=old).ok
    set_password(Visitor(server.url, new), NEW)
    assert signs_in(server, NEW)


def test_a_new_password_needs_the_old_and_signs_other_browsers_out(server):
    link = Manager(server, "mia").link
    here = Visitor(server.url, link)
    set_password(here, OLD)
    by_link, by_password = Visitor(server.url, link), Visitor(server.url)
    by_password.post("/sign-in", {"name": "mia", "password": OLD})

    assert "present password is wrong" in set_password(by_link, NEW, old="a guess").text
    assert "present password is wrong" in set_password(by_link, NEW).text
    set_password(here, NEW, old=OLD)

    assert [is_in(browser) for browser in (here, by_link, by_password)] == [True, False, False]
    assert (signs_in(server, OLD), signs_in(server, NEW)) == (False, True)


def test_signing_out_ends_the_cookie_but_not_the_link(server):
    browser = Visitor(server.url, server.manager_link)
    cookies = browser.cookies.copy()

    browser.post("/sign-out")

    assert requests.get(server.url, cookies=cookies).url.endswith("/sign-in")
    assert is_in(Visitor(server.url, server.manager_link))


def test_a_share_is_seen_and_undone(server):
    mia, noor = Manager(server, "mia"), Manager(server, "noor")
    project = mia.project("Pumps")
    mia.do("share-project", project, manager="Noor")
    noor.hire(project)

    assert [manager["name"] for manager in mia.do("managers", project)] == ["mia", "noor"]
    assert "Stop sharing" in Visitor(server.url, mia.link).get(f"/projects/{project}/settings").text
    assert "yourself" in mia.refusal("unshare-project", project, manager="mia")
    assert "noor has seen the links of Ana" in mia.do("unshare-project", project, manager="noor")["warning"]
    assert noor.do("projects") == [] and "not yours" in noor.refusal("progress", project)


def test_an_administrator_is_demoted_but_never_the_last(server, admin):
    admin.project("Pumps")
    mia = Manager(server, "mia", administrator=True)
    assert "yourself" in mia.refusal("set-administrator", name="mia", administrator=False)
    assert "Commands act as admin" in mia.refusal("set-administrator", name="admin", administrator=False)
    assert len(Manager(server, "mia").do("projects")) == 1  # a new link keeps the role

    mia = Manager(server, "mia", administrator=False)

    assert mia.do("projects") == []
    assert "Only an administrator" in mia.refusal("set-administrator", name="mia", administrator=True)
    Visitor(server.url, admin.link).post("/do/set-administrator", {"name": "mia", "administrator": "True"})
    assert len(mia.do("projects")) == 1
