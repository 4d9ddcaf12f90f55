"""`tryandsee shortlist`, on real references and against stand-ins for the services."""

import csv
import gzip
import json
import random
import sqlite3
from contextlib import closing

import pytest
from sacrebleu.metrics import CHRF

from postedit.formats.tmx import write_tmx
from postedit.tags import coded
from tests.broker.engines.stand_ins import Canned
from tests.harness import sentences, table


@pytest.fixture
def run(tryandsee, tmp_path):
    def run(memory, *engines, options=(), to="de"):
        specs = [part for engine in engines for part in ("--engine", engine)]
        kept = "--answers", tmp_path / "answers.sqlite"
        return tryandsee("shortlist", memory, *specs, "--from", "en", "--to", to, *kept, *options)

    return run


@pytest.fixture
def shortlist(run):
    def shortlist(*args, options=(), **more):
        result = run(*args, options=(*options, "--format", "json"), **more)
        assert result.exit_code == 0, result.stderr
        found = json.loads(result.stdout)
        return found | {"by_name": {row["engine"]: row for row in found["engines"]}}

    return shortlist


@pytest.fixture
def tmx(tmp_path):
    def tmx(pairs, to="de"):
        (tmp_path / "memory.tmx").write_bytes(write_tmx(pairs, "en", to))
        return tmp_path / "memory.tmx"

    return tmx


@pytest.fixture
def memory(tmx):
    return tmx((source, f"SENTENCE {n} SAGT, HOW THE PUMP WORKS.") for n, source in enumerate(sentences(60), 1))


