"""The report's first page. All the work here is simulated."""

import json
import random
import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from lxml import html

from broker.race import Moment, RaceSettings
from postedit.intervals import Interval
from postedit.observations import Observation
from reports.output.charts import Point, interval_chart, line_chart
from reports.pay.rates import Money, Rate, Rates
from reports.productivity.html import summary_html
from reports.productivity.race_chart import race_chart
from reports.productivity.report import build_report
from tests.harness import table
from tests.pages import barriers

COLUMNS = ["translator", "document", "client", "engine", "source", "mt", "target", "seconds", "review_verdict"]
TEAM = "Tamara", "Tobias", "Thandi"


def work(seconds, segments=600, noise=0.1, wrong=()):
    """Ten words a segment. `seconds` gives each engine's, and may depend on the client."""
    rng = random.Random(0)
    for number in range(segments):
        client = rng.choice(["Initech", "Globex"])
        engine, time = rng.choice(list((seconds(client) if callable(seconds) else seconds).items()))
        source = f"Confidential merger sentence {number} of the board with ten words."
        verdict = ("wrong" if engine in wrong else "right") if wrong else ""
        text = "Geheim" if engine else ""
        yield [
            rng.choice(TEAM),
            "merger.docx",
            client,
            engine,
            source,
            text,
            "Geheim",
            time * rng.lognormvariate(0, noise),
            verdict,
        ]


@pytest.fixture
def analyse(tryandsee, tmp_path):
    """Gives the summary as JSON, and its file."""

    def analyse(rows, *options):
        (tmp_path / "segments.csv").write_bytes(table("segments.csv", COLUMNS, rows).data)
        command = "analyse", tmp_path / "segments.csv", "--from", "en", "--to", "de", "--format", "json"
        result = tryandsee(*command, "--summary", tmp_path / "summary.html", *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)["summaries"][0], (tmp_path / "summary.html").read_text()

    return analyse


def test_money_is_stated_for_a_year(analyse):
    options = "--hourly-rate", 36, "--cost", "alpha=0.50", "--yearly-words", 2_000_000
    summary, page = analyse(work({"": 40, "alpha": 20}, noise=0.001), *options)
    # 2 s a word on two million words is 1,111 hours, or 40,000 EUR, less 1,000 for the engine.
    assert summary["advice"] == "Use alpha." and round(summary["yearly_hours"]["estimate"]) == 1111
    assert [(money["estimate"], money["currency"]) for money in summary["yearly_money"]] == [("39000", "EUR")]
    assert "39,000 EUR" in page and "2,000,000 words a year" in page and "costs 1,000 EUR a year" in page


def test_at_a_word_rate_the_buyer_is_told_what_the_safe_discount_is_worth(analyse):
    summary, _ = analyse(work({"": 40, "alpha": 20}), "--word-rate", "0.10")
    safe = int(re.search(r"up to (\d+)%", summary["money"])[1])
    assert 45 <= safe < 50 and f"would save {safe},000 EUR a year" in summary["money"]


@pytest.mark.parametrize(
    "rows, advice, counts_on_money",
    [
        (work({"": 40, "alpha": 20, "omega": 30}), "Use alpha.", True),
        (work({"": 40, "alpha": 50}), "Translate this work without MT.", True),
        (work({"alpha": 20, "omega": 30}), "If you use MT, use alpha. Do not cut rates for it.", False),
        (work({"": 40, "alpha": 36}, segments=30, noise=0.8), "Change no contract or rate yet.", False),
        (work({"alpha": 20}), "Decide nothing on this work. Run a trial first.", False),
        (work({"": 40, "alpha": 20}, wrong=["alpha"]), "Do not commit to alpha yet: it failed its review.", True),
    ],
)
def test_it_says_what_to_do_whatever_the_verdict(analyse, rows, advice, counts_on_money):
    summary, _ = analyse(rows, "--hourly-rate", 36)
    assert (summary["advice"], bool(summary["yearly_money"])) == (advice, counts_on_money)


