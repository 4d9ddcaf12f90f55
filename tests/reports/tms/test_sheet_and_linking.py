import json
from decimal import Decimal

import pytest

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.observations import Observation
from reports.inputs.columns import columns_of
from reports.output.sheets import Sheet, xlsx_bytes
from reports.tms import Connection, Snapshot
from reports.tms.linking import Directory
from reports.tms.sheet import read_sheet
from reports.tms.snapshot import Member, Task

SHEET = """client,job,file,source_lang,target_lang,translator,reviewer,words,word_rate,currency
Acme,Spring,guide.po,en,de,Anna Berg,Rob Roy,1200,0.11,EUR
Acme,Spring,guide.po,en,de,Ben Ott,,,0.1,EUR
Bolt,Summer,faq.po,en,de,Anna Berg,,80,,
"""


def sheet(text):
    return read_sheet(UserFile("jobs.csv", text.encode()), Connection("sheet"))


def test_rows_of_one_file_are_joined():
    snapshot = sheet(SHEET)
    assert [(task.client, task.words, task.translators, task.reviewers) for task in snapshot.tasks] == [
        ("Acme", 1200, ("Anna Berg", "Ben Ott"), ("Rob Roy",)),
        ("Bolt", 80, ("Anna Berg",), ()),
    ]
    assert {rate.member: rate.amount for rate in snapshot.rates} == {
        "Anna Berg": Decimal("0.11"),
        "Ben Ott": Decimal("0.1"),
    }


def test_a_rate_covers_its_own_job_only():
    snapshot = sheet(SHEET)
    assert [snapshot.rates[0].covers(task) for task in snapshot.tasks] == [True, False]


def test_a_sheet_as_people_save_it():
    untidy = SHEET.replace(",", ";").replace("0.1", "0,1").replace("1200", "1.200").replace(";de;", ";German;")
    untidy = "Jobs in May\n\n" + untidy.replace("client", "Customer").replace("file", "File name") + ";;;;;;;1.280\n"
    assert sheet(untidy) == sheet(SHEET)
    header, *rows = (line.split(",") for line in SHEET.splitlines())
    assert read_sheet(UserFile("jobs.xlsx", xlsx_bytes([Sheet("Jobs", header, rows)])), Connection("sheet")) == sheet(
        SHEET
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("faq.po", "", "row 4: the row names people but no file"),
        ("1200", "many", "row 2: words .* not a number"),
        ("0.11", "-0.11", "row 2: word_rate is negative"),
        ("faq.po,en", "faq.po,??", "row 4: .* not a language"),
        ("file", "path", "no header row"),
    ],
)
def test_a_doubtful_sheet_is_refused(old, new, cause):
    with pytest.raises(InputError, match=cause):
        sheet(SHEET.replace(old, new))


DIRECTORY = Directory(
    Snapshot(
        [
            Task(id="1", file="/a/guide.docx", target_lang="pt-BR"),
            Task(id="2", file="/a/guide.docx", target_lang="pt-PT"),
            Task(id="3", file="faq.po", target_lang="zh-CN"),
            Task(id="4", file="old\\faq.po", target_lang="zh-CN"),
            Task(id="5", file="Café.po"),
        ],
        [Member("7", "Anna Berg", ("anna", "a@example.com")), Member("8", "Anna Berg", ("berg", ""))],
    )
)


@pytest.mark.parametrize(
    ("name", "language", "candidates"),
    [
        ("guide.docx", "pt-BR", {"1"}),
        ("Guide.DOCX.sdlxliff", "pt-PT", {"2"}),
        ("guide.docx", "pt", {"1", "2"}),
        ("guide.docx", "de", set()),
        ("guide.pdf", "pt-BR", set()),
        ("faq.po", "zh-Hans", {"3", "4"}),
        ("faq.po", "zh-TW", set()),
        ("old/faq.po", "zh-CN", {"4"}),
        ("Cafe\u0301.po", "de", {"5"}),
        ("5", "de", {"5"}),
    ],
)
def test_a_file_is_linked_only_if_one_fits(name, language, candidates):
    link = DIRECTORY.file(name, "en", language)
    assert set(link.candidates) == candidates
    assert (link.id is not None) == (len(candidates) == 1)


def test_people_are_linked_by_id_or_whole_name_and_the_manager_has_the_last_word():
    names = "ANNA", " a@example.com", "8", "Anna Berg", "Ann", ""
    assert [DIRECTORY.person(name).id for name in names] == ["7", "7", "8", None, None, None]
    assert [DIRECTORY.person("anna", chosen).id for chosen in ("8", "", "gone")] == ["8", None, None]


def test_observations_get_the_client_job_and_reviewer():
    seen = [Observation("p", name, "1", "", "en", "de", None, "a", "", "b", 1) for name in ("guide.po", "faq.po", "x")]
    annotated = Directory(sheet(SHEET)).annotate(columns_of(seen))
    assert annotated.select("client", "job", "translator", "reviewer").rows() == [
        ("Acme", "Spring", "", "Rob Roy"),
        ("Bolt", "Summer", "Anna Berg", ""),
        ("", "", "", ""),
    ]


@pytest.mark.parametrize(
    ("column", "names"),
    [
        ("client", ["Acme", "Bolt"]),
        ("job", ["Spring", "Summer"]),
        ("translator", ["Anna", "Ben"]),
        ("reviewer", ["Rob", "Sue"]),
    ],
)
def test_a_report_is_grouped_and_filtered_by_what_only_the_tms_knows(tryandsee, tmp_path, column, names):
    jobs, work = tmp_path / "jobs.csv", tmp_path / "work.csv"
    jobs.write_text("file,client,job,translator,reviewer\na.po,Acme,Spring,Anna,Rob\nb.po,Bolt,Summer,Ben,Sue\n")
    work.write_text("document,engine,source_words,seconds\na.po,x,10,20\na.po,x,10,30\nb.po,x,7,10\n")

    def report(*filters):
        command = "analyse", work, "--from", "en", "--to", "de", "--tms", f"sheet,file={jobs}", "--format", "json"
        return json.loads(tryandsee(*command, *filters).stdout)["pairs"][0]

    assert sorted({group["name"] for group in report()["breakdowns"][column]}) == names
    assert [report(f"--{column}", name)["arms"][0]["source_words"] for name in names] == [20, 7]


@pytest.mark.parametrize("only", [(), ("--client", "C1"), ("--document", "file1")])
def test_reviews_count_under_a_filter_although_the_tms_names_the_client(tryandsee, tmp_path, only):
    rows = ["document,segment,translator,engine,source,mt,target,seconds,review_verdict"]
    for n in range(600):
        engine, mt, seconds, verdict = ("", "", 20, "right") if n % 3 == 0 else ("good", f"Wort {n}", 10, "wrong")
        rows.append(f"file{n % 2},{n},T{n % 7},{engine},word {n},{mt},Wort {n}.,{seconds + n % 5},{verdict}")
    (work := tmp_path / "work.csv").write_text("\n".join(rows))
    (jobs := tmp_path / "jobs.csv").write_text("client,job,file\nC0,J0,file0\nC1,J1,file1\n")
    result = tryandsee("analyse", work, "--tms", f"sheet,file={jobs}", "--format", "json", *only)
    assert "good failed its review" in json.loads(result.stdout)["pairs"][0]["sentence"]
