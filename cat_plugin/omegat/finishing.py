"""Finish File, Finish Project and Unlock File, as dialogs."""

from collections import defaultdict
from pathlib import Path

from werkzeug.exceptions import HTTPException

from cat_plugin.agent.upstream import RefusedError, UnreachableError
from cat_plugin.omegat.pairing import Pair
from cat_plugin.omegat.sync import ProjectSync
from cat_plugin.omegat.wording import Command, ask
from postedit.errors import InputError
from postedit.protocol import Finished, FinishRequest, SegmentState

COMMANDS = {"finish_file", "finish_file anyway", "finish_project", "finish_project anyway", "unlock"}
_MOST_LISTED = 30


def carry_out(command: str, project: ProjectSync, pair: Pair | None) -> list[Command]:
    action, _, anyway = command.partition(" ")
    relay, claim = project.relay, FinishRequest(leave_unconfirmed=bool(anyway))
    if action == "finish_project":
        file_ids = [file.id for file in relay.local_job().files]
    elif pair:
        file_ids = [pair.file]
    else:
        return [ask("Go to a segment of the job first.")]
    try:
        if action == "unlock":
            relay.unlock_file(file_ids[0])
            return []
        if not anyway and (found := _failed_checks(project, file_ids)):
            relay.upstream.fetch("/job")  # with the server down there is nothing to decide
            conflicts = [state.id for id_ in file_ids for state in _own_segments(project, id_) if state.conflicts]
            outcome = Finished(False, _unconfirmed(project, file_ids), conflicts=conflicts)
            return [_obstacles(action, project, outcome, found)]
        outcome = relay.finish_file(file_ids[0], claim) if action == "finish_file" else relay.finish_project(claim)
    except UnreachableError as error:
        if action == "unlock":
            return [ask(f"{error} Only the server can unlock a file.")]
        kinds = {"Not confirmed": _unconfirmed(project, file_ids), **_failed_checks(project, file_ids)}
        paragraphs = [f"{error} Finish again when it is back.", *_lines(project, kinds), _deliver(project, file_ids)]
        return [ask("\n\n".join(paragraphs))]
    except (RefusedError, HTTPException, InputError) as error:
        return [ask(str(error))]
    if not outcome.finished:
        return [_obstacles(action, project, outcome, {})]
    unlocker = "you unlock it" if action == "finish_file" else "your project manager unlocks it"
    return [ask(f"Finished, and read-only until {unlocker}.\n\n{_deliver(project, file_ids)}")]


def _own_segments(project: ProjectSync, file_id: int) -> list[SegmentState]:
    return [state for state in project.relay.content(file_id).segments if state.editable]


def _unconfirmed(project: ProjectSync, file_ids: list[int]) -> list[int]:
    return [state.id for file_id in file_ids for state in _own_segments(project, file_id) if not state.confirmed]


def _failed_checks(project: ProjectSync, file_ids: list[int]) -> dict[str, list[int]]:
    """The segments with each problem, unless it was dismissed."""
    from assist.glossary import Glossary
    from postedit.checks.checker import Checker, Subject
    from postedit.eligibility import repetition_key

    relay, job = project.relay, project.relay.local_job()
    glossary = Glossary(relay.aids.glossary_and_languages().glossary, job.source_lang, job.target_lang)
    formats = {file.id: "PO" if file.name.lower().endswith((".po", ".pot")) else "" for file in job.files}
    own = [(state, formats[file_id]) for file_id in file_ids for state in _own_segments(project, file_id)]
    subjects = [Subject(s.source, s.target, s.constraints, repetition_key(s.source, s.note, kind)) for s, kind in own]
    results = Checker(job.source_lang, job.target_lang, glossary.findings).check_together(subjects)
    found = defaultdict[str, list[int]](list)
    for (state, _), findings in zip(own, results, strict=True):
        for finding in findings:
            if finding.problem not in state.dismissed:
                found[finding.problem.capitalize()].append(state.id)
    return found


def _obstacles(action: str, project: ProjectSync, outcome: Finished, found: dict[str, list[int]]) -> Command:
    kinds = {
        "Not yet at the server": outcome.unsynchronised,
        "With conflicting versions": outcome.conflicts,
        "Not confirmed": outcome.unconfirmed,
        **found,
    }
    numbers = _numbers(project, [segment for segments in kinds.values() for segment in segments])
    buttons = {"Go to the First": f"goto {numbers[0]}"} if numbers else {}
    if not (outcome.unsynchronised or outcome.conflicts):
        buttons["Finish Anyway"] = f"{action} anyway"
    return ask("\n\n".join(_lines(project, kinds)), buttons | {"Cancel": "cancel"})


def _lines(project: ProjectSync, kinds: dict[str, list[int]]) -> list[str]:
    return [f"{kind}: {_listed(project, segments)}." for kind, segments in kinds.items() if segments]


def _numbers(project: ProjectSync, segments: list[int]) -> list[int]:
    wanted = set(segments)
    return [number for number, pair in project.pairs.items() if pair.segment in wanted]


def _listed(project: ProjectSync, segments: list[int]) -> str:
    numbers = _numbers(project, segments)
    parts = ["segment " + ", ".join(map(str, numbers[:_MOST_LISTED]))] if numbers else []
    if len(numbers) > _MOST_LISTED:
        parts.append(f"{len(numbers) - _MOST_LISTED} more")
    if elsewhere := len(segments) - len(numbers):
        parts.append(f"{elsewhere} that this project lacks, which the browser editor shows")
    return " and ".join(parts)


def _deliver(project: ProjectSync, file_ids: list[int]) -> str:
    """OmegaT's own target files are in the package's format. These are in the client's."""
    folder = Path(project.loaded.folder) / "delivery"
    try:
        paths = project.relay.export_to(folder, file_ids)
    except InputError as error:
        return str(error)
    return f"To deliver: {paths[0] if len(paths) == 1 else folder}"
