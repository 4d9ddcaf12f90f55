import json

import pytest

from postedit.observations import Observation
from reports.inputs.pairs import LanguagePair
from reports.productivity.render import render
from reports.productivity.report import build_report
from reports.vendor.appendix import vendor_appendix
from reports.vendor.findings import vendor_findings

SOURCE, RIGHT = "Give %s 1,500.5 ml.", "Gib %s 1.500,5 ml."
PROPOSALS = {"safe": [RIGHT] * 20, "risky": [RIGHT] * 16 + ["Gib %s 150 ml."] * 3 + ["Gib 15 ml."]}
WORK = [
    Observation("p", "d", f"{engine}{n}", "T", "en", "de", engine, SOURCE, mt, RIGHT, 3, edit_distance=0.1)
    for engine, proposals in PROPOSALS.items()
    for n, mt in enumerate(proposals)
]


def test_each_engine_has_a_rate_of_dangerous_errors_in_both_reports():
    [pair] = json.loads(render(build_report(WORK), "json"))["pairs"]
    found = {arm["engine"]: arm["dangerous_errors"] for arm in pair["arms"]}
    # Clopper and Pearson's bounds for 4 and for 0 of 20.
    assert found["risky"].pop("rate") == pytest.approx({"estimate": 0.2, "low": 0.0573, "high": 0.4366}, abs=1e-4)
    assert found["risky"] == {"checked": 20, "numbers": 4, "placeholders": 1, "tags": 0}
    assert found["safe"]["rate"] == pytest.approx({"estimate": 0, "low": 0, "high": 0.1684}, abs=1e-4)

    findings = vendor_findings(WORK, "risky", LanguagePair("en", "de", "full"), share_text=False, show_rivals="always")
    [table] = [table for table in vendor_appendix([findings]).tables if table.title.startswith("Dangerous")]
    assert [(row.cells[0], row.cells[2].estimate) for row in table.rows] == [("Your engine", 0.2), ("Rival 1", 0)]
