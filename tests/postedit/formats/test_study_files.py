"""Zouhar et al. (2021) published both their Phrase files and a table made from them."""

import csv
import gzip
import json
import re
from collections import Counter
from itertools import pairwise

import pytest

from postedit.files import UserFile
from postedit.formats import read_job
from postedit.observations import Exclusion
from postedit.tags import TAG
from reports.inputs.cat_files import cat_observations


@pytest.fixture(scope="module")
def study(shared):
    return shared / "data/zouhar2021"


@pytest.fixture(scope="module")
def files(study):
    return [UserFile.open(path) for path in sorted(study.glob("mxliff/*.gz"))]


@pytest.fixture(scope="module")
def side_table(study, files):
    """The study marks the start of each document with a unit `# (N)`, and its index says whose MT follows."""
    index, rows = json.loads((study / "mxliff/index.json").read_text()), ["file,segment,engine,document,translator"]
    for file in files:
        sources = [segment.source for segment in read_job(file).segments]
        marks = [number for number, source in enumerate(sources, 1) if source.startswith("#")]
        for mark, next_mark in pairwise([*marks, len(sources) + 1]):
            entry = index[re.search(r"\d+", sources[mark - 1])[0]]
            engine = "" if entry["mt_name"] == "src" else entry["mt_name"]
            rows.append(f"{file.name},{mark + 1}-{next_mark - 1},{engine},{entry['doc_name']},t{entry['annotator']:02}")
    return UserFile("engines.csv", "\n".join(rows).encode())


def test_the_files_give_the_times_and_texts_of_the_table(study, files, side_table):
    observations = cat_observations(files, tm_as_mt=True, engines=side_table)
    markers = [found for found in observations if found.source.startswith("#")]
    assert len(markers) == 120 and all(found.excluded for found in markers)

    def spelt(text, segment):
        """The table has Phrase's own tags, and no space at the end."""
        return TAG.sub(lambda found: segment.tags[found[0]], text).strip()

    segments = (segment for file in files for segment in read_job(file).segments)
    ours = [
        (o.translator, o.document, o.engine or "", *(spelt(t, s) for t in (o.source, o.mt, o.target)), o.raw_seconds)
        for o, s in zip(observations, segments, strict=True)
        if not o.source.startswith("#")
    ]
    with gzip.open(study / "segments.csv.gz", "rt", newline="") as table:
        columns = ("translator", "document", "engine", "source", "mt", "target")
        # The table's 0 is a segment that Phrase did not time.
        theirs = [(*(row[name] for name in columns), float(row["seconds"]) or None) for row in csv.DictReader(table)]
    assert len(ours) == 1482
    assert Counter(ours) == Counter(theirs)


def test_without_the_option_the_mt_counts_as_tm_matches(files):
    observations = cat_observations(files[:1])
    assert {found.engine for found in observations} == {None}
    from_tm = len(re.findall(rb'm:trans-origin="tm"', files[0].data))
    assert sum(found.excluded is Exclusion.MATCH for found in observations) == from_tm > 60
