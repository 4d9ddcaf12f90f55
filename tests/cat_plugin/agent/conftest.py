from contextlib import ExitStack, closing

import pytest

from tests.cat_plugin.agent.desk import AgentProcess, Desk


@pytest.fixture
def new_desk(server, tmp_path):
    with ExitStack() as stack:

        def new_desk(sources=None, **settings):
            desk = Desk(server, tmp_path / "agent", sources, **settings)
            stack.callback(desk.stop)
            return desk

        yield new_desk


@pytest.fixture
def desk(new_desk):
    return new_desk()


@pytest.fixture
def agent(tmp_path):
    with closing(AgentProcess(tmp_path / "process")) as agent:
        yield agent
