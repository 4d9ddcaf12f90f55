"""The list before delivery says what the delivered file holds."""

import pytest

from postedit.files import UserFile
from postedit.formats import read_records
from postedit.tags import coded
from tests.harness import table

OLD = [("Open the lid.", "Alt eins."), ("Shut it.", "Alt zwei."), ("Open the lid.", "Alt drei."), ("Wait.", "")]


def job_file(kind, xliff):
    if kind == "csv":
        return table("job.csv", ["source", "target"], OLD)
    if kind == "po":
        entries = (f'msgid "{source}"\nmsgstr "{target}"\n\n' for source, target in OLD)
        return UserFile("job.po", "".join(entries).encode())
    unit = '<trans-unit id="{}"><source>{}</source><target state="final">{}</target></trans-unit>'
    return xliff("".join(unit.format(n, *pair) for n, pair in enumerate(OLD)))


@pytest.mark.parametrize("kind", ["xliff", "po", "csv"])
def test_a_target_that_is_to_be_replaced_is_a_draft_and_is_listed(server, xliff, kind):
    file = job_file(kind, xliff)
    project = server.project([source for source, _ in OLD[1:]], files=[file], replace_targets=True)
    translator = server.translator(project, file=file.name)
    assert not any(segment.get("target") for segment in translator.segments())
    translator.post_edit(translator.segments()[0]["id"], lambda _: "Neu.")

    delivered = read_records(UserFile(file.name, server.do("download", project, file=file.name))).records
    assert [(record.segment.target, record.confirmed) for record in delivered[:3]] == [
        ("Neu.", True),
        ("Alt zwei.", False),
        ("Alt drei.", False),
    ]
    assert [(c["segment"], c["problem"], c["target"]) for c in server.do("check-delivery", project)] == [
        (2, "old target, not yet replaced", "Alt zwei."),
        (3, "old target, not yet replaced", "Alt drei."),
        (4, "untranslated", ""),
    ]


@pytest.mark.parametrize(("row", "text"), [("In the file", "Halt."), ("Zu spät.", "Zu spät.")])
def test_either_a_late_edit_or_the_files_own_target_can_be_chosen(server, xliff, page, row, text):
    unit = '<trans-unit id="{0}" translate="{0}"><source>{1}</source><target>{2}</target></trans-unit>'
    file = xliff(unit.format("no", "Stop.", "Halt.") + unit.format("yes", "Go.", "Los."))
    project = server.project(files=[file], engines=())
    translator = server.translator(project, file=file.name)
    translator.send(translator.visit(translator.segments()[0]["id"], "Zu spät."))
    page.goto(server.manager_link)
    page.get_by_role("button", name="Sign out").wait_for()
    page.goto(f"{server.url}/projects/{project}/delivery")
    page.get_by_role("link", name="job.xlf, 1").click()
    page.get_by_role("row", name=row).get_by_role("button", name="Use this").click()
    page.get_by_text("now has the version that you chose").wait_for()
    assert server.do("check-delivery", project) == []
    assert f">{text}</target>" in server.do("download", project, file=file.name).decode()


def test_overlapping_tags_are_listed_as_the_file_cannot_hold_them(server, xliff):
    file = xliff('<trans-unit id="1"><source><g id="1">a</g> b <g id="2">c</g></source></trans-unit>')
    project = server.project(files=[file], engines=())
    translator, problems = server.translator(project, file=file.name), []
    for text in ("⟦1⟧a ⟦2⟧b⟦/1⟧ c⟦/2⟧", "⟦1⟧a ⟦2⟧b⟦/2⟧ c⟦/1⟧"):
        translator.send(translator.visit(translator.segments()[0]["id"], coded(text)))
        problems.append([concern["problem"] for concern in server.do("check-delivery", project)])
    assert problems == [["tags differ"], []]
