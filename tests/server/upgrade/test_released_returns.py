"""Files that were returned to release 0.1.0 can be undone and taken again."""

import pytest

from postedit.files import UserFile
from tests.server.round_trips.tools import targets
from tests.server.upgrade.released import RETURNED


@pytest.mark.both_databases
def test_a_released_return_is_undone_and_taken_again(server):
    def delivered():
        return targets(UserFile("manual.mxliff", server.do("download", RETURNED, file="manual.mxliff")))

    def take():
        return server.do("import-files", RETURNED, files=[file], name="T1", step="translation")

    before, file = delivered(), UserFile("1-10 manual.mxliff", server.do("download-return", RETURNED, number=1))
    assert "imported before" in take()["message"]
    undone = server.do("undo-return", RETURNED, number=1)
    assert undone["reverted"] + undone["built_on"] == 10
    assert delivered()[:10].count("") == undone["reverted"] > 0
    assert take()["files"][0]["used"] == undone["reverted"]
    assert delivered() == before
