from collections import Counter

import pytest

from broker.spec import EngineSpec


@pytest.fixture
def ask(fan_out):
    """The outputs for these sources or passages, in their order. `ask.usage` has what each call used."""

    def ask(spec, *sources, pair=("en", "de")):
        spec = EngineSpec.parse(spec)
        replies, passages = fan_out.translate(spec, sources, *pair), [spec.passage(source) for source in sources]
        outputs = [output for reply in replies for output in reply.outputs]
        assert Counter(output.passage for output in outputs) == Counter(passages)
        assert all((output.text is None) != (output.failure is None) for output in outputs)
        ask.usage = [reply.usage for reply in replies]
        by_passage = {output.passage: output for output in outputs}
        return [by_passage[passage] for passage in passages]

    return ask


@pytest.fixture(autouse=True)
def keys_everywhere(keys_and_short_waits):
    """Also for tests that start no stand-in."""
