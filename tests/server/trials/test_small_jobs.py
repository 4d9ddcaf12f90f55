"""Many small jobs add up to one race. `benchmarks.trials` plays them at full size, against one long job."""

import json
from contextlib import ExitStack

import pytest

from tests.harness import Server, download
from tests.server.trials.small_jobs import play, recordings


@pytest.mark.both_databases
def test_twenty_jobs_five_at_a_time_reach_a_verdict_and_count_each_segment_once(shared, server, database, tmp_path):
    with ExitStack() as stack:
        servers = [server]
        if database:
            servers.append(Server(tmp_path / "second", database))
            stack.callback(servers[1].stop)
        projects, done = play(servers, "Talks", recordings(["16.uedin", "15.pjait"], 300, seed=0), jobs=20, at_once=5)

    [trial] = server.do("trials")
    assert done > 290
    assert (trial["name"], trial["projects"], trial["segments"]) == ("Talks", 20, done)
    assert trial["verdict"] in ("winner", "as_good_as_any")
    assert trial["recommended"] == "16.uedin"
    exported = download(server, "report", projects[-1], whole_trial=True, extension="jsonl").splitlines()
    counted = [row for row in map(json.loads, exported) if not row["excluded"]]
    assert sorted(row["order"] for row in counted) == list(range(done))
    for arm in server.do("standing", projects[0])["arms"]:
        assert arm["segments"] == sum(row["engine"] == arm["engine"] for row in counted)
