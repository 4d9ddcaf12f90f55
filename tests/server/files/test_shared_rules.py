"""A live project follows the rules that `analyse` and the memories follow."""

import pytest

from postedit.files import UserFile
from postedit.formats.tmx import write_tmx
from reports.inputs.cat_files import cat_observations
from server.observations import observations_of
from server.store.tables import Project

SOURCE = "Turn the big red handle to the left."


def unit(number, source, attributes="", more=""):
    return f'<trans-unit id="{number}" {attributes}><source>{source}</source>{more}</trans-unit>'


def po(language, name="job.po"):
    header = f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"X-Source-Language: en\\n"\n'
    return UserFile(name, f'{header}\nmsgid "{SOURCE}"\nmsgstr ""\n'.encode())


def exclusions(server, project):
    with server.services.store.read() as db:
        return [observation.excluded for observation in observations_of(db, db.get_one(Project, project))]


def test_a_project_and_analyse_exclude_for_the_same_reasons(server, xliff):
    match = '<alt-trans match-quality="80"><target>Drehen.</target></alt-trans>'
    units = [unit(1, SOURCE, more=match), unit(2, SOURCE, more=match), unit(3, "Stop.", 'translate="no"')]
    file = xliff("".join([*units, unit(4, "Stop."), unit(5, "Stop."), unit(6, "…")]))
    project = server.do("create-project", name="Job", files=[file])["project"]

    expected = ["tm_match", "tm_match", "locked", "not_started", "repetition", "tag_only"]
    assert exclusions(server, project) == expected
    assert [observation.excluded for observation in cat_observations([file])] == expected


def test_a_repeated_match_is_a_match_when_the_memory_comes_late(server, xliff):
    project = server.do("create-project", name="Job", files=[xliff(unit(1, SOURCE) + unit(2, SOURCE))])["project"]
    server.do("add-memory", project, tmx=UserFile("tm.tmx", write_tmx([(SOURCE, "Drehen.")], "en", "de")))

    assert exclusions(server, project) == ["tm_match", "tm_match"]


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [("zh_CN", "zh_TW", 400), ("sr", "sr@latin", 400), ("nb", "no", 200), ("pt_BR", "pt", 200)],
)
def test_a_file_of_another_script_is_of_another_pair(server, first, second, status):
    project = server.do("create-project", name="Job", files=[po(first)])["project"]

    assert server.call("upload", project, files=[po(second, "more.po")]).status_code == status


def test_a_norwegian_memory_serves_bokmal(server):
    memory = UserFile("tm.tmx", write_tmx([(SOURCE, "Vri.")], "en", "no"))
    project = server.do("create-project", name="Job", files=[po("nb")], memory=memory)["project"]

    assert exclusions(server, project) == ["tm_match"]


@pytest.mark.parametrize(("header", "tag"), [("sr@latin", "sr-Latn"), ("ca@valencia", "ca-valencia")])
def test_a_gettext_modifier_is_understood_and_stays_in_the_header(server, header, tag):
    project = server.do("create-project", name="Job", files=[po(header)])["project"]

    assert server.do("projects")[0]["target_lang"] == tag
    delivered = server.do("download", project, file="job.po").decode()
    assert f"Language: {header}" in delivered and "nplurals=" in delivered
