"""A trial's list of engines."""

from contextlib import closing
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Annotated

from msgspec import Meta
from sqlmodel import Session, col, or_, select

from broker.batches import Reply
from broker.engines.file import matched, read_outputs
from broker.fanout import FanOut
from broker.spec import EngineSpec, split_settings
from broker.variants import variants_of
from postedit.checks.code import is_damaged
from postedit.context import Ingredients
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tags import coded, labelled
from server.core.actions import Done, Question, Scope, action
from server.core.steering import batch_of, check_steering, count_projects, is_shared, must_steer
from server.engines import health, removal, rights
from server.engines.calls import ask, forget_failures
from server.engines.outputs import keep_uploaded, refuse_unfit, usable_spec
from server.engines.roster import current_engines, engine_named, enter_engine, find_engine, set_spec
from server.engines.setup import sample_in
from server.engines.tables import Output
from server.engines.usage import EngineUse, trial_sources, use_of_engines
from server.files.assets import Pool
from server.files.intake import digest
from server.files.tables import GlossaryEntry, MemoryEntry
from server.race.state import changing_race
from server.store import hold_trials
from server.store.tables import IN_JOB, Segment, Trial

_LONGEST_CHECK_SECONDS = 60


@action()
def add_engine(
    scope: Scope,
    *,
    spec: Annotated[str, Meta(description="NAME=KIND[,key=value...]")],
    outputs: Annotated[UserFile | None, Meta(description="For the kind `file`: a table of source and mt.")] = None,
    all_languages: Annotated[bool, Meta(description="Also in the other projects of this one's upload.")] = False,
    after_end: Annotated[bool, Meta(description="Add it though the trial has ended, to go on with it.")] = False,
) -> Done:
    """Enter an engine in the trial. Text goes to no other. Add uploaded outputs again for new files and projects."""
    parsed = EngineSpec.parse(spec)
    rights.check_settings(scope.account, parsed)
    if parsed.kind == "file" and outputs is None:
        if not parsed.settings["path"]:
            raise InputError(
                f"{parsed.name} needs a table of outputs, with the columns source and mt.", field="outputs"
            )
        outputs = UserFile.open(parsed.settings["path"])
    if outputs is None:
        return _add_live(scope, parsed, all_languages, after_end)
    if all_languages:
        raise InputError("A table of outputs is for one language. Add it to that language's project.")
    if parsed.kind != "file":
        raise InputError(f"Uploaded outputs need the kind file, as in {parsed.name}=file.")
    texts = read_outputs(outputs, parsed.settings["engine"], scope.project.source_lang, scope.project.target_lang)
    with scope.reading() as (db, project):
        wanted = trial_sources(db, project)
    found = matched(texts, wanted)
    if wanted and not found:
        raise outputs.error("none of its sources is a segment of this project.")
    by_digest = {digest(source): text for source, text in (texts | found).items()}
    damaged = {digest(source) for source, text in (texts | found).items() if is_damaged(source, text)}
    with scope.writing() as (db, project):
        engine = find_engine(db, project.trial, parsed.name)
        if engine and engine.uploaded and not engine.removed:
            project.epoch += 1  # segments that were drawn without it get their chance
            keep_uploaded(db, project, engine, by_digest, damaged)
        else:
            check_steering(db, scope.account, project.trial)
            _refuse_ended(project.trial, parsed, after_end)
            enter_engine(db, project, parsed, by_digest, damaged)
    missing = len(wanted) - len(found)
    warning = f"{outputs.name} has no output for {missing} of the {len(wanted)} segments in the trial."
    return Done(f"Added {parsed.name}.", warning=warning if missing else "")


def _add_live(scope: Scope, spec: EngineSpec, all_languages: bool, after_end: bool) -> Done:
    """A job's script may add the engines of a standing trial again, which changes nothing."""
    if all_languages and spec.settings["target_code"]:
        raise InputError("A target_code is for one language. Add the engine to each language's project.")
    with scope.transaction() as db:
        added, warnings = False, list[str]()
        members = batch_of(db, scope.account, scope.project) if all_languages else [scope.project]
        hold_trials(db, [member.trial_id for member in members])
        for member in members:
            with replace(scope, checked=member, shared=db).writing() as (_, project):
                known, trial = find_engine(db, project.trial, spec.name), project.trial
                if not (known and known.spec == str(spec) and (all_languages or is_shared(db, trial))):
                    must_steer(db, scope.account, trial)
                    rights.check_spending(scope.account, spec)
                    _refuse_ended(trial, spec, after_end)
                    warnings += spec.language_warning(project.target_lang), _twin_warning(db, trial, spec)
                    enter_engine(db, project, spec)
                    added = True
                elif known.removed:
                    warnings.append(f"{known.name} was removed and gets no text. The Race tab can put it back.")
    message = f"Added {spec.name}." if added else f"The trial has {spec.name} already."
    return Done(message, warning=" ".join(dict.fromkeys(filter(None, warnings))))


def _twin_warning(db: Session, trial: Trial, spec: EngineSpec) -> str:
    """Going back in the browser and sending the form again adds the same engine under the next free name."""
    for twin in current_engines(db, trial):
        if twin.fingerprint == spec.fingerprint:
            return f"It has the same settings as {twin.name}. If it was added twice by mistake, remove one."
    return ""