@pytest.mark.parametrize("only", [(), ("--translator", "Tamara"), ("--document", "merger.docx")])
def test_it_can_be_sent_on(analyse, only):
    def seconds(client):
        return {"": 40, "alpha": 10, "omega": 30} if client == "Initech" else {"": 40, "alpha": 30, "omega": 20}

    _, page = analyse(work(seconds, 1500), "--word-rate", "0.1", "--mt-discount", 70, *only)
    assert "omega is better for one client’s work" in page and "not shown to be fair" in page
    assert not re.search(
        "|".join([*TEAM, "onfidential", "Geheim", "merger", "Initech", "Globex", "segments.csv"]), page
    )
    assert f"{datetime.now(UTC):%B %Y}" in page and "<h1>Machine translation report</h1>" in page


def test_it_prints_on_one_a4_page_and_fits_a_phone(analyse, page, tmp_path):
    analyse(
        work({"": 40, "alpha": 20, "omega": 21}), "--word-rate", "0.1", "--mt-discount", 70, "--title", "<i>Plan</i>"
    )
    page.goto((tmp_path / "summary.html").as_uri())
    pdf = page.pdf(prefer_css_page_size=True)
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 1 and re.search(rb"/MediaBox \[0 0 59[45]\S* 84[12]", pdf)
    assert page.inner_text("h1") == "<i>Plan</i>" and barriers(page) == []


def test_lines_differ_in_grey_and_no_two_bands_overlap():
    lines = html.fromstring(line_chart({name: [Point(0, 0), Point(1, 1)] for name in "abcdef"}, ""))
    assert len(set(lines.xpath("//polyline/@stroke-dasharray"))) == 6
    history = [Moment(at, dict.fromkeys("abc", Interval(0.1, 0, 0.2))) for at in (10, 20)]
    panels = html.fromstring(race_chart(history, RaceSettings())).xpath("//svg")
    assert [(panel.get("aria-label"), len(panel.xpath("polygon"))) for panel in panels] == [(name, 1) for name in "abc"]


def test_an_interval_that_runs_off_its_chart_ends_in_an_arrow():
    def strokes(high):
        chart = interval_chart([Point("a", 0.2, 0.1, 0.3), Point("b", 0.2, 0.1, high)], "")
        return len(html.fromstring(chart).xpath("//path[@stroke]"))

    assert (strokes(0.3), strokes(50)) == (2, 3)


def test_an_engine_that_costs_more_than_it_saves_is_not_advised(analyse):
    summary, page = analyse(work({"": 40, "alpha": 20}), "--hourly-rate", 36, "--cost", "alpha=30")
    assert summary["advice"].startswith("Do not buy alpha at this price") and "lost by the buyer" in page


def test_no_sentence_speaks_of_money_that_is_not_there_or_not_advised(analyse):
    summary, _ = analyse(work({"": 40, "alpha": 20}), "--mt-discount", 20)
    assert not summary["yearly_money"] and "No figure here counts your discount" in summary["money"]
    summary, _ = analyse(work({"": 40, "alpha": 50}), "--word-rate", "0.1", "--mt-discount", 20)
    assert summary["advice"] == "Translate this work without MT." and "using alpha all the same" in summary["money"]


def test_sums_in_two_currencies_are_not_to_be_added_up():
    observations = [
        Observation("", file, str(number), name, "en", "de", engine or None, *texts, 10, None, seconds, seconds)
        for number, (name, file, _, engine, *texts, seconds, _) in enumerate(work({"": 40, "alpha": 20}))
    ]
    rates = Rates(Rate.parse("36", "EUR", "hour"), {"Tamara": Rate.parse("40", "USD", "hour")})
    page = summary_html(build_report(observations, rates=rates, engine_costs={"alpha": Money(Decimal(1), "EUR")}))
    assert "do not add them up" in page and "counted only in the EUR sum" in page


def test_with_no_work_it_says_so_and_it_names_no_job():
    page = summary_html(build_report([], filters={"job": "merger.docx"}))
    assert "no work to report on" in page and "merger" not in page
