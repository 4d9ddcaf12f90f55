"""A page acts on the job that it shows, whatever else the browser has opened."""

from lxml import html

from postedit.files import UserFile
from tests.harness import Visitor, parsed, sentences
from tests.server.linguists.agency import jobs
from tests.server.people import translated


def submit(visitor, page, button, files=None, **values):
    """Sends the page's form that has this button."""
    [form] = page.xpath(f"//form[.//button[contains(., '{button}')]]")
    return visitor.post(form.action, {**dict(form.form_values()), **values}, files=files)


def test_a_file_goes_into_the_job_whose_page_it_was_returned_on(admin, server):
    first, second = (admin.project(name, sentences(1)) for name in ("Pumps", "Valves"))
    browser = Visitor(server.url, admin.hire(second, "Ben"))
    tab = parsed(browser, "/tools/files/")
    browser.post("/enter", {"token": admin.hire(first, "Ana")})
    unit = f'<trans-unit id="1"><source>{sentences(1)[0]}</source><target state="final">Fertig.</target></trans-unit>'
    body = f'<file original="a" source-language="en" target-language="de"><body>{unit}</body></file>'
    upload = {"files": tuple(UserFile("job.xlf", f'<xliff version="1.2">{body}</xliff>'.encode()))}

    assert browser.post("/tools/files/return", files=upload).status_code == 409
    [form] = tab.xpath("//form[.//input[@type='file']]")
    after = browser.post(form.action, files=upload)

    assert "Ben" in after.text and "Ana" not in after.text
    assert [admin.do("progress", project)[0]["confirmed"] for project in (first, second)] == [0, 1]


def test_every_link_on_a_page_stays_in_its_job(admin, server):
    link, _, _ = admin.two_jobs()
    browser = Visitor(server.url, link)
    browser.post("/enter", {"token": admin.hire(admin.project("Taps"), "Ben")})
    key = jobs(link)["Valves"]
    to_visit, seen = {f"/me/?job={key}", f"/tools/?job={key}"}, set()

    while to_visit:
        seen.add(path := to_visit.pop())
        reply = browser.get(path)
        assert reply.ok and key in path, path
        if "html" in reply.headers["Content-Type"] and "/editor/" not in reply.url:
            page = html.fromstring(reply.text)
            assert "Valves" in page.find(".//header").text_content()
            assert all(key in action for action in page.xpath("//form/@action"))
            to_visit |= set(page.xpath("//main//a[starts-with(@href, '/')]/@href")) - seen

    assert len(seen) > 6
    assert "Ben" in browser.get("/me/").text and "job=" in browser.get("/me/").url
    assert Visitor(server.url, admin.hire(admin.project("X"), "Cy")).get(f"/me/?job={key}").status_code == 404


def test_a_link_with_several_jobs_leads_to_their_list(admin, server):
    link, pumps, _ = admin.two_jobs()
    reviewed = server.project(sentences(2), name="Reviewed", no_mt_share=0)
    translated(server, reviewed)
    admin.do("sample-for-review", reviewed, per_arm=2)
    admin.do("invite", reviewed, linguist=admin.linguist(pumps), role="reviewer")

    browser = Visitor(server.url, link)

    offered = {a.text_content(): a.get("href") for a in html.fromstring(browser.landed.text).xpath("//td[1]/a")}
    token = link.partition("#")[2]
    assert offered["Pumps"] == f"/editor/#{token}" and offered["Valves"] == f"/editor/#{token}.{jobs(link)['Valves']}"
    assert "Pumpe works" in browser.get(offered["Reviewed"]).text
    assert "/jobs/" in browser.get("/tools/files/").url
    assert "/editor/" in Visitor(server.url, f"{link}.{jobs(link)['Valves']}").landed.url


def test_two_vendors_links_in_one_browser_keep_their_own_pages(server):
    project = server.project()
    links = [server.do("invite", project, name=name, role="vendor", engine=name)["link"] for name in ("alpha", "omega")]
    browser = Visitor(server.url, links[0])
    report = html.fromstring(browser.landed.text).xpath("//a[.='json']/@href")[0]

    browser.post("/enter", {"token": links[1]})

    assert "alpha" in browser.get(report).text and "omega" not in browser.get(report).text
    assert browser.get("/jobs/").status_code == 403


def test_the_job_page_adds_joins_and_parts_linguists(admin, server):
    pumps, valves, taps = (admin.project(name) for name in ("Pumps", "Valves", "Taps"))
    link, browser = admin.hire(pumps), Visitor(server.url, admin.link)

    def press(project, button, **values):
        return submit(browser, parsed(browser, f"/projects/{project}"), button, **values).text

    assert "already hold" in press(valves, "Add to the job", linguist=admin.linguist(pumps))
    assert "already" in press(valves, "Invite", name="Ana") and len(jobs(link)) == 2
    assert "you also work with Ana (Valves and 1 more)" in press(taps, "Invite", name="Ana")
    press(taps, "Same person as Ana")
    assert len(jobs(link)) == 3
    press(taps, "is not the person")
    assert list(jobs(link)) == ["Valves", "Pumps"]
