"""Small jobs for the tests of trials."""

from tests.harness import sentences, table


def job(server, link=None, engines=("alpha", "omega"), mark="", size=10, **settings):
    """As `Server.project`, for any manager. Its text and the outputs bear the mark."""
    sources = [f"{mark}{sentence}" for sentence in sentences(size)]
    fields = {"name": "Pumps", "source_lang": "en", "target_lang": "de", **settings}
    project = server.do("create-project", link=link, files=[table("job.csv", ["source"], zip(sources))], **fields)
    for engine in engines:
        outputs = table("mt.csv", ["source", "mt"], [[source, f"{source} {engine[0]}"] for source in sources])
        server.do("add-engine", project["project"], link=link, spec=f"{engine}=file", outputs=outputs)
    return project["project"]


def proposals(translator):
    return translator.json("/proposals", {"segments": [segment["id"] for segment in translator.segments()]})[
        "proposals"
    ]


def post_edit(translator, drawn, rewritten):
    """Proposals with this ending are rewritten, and the others accepted."""
    events = []
    for proposal in drawn:
        text = proposal["text"] or "Von Hand."
        text = "#" * 40 if text.endswith(rewritten) else text
        events += translator.visit(proposal["segment"], text, proposal["draw"])
    translator.send(events)


def work(server, project, name="T1", rewritten=" o"):
    """A new translator does the whole job."""
    translator = server.translator(project, name)
    post_edit(translator, proposals(translator), rewritten)
    server.advance(project)


def refusal(server, action, project=None, /, status=400, **fields):
    response = server.call(action, project, **fields)
    assert response.status_code == status, response.text
    return response.json()["error"]


def first_proposal(server, project):
    translator = server.translator(project)
    return translator.proposal(translator.segments()[0]["id"])
