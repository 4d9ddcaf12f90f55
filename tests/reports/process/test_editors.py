"""What our editors log is enough to rebuild the text."""

import pytest

from tests.cat_plugin.agent.desk import until
from tests.cat_plugin.editor.driver import Editor, xliff
from tests.cat_plugin.omegat.conftest import new_desk
from tests.cat_plugin.omegat.imitation import OmegaT
from tests.harness import table
from tests.reports.process.logs import rows

__all__ = ["new_desk"]


def segments(server, project, count):
    def table_rows():
        response = server.call("process-table", project, table="sg")
        found = rows(response.text) if response.ok else []
        return len(found) == count and found

    return until(table_rows)


def test_the_browser_editor(server, page):
    page.set_default_timeout(30_000)
    files = [xliff(['Read <g id="1">this</g> first.', "Close the door."])]
    project = server.do("create-project", name="Manual", files=files, no_mt_share=0, level="keystrokes")["project"]
    outputs = [["Read this first.", "Lea esto antes."], ["Close the door.", "Cierra la puerta."]]
    server.do("add-engine", project, spec="alpha=file", outputs=table("mt.csv", ["source", "mt"], outputs))
    translator = server.translator(project, file="manual.xlf")
    for segment in translator.segments():
        translator.proposal(segment["id"])
    editor = Editor(page).start(translator.link)
    editor.press("End", "Backspace")
    editor.type(" 😀!")
    editor.press("Home")
    editor.type("¡")
    editor.press("Control+z", "Control+Enter")
    editor.at(2).press("Control+a")
    editor.type("Cierre")
    editor.compose("に", "にほ")("日本")
    editor.press("Control+Enter")
    found = segments(server, project, 2)
    assert [row["Rebuilt"] for row in found] == ["true", "true"]
    assert found[1]["String"] == "Cierre_日_本"


@pytest.mark.parametrize("version", ["3.6", "6.0"])
def test_omegats_signals(server, new_desk, version):
    desk = new_desk(level="keystrokes")
    omegat = OmegaT(desk, desk.sources, version).connect()
    for texts in (["Erst", "Zuerst 😀."], ["", "Neu."]):
        for text in texts:
            omegat.type(text)
        omegat.enter()
    desk.rows()
    found = segments(server, desk.project, 2)
    assert [(row["String"], row["Rebuilt"]) for row in found] == [("Zuerst_😀_.", "true"), ("Neu_.", "true")]
