"""What every form does: it keeps what was typed, acts once, and asks before what cannot be undone."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import html
from playwright.sync_api import expect

from tests.harness import Visitor, sentences, table
from tests.pages import chosen, send, the_form
from tests.server.linguists.agency import Manager


@pytest.fixture
def manager(server):
    return Visitor(server.url, server.manager_link)


def message_at(page, field):
    [control] = page.xpath("//*[@aria-invalid]")
    assert control.name == field
    return page.get_element_by_id(control.get("aria-describedby").split()[0]).text


def test_a_refused_form_comes_back_as_it_was_sent_with_the_message_at_its_field(server, manager):
    project = server.project()
    typed = {"name": 'Valves "<b>', "idle_seconds": "2", "level": "text", "share_text": "true"}

    reply = send(manager, the_form(manager, f"/projects/{project}/settings", "configure"), **typed)

    page = html.fromstring(reply.text)
    assert reply.status_code == 400
    assert message_at(page, "idle_seconds") == "Give a whole number that is at least 5 and at most 3,600."
    [form] = page.xpath("//form[.//*[@aria-invalid]]")
    assert typed.items() <= dict(form.form_values()).items()
    assert server.do("projects")[0]["name"] == "Pumps"

    mended = send(manager, form, idle_seconds="20")
    assert mended.url.endswith("/settings")
    assert server.do("projects")[0]["name"] == typed["name"]


def test_of_two_forms_for_one_action_the_one_that_was_sent_comes_back(server, manager):
    form = the_form(manager, f"/projects/{server.project()}/settings", "configure", having="spending_cap")

    page = html.fromstring(send(manager, form, spending_cap="lots\x00").text)

    assert "an amount such as" in message_at(page, "spending_cap")


def test_a_missing_language_is_asked_for_at_its_field_and_names_no_option(manager):
    job = {"files": tuple(table("job.csv", ["source"], zip(sentences(1))))}

    reply = send(manager, the_form(manager, "/", "create-project"), job, name="Pumps", source_lang="English")

    assert message_at(html.fromstring(reply.text), "target_lang") == (
        "No file states the target language, so give it here."
    )


def test_a_form_that_is_not_allowed_comes_back_and_says_who_can_send_it(server):
    mia = Visitor(server.url, Manager(server, "mia").link)
    send(mia, the_form(mia, "/", "create-project"), name="Pumps", source_lang="en", target_lang="de")
    form = the_form(mia, "/projects/1/engines/setup?kind=deepl", "setup")

    reply = send(mia, form, name="ours")

    page = html.fromstring(reply.text)
    assert (reply.status_code, page.xpath("//input[@name='name']/@value")) == (403, ["ours"])
    assert "An administrator can do it" in page.xpath("string(//*[@role='alert'])")


def test_a_download_that_is_refused_says_so_at_its_field(server, manager):
    path = f"/projects/{server.project()}"

    reply = manager.get(f"{path}/do/export-person?name=Nobody", headers={"Referer": f"{server.url}{path}/settings"})

    assert "no translator named “Nobody”" in message_at(html.fromstring(reply.text), "name")


def test_a_password_never_comes_back(server, manager):
    form = the_form(manager, "/account", "password")
    referrer = {"Referer": f"{server.url}/account"}

    reply = manager.post(form.action, {"password": "one long secret", "again": "another secret"}, headers=referrer)

    assert "passwords differ" in reply.text
    assert "secret" not in reply.text


@pytest.mark.parametrize("page", ["//elsewhere.invalid/", "/\\elsewhere.invalid", "/\t/elsewhere.invalid", "x"])
def test_a_form_leads_back_only_to_our_own_pages(server, manager, page):
    reply = manager.post(f"/projects/{server.project()}/do/configure", {"_page": page}, allow_redirects=False)

    assert reply.headers["Location"] == "/"


def test_a_form_that_is_sent_twice_acts_once_and_answers_alike(server, manager):
    form = the_form(manager, "/", "create-project")
    fields = {"name": "Pumps", "source_lang": "en", "target_lang": "de"}

    with ThreadPoolExecutor() as clicks:
        landed = set(clicks.map(lambda _: send(manager, form, **fields).url, range(3)))

    assert len(landed) == len(server.do("projects")) == 1
    send(manager, form, **fields | {"name": "Valves"})
    send(manager, the_form(manager, "/", "create-project"), **fields)
    assert [project["name"] for project in server.do("projects")].count("Pumps") == 2
    assert len(server.do("projects")) == 3


def test_an_invitation_that_is_sent_twice_shows_the_link_that_works(server, manager):
    form = the_form(manager, f"/projects/{server.project()}", "invite")

    links = {
        html.fromstring(send(manager, form, name="Ana").text).xpath("//*[@aria-label='Link']/@value")[0] for _ in "12"
    }

    assert len(links) == 1
    assert Visitor(server.url, links.pop()).landed.ok


def test_chosen_files_outlast_a_refusal_and_a_double_click_makes_one_project(server, page):
    page.goto(server.manager_link)
    page.get_by_label("Name").fill("Pumps")
    page.get_by_label("Job files").set_input_files(chosen(table("job.csv", ["source"], zip(sentences(3)))))
    page.get_by_label("Source language").fill("English")
    page.wait_for_load_state()  # only the page's script keeps the files
    page.get_by_role("button", name="Create project").click()

    expect(page.get_by_role("alert")).to_contain_text("target language")
    page.get_by_label("Target language").fill("German")
    page.get_by_role("button", name="Create project").dblclick()

    expect(page.get_by_role("status")).to_contain_text("Created project")
    [project] = server.do("projects")
    assert server.do("progress", project["id"])[0]["segments"] == 3


def test_a_proxys_refusal_of_an_upload_is_shown(server, page):
    page.goto(server.manager_link)
    page.route("**/do/create-project", lambda route: route.fulfill(status=413, content_type="text/html", body="Big"))
    page.get_by_label("Name").fill("Pumps")
    page.get_by_label("Job files").set_input_files(chosen(table("job.csv", ["source"], zip(sentences(3)))))

    page.get_by_role("button", name="Create project").click()

    expect(page.locator("body")).to_have_text("Big")


def test_a_warning_names_a_command_only_where_there_is_no_page(server, manager):
    server.do("invite", server.project(), name="Ana")

    on_page = send(manager, the_form(manager, f"/projects/{server.project()}", "invite"), name="Ana")

    [warning] = html.fromstring(on_page.text).xpath("//*[@id='messages']/*[contains(@class, 'warning')]/text()")
    assert "join them on the Job tab" in warning
    assert "--" not in warning
    assert "join-linguists --linguist" in server.do("invite", server.project(), name="Ana")["warning"]


def test_a_vendors_wrong_file_is_refused_at_its_field(server):
    project = server.project()
    server.do("configure", project, share_text=True)
    vendor = Visitor(server.url, server.do("invite", project, name="V", role="vendor", engine="alpha")["link"])
    page = vendor.get("/vendor/")
    [field] = html.fromstring(page.text).xpath("//input[@type='file']/@name")
    wrong = {field: tuple(table("holiday.csv", ["a"], [["1"]]))}

    reply = vendor.post(page.url.removeprefix(server.url), files=wrong, headers={"Referer": page.url})

    assert "holiday.csv" in message_at(html.fromstring(reply.text), field)
