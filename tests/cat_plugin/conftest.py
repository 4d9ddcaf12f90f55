import pytest


@pytest.fixture(autouse=True)
def patient_agent():
    """However busy the machine is, an agent in this process waits for its server's news, and for OmegaT's next call."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cat_plugin.agent.relay._NEWS_SECONDS", 60)
        patch.setattr("cat_plugin.omegat.sessions._SILENCE_SECONDS", 600)
        yield