def _refuse_ended(trial: Trial, spec: EngineSpec, after_end: bool) -> None:
    if trial.ended and not after_end:
        cause = f"The trial has ended, so {spec.name} would get no text."
        raise InputError(f"{cause} To go on with it, add it with after-end, and end the trial with it.", on_page=cause)


@action()
def add_variants(scope: Scope, *, engine: str) -> Done:
    """Enter an engine bare, with terms, with matches and with all its context, to see what each of those buys."""
    with scope.writing() as (db, project):
        must_steer(db, scope.account, project.trial)
        spec = usable_spec(project, engine_named(db, project.trial, engine))
        rights.check_spending(scope.account, spec)
        if project.trial.ended:
            raise InputError("The trial has ended, so variants would get no text.")
        known = {other.fingerprint for other in current_engines(db, project.trial)}
        variants = variants_of(spec, project.source_lang, project.target_lang)
        names = [enter_engine(db, project, new).name for new in variants if new.fingerprint not in known]
        wanted, pool = Ingredients.for_all(variant.ingredients for variant in variants), Pool.of(project)
        lacking = [
            asset
            for asset, is_wanted, table in (
                ("glossary", wanted.terms, GlossaryEntry),
                ("memory", wanted.matches, MemoryEntry),
            )
            if is_wanted and not db.exec(select(table.id).where(pool.entries(table)).limit(1)).first()
        ]
    if not names:
        return Done(f"The trial has the variants of {spec.name} already.")
    warning = (
        f"This job has no {' and no '.join(lacking)} yet. Load that before work begins, or there is little to compare."
    )
    return Done(f"Added {', '.join(names)}. Each is billed for every segment.", warning=warning if lacking else "")


@action()
def check_engine(
    scope: Scope,
    *,
    spec: Annotated[str, Meta(description="NAME=KIND[,key=value...]")],
    text: Annotated[str, Meta(max_length=300, description="Without it, a sample that is not from the job.")] = "",
) -> Done:
    """Have an engine translate one sentence in the project's languages, before it is added. Nothing is stored."""
    parsed = EngineSpec.parse(spec)
    with scope.reading() as (db, project):
        must_steer(db, scope.account, project.trial)
        refuse_unfit(project, parsed)
    rights.check_settings(scope.account, parsed)
    rights.check_spending(scope.account, parsed)
    if parsed.kind == "file":
        raise InputError(f"{parsed.name} is a table of outputs, so there is nothing to try.")
    source, replies = coded(text.strip() or sample_in(project.source_lang)), SimpleQueue[Reply]()
    seconds = min(float(parsed.settings["timeout"]), _LONGEST_CHECK_SECONDS)
    # A fan-out of its own, so that a failure pauses no engine at work, and trying again is not held back.
    with closing(FanOut()) as fan_out:
        fan_out.submit(parsed, [source], project.source_lang, project.target_lang, replies.put)
        try:
            [output] = replies.get(timeout=seconds).outputs
        except Empty:
            raise InputError(f"{parsed.name} has not answered within {seconds:g} s.") from None
    if not output.text:
        raise InputError(f"{parsed.name} did not translate it. {output.failure}")
    where = f"{parsed.destination}, {'outside' if parsed.hosted else 'inside'} your network"
    message = f"“{labelled(source)}” became “{labelled(output.text)}”\nText goes to {where}."
    return Done(message, warning=parsed.language_warning(project.target_lang))


def _removing(scope: Scope, *, engine: str) -> Question:
    with scope.reading() as (db, project):
        must_steer(db, scope.account, project.trial)
        removal.refuse_needed(db, project.trial, stored := engine_named(db, project.trial, engine))
        jobs = count_projects(db, project.trial)
        if removal.is_untouched(db, project.trial):
            consequence = "Its settings and outputs go, and its vendor's link stops working."
        else:
            consequence = "It gets no more text. Work done with it is paid as before, and stays in the report."
    return Question(f"Remove {stored.name}{f' from all {jobs:,} jobs' if jobs > 1 else ''}?", consequence, "Remove")


@action(asks=_removing)
def remove_engine(scope: Scope, *, engine: str) -> Done:
    """Take an engine out of the trial. Once work has begun it stays in the report, and restore-engine undoes this."""
    with scope.writing() as (db, project):
        must_steer(db, scope.account, project.trial)
        name = (stored := engine_named(db, project.trial, engine)).name
        forgotten = removal.remove(db, project.trial, stored)
    return Done(f"Removed {name}." + ("" if forgotten else " Its figures stay, and the Race tab can put it back."))


