"""A real chat model behind a real server goes through a trial. Run it with -s to see the term hits."""

import time

import pytest
from sqlmodel import select

from assist.glossary import Glossary
from assist.messages import Term
from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from server.engines.tables import Engine, Output
from server.store.tables import Segment
from tests.harness import table

TERMS = {"tray": "Fach", "cartridge": "Kartusche", "cover": "Abdeckung", "button": "Taste", "cable": "Netzkabel"}
JOB = {
    "Open the tray.": "Öffnen Sie das Fach.",
    "The tray is empty.": "Das Fach ist leer.",
    "Remove the cartridge.": "Entfernen Sie die Kartusche.",
    "The cartridge is new.": "Die Kartusche ist neu.",
    "Close the cover.": "Schließen Sie die Abdeckung.",
    "The cover is hot.": "Die Abdeckung ist heiß.",
    "Press the button.": "Drücken Sie die Taste.",
    "The button is green.": "Die Taste ist grün.",
    "Check the cable.": "Prüfen Sie das Netzkabel.",
    "The cable is long.": "Das Netzkabel ist lang.",
}
MEMORY = [("Clean the tray.", "Reinigen Sie das Fach."), ("The cover was cold.", "Die Abdeckung war kalt.")]
VARIANTS = {"bare": "", "terms": ",terms=yes", "all": ",terms=yes,matches=2,neighbours=1,notes=yes"}


@pytest.mark.optin
def test_a_trial_with_and_without_context(server, program, tmp_path):
    pytest.importorskip("gguf")
    from tests.server.engines.small_chat_model import served

    memory = UserFile("memory.tmx", write_tmx(MEMORY, "en", "de"))
    project = server.project(list(JOB), engines=(), no_mt_share=0, memory=memory, match_threshold=100)
    server.do("set-glossary", project, glossary=table("terms.csv", ["source", "target"], TERMS.items()))
    with served(program("llama-server"), tmp_path) as url:
        for name, settings in VARIANTS.items():
            common = "model=smol,temperature=0,max_tokens=40,concurrency=1,deadline=900,timeout=900"
            server.do("add-engine", project, spec=f"{name}=openai,url={url},{common}{settings}")
        translator = server.translator(project)
        sources = {segment["id"]: segment["source"] for segment in translator.segments()}
        for id_, source in sources.items():
            while translator.json("/proposals", {"segments": [id_]})["pending"]:
                time.sleep(0.5)
            translator.post_edit(id_, lambda proposal, source=source: JOB[source])
    server.advance(project)

    uses = {use["engine"]: use for use in server.do("engines", project)}
    assert [use["calls"] for use in uses.values()] == [len(JOB)] * 3
    assert uses["bare"]["tokens"] < uses["terms"]["tokens"] < uses["all"]["tokens"]
    assert sum(use["shown"] for use in uses.values())
    glossary = Glossary([Term(*term) for term in TERMS.items()], "en", "de")
    with server.services.store.read() as db:
        query = select(Engine.name, Segment.source, Output.text, Output.failure).select_from(Output).join(Engine)
        outputs = db.exec(query.join(Segment, Segment.digest == Output.digest).order_by(Engine.id, Segment.id)).all()
    for name, use in uses.items():
        own = [(source, text) for engine, source, text, _ in outputs if engine == name and text]
        hits = sum(not glossary.missing(glossary.find(source), text, strict=True) for source, text in own)
        print(f"{name}: {hits} of {len(JOB)} terms, {len(own)} usable answers, {use['tokens']} tokens")
    print(*outputs, sep="\n")
