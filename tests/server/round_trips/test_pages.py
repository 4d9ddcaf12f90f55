"""A translator's and a manager's slips, as they meet them in a browser."""

import re

from playwright.sync_api import expect

from postedit.files import UserFile
from tests.harness import table
from tests.server.pay.job import now
from tests.server.round_trips.tools import SOURCES, Job, confirm, plain_units, post_edited, targets


def says(page, text):
    expect(page.locator("main")).to_contain_text(text, timeout=30_000)


def press(page, button):
    """Waits for the reply. A refused upload replaces only the page's content, so that the files stay chosen."""
    page.evaluate("document.querySelector('main').dataset.sent = ''")
    page.get_by_role("button", name=button, exact=True).first.click()
    page.locator("main:not([data-sent])").wait_for()
    page.wait_for_load_state()


def choose(page, file):
    page.locator("[type=file]").set_input_files({"name": file.name, "mimeType": "text/xml", "buffer": file.data})


def enter(page, link, path):
    page.goto(link, wait_until="commit")
    page.wait_for_url(lambda url: "/enter" not in url, wait_until="commit")
    page.goto(link.partition("/enter")[0] + path)


def test_a_translators_slips(server, xliff, page):
    def download():
        with page.expect_download() as started:
            page.get_by_role("link", name="1-10 manual.xlf").click()
        return UserFile("1-10 manual.xlf", started.value.path().read_bytes())

    def send(file, reply):
        choose(page, file)
        press(page, "Return")
        says(page, reply)

    file = xliff(plain_units(SOURCES), "manual.xlf")
    job, other = Job(server, file, engines=()), Job(server, file)
    enter(page, job.editor.link, "/tools/files/")
    press(page, "Prepare my files")
    says(page, "10 without a proposal")
    job.do("add-engine", spec="alpha=file", outputs=table("mt.csv", ["source", "mt"], [[s, "MT"] for s in SOURCES]))
    package = download()
    assert "MT" in targets(package)

    enter(page.context.new_page(), other.editor.link, "/tools/files/")  # the first tab stays with its job
    send(post_edited(other.start()), "issued for another job")
    part = confirm(package, dict.fromkeys(range(7), "Erst."))
    job.finish()
    send(part, "7 segments not used: the sender has finished the file")
    assert not page.locator(".success").count()
    job.do("unlock", translator="T1")
    send(part, "7 segments taken in")
    says(page, "3 still to confirm")

    corrected = confirm(download(), {0: "Besser."})
    send(corrected, "1 segment taken in")
    send(confirm(part, {0: "Alt."}), "Which text is to be delivered?")
    press(page, "Deliver the earlier text")
    assert (job.delivered()[:8], job.conflicts()) == (["Besser.", *["Erst."] * 6, ""], [])
    assert not any(other.delivered())


def test_a_managers_slips(server, xliff, page):
    def tab(name):
        page.goto(f"{server.url}/projects/{job.project}{name}")

    def take(step, reply):
        page.get_by_label("Returned by").fill("T1")
        page.get_by_label("Step").select_option(step)
        choose(page, returned)
        press(page, "Import")
        says(page, reply)

    def erase():
        page.locator("form[action*=erase-person] [name=name]").fill("T1")
        press(page, "Erase for good")

    unit = '<trans-unit id="{}"><source>{}</source><target state="final">Alt.</target></trans-unit>'
    old = xliff("".join(unit.format(*pair) for pair in enumerate(["Open.", "Shut.", "Wait."])), "manual.xlf")
    job = Job(server, old, replace_targets=True, engines=())
    job.do("set-rate", amount="1", currency="EUR")
    returned = confirm(job.start(), {0: "Auf."})
    added = b'<note>source is wrong</note></trans-unit><trans-unit id="9"><source>Go.</source><target>Los.</target>'
    returned = UserFile(returned.name, returned.data.replace(b"</trans-unit>", added + b"</trans-unit>", 1))
    enter(page, server.manager_link, f"/projects/{job.project}/returns")
    take("review", "import it again as a translation")
    take("translation", "1 segment taken in")
    tab("/pay")
    says(page, re.compile(r"Payable so far.*total.*1\.00", re.S))

    server.translator(job.project, "T2", old.name, first=2, last=2)
    tab("")
    expect(page.get_by_role("row").filter(has_text=old.name)).to_contain_text(["T1", "T2", "T1"])
    job.do("set-rate", amount="360", unit="hour")
    reading = job.editor.visit(job.editor.segments()[2]["id"], None, confirmed=False)
    job.editor.send([event | {"at": now()} for event in reading])
    tab("/settings")
    erase()
    says(page, re.compile("Nothing was erased.*T1 is owed 2.00 EUR"))
    page.get_by_label("I have their statement").check()
    erase()
    says(page, "Erase T1?")
    press(page, "Erase for good")
    says(page, "their unconfirmed segments (1) need a translator")
    tab("/delivery")
    for text in ("old target, not yet replaced: 2", "source is wrong", "Los.", "3 to check"):
        says(page, text)


def test_a_comment_stands_beside_ready_and_an_unfit_text_does_not(server, page):
    job = Job(server, UserFile("app.po", f'msgid "{SOURCES[0]}"\nmsgstr ""\n'.encode()))
    package = confirm(job.start(), {0: "Satz 1 sagt, wie die Pumpe geht."})
    job.take(UserFile(package.name, package.data.replace(b'msgid "Sentence', b'# Which pump?\nmsgid "Sentence')))
    enter(page, server.manager_link, f"/projects/{job.project}/delivery")
    expect(page.locator(".badge")).to_have_text(["comments: 1", "ready"])

    job.do("sample-for-review")
    enter(page, job.do("invite", name="Rita", role="reviewer")["link"], "/review/")
    page.get_by_label("Wrong: not fit to deliver").check()
    press(page, "Save and go on")
    enter(page, server.manager_link, f"/projects/{job.project}/delivery")
    expect(page.locator(".badge")).to_have_text(["comments: 1", "1 to check"])
    says(page, "marked not fit to deliver")
