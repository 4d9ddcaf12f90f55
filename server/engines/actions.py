"""A project's list of engines."""

import time
from dataclasses import replace
from typing import Annotated

from msgspec import Meta
from sqlmodel import col, delete, or_, select
from werkzeug.exceptions import Forbidden

from broker.engines.file import matched, read_outputs
from broker.spec import EngineSpec
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tags import labelled, tags_intact
from server.core.actions import Done, Scope, action
from server.engines.outputs import ask, engines_of, keep_uploaded, refuse_unfit, usable_spec
from server.engines.roster import _named, _store, engine_named, enter_engine
from server.engines.tables import Output
from server.engines.usage import EngineUse, Sending, sendings, trial_sources, use_of_engines
from server.files.intake import digest
from server.race.state import changing_race


@action()
def add_engine(
    scope: Scope,
    *,
    spec: Annotated[str, Meta(description="NAME=KIND[,key=value...]")],
    outputs: Annotated[UserFile | None, Meta(description="For the kind `file`: a table of source and mt.")] = None,
) -> Done:
    """Enter an engine in the race. Text goes to no other. Add uploaded outputs again to cover new files."""
    parsed = EngineSpec.parse(spec)
    _check_rights(scope, parsed)
    if parsed.kind == "file" and outputs is None:
        if not parsed.settings["path"]:
            raise InputError(f"{parsed.name} needs a table of outputs, with the columns source and mt.")
        outputs = UserFile.open(parsed.settings["path"])
    if outputs is None:
        return Done(f"Added {enter_engine(scope, parsed).name}.")
    if parsed.kind != "file":
        raise InputError(f"Uploaded outputs need the kind file, as in {parsed.name}=file.")
    texts = read_outputs(outputs, parsed.settings["engine"])
    wanted = trial_sources(scope.db, scope.project)
    found = matched(texts, wanted)
    if wanted and not found:
        raise outputs.error("none of its sources is a segment of this project.")
    uploaded = (e for e in engines_of(scope.db, scope.project) if e.uploaded and e.name == parsed.name)
    if engine := next(uploaded, None):
        scope.project.epoch += 1  # segments that were drawn without it get their chance
    by_digest = {digest(source): text for source, text in (texts | found).items()}
    damaged = {digest(source) for source, text in (texts | found).items() if not tags_intact(source, text)}
    keep_uploaded(scope.db, engine or enter_engine(scope, parsed), by_digest, damaged)
    missing = len(wanted) - len(found)
    warning = f"{outputs.name} has no output for {missing} of the {len(wanted)} segments in the trial."
    return Done(f"Added {parsed.name}.", warning=warning if missing else "")


@action()
def change_engine(
    scope: Scope, *, engine: str, settings: Annotated[str, Meta(description="key=value[,key=value...]")]
) -> Done:
    """Change an engine's prices or time limits. Until its first translation, any setting can be corrected."""
    stored = engine_named(scope, engine)
    before = EngineSpec.parse(stored.spec)
    after = before.changed(settings)
    _check_rights(scope, replace(after, given=tuple(set(after.given) - set(before.given))))
    refuse_unfit(scope.project, after)
    own = col(Output.engine_id) == stored.id
    translated = or_(col(Output.text).is_not(None), col(Output.answered_at).is_(None))
    if after.fingerprint != stored.fingerprint and scope.db.exec(select(Output).where(own, translated)).first():
        raise InputError(f"That would change how {stored.name} translates. Add it as an engine with a new name.")
    scope.db.exec(delete(Output).where(own, ~translated))  # what failed may work now
    _store(scope, stored, after)
    return Done(f"Changed {stored.name}.")


@action(reads=True)
def engines(scope: Scope) -> list[EngineUse]:
    """What each engine was sent, what it cost, how quick it was and what failed."""
    return use_of_engines(scope.services, scope.db, scope.project)


@action()
def try_engine(scope: Scope, *, engine: str) -> Done:
    """Have an engine translate a segment of the job now. The output is kept, so nothing is paid for twice."""
    services, project = scope.services, scope.known
    assert project is not None
    with services.store.read() as db:
        stored = _named(db, project, engine)
        if stored.uploaded:
            raise InputError(f"{stored.name} is a table of outputs, so there is nothing to try.")
        spec = usable_spec(project, stored)
        settled = or_(col(Output.text).is_not(None), col(Output.permanent))
        done = set(db.exec(select(Output.digest).where(Output.engine_id == stored.id, settled)))
        source = next((source for source in trial_sources(db, project) if digest(source) not in done), None)
    if source is None:
        raise InputError(f"The job has no segment that {stored.name} has not answered.")
    ask(services, project.id, [stored.name], {digest(source): source})
    give_up_at = time.monotonic() + spec.deadline_seconds
    while True:
        with services.store.read() as db:
            output = db.get(Output, (stored.id, digest(source)))
        if output is None or output.answered_at or time.monotonic() > give_up_at:
            break
        with services.answered:
            services.answered.wait(0.05)
    if output is not None and output.text:
        return Done(f"{stored.name}: “{labelled(source)}” became “{labelled(output.text)}”")
    if output is None:
        cause = services.fanout.trouble(spec) or "The spending cap leaves no room for it."
    else:
        cause = output.failure or f"It has not answered within its deadline of {spec.deadline_seconds:g} s."
    raise InputError(f"{stored.name}: {cause}")


@action(reads=True)
def sent_text(scope: Scope) -> UserFile:
    """Download the record of which text went to which engine and address, and when."""
    from reports.output.sheets import Sheet, csv_bytes

    return UserFile("sent-text.csv", csv_bytes(Sheet("Sent", Sending._fields, sendings(scope.db, scope.project))))


@action(reads=True)
def sources_to_translate(scope: Scope) -> UserFile:
    """Download the trial's sources, for a vendor without an API to fill in. Add the result with the kind file."""
    from reports.output.sheets import Sheet, xlsx_bytes

    rows = ([source, None] for source in trial_sources(scope.db, scope.project))
    return UserFile("sources.xlsx", xlsx_bytes([Sheet("Sources", ["source", "mt"], rows)]))


@action()
def prune_engine(scope: Scope, *, engine: str) -> Done:
    """Take an engine out of the race, whatever the evidence."""
    return _overrule(scope, engine, pruned=True)


@action()
def restore_engine(scope: Scope, *, engine: str) -> Done:
    """Put a pruned engine back into the race."""
    return _overrule(scope, engine, pruned=False)


def _check_rights(scope: Scope, spec: EngineSpec) -> None:
    if spec.needs_administrator and not scope.account.administrator:
        raise Forbidden("Only an administrator can give an engine an address, a path or a key.")


def _overrule(scope: Scope, name: str, pruned: bool) -> Done:
    with changing_race(scope.db, scope.project) as race:
        decision = race.overrule(engine_named(scope, name).name, pruned)
    return Done(decision.sentence)
