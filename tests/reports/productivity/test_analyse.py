import csv
import io
import json
import random
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from reports.output.differences import marked_differences
from reports.productivity.findings import Arm, Pair
from reports.productivity.render import render
from reports.productivity.report import build_report

HOSTILE = ["=1+1", "+SUM(A1)", "@x", "-2+3", "<r><t>x</t></r>", "<script>alert(1)</script>", "{=A1}"]


@pytest.fixture
def rows():
    rng = random.Random(1)
    return [
        {
            "document": f"file{n // 60}", "segment": n, "translator": ("Ana", "Ben")[n % 2],
            "client": ("Acme", "Zeta")[n // 60],
            "job": f"J{n // 30}", "reviewer": ("Rae", "Roy")[n // 60], "source_lang": "EN", "target_lang": "German",
            "engine": "nmt" if n % 3 else "", "source": f"{n} " + "word " * 9, "mt": "ein Wort" if n % 3 else "",
            "target": "ein Satz", "seconds": round((20 if n % 3 else 40) * rng.uniform(0.9, 1.1), 3),
        }
        for n in range(120)
    ]  # fmt: skip


def read_csv(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("extension", ["csv", "jsonl", "xlsx"])
def test_the_segments_add_up_to_the_report(rows, saved, analyse, tmp_path, extension):
    rows[1]["seconds"], rows[2]["seconds"] = 3660, ""
    path = tmp_path / f"out.{extension}"
    [pair] = analyse(saved(rows), "--report", path)["pairs"]
    if extension == "xlsx":
        header, *cells = openpyxl.load_workbook(path)["Segments"].values
        segments = [dict(zip(header, row, strict=True)) for row in cells]
    else:
        data = path.read_bytes()
        segments = read_csv(data) if extension == "csv" else list(map(json.loads, data.splitlines()))
    for arm in pair["arms"]:
        own = [segment for segment in segments if (segment["engine"] or None) == arm["engine"]]
        assert len(own) == arm["segments"]
        for column in ("source_words", "raw_seconds", "active_seconds"):
            assert sum(Decimal(str(segment[column] or 0)) for segment in own) == Decimal(str(arm[column]))
    nmt = pair["arms"][0]
    assert (nmt["capped"], nmt["timed_segments"], nmt["edit_distance"]) == (1, 79, 0.5)
    assert nmt["raw_seconds"] - nmt["active_seconds"] == pytest.approx(3660 - 420)
    assert nmt["words_per_hour"] == pytest.approx(3600 * 790 / nmt["active_seconds"])


def test_an_export_can_be_analysed_again(rows, saved, analyse, tmp_path):
    rows[1]["seconds"] = 3660
    first = analyse(saved(rows), "--report", tmp_path / "out.csv")
    assert analyse(tmp_path / "out.csv")["pairs"] == first["pairs"]
    exported = read_csv((tmp_path / "out.csv").read_bytes())
    exported[0]["excluded"] = "locked"
    [pair] = analyse(saved(exported))["pairs"]
    assert (pair["excluded"], pair["arms"][1]["segments"]) == ({"locked": 1}, 39)


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_a_trials_export_is_still_randomised(work, analyse, tmp_path, extension):
    rows = [
        work(n, engine, raw_seconds=seconds, active_seconds=seconds, probabilities=chances, order=n)
        for n in range(1, 91)
        for chances in [{"": 0.25, "a": 0.25, "b": 0.5} if n < 60 else {"": 0.2, "a": 0.8}]
        for engine in [(None, "a", "b" if n < 60 else "a")[n % 3]]
        for seconds in [(20 if engine else 40) + n % 7]
    ]
    report = build_report(rows)
    (tmp_path / f"out.{extension}").write_bytes(render(report, extension))
    [pair] = analyse(tmp_path / f"out.{extension}")["pairs"]
    assert pair["randomised"]
    assert pair["speed_gain"] == json.loads(render(report, "json"))["pairs"][0]["speed_gain"]
    assert json.loads(render(report, "jsonl").splitlines()[-1])["probabilities"] == {"": 0.2, "a": 0.8, "b": 0}


def test_dates_and_content_types_filter_group_and_are_exported(rows, saved, analyse, tmp_path):
    table = saved(
        [
            row | {"date": f"2026-0{1 + n // 40}-{28 - n % 2}", "domain": ("legal", "web")[n % 4 > 0]}
            for n, row in enumerate(rows)
        ]
    )
    [pair] = analyse(table, "--report", tmp_path / "out.csv")["pairs"]
    assert [group["name"] for group in pair["breakdowns"]["period"]] == ["2026-01", "2026-02", "2026-03"]
    for source in (table, tmp_path / "out.csv"):
        for options, segments in (
            (["--since", "2026-02"], 80),
            (["--until", "2026-02"], 80),
            (["--since", "2026-02-28", "--until", "2026-03-27"], 40),
            (["--domain", "Legal", "--until", "2026"], 30),
        ):
            assert analyse(source, *options)["pairs"][0]["segments"] == segments


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-03-04", "2026-03-31T23:30:00-05:00"),
        ("4/3/2026", "31/03/2026 14:05"),
        ("3/4/26", "3/31/26 2:05 PM"),
        ("04.03.2026", "31.3.26"),
        ("4 March 2026", "Mar 31st, 2026"),
        ("04-Mar-26", "2026/03/31"),
        ("Wednesday, March 4, 2026", "2026年3月31日"),
        ("46085", "46112,5"),
    ],
)
def test_dates_as_people_write_them(saved, tryandsee, cells):
    table = saved([{"engine": "a", "source_words": 5, "seconds": 9, "date": cell} for cell in (*cells, "")])
    exported = read_csv(tryandsee("analyse", table, "--format", "csv").stdout_bytes)
    assert [row["date"] for row in exported] == ["2026-03-04", "2026-03-31", ""]


def test_users_text_stays_text(rows, saved, analyse, tmp_path):
    for row, text in zip(rows[1::3], HOSTILE, strict=False):
        row.update(target=text, translator=text, engine=text, document=text)
    analyse(saved(rows), *(part for kind in ("csv", "xlsx", "html") for part in ("--report", tmp_path / f"out.{kind}")))
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx") for row in sheet for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert set(HOSTILE) <= {cell.value for cell in cells}
    assert not [
        cell
        for row in read_csv((tmp_path / "out.csv").read_bytes())
        for cell in row.values()
        if cell[:1] in list("=+-@")
    ]
    document = html.parse(tmp_path / "out.html")
    assert not document.xpath("//script | //link | //*[@src] | //a[not(starts-with(@href, '#'))]")


def test_a_figure_in_the_one_file_opens_its_segments(rows, saved, analyse, tmp_path, page):
    analyse(saved(rows), "--report", tmp_path / "out.html")
    page.goto((tmp_path / "out.html").as_uri())
    shown = page.locator(".segments tbody tr:visible")
    assert "Use nmt" in page.inner_text(".lead")
    assert shown.count() == 0
    page.locator("tr", has_text="Ana").first.locator("a").nth(3).click()
    assert page.inner_text(":target") == "Segments: en to de, translator: Ana, with MT"
    assert shown.count() == 40
    assert (shown.first.locator("del").inner_text(), shown.first.locator("ins").inner_text()) == ("Wort", "Satz")


@pytest.mark.parametrize(
    ("facet", "name", "segments"),
    [("client", "Acme", 60), ("job", "J1", 30), ("translator", "Ben", 60), ("reviewer", "Roy", 60)],
)
def test_filtering_and_grouping(rows, saved, analyse, facet, name, segments):
    [whole], [part] = analyse(saved(rows))["pairs"], analyse(saved(rows), f"--{facet}", name.upper())["pairs"]
    [group] = [group for group in whole["breakdowns"][facet] if group["name"] == name]
    assert group["segments"] == part["segments"] == segments
    assert group["with_mt"]["active_seconds"] == part["arms"][0]["active_seconds"]
    assert group["speed_gain"]["estimate"] == pytest.approx(1, abs=0.1)


def test_reviews_follow_the_filters_and_research_is_on_request(rows, saved, analyse):
    table = saved([row | {"review_verdict": "wrong" if row["client"] == "Acme" else ""} for row in rows])
    assert analyse(table).keys() & {"quality", "research"} == {"quality"}
    assert "quality" not in analyse(table, "--client", "Zeta")
    varied = [row | {"target": "ein Wort " + "mehr " * (n % 7)} for n, row in enumerate(rows)]
    assert analyse(saved(varied), "--research")["research"][0]["metrics"]


def test_a_tms_supplies_clients_and_reviewers(rows, saved, analyse):
    bare = saved([{key: row[key] for key in row if key not in ("client", "job", "reviewer")} for row in rows])
    jobs = saved(
        [{"client": f"C{n}", "job": f"J{n}", "file": f"file{n}", "reviewer": f"R{n}"} for n in range(2)], "jobs.csv"
    )
    [pair] = analyse(bare, "--tms", f"sheet,file={jobs}", "--client", "C1")["pairs"]
    assert pair["segments"] == 60


def test_savings_and_the_statement(rows, saved, analyse, tmp_path):
    table = saved([row | {"seconds": 18 if row["engine"] else 36} for row in rows])
    saving = analyse(table, "--hourly-rate", "40", "--cost", "nmt=0,25")["pairs"][0]["saving"]
    assert (saving["minutes"]["estimate"], saving["break_even_discount"]["estimate"]) == pytest.approx((30, 0.5))
    assert (saving["money"][0]["estimate"], saving["money"][0]["after_engine_cost"]) == ("19.75", True)

    report = analyse(table, "--word-rate", "0.105", "--mt-discount", "30%", "--statement", tmp_path / "pay.csv")
    assert report["pairs"][0]["saving"]["money"][0]["estimate"] == "31.50"
    lines = [(line["band"], line["amount"]) for line in read_csv((tmp_path / "pay.csv").read_bytes())]
    assert lines[:3] == [("MT", "29.40"), ("no MT", "21.00"), ("total", "50.40")]


@pytest.mark.parametrize("name", ["none", "No MT", "-", "from-scratch"])
def test_other_words_for_no_mt(rows, saved, analyse, name):
    assert analyse(saved([row | {"engine": row["engine"] or name} for row in rows])) == analyse(saved(rows))


def test_the_order_of_rows_and_a_second_copy_change_nothing(rows, saved, analyse):
    [pair] = analyse(saved(rows))["pairs"]
    [other] = analyse(saved(rows[::-1]), saved(rows[::-1], "copy.csv"))["pairs"]
    assert (pair["sentence"], pair["arms"]) == (other["sentence"], other["arms"])


def test_the_least_table(saved, analyse):
    [pair] = analyse(saved([{"engine": "a", "source_words": 10, "seconds": 36}]))["pairs"]
    [arm] = pair["arms"]
    assert (pair["verdict"], arm["words_per_hour"], arm["speed_gain"], arm["edit_distance"]) == (
        "not_enough_data",
        1000,
        None,
        None,
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"seconds": -1}, [], "table.csv, row 2: seconds is negative"),
        ({"seconds": "1:05"}, [], "table.csv, row 2: seconds “1:05” is not a number"),
        ({"target_lang": ""}, [], "table.csv, row 2: target_lang is empty"),
        ({"date": "03/04/2026"}, [], "row 2: date “03/04/2026” may have the day or the month first"),
        ({"date": "2026-02-30"}, [], "row 2: date “2026-02-30” is not a date"),
        ({}, ["--since", "2026-03"], "these files have no dates"),
        ({}, ["--until", "31/3/26"], "cannot be the date for until"),
        ({}, ["--since", "2026-04", "--until", "2026-03"], "the wrong way round"),
        ({}, ["--client", "Nobody"], "These files have: Acme, Zeta."),
        ({}, ["--client", "Acme", "--job", "J3"], "No segment passes"),
        ({}, ["--cost", "other=1"], "There is no engine “other”"),
        ({}, ["--word-rate", "1,250"], "may mark decimals or thousands"),
        ({}, ["--word-rate", "1", "--currency", "euros"], "is not a currency"),
        ({}, ["--report", "out.pdf"], "must end in one of"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(rows, saved, tryandsee, tmp_path, change, options, message):
    rows = [dict.fromkeys(change, "") | row for row in rows]
    rows[0].update(change)
    result = tryandsee("analyse", saved(rows), "--report", tmp_path / "out.json", *options)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not (tmp_path / "out.json").exists()


def test_a_row_of_totals_is_not_taken_for_a_segment(saved, tryandsee):
    rows = [{"engine": "a", "source_words": 10, "seconds": 30}] * 9 + [
        {"engine": "", "source_words": 90, "seconds": 270}
    ]
    assert "row 11: this row holds the total" in tryandsee("analyse", saved(rows)).stderr


def test_a_report_never_replaces_its_input(rows, saved, tryandsee):
    path = saved(rows)
    before = path.read_bytes()
    assert tryandsee("analyse", path, "--report", path).exit_code == 1
    assert path.read_bytes() == before


@given(st.text("ab <&é語", max_size=30), st.text("ab <&é語", max_size=30))
def test_marked_differences_hold_both_texts(before, after):
    for text, without in ((before, "ins"), (after, "del")):
        marked = html.fromstring(f"<pre>|{marked_differences(before, after)}</pre>")
        assert "".join(marked.xpath(f".//text()[not(parent::{without})]")) == f"|{text}"


def test_every_key_of_the_json_is_documented():
    manual = (Path(__file__).parents[3] / "docs/reports.md").read_text("utf-8")
    assert not [key for key in (*Pair.__struct_fields__, *Arm.__struct_fields__) if f"`{key}`" not in manual]
