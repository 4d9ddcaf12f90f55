"""One link with several jobs, and the logging level that goes with it, in the browser."""

from playwright.sync_api import expect

from cat_plugin.agent import running_agent
from tests.cat_plugin.agent.desk import until
from tests.cat_plugin.editor.driver import Editor
from tests.harness import Translator
from tests.server.linguists.agency import Manager, at_job, jobs


def followed(page, name):
    """The tab that a link opens."""
    with page.context.expect_page() as opened:
        page.get_by_role("link", name=name).click()
    return opened.value


def test_each_tab_keeps_its_job_and_the_level_goes_with_the_person(server, editor):
    admin = Manager(server)
    link, pumps, valves = admin.two_jobs(level="keystrokes")
    first = editor.page
    first.goto(link)
    first.get_by_role("link", name="Valves").click()
    first.locator("[value=text]").check()
    until(lambda: Translator(link).json("/job")["level"] == "text")
    second = Editor(first.context.new_page()).start(f"{link}.{jobs(link)['Pumps']}")
    second.shows("#level", "Recording: text")
    Editor(first.context.new_page()).start(admin.hire(admin.project("Taps"), "Ben"))

    expect(followed(first, "Your own figures").locator("header")).to_contain_text("Valves")
    first.bring_to_front()
    first.get_by_role("button", name="Start").click()
    editor.at(1).type("Ventil")
    editor.press("Enter")

    until(lambda: admin.do("progress", valves)[0]["confirmed"] == 1)
    assert admin.do("progress", pumps)[0]["confirmed"] == 0
    expect(followed(first, "Your jobs").locator("tr:has(td)")).to_have_count(2)
    at_job(link, "Valves").json("/level", {"level": "timing"})
    editor.shows("#level", "Recording: timing")


def test_a_level_that_the_release_kept_in_the_browser_reaches_the_server(server, editor):
    link, _, _ = Manager(server).two_jobs(level="keystrokes")
    editor.page.goto(f"{server.url}/editor/")
    for name, level in (("Pumps", "keystrokes"), ("Valves", "timing")):
        editor.page.evaluate(f"""localStorage.setItem("tryandsee.{jobs(link)[name]}.level", '"{level}"')""")

    editor.start(at_job(link, "Valves").link).shows("#level", "Recording: timing")
    until(lambda: Translator(link).json("/job")["level"] == "timing")
    editor.start(at_job(link, "Pumps").link).shows("#level", "Recording: timing")


def test_a_choice_made_offline_holds_and_is_sent_later(server, editor):
    link = server.translator(server.project()).link
    editor.start(link)
    editor.page.route("**/api/v1/level", lambda route: route.abort())
    editor.page.click("#level")
    editor.page.locator("[value=text]").check()
    editor.page.reload()
    editor.shows("#level", "Recording: text")
    assert Translator(link).json("/job")["level"] == "timing"

    editor.page.unroute("**/api/v1/level")

    until(lambda: editor.page.wait_for_timeout(50) or Translator(link).json("/job")["level"] == "text")


def test_the_agents_editor_leads_to_the_servers_page_for_its_job(server, editor, tmp_path):
    link, _, _ = Manager(server).two_jobs()
    with running_agent(at_job(link, "Valves").link, tmp_path / "agent") as agent:
        editor.page.goto(f"{agent.url}/editor/#{agent.token}")

        expect(followed(editor.page, "Work in another CAT tool").locator("header")).to_contain_text("Valves")
