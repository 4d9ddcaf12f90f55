"""Links that the release made, once their holders are linguists."""

import pytest

from tests.harness import Translator
from tests.server.linguists.agency import Manager, jobs
from tests.server.upgrade.released import CONTINUED, RETURNED, link


@pytest.mark.both_databases
def test_a_link_of_unknown_maker_keeps_its_one_job_and_joining_makes_one_for_all(server):
    admin, old = Manager(server), [link(server, "T1"), link(server, "later T1")]
    first, second = (admin.linguist(project, "T1") for project in (RETURNED, CONTINUED))
    assert first != second

    new = admin.do("join-linguists", linguist=second, into=first)["link"]

    assert [list(jobs(one)) for one in old] == [["Returned"], ["Continued"]]
    assert jobs(new) == {**jobs(old[0]), **jobs(old[1])}
    assert admin.hire(admin.project("Later"), "T1", linguist=first) is None
    assert len(jobs(new)) == 3 and Translator(old[0]).json("/job")["project"] == "Returned"
