"""A new manager's first job, in a real browser."""

from pathlib import Path

from playwright.sync_api import expect

from tests.harness import Translator, sentences, table


def upload(file):
    return {"name": file.name, "mimeType": "text/csv", "buffer": file.data}


def test_a_manager_runs_a_job_from_the_pages(server, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.manager_link)

    def create(job):
        page.get_by_label("Name").fill("Pumps")
        page.get_by_label("Source language").fill("English")
        page.get_by_label("Target language").fill("DE_de")
        page.get_by_label("Job files").set_input_files(upload(job))
        page.get_by_role("button", name="Create project").click()

    create(table("wrong.csv", ["text"], zip(sentences(3))))
    expect(page.get_by_role("alert")).to_contain_text("wrong.csv")
    create(table("job.csv", ["source"], zip(sentences(3))))
    page.get_by_label("NAME=KIND").fill("vendor=file")
    outputs = table("mt.csv", ["source", "mt"], [[source, "Die Pumpe."] for source in sentences(3)])
    page.get_by_label("Outputs").set_input_files(upload(outputs))
    page.get_by_role("button", name="Add engine").click()
    page.get_by_label("Name", exact=True).fill("T1")
    page.get_by_role("button", name="Invite").click()
    link = page.get_by_label("Link").input_value()
    page.get_by_role("button", name="Assign").click()
    expect(page.get_by_role("status")).to_have_text("T1 has segments 1 to 3 of job.csv.")

    for text, seconds in (("Erste Fassung.", 5), ("Zweite Fassung.", 9)):
        computer = Translator(link)
        computer.post_edit(computer.segments()[0]["id"], lambda _, text=text: text, seconds=seconds)
    page.reload()
    page.get_by_role("link", name="1 in conflict").click()
    page.get_by_role("link", name="job.csv, 1").click()
    page.get_by_role("row").filter(has_text="conflict").get_by_role("button", name="Use this").click()
    page.get_by_role("link", name="Delivery").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="job.csv", exact=True).click()

    assert "Erste Fassung." in Path(download.value.path()).read_text()
    assert all(url.startswith(server.url) and link[-20:] not in url for url in requested)
