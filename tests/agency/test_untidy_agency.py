"""Several people, computers and jobs, doing everything in any order. `-s` shows what came of each kind of step."""

from collections import Counter
from contextlib import closing
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.agency.editor_steps import EditorSteps
from tests.agency.file_steps import FileSteps
from tests.agency.manager_steps import ManagerSteps
from tests.agency.office import Clock, Office

STORY_STEPS = 125


class Agency(EditorSteps, FileSteps, ManagerSteps):
    pass


@pytest.fixture
def office(request, database, tmp_path, monkeypatch):
    clock, numbers = Clock(), count()
    monkeypatch.setattr("server.store.columns.time", clock)
    new_database = (
        request.getfixturevalue("postgres") if database else lambda: f"sqlite:///{tmp_path}/{next(numbers)}.db"
    )
    with closing(Office(tmp_path, new_database, clock)) as office:
        yield office


def tell_stories(office, steps, first_seed):
    """Returns how often each kind of step had each outcome."""
    # A story takes seconds, which is too long to shrink. One that fails is printed in words.
    options = settings(
        max_examples=2,
        stateful_step_count=STORY_STEPS,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    tally, seeds = Counter(), count(first_seed)
    while tally.total() < steps:
        run_state_machine_as_test(seed(next(seeds))(lambda: Agency(office, tally)), settings=options)
    return tally


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "shard, steps", [(0, 400), *(pytest.param(shard, 1000, marks=pytest.mark.optin) for shard in range(1, 21))]
)
def test_no_text_is_lost_and_all_work_is_paid(office, shard, steps):
    tally = tell_stories(office, steps, first_seed=100 * shard)
    print(*(f"\n{number:6}  {step}: {outcome}" for (step, outcome), number in sorted(tally.items())))
