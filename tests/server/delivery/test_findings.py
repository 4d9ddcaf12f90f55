"""What the checks find shows on a returned file and before delivery, until the translator dismisses it."""

import subprocess

from postedit.checks.findings import Problem
from postedit.files import UserFile
from server.segments import versioning
from tests.harness import table

PO = b"""msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

#, c-format
msgid "The disk %s is full.\\n"
msgstr ""

#, python-format
msgid "Open in %(city)s"
msgstr ""
"""


def listed(server, project):
    return [(c["segment"], c["problem"]) for c in server.do("check-delivery", project)]


def test_a_returned_po_file_that_would_not_compile_says_why(server, program):
    project = server.project(files=[UserFile("app.po", PO)], engines=())
    server.translator(project, file="app.po")
    package = server.do("package", project, translator="T1").decode()
    for source, target in (('full.\\n"', "Platte %s ist voll."), ('%(city)s"', "Offen in %(stadt)s")):
        package = package.replace(f'{source}\nmsgstr ""', f'{source}\nmsgstr "{target}"')
    back = [UserFile("app.po", package.encode())]
    reply = server.do("import-files", project, files=back, name="T1", step="translation")
    assert "line breaks differ (1), placeholders differ (1)" in reply["warning"]
    assert listed(server, project) == [(1, "line breaks differ"), (2, "placeholders differ")]
    delivered = server.do("download", project, file="app.po")
    errors = subprocess.run([program("msgfmt"), "-c", "-o", "-", "-"], input=delivered, capture_output=True).stderr
    assert b"1 fatal error" in errors and b"city" in errors


def test_repetitions_are_compared_across_the_parts_of_a_returned_file(server, xliff, monkeypatch):
    monkeypatch.setattr(versioning, "SEGMENTS_AT_ONCE", 1)
    pairs = [("Open it.", "Öffnen."), ("Wait 2 days.", "3 Tage warten."), ("Stop.", "Halt."), ("Open it.", "Auf.")]

    def file(target):
        unit = f'<trans-unit id="{{0}}"><source>{{1}}</source>{target}</trans-unit>'
        return xliff("".join(unit.format(number, *pair) for number, pair in enumerate(pairs)))

    project = server.project(files=[job := file("")], engines=())
    server.translator(project, file=job.name)
    back = file('<target state="translated">{2}</target>')
    server.do("import-files", project, files=[back], name="T1", step="translation")

    (returned,) = server.do("list-returns", project)["files"]
    remarks = [(remark["segment"], remark["problem"]) for remark in returned["remarks"]]
    assert remarks == [(1, Problem.REPETITION), (2, Problem.NUMBERS), (4, Problem.REPETITION)]


def test_a_large_job_is_checked_alike_in_another_process(server, monkeypatch):
    ana = server.translator(project := server.project(["Wait 2 days.", "Stop."], engines=()))
    ana.send(ana.visit(ana.segments()[0]["id"], "3 Tage warten."))
    here = server.do("check-delivery", project)
    monkeypatch.setattr("server.delivery.actions._CHECKED_HERE", 1)
    monkeypatch.setattr("server.delivery.checks.checklist", None)

    assert here and server.do("check-delivery", project) == here


def test_a_dismissal_is_seen_and_lapses_when_the_text_changes(server, xliff):
    file = xliff('<trans-unit id="a" maxwidth="12"><source>Open 2 valves</source></trans-unit>')
    project = server.project(files=[file], engines=())
    terms = [["valve", "Ventil", ""], ["valve", "Hahn", "forbidden"]]
    server.do("set-glossary", project, glossary=table("g.csv", ["en", "de", "status"], terms))
    translator = server.translator(project, file=file.name)
    [segment] = [state["id"] for state in translator.segments()]

    def save(text, **fields):
        opened, closed = translator.visit(segment, text)
        assert not translator.send([opened, closed | fields])["rejected"]
        return [problem for _, problem in listed(server, project)]

    assert save("3 Hähne öffnen") == ["numbers differ", "too long", "forbidden term", "missing term"]
    assert save("2 Ventile öffnen", dismissed=["too long"]) == ["dismissed by the translator"]
    assert save("2 Ventile öffnen") == ["dismissed by the translator"]
    assert translator.segments()[0]["dismissed"] == ["too long"]
    assert server.do("check-delivery", project)[0]["detail"] == "too long: 16 characters, and the limit is 12."
    assert save("2 Ventile aufdrehen") == ["too long"]
    assert save("2 Ventile öffnen") == ["too long"]


def test_targets_that_are_copies_of_the_source_get_a_warning(server, xliff):
    unit = '<trans-unit id="{0}"><source>{0}</source><target>{0}</target></trans-unit>'
    file = xliff(unit.format("Our summer menu") + unit.format("We cook fish."))
    created = server.do("create-project", name="Menu", files=[file])
    assert "2 of the targets are copies of the source" in created["warning"]
    assert listed(server, created["project"]) == [(1, "same as source"), (2, "same as source")]