def rows_of(shared, name):
    with gzip.open(shared / "data" / name / "segments.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def recorded(shared, name):
    path = shared / "data" / name / "segments.csv.gz"
    return path, *(f"{engine}=file,path={path}" for engine in sorted({row["engine"] for row in rows_of(shared, name)}))


def kept(found):
    return {row["engine"] for row in found["engines"] if row["keep"]}


def test_the_engines_that_post_editors_found_best_are_kept(shared, shortlist):
    iwslt, taraxu = (shortlist(*recorded(shared, name)) for name in ("iwslt_en_de", "taraxu_en_de"))
    assert kept(iwslt) == {"16.uedin", "16.kit", "15.stanford"}
    assert [row["engine"] for row in taraxu["engines"]].index("rbmt1") == 2
    assert "rbmt1" in kept(taraxu)
    assert not any(row["flattered"] for found in (iwslt, taraxu) for row in found["engines"])
    own = [row for row in rows_of(shared, "taraxu_en_de") if row["engine"] == "smt1"]
    expected = CHRF().corpus_score([row["mt"] for row in own], [[row["reference"] for row in own]]).score
    chrf, behind = (taraxu["by_name"]["smt1"][key] for key in ("chrf", "behind"))
    assert chrf["estimate"] == pytest.approx(expected)
    assert behind["high"] - behind["low"] < chrf["high"] - chrf["low"]


def test_a_memory_that_was_post_edited_from_one_engine_does_not_drop_the_best(shared, shortlist, tmx):
    edited = tmx((row["source"], row["target"]) for row in rows_of(shared, "iwslt_en_de") if row["engine"] == "16.ufal")
    found = shortlist(edited, *recorded(shared, "iwslt_en_de")[1:])
    first = found["engines"][0]
    assert (first["engine"], first["flattered"], first["behind"]["high"] < -5) == ("16.ufal", True, True)
    assert {"16.uedin", "16.kit"} <= kept(found)
    assert "16.ufal" in found["warnings"][1]


def test_nor_does_one_whose_engine_stands_out_less(shared, shortlist, tmx):
    edited = tmx((row["source"], row["target"]) for row in rows_of(shared, "iwslt_en_de") if row["engine"] == "15.kit")
    found = shortlist(edited, *recorded(shared, "iwslt_en_de")[1:])
    best = found["by_name"]["16.uedin"]
    assert (found["yardstick"], best["behind"]["low"] > 3.05, best["keep"]) == ("15.kit", True, True)


def test_a_result_seeds_a_simulation(shared, run, tryandsee, tmp_path):
    table, *engines = recorded(shared, "iwslt_en_de")
    (tmp_path / "list.json").write_text(run(table, *engines, options=["--format", "json"]).stdout)
    short = "--runs", 20, "--max-segments", 10, "--format", "json"
    seeded = json.loads(tryandsee("simulate", table, "--shortlist", tmp_path / "list.json", *short).stdout)
    draws = {row["engine"]: row["mean_segments"] for row in seeded["engines"]}
    assert draws["16.uedin"] > 3 * draws["15.pjait"]
    assert "this is not what" in tryandsee("simulate", table, "--shortlist", table).stderr


def test_an_engine_that_knows_the_memory_by_heart_only_rules_out_useless_ones(shortlist, tmx, stand_in):
    rng = random.Random(0)
    words = [
        [("".join(rng.choices(letters, k=5)) for _ in range(10)) for letters in ("abcdef", "uvwxyz")] for _ in range(60)
    ]
    pairs = {" ".join(source): " ".join(target) for source, target in words}
    trained, honest, echo = stand_in(), stand_in(), stand_in()
    trained.translate = lambda text, _: pairs[text]
    honest.translate = lambda text, _: pairs[text][:35] + " und so weiter"
    echo.translate = lambda text, _: text
    found = shortlist(
        tmx(pairs.items()), echo.spec(name="echo"), honest.spec(name="honest"), trained.spec(name="trained")
    )
    assert [(row["engine"], row["keep"]) for row in found["engines"]] == [
        ("trained", True),
        ("honest", True),
        ("echo", False),
    ]
    assert "trained on this memory" in found["warnings"][0]
    assert kept(shortlist(tmx(pairs.items()), echo.spec(name="echo"), trained.spec(name="trained"))) == {"trained"}


def test_the_cost_is_stated_before_anything_is_sent(run, shortlist, memory, stand_in):
    service = stand_in()
    spec, cost = service.spec(",price=1000"), sum(map(len, sentences(60))) / 1000
    assert f"at most {cost:.2f}" in run(memory, spec, options=["--estimate"]).stdout
    assert "more than the cap" in run(memory, spec, options=["--spending-cap", cost - 0.01]).stderr
    assert "needs a price" in run(memory, service.spec(",hosted=yes"), options=["--spending-cap", 5]).stderr
    assert "rules out" in run(memory, spec + ",hosted=yes", options=["--local-only"]).stderr
    assert "Two engines are named" in run(memory, spec, spec).stderr
    assert service.received == []
    found = shortlist(memory, spec, options=["--spending-cap", cost])
    [row] = found["engines"]
    assert (row["cost"], found["spent"], row["cost_per_1000_words"]) == pytest.approx((cost, cost, cost * 1000 / 420))
    assert row["latency_ms"] is not None


def test_tokens_are_priced_as_they_were_used(shortlist, memory, stand_in):
    service = stand_in("openai")
    spec = service.spec(",input_price=1000,output_price=2000")
    assert shortlist(memory, service.spec(), options=["--sample", 10])["engines"][0]["cost"] is None
    found = shortlist(memory, spec, options=["--sample", 10])
    assert (found["engines"][0]["cost"], found["spent"]) == pytest.approx((10 * (0.07 + 0.024), 0))


def test_nothing_is_paid_for_twice(shortlist, memory, stand_in, tmp_path):
    service, answered = stand_in(), []
    service.before = lambda texts: Canned(402) if len(answered) >= 5 else answered.extend(texts)
    broken = shortlist(memory, service.spec(), options=["--sample", 30])
    assert (broken["engines"][0]["translated"], "Run it again" in broken["warnings"][-1]) == (5, True)
    service.before = answered.extend
    shortlist(memory, service.spec(), options=["--sample", 30])
    whole = shortlist(memory, service.spec(), service.spec(",price=5", name="same"))
    assert sorted(answered) == sorted(sentences(60))
    assert [row["translated"] for row in whole["engines"]] == [60, 60]
    with closing(sqlite3.connect(tmp_path / "answers.sqlite")) as db, db:
        db.execute("UPDATE answers SET stored = '2001-01-01'")
    shortlist(memory, service.spec())
    assert len(answered) == 120


def test_an_engine_that_fails_is_not_ranked_and_not_ruled_out(run, shortlist, memory, stand_in):
    good, locked = stand_in(), stand_in()
    locked.before = lambda texts: Canned(401)
    found = shortlist(memory, locked.spec(name="locked"), good.spec(name="good"))
    assert [(row["engine"], row["keep"], bool(row["chrf"])) for row in found["engines"]] == [
        ("good", True, True),
        ("locked", True, False),
    ]
    assert found["segments"] == 60
    alone = run(memory, locked.spec())
    assert (alone.exit_code, "No engine has translated" in alone.stderr) == (1, True)


def test_no_match_gives_the_answer_away(shortlist, tmx, stand_in):
    pairs = [
        ("Press the green button to start.", "Zum Starten den grünen Knopf drücken."),
        (coded("PRESS the ⟦1⟧green⟦/1⟧ button to start"), "Drücken Sie zum Start den grünen Knopf"),
        ("Press the red button to start.", "Zum Starten den roten Knopf drücken."),
        ("Push the red button to start.", "Zum Starten den roten Knopf drücken!"),
    ]
    service = stand_in()
    found = shortlist(tmx(pairs), service.spec(",matches=5,neighbours=1"))
    sent = [segment for call in service.calls for segment in call.body["segments"]]
    assert len(sent) == found["sampled"] == 3
    for segment in sent:
        targets = " ".join(match["target"] for match in segment["context"]["matches"])
        assert ("grünen" in targets, "roten" in targets) == ("red" in segment["text"], "green" in segment["text"])
    assert found["engines"][0]["keep"]
    assert "cannot rule an engine out" in found["warnings"][1]


def test_term_hits_and_tag_damage(shortlist, stand_in, tmp_path):
    rows = [[f"Open ⟦1⟧valve⟦/1⟧ {n} of the pump.", f"Ventil {n} der Pumpe öffnen."] for n in range(20)]
    (tmp_path / "memory.csv").write_bytes(table("", ["English", "German"], [*rows, ["OK", "OK"], ["12", "12"]]).data)
    (tmp_path / "terms.csv").write_bytes(table("", ["en", "de"], [["valve", "Ventil"], ["pump", "Pumpe"]]).data)
    careful, careless = stand_in(), stand_in()
    careful.translate = lambda text, _: text.replace("valve", "Ventil").replace("pump", "Pumpe")
    careless.translate = lambda text, _: "Den Hahn der Pumpe öffnen."
    specs = careful.spec(",terms=yes", name="careful"), careless.spec(name="careless")
    found = shortlist(tmp_path / "memory.csv", *specs, options=["--glossary", tmp_path / "terms.csv"])
    figures = {
        name: (row["term_hits"]["hits"], row["tag_damage"]["estimate"]) for name, row in found["by_name"].items()
    }
    assert (found["sampled"], figures) == (20, {"careful": (40, 0), "careless": (20, 1)})
    assert len(careful.calls[0].body["segments"][0]["context"]["terms"]) == 2
    assert "context" not in careless.calls[0].body["segments"][0]


def test_a_table_of_outputs_serves_although_a_spreadsheet_curled_its_quotes(shortlist, tmx, tmp_path):
    (tmp_path / "mt.csv").write_bytes(table("", ["source", "mt"], [["It’s on.", "Sie läuft."]]).data)
    [row] = shortlist(tmx([("It's on.", "Sie läuft.")]), f"file,path={tmp_path / 'mt.csv'}")["engines"]
    assert row["chrf"] == {"estimate": 100, "low": 0, "high": 100}


def test_bad_input_is_named(run, memory, tmp_path, stand_in):
    spec = stand_in().spec()
    assert "It holds de, en" in run(memory, spec, to="fr").stderr
    (tmp_path / "job.csv").write_text("source,target\nHello there,\n")
    assert "no row has both" in run(tmp_path / "job.csv", spec).stderr
    refused = run(memory, spec, options=["--answers", tmp_path / "job.csv"])
    assert ("cannot keep the answers" in refused.stderr, (tmp_path / "job.csv").read_text()[:6]) == (True, "source")


def test_a_duplicate_that_is_spaced_otherwise_is_no_match(shortlist, tmx, stand_in):
    pairs = [("Send an e-mail to the help desk now.", "Mailen Sie."), ("Send an email to the help desk now", "Mailt.")]
    service = stand_in()
    shortlist(tmx(pairs), service.spec(",matches=5"))
    assert [segment.get("context") for call in service.calls for segment in call.body["segments"]] == [None]


def test_what_was_refused_once_a_key_stopped_working_is_asked_again(shortlist, memory, stand_in):
    service = stand_in()
    service.before = lambda texts: Canned(400) if len(service.calls) > 1 else None
    assert shortlist(memory, service.spec())["segments"] == 1
    service.before = lambda texts: None
    assert shortlist(memory, service.spec())["segments"] == 60


@pytest.mark.parametrize(
    ("output", "hits"),
    [("Fach", 1), ("Fächer", 1), ("Batteriefach", 1), ("Batteriefachs", 1), ("einfach", 0), ("mehrfachen", 0)],
)
def test_a_term_hit_is_more_than_the_terms_letters(shortlist, tmx, stand_in, tmp_path, output, hits):
    (tmp_path / "terms.csv").write_bytes(table("", ["en", "de"], [["tray", "Fach"]]).data)
    service = stand_in()
    service.translate = lambda text, _: f"Öffnen Sie {output}."
    found = shortlist(tmx([("Open the tray.", "Auf.")]), service.spec(), options=["--glossary", tmp_path / "terms.csv"])
    assert found["engines"][0]["term_hits"]["hits"] == hits
