"""What OmegaT only read from a file is nobody's work. Signal traces, and our package against OmegaT's own schemas."""

import zipfile

import pytest
import sqlalchemy as sa
from lxml import etree

from cat_plugin.omegat.build import DEBIAN_OMEGAT
from tests.cat_plugin.omegat.desktop import unpack_package
from tests.cat_plugin.omegat.imitation import OmegaT
from tests.harness import sentences, table

SOURCES = [*sentences(4), *sentences(1)]
OLD = ["Alt eins.", "Alt zwei.", "Alt drei.", SOURCES[3], "Alt eins, anders."]


@pytest.fixture
def replacing(new_desk):
    file = table("job.csv", ["source", "target"], [*map(list, zip(SOURCES, OLD, strict=True))])
    return new_desk(SOURCES, files=[file], replace_targets=True)


@pytest.mark.parametrize("targets", [SOURCES, OLD, ["Aus einer älteren Datei."] * 5], ids=["source", "old", "other"])
def test_imported_targets_make_way_for_proposals_at_each_opening(replacing, targets):
    omegat = OmegaT(replacing, SOURCES, "6.0").read_targets(targets).connect()
    assert not any(row.version for row in replacing.rows())
    proposal = omegat.field
    assert proposal.startswith(f"{SOURCES[0]} MT")
    omegat.enter()
    omegat.goto(1)
    assert [omegat.stored(entry) for entry in (2, 3, 4)] == [None] * 3

    omegat.read_targets(targets).connect()
    rows = replacing.rows()
    assert [bool(row.version) for row in rows[:4]] == [True, False, False, False]
    assert (rows[0].target, rows[0].excluded, rows[0].conflicted) == (proposal, None, False)


def test_an_imported_target_does_not_clash_with_work_done_elsewhere(replacing):
    replacing.remote.post_edit(replacing.ids[1], lambda _: "Aus dem Browser.")
    replacing.relay.refresh([replacing.remote.file_id])
    omegat = OmegaT(replacing, SOURCES, "6.0").read_targets(OLD).connect()
    omegat.until(lambda: omegat.stored(2) == "Aus dem Browser.")
    assert (replacing.rows()[1].target, replacing.rows()[1].conflicted) == ("Aus dem Browser.", False)


def test_without_the_agent_only_what_the_translator_wrote_counts(replacing):
    omegat = OmegaT(replacing, SOURCES, "6.0").read_targets(OLD)
    for entry, text in (2, "Neu zwei."), (1, SOURCES[0]):
        omegat.store(entry, text)
    omegat.field = omegat.stored(1)
    omegat.connect()
    assert [row.target for row in replacing.rows() if row.version] == ["Neu zwei."]


def test_a_translation_that_is_typed_as_the_source_counts_and_fills_its_repetition(new_desk):
    desk = new_desk(SOURCES)
    omegat = OmegaT(desk, SOURCES, "6.0").connect()
    omegat.type(SOURCES[0])
    omegat.store(1, SOURCES[0])
    omegat.enter()
    assert [row.target for row in desk.rows() if row.confirmed] == [SOURCES[0]] * 2


def test_the_package_chooses_its_filter_and_fits_omegats_schemas(server, program, tmp_path):
    program("omegat")
    folder = unpack_package(server, server.translator(server.project()).link, tmp_path)
    with zipfile.ZipFile(DEBIAN_OMEGAT) as jar:
        for path, schema in ("omegat.project", "project_properties"), ("omegat/filters.xml", "filters"):
            etree.XMLSchema(etree.fromstring(jar.read(f"schemas/{schema}.xsd"))).assertValid(etree.parse(folder / path))
    chosen = etree.parse(folder / "omegat/filters.xml").xpath(
        "filter[@enabled='true'][files/@sourceFilenameMask='*.xlf']"
    )
    assert [one.get("className") for one in chosen] == ["org.omegat.filters3.xml.xliff.XLIFFFilter"]


def test_the_package_takes_no_query_for_each_file(server, tmp_path):
    def queries(count):
        files = [table(f"{n}.csv", ["source"], [[f"First of {n}."], [f"Second of {n}."]]) for n in range(count)]
        project = server.project(files=files, engines=())
        link = server.translator(project, file="0.csv").link
        for file in files[1:]:
            server.do("assign", project, translator="T1", file=file.name)
        asked = []

        def note(_connection, _cursor, statement, *_):
            asked.append(statement)

        sa.event.listen(sa.Engine, "before_cursor_execute", note)
        folder = unpack_package(server, link, tmp_path / str(count))
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
        assert len(list(folder.glob("source/*.xlf"))) == count
        assert etree.parse(folder / "source/1.csv.xlf").xpath("//*[local-name()='source']/text()") == [
            "First of 1.",
            "Second of 1.",
        ]
        return sum("segment.source" in statement and "segment.position" in statement for statement in asked)

    assert queries(2) == queries(12) > 0
