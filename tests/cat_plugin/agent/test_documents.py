import io
import sys
import zipfile

from tests.cat_plugin.agent.desk import until
from tests.postedit.formats.documents.jobs import file_of, paragraph, sources, word_file

PLURALS = '<resources><plurals name="n"><item quantity="other">%d files</item></plurals></resources>'


def test_documents_are_exported_with_the_server_down_and_without_a_splitter(new_desk, server, monkeypatch):
    desk = new_desk()
    files = [word_file(paragraph("Open it. Close it.")), file_of("a.md", "# Top *one*"), file_of("a.xml", PLURALS)]
    server.do("upload", desk.project, files=files)
    for file in files:
        server.do("assign", desk.project, file=file.name, translator="T1")
    ids = [file["id"] for file in desk.editor.json("/job")["files"][1:]]
    until(lambda: all(map(desk.relay.journal.original, ids)), "the originals")
    server.stop()
    for state in (state for file_id in ids for state in desk.relay.content(file_id).segments):
        desk.editor.send(desk.editor.visit(state.id, state.source.upper()))
    with monkeypatch.context() as agent:
        agent.setitem(sys.modules, "postedit.formats.documents.sentences", None)
        exports = [desk.relay.export(file_id) for file_id in ids]
    assert list(map(sources, exports)) == [["OPEN IT.", "CLOSE IT."], ["TOP ⟦1⟧ONE⟦/1⟧"], ["%D FILES"] * 2]
    assert b'<w:lang w:val="de"' in zipfile.ZipFile(io.BytesIO(exports[0].data)).read("word/document.xml")
    server.start()
