"""Simulated translators. They edit towards a model-written translation, and their times are made up."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from random import Random

from postedit.distance import edit_distance
from postedit.files import UserFile
from postedit.protocol import Batch, FinishRequest, Proposal, ProposalRequest
from postedit.tables import read_table
from postedit.tags import coded, tags_intact
from server.core.services import Services
from server.demo.scripted_editor import Script
from server.editing.protocol import ServerTranslatorApi
from server.race.state import advance
from server.store.columns import now_ms
from server.store.tables import Person

_READING_MS, _TYPING_MS = 70, 330  # a character
_GOOD_ENOUGH, _HOPELESS = 0.12, 0.6  # edit distances to the finished translation
_HOURS_AGO = 3
_SEGMENTS_AT_ONCE = 5


def translate(services: Services, trial_id: int, team: Sequence[tuple[Person, float]], translations: UserFile) -> None:
    """Do all the work of a project's translators, side by side, each at their pace. A pace of 2 takes twice as long."""
    table = read_table(translations, ["source", "target"])
    finished = dict(zip(map(coded, table.texts("source")), map(coded, table.texts("target")), strict=True))
    for _ in zip_longest(*(_work(ServerTranslatorApi(services, person), pace, finished) for person, pace in team)):
        advance(services.store, trial_id)


def _work(api: ServerTranslatorApi, pace: float, finished: Mapping[str, str]) -> Iterator[None]:
    """Yields after every few segments."""
    script, rng = (
        Script(started_at=now_ms() - _HOURS_AGO * 3_600_000),
        Random(f"{api.person.name} {api.person.project_id}"),
    )
    for file in api.job().files:
        sources = {segment.id: segment.source for segment in api.file(file.id).segments if segment.editable}
        ids = list(sources)
        for start in range(0, len(ids), _SEGMENTS_AT_ONCE):
            events = []
            for proposal in api.proposals(ProposalRequest(ids[start : start + _SEGMENTS_AT_ONCE])).proposals:
                source = sources[proposal.segment]
                events += _visit(script, proposal, source, finished.get(source, source), pace, rng).events
            api.record(Batch(events))
            yield
        api.finish_file(file.id, FinishRequest())


def _visit(script: Script, proposal: Proposal, source: str, finished: str, pace: float, rng: Random) -> Batch:
    pace *= rng.lognormvariate(0, 0.25)
    reading_ms = round(pace * _READING_MS * (len(source) + len(proposal.text) / 2))
    distance = edit_distance(proposal.text, finished)
    if distance < _GOOD_ENOUGH and tags_intact(source, proposal.text) and rng.random() < 0.6:
        return script.visit(proposal, proposal.text, [reading_ms])
    discarded = proposal.kind == "mt" and distance > _HOPELESS
    # Mending a character costs more than typing one.
    typed = len(finished) * (1 if discarded else min(1, 1.4 * distance))
    keys_ms = [round(pace * _TYPING_MS * rng.lognormvariate(-0.5, 1)) for _ in range(round(typed))]  # a mean of 1
    return script.visit(proposal, finished, [reading_ms, *keys_ms], discarded)
