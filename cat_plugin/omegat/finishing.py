"""Finish File, Finish Project and Unlock File, as dialogs."""

from pathlib import Path

from werkzeug.exceptions import HTTPException

from cat_plugin.agent.upstream import RefusedError, UnreachableError
from cat_plugin.omegat.pairing import Pair
from cat_plugin.omegat.sync import ProjectSync
from cat_plugin.omegat.wording import Command, ask
from postedit.errors import InputError
from postedit.protocol import Finished, FinishRequest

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
        outcome = relay.finish_file(file_ids[0], claim) if action == "finish_file" else relay.finish_project(claim)
    except UnreachableError as error:
        if action == "unlock":
            return [ask(f"{error} Only the server can unlock a file.")]
        states = [state for file_id in file_ids for state in relay.content(file_id).segments]
        unconfirmed = [state.id for state in states if state.editable and not state.confirmed]
        caution = f"\n\nNot confirmed: {_listed(project, unconfirmed)}." if unconfirmed else ""
        return [ask(f"{error} Finish again when it is back.{caution}\n\n{_deliver(project, file_ids)}")]
    except (RefusedError, HTTPException, InputError) as error:
        return [ask(str(error))]
    if not outcome.finished:
        return [_obstacles(action, project, outcome)]
    unlocker = "you unlock it" if action == "finish_file" else "your project manager unlocks it"
    return [ask(f"Finished, and read-only until {unlocker}.\n\n{_deliver(project, file_ids)}")]


def _obstacles(action: str, project: ProjectSync, outcome: Finished) -> Command:
    kinds = {
        "Not yet at the server": outcome.unsynchronised,
        "With conflicting versions": outcome.conflicts,
        "Not confirmed": outcome.unconfirmed,
    }
    numbers = _numbers(project, [segment for segments in kinds.values() for segment in segments])
    buttons = {"Go to the First": f"goto {numbers[0]}"} if numbers else {}
    if not (outcome.unsynchronised or outcome.conflicts):
        buttons["Finish Anyway"] = f"{action} anyway"
    lines = [f"{kind}: {_listed(project, segments)}." for kind, segments in kinds.items() if segments]
    return ask("\n\n".join(lines), buttons | {"Cancel": "cancel"})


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
