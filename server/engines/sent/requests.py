"""The requests that an engine gets for one segment, made by the code that sends them."""

from typing import Any

from msgspec import Struct
from sqlmodel import Session

from broker.batches import Outgoing
from broker.engines.base import Request
from postedit.context import NO_CONTEXT, Passage
from postedit.errors import InputError
from postedit.tags import labelled
from server.core.services import Services
from server.engines.contexts import last_fixed
from server.engines.outputs import contexts_of, engines_of, usable_spec
from server.engines.tables import Engine, Output
from server.store.tables import Project, Segment

INDEXING_SECONDS = 5.0


class EngineRequest(Struct):
    engine: str
    destination: str
    source: str
    source_code: str
    target_code: str
    warning: str | None
    """If the target's code leaves out a script or region."""
    asked: bool
    """Whether the engine has been asked for this. Until then, the matches can still change."""
    bodies: list[Any]
    """One for each call that the segment takes, as if it travelled alone."""


def request_for(services: Services, db: Session, project: Project, engine: Engine, segment: Segment) -> EngineRequest:
    """Sends and stores nothing. An opened segment shows the context that it had, whatever has changed since."""
    if engine.uploaded:
        raise InputError(f"{engine.name} is a table of outputs, so it is sent nothing.")
    spec, context = usable_spec(project, engine), NO_CONTEXT
    if any(spec.ingredients):
        contexts = contexts_of(db, project, engines_of(db, project.trial))
        known = last_fixed(db, segment) if segment.shown_draw else contexts.fixed(db, [segment])
        if not (known := known or contexts.gathered(services, [segment], INDEXING_SECONDS)):
            raise InputError("The memory is being indexed. Try again in a moment.")
        context = known[segment.id]
    passage = spec.passage(Passage(segment.source, context))
    sent, codes = Outgoing.of(spec.adapter, passage), spec.languages(project.source_lang, project.target_lang)
    most = spec.adapter.limits.texts
    calls = [Request(sent.texts[at : at + most], *codes, sent.marked) for at in range(0, len(sent.texts), most)]
    key = {"engine_id": engine.id, "project_id": project.id, "digest": segment.digest, "context": passage.context.key}
    return EngineRequest(
        engine.name,
        spec.destination,
        labelled(segment.source),
        *codes,
        warning=spec.language_warning(project.target_lang) or None,
        asked=db.get(Output, key) is not None,
        bodies=[spec.adapter.payload(call, [passage.context] * len(call.texts), spec.settings) for call in calls],
    )
