"""Variants side by side, term hits and untouched proposals, on simulated work whose truth is known."""

import io
import json

import numpy as np
import pytest
from openpyxl import load_workbook

from assist.glossary import Glossary
from assist.messages import Term
from broker.spec import EngineSpec
from broker.variants import variants_of
from postedit.errors import InputError
from postedit.observations import Observation
from reports.productivity.render import render
from reports.productivity.report import build_report
from reports.productivity.variants import Setup

LLM = EngineSpec.parse("llm=http,url=http://localhost:1")
SETUPS = [
    Setup(EngineSpec.parse("with terms=http,url=http://localhost:1,terms=yes"), 0.5, "EUR"),
    Setup(LLM, 0.2, "EUR"),
    Setup(EngineSpec.parse("other=http,url=http://localhost:2,terms=yes"), 0.1, "EUR"),
]


def simulated(seed, segments=1500):
    """Terms save 0.05 of the distance and a fifth of 4 seconds a word. They get most of the draws once text is hard."""
    rng, rows = np.random.default_rng(seed), []
    for number in range(segments):
        late = number >= segments / 2
        chances = (
            {"llm": 0.15, "with terms": 0.7, "other": 0.15} if late else {"llm": 0.6, "with terms": 0.2, "other": 0.2}
        )
        engine, person, words = (
            str(rng.choice(list(chances), p=list(chances.values()))),
            number % 2,
            rng.integers(5, 25),
        )
        helped = engine == "with terms"
        seconds = words * (3, 5)[person] * (0.8, 1.2)[late] * (0.8 if helped else 1) * rng.uniform(0.7, 1.3)
        distance = (0.2, 0.35)[late] - 0.05 * helped + rng.uniform(-0.1, 0.1)
        rows.append(
            Observation(
                "", "doc", str(number), f"t{person}", "en", "de", engine, "", "", "", float(words), distance, seconds,
                seconds, probabilities=chances, order=number,
            )
        )  # fmt: skip
    return rows


def test_savings_are_found_although_the_variants_got_different_text():
    for seed in range(5):
        [pair] = build_report(simulated(seed), setups=SETUPS).pairs
        bare, with_terms = pair.variants
        assert (bare.engine, bare.edits_saved, with_terms.against, with_terms.given) == ("llm", None, "llm", "terms")
        assert with_terms.extra_cost == pytest.approx(0.3)
        for found, truth in ((with_terms.edits_saved, 50), (with_terms.minutes_saved, 4000 / 60 / 5)):
            assert 0 < found.low < truth < found.high < 2 * truth


def test_variants_that_never_could_be_drawn_together_are_not_compared():
    apart = [row._replace(probabilities={row.engine: 0.5, "other": 0.5}) for row in simulated(0, 300)]
    [pair] = build_report([row for row in apart if row.engine != "other"], setups=SETUPS).pairs
    assert (pair.variants[1].edits_saved, pair.variants[1].minutes_saved) == (None, None)


def test_term_hits_and_untouched_proposals_are_in_every_format(work):
    def row(number, engine, mt, project="pumps", **fields):
        return work(number, engine, mt, "Die Ventile öffnen", project=project, source=f"Open valves {number}", **fields)

    rows = [row(n, "with terms", "Die Ventile öffnen", discarded=n == 0) for n in range(10)]
    rows += [row(n, "llm", "Ventil auf" if n < 13 else "Die Hähne öffnen") for n in range(10, 20)]
    rows += [row(n, "llm", "Die Hähne öffnen", "another client's") for n in range(20, 25)]
    report = build_report(rows, setups=SETUPS, glossaries={"pumps": Glossary([Term("valve", "Ventil")], "en", "de")})
    arms = json.loads(render(report, "json"))["pairs"][0]["arms"]
    found = {arm["engine"]: (arm["untouched"]["estimate"], arm["term_hits"]["rate"]["estimate"]) for arm in arms}
    assert found == {"with terms": (0.9, 1), "llm": (0, 0.3)}
    book = load_workbook(io.BytesIO(render(report, "xlsx")))
    assert ("with terms", 0.9) in [cells[1:3] for cells in book["Proposals"].values]
    assert 0.3 in list(book["Variants"].values)[1]
    assert all(words in render(report, "html").decode() for words in ("What each ingredient buys", "Term hits"))


def test_an_engine_has_the_variants_that_it_can_use():
    def variants(spec, source_lang="en"):
        return variants_of(EngineSpec.parse(str(spec)), source_lang, "de")

    assert [spec.name for spec in variants(LLM)] == ["llm", "llm (terms)", "llm (matches)", "llm (all)"]
    own, bare, _, everything = variants(LLM.changed("matches=5,price=20"))
    assert (own.ingredients.matches, everything.ingredients.matches, everything.ingredients.notes) == (5, 5, True)
    assert (bare.fingerprint, bare.settings["price"]) == (LLM.fingerprint, "20")
    assert all(EngineSpec.parse(str(spec)) == spec for spec in variants("x" * 57 + str(LLM)))
    assert [spec.name for spec in variants("azure")] == ["azure", "azure (terms)"]
    for spec, source_lang in (("apertium", "en"), ("azure", "fr")):
        with pytest.raises(InputError, match="takes no context"):
            variants(spec, source_lang)


def test_analyse_counts_term_hits_with_a_glossary(analyse, saved):
    rows = [
        {"engine": "a", "source": f"Valve {n}", "mt": "Ventil" if n else "Hahn", "target": "Ventil"} for n in range(4)
    ]
    glossary = saved([{"en": "valve", "de": "Ventil"}], "terms.csv")
    [arm] = analyse(saved(rows), "--from", "en", "--to", "de", "--glossary", glossary)["pairs"][0]["arms"]
    assert (arm["term_hits"]["hits"], arm["untouched"]["estimate"]) == (3, 0.75)