@action()
def change_engine(
    scope: Scope, *, engine: str, settings: Annotated[str, Meta(description="key=value[,key=value...]. key= unsets.")]
) -> Done:
    """Change an engine's prices or time limits. Until its first translation, any setting can be corrected."""
    with scope.writing() as (db, project):
        must_steer(db, scope.account, project.trial)
        stored = engine_named(db, project.trial, engine)
        before = EngineSpec.parse(stored.spec)
        wanted = list(split_settings(settings))
        unset = {key for key, value in wanted if value == ""} & dict(before.given).keys()
        rest = ",".join(key if value is None else f"{key}={value}" for key, value in wanted if key not in unset)
        kept = replace(before, given=tuple(item for item in before.given if item[0] not in unset))
        after = kept.changed(rest) if rest else EngineSpec.parse(str(kept))
        rights.check_settings(scope.account, replace(after, given=tuple(set(after.given) ^ set(before.given))))
        rights.check_spending(scope.account, after)
        refuse_unfit(project, after)
        own = col(Output.engine_id) == stored.id
        translated = or_(col(Output.text).is_not(None), col(Output.answered_at).is_(None))
        if after.fingerprint != stored.fingerprint and db.exec(select(Output).where(own, translated)).first():
            raise InputError(f"That would change how {stored.name} translates. Add it as an engine with a new name.")
        if forget_failures(db, stored):  # what failed may work now
            project.trial.epoch += 1
        health.start_afresh(stored)
        set_spec(db, project.trial, stored, after)
    return Done(f"Changed {stored.name}.")


@action(reads=True)
def engines(scope: Scope) -> list[EngineUse]:
    """What each engine was sent, what it cost, how quick it was and what failed."""
    with scope.reading() as (db, project):
        return use_of_engines(db, project)


@action()
def try_engine(scope: Scope, *, engine: str) -> Done:
    """Have an engine translate a segment of the job now. The output is kept, so nothing is paid for twice."""
    services = scope.services
    with scope.reading() as (db, project):
        stored = engine_named(db, project.trial, engine)
        if stored.uploaded:
            raise InputError(f"{stored.name} is a table of outputs, so there is nothing to try.")
        spec = usable_spec(project, stored)
        settled = or_(col(Output.text).is_not(None), col(Output.permanent))
        own = {"engine_id": stored.id, "project_id": project.id}
        done = select(Output.digest).filter_by(**own).where(settled)
        waiting = (
            select(Segment)
            .filter_by(project_id=project.id, ineligible=None)
            .where(IN_JOB, col(Segment.digest).not_in(done))
        )
        tried = col(Segment.digest).in_(select(Output.digest).filter_by(**own))
        segment = db.exec(waiting.order_by(tried, col(Segment.id)).limit(1)).first()
    if segment is None:
        raise InputError(f"The job has no segment that {stored.name} has not answered.")
    services.fanout.resume(spec)
    ask(services, project.id, [stored.name], [segment], again=True)

    def look() -> Output | None:
        with services.store.read() as db:
            asked = select(Output).filter_by(**own, digest=segment.digest)
            return db.exec(asked.order_by(col(Output.asked_at).desc())).first()

    output = services.wait_until(look, lambda output: output is None or output.answered_at, spec.deadline_seconds)
    if output is not None and output.text:
        return Done(f"{stored.name}: “{labelled(segment.source)}” became “{labelled(output.text)}”")
    if output is None:
        cause = "The spending cap leaves no room for it."
    else:
        cause = output.failure or f"It has not answered within its deadline of {spec.deadline_seconds:g} s."
    raise InputError(f"{stored.name}: {cause}")


@action()
def clear_failures(scope: Scope, *, engine: str) -> Done:
    """End an engine's pause, and ask it again for the unopened segments on which it failed."""
    with scope.writing() as (db, project):
        stored = engine_named(db, project.trial, engine)
        if stored.uploaded:
            raise InputError(f"{stored.name} is a table of outputs, so it has no failures.")
        spec = usable_spec(project, stored)
        if cleared := forget_failures(db, stored, Output.project_id == project.id):
            project.epoch += 1  # segments that were drawn without it get their chance
    scope.services.fanout.resume(spec)
    return Done(f"Cleared the failures of {stored.name} in {cleared:,} of this job's segments.")


@action(reads=True)
def sources_to_translate(scope: Scope) -> UserFile:
    """Download the trial's sources, for a vendor without an API to fill in. Add the result with the kind file."""
    from reports.output.sheets import Sheet, xlsx_bytes

    with scope.reading() as (db, project):
        rows = ([source, None] for source in trial_sources(db, project))
        return UserFile("sources.xlsx", xlsx_bytes([Sheet("Sources", ["source", "mt"], rows)]))


@action()
def prune_engine(scope: Scope, *, engine: str) -> Done:
    """Take an engine out of the race, whatever the evidence."""
    return _overrule(scope, engine, pruned=True)


@action()
def restore_engine(scope: Scope, *, engine: str) -> Done:
    """Put a pruned engine back into the race."""
    return _overrule(scope, engine, pruned=False)


def _overrule(scope: Scope, name: str, pruned: bool) -> Done:
    with scope.writing() as (db, project), changing_race(db, project.trial) as race:
        must_steer(db, scope.account, project.trial)
        engine = engine_named(db, project.trial, name, even_removed=not pruned)
        if engine.removed:
            rights.check_spending(scope.account, EngineSpec.parse(engine.spec))
        decision = race.overrule(engine.name, pruned)
        engine.removed = False
        return Done(decision.sentence)
