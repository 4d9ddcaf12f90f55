"""What the translator reads in OmegaT: the menu, the status line and the dialogs."""

from cat_plugin.omegat.pairing import Pair
from cat_plugin.omegat.sync import ProjectSync
from cat_plugin.omegat.visit import Visit
from postedit.events import LEVELS
from postedit.protocol import SegmentState

Command = list[object]
"""A name and its words, as `Controls.java` reads them."""

# A built-in shortcut would silently win. These two are free in OmegaT 3.6 and 6.0.
DISCARD_SHORTCUT, PAUSE_SHORTCUT = "ctrl shift BACK_SPACE", "ctrl shift H"

_CALM, _NOTICE, _ALARM = "#e3f1e6", "#e2ecf9", "#ffe3b3"
_RECORDED = {
    "text": "your translations only",
    "timing": "your translations and when you edit, but not what you type",
    "keystrokes": "your translations, times, keys and clicks in the segment, and concordance searches",
}
_LEVEL_LABELS = {"text": "Record Text Only", "timing": "Record Text and Times", "keystrokes": "Record Keystrokes Too"}


def ask(text: str, buttons: dict[str, str] | None = None) -> Command:
    """A dialog. Each button's label leads to the command that it chooses."""
    return ["ask", text, *(word for label, name in (buttons or {"OK": "ok"}).items() for word in (name, label))]


def invitation(project: ProjectSync) -> Command:
    job = project.relay.sync.job
    paragraphs = [
        f"Use this project for the job “{job.project}”? "
        f"{len(project.pairs)} of its {len(project.loaded.entries)} segments belong to the job.",
        f"Their translations will be kept the same here and at {project.relay.upstream.link.base}. "
        f"It records {_RECORDED[project.recorder.level]}. In the Trial menu you can record less, or pause.",
        "A machine translation appears in each new segment. Edit it, accept it with Enter, or discard it with "
        "Ctrl+Shift+Backspace."
        + (f" About {job.no_mt_share:.0%} of the segments get none, on purpose." if job.no_mt_share else ""),
        f"Once an engine is chosen, a few segments still get another engine's{' or none' if job.no_mt_share else ''}, "
        "to check that the choice stays right."
        if job.watching
        else "",
        f"Instructions: {job.instructions}" if job.instructions else "",
        f"Your rate: {job.rate}" if job.rate else "",
    ]
    return ask("\n\n".join(filter(None, paragraphs)), {"Use This Project": "agree", "Not This One": "decline"})


def raw_mt_warning(pair: Pair) -> Command:
    return ask(
        f"Segment {pair.entry.number} went into the translated documents as raw machine translation. "
        "Edit it or accept it with Enter, and create them again."
    )


def menu(project: ProjectSync | None, agreed: bool) -> Command:
    if project is None:
        return ["menu"]
    if not agreed:
        return ["menu", "invite", "Use This Project for the Job…", "", ""]
    recorder = project.recorder
    job = project.relay.sync.job
    levels = LEVELS[: LEVELS.index(job.project_level or job.level) + 1]
    separator = ("", "", "", "")
    items: list[tuple[object, ...]] = [
        ("discard", "Discard Proposal", DISCARD_SHORTCUT, ""),
        separator,
        ("finish_file", "Finish File", "", ""),
        ("unlock", "Unlock File", "", ""),
        ("finish_project", "Finish Project", "", ""),
        separator,
        ("pause", "Pause Timing", PAUSE_SHORTCUT, recorder.paused),
        *((level, _LEVEL_LABELS[level], "", level == recorder.level) for level in levels),
    ]
    return ["menu", *(word for item in items for word in item)]


def status(project: ProjectSync | None, pair: Pair | None, visit: Visit | None, locked: bool) -> Command:
    if project is None:
        return ["status", "", _CALM]
    segment, colour = _segment_status(project, pair, visit, locked)
    recording = "Timing paused" if project.recorder.paused else f"Recording: {project.recorder.level}"
    if project.relay.sync.job.hourly and not project.recorder.timing:
        recording, colour = f"{recording}, so this time is not paid", _ALARM
    connection = "Connected"
    if trouble := project.relay.trouble:
        connection, colour = f"{trouble} Your work is kept on this computer", _ALARM
    return ["status", "   ·   ".join(filter(None, [segment, recording, connection])), colour]


def _segment_status(project: ProjectSync, pair: Pair | None, visit: Visit | None, locked: bool) -> tuple[str, str]:
    if pair is None:
        return "This segment is not part of the job", _NOTICE
    if locked:
        return "Finished: read-only" if project.state(pair).editable else "Locked, or another translator's", _NOTICE
    if visit is None:
        return "", _CALM
    # Confirming settles only the conflicts that were on show when the visit began.
    if arrived := [text for id_, text in _texts(project.state(pair)).items() if id_ not in _texts(visit.state)]:
        return f"Just changed elsewhere: {_quoted(pair, arrived)}", _ALARM
    if visit.state.conflicts:
        rivals = [version.text for version in visit.state.conflicts]
        return f"Edit or accept this text to overrule another version: {_quoted(pair, rivals)}", _ALARM
    if visit.waiting and visit.proposal is None:
        return "No proposal yet: you can start without one", _NOTICE
    if (proposal := visit.proposal or visit.state.shown) and proposal.kind == "no_mt":
        return "No MT for this segment, on purpose", _NOTICE
    if visit.proposal and not visit.touched:
        return "MT proposal: Enter accepts, Ctrl+Shift+Backspace discards", _CALM
    return "Confirmed" if visit.state.confirmed else "Enter confirms", _CALM


def _texts(state: SegmentState) -> dict[str, str]:
    """Of the current version and those in conflict with it, by id."""
    return {state.version: state.target} | {version.id: version.text for version in state.conflicts}


def _quoted(pair: Pair, texts: list[str]) -> str:
    return ", ".join(f"“{pair.to_omegat(text)}”" for text in texts)
