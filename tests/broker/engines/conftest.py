import pytest

from broker.spec import EngineSpec


@pytest.fixture
def ask(fan_out):
    """The outputs for these sources, in their order. `ask.usage` has what each call used."""

    def ask(spec, *sources, pair=("en", "de")):
        replies = fan_out.translate(EngineSpec.parse(spec), sources, *pair)
        outputs = [output for reply in replies for output in reply.outputs]
        assert sorted(output.source for output in outputs) == sorted(sources)
        assert all((output.text is None) != (output.failure is None) for output in outputs)
        ask.usage = [reply.usage for reply in replies]
        by_source = {output.source: output for output in outputs}
        return [by_source[source] for source in sources]

    return ask


@pytest.fixture(autouse=True)
def keys_everywhere(keys_and_short_waits):
    """Also for tests that start no stand-in."""
