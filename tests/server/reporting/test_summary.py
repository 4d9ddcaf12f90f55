"""The summary of a running trial, in the states that only a trial has."""

from tests.harness import Translator, download, sentences, table
from tests.server.race.test_race import work


def summary(server, project, **filters):
    return download(server, "report", project, summary=True, **filters)


def test_it_tells_of_a_filter_a_withdrawal_and_the_end(server):
    project = server.project(sentences(60), no_mt_share=0)
    work(server, project, 50, rewritten="MT1")
    page = summary(server, project)
    assert "use alpha" in page and "whole trial" not in page and "withdrawn" not in page
    assert "that of the whole trial" in summary(server, project, translator="T1")
    translator = Translator(server.do("invite", project, name="T1")["link"])
    for segment in translator.segments()[:50]:
        translator.versions[segment["id"]], shown = segment["version"], segment["shown"]
        text = "#" * 40 if segment["id"] % 2 else shown["text"]
        translator.send(translator.visit(segment["id"], text, shown["draw"]))
    server.advance(project)
    assert "An earlier verdict for alpha has been withdrawn" in summary(server, project)
    server.do("end-trial", project)
    page = summary(server, project)
    assert "The trial has ended" in page and "Carry on" not in page


def test_before_any_work_it_asks_which_engine_is_best_only_of_several(server):
    one, two = (summary(server, server.project(engines=names)) for names in (["alpha"], ["alpha", "omega"]))
    assert "which engine is best" in two and "which engine is best" not in one
    assert "or under a week at 1,000,000 words a year" in one


def test_it_names_an_engine_that_was_taken_out_untried(server):
    project = server.project(sentences(60), engines=("alpha", "omega", "third"), no_mt_share=0)
    server.do("prune-engine", project, engine="third")
    work(server, project, 50, rewritten="MT1")
    assert "says nothing of third" in summary(server, project)


def test_an_engine_that_lost_before_a_challenger_came_is_not_called_untried(server):
    project = server.project(sentences(60), no_mt_share=0)
    work(server, project, 50, rewritten="MT1")
    outputs = table("mt.csv", ["source", "mt"], [[source, source] for source in sentences(60)])
    server.do("add-engine", project, spec="third=file", outputs=outputs)
    assert "says nothing of omega" not in summary(server, project)
