"""One running OmegaT: follows the translator from entry to entry, and says what the plugin is to draw."""

from collections.abc import Sequence

from cat_plugin.agent.relay import Relay
from cat_plugin.omegat import finishing, wording
from cat_plugin.omegat import signals as heard
from cat_plugin.omegat.pairing import Pair
from cat_plugin.omegat.sync import ProjectSync
from cat_plugin.omegat.visit import Visit
from cat_plugin.omegat.wording import Command
from postedit.events import LEVELS, Focus, Mouse, Pause

# No window is active for up to about 75 ms between two of OmegaT's own, and it takes a moment to undo a search's jump.
_SETTLE_MS = 300
_BUSY_POLL_MS, _IDLE_POLL_MS = 25, 1000
_AWAY_AFTER_MS = 300_000

_MOVING_ON = {
    "pressed ENTER",
    "pressed TAB",
    "gotoNextSegmentMenuItem",
    "gotoNextUntranslatedMenuItem",
    "gotoNextUniqueMenuItem",
}
_AIDS = {
    "editCreateGlossaryEntryMenuItem": "glossary",
    "editInsertTranslationMenuItem": "memory",
    "editOverwriteTranslationMenuItem": "memory",
    "editOverwriteMachineTranslationMenuItem": "other_mt",
}


class Session:
    def __init__(self, relays: Sequence[Relay]) -> None:
        self.project: ProjectSync | None = None
        """Set while the open project matches a job."""
        self._relays = relays
        self._agreed = False
        self._visit: Visit | None = None
        self._entry: heard.Activated | None = None
        self._deferred: heard.Activated | None = None
        self._window = heard.Window(0, 0, "main")
        self._now = heard.Tick(0, 0)
        self._active_ms = 0
        self._focused = True
        self._gesture = ""
        self._commands: list[Command] = []
        self._drawn: dict[object, Command] = {}

    def hear(self, signals: Sequence[heard.Tick]) -> list[Command]:
        for signal in signals:
            self._now = signal
            self._follow_focus()
            self._handle(signal)
        if self.project and self._agreed:
            self._keep_up(self.project, quiet=all(type(signal) is heard.Tick for signal in signals))
        self._draw()
        commands, self._commands = self._commands, []
        return commands

    def close(self) -> None:
        """OmegaT closed the project, quit or went silent. Text in the field is kept, but is not confirmed."""
        if self._visit:
            self._visit.end(self._visit.draft(self._now))
        self.project = self._visit = self._entry = self._deferred = None
        self._agreed = False

    def _handle(self, signal: heard.Tick) -> None:
        match signal:
            case heard.Window():
                self._window = signal
            case heard.Loaded():
                self.close()
                self._load(signal)
            case heard.Project(event="CLOSE" | "QUIT"):
                self.close()
            case heard.Project(event="COMPILE") if self._visit and self._visit.holds_raw_mt:
                self._commands.append(wording.raw_mt_warning(self._visit.pair))
            case heard.Scanned() if self.project:
                self.project.note(signal.stored)
            case heard.Activated() if self.project:
                self.project.note(signal.stored)
                self._deferred = signal
                if self._window.name != "SearchWindowForm":
                    self._arrive()
            case heard.Chosen() if self.project:
                self._arrive()
                self._choose(self.project, signal.command)
            case heard.Pressed() | heard.Clicked() | heard.Changed() | heard.Menu():
                self._arrive()
        if self._entry and isinstance(signal, heard.Changed | heard.Replaced):
            self._entry.field = signal.field
        if self._visit:
            self._observe(self._visit, signal)

    def _observe(self, visit: Visit, signal: heard.Tick) -> None:
        match signal:
            case heard.Pressed():
                visit.pressed(signal)
                self._gesture = signal.key
            case heard.Clicked():
                visit.release_key()
                self._gesture = "click"
                if self.project and self.project.recorder.level == "keystrokes":
                    visit.add(Mouse, signal)
            case heard.Menu(command=command):
                self._gesture = command
                if command in _AIDS:
                    visit.aid(_AIDS[command], signal)
                elif command.startswith("editRegister"):
                    visit.touch()
            case heard.Changed(cause="InvocationEvent") if not (visit.touched or self._gesture):
                # OmegaT put its best fuzzy match in the field. The proposal goes back; the match stays in its pane.
                visit.field = signal.field
            case heard.Changed():
                visit.changed(signal, undone=self._gesture in ("editUndoMenuItem", "ctrl pressed Z"))
                self._gesture = "edit"
            case heard.Replaced():
                visit.replaced(signal.field, signal)
            case heard.Searched():
                visit.aid("concordance", signal, signal.query)
            case heard.MtPane(showing=True) if signal.length:
                visit.aid("other_mt", signal)

    def _follow_focus(self) -> None:
        settled = self._now.ms - self._window.ms >= _SETTLE_MS
        focused = bool(self._window.name)
        if focused != self._focused and (focused or settled):
            self._focused = focused
            if self._visit:
                self._visit.add(Focus, self._window, gained=focused)
        if settled and self._window.name == "main":
            self._arrive()

    def _load(self, loaded: heard.Loaded) -> None:
        relays = [relay for relay in self._relays if relay.translates_into(loaded.target_lang)]
        projects = [ProjectSync(loaded, relay) for relay in relays]
        answers = {project: project.relay.journal.setting(f"omegat {project.id}", bool) for project in projects}
        plausible = [project for project in projects if answers[project] or project.resembles_job()]
        if not plausible:
            return

        def likelihood(project: ProjectSync) -> tuple[bool, bool, int, bool]:
            # Jobs may share their text, so one that was declined makes way for the next.
            answer = answers[project]
            return answer is True, answer is None, len(project.pairs), not project.relay.sync.job.finished

        self.project = max(plausible, key=likelihood)
        self._agreed = bool(answers[self.project])
        if answers[self.project] is None:
            self._commands.append(wording.invitation(self.project))

    def _arrive(self) -> None:
        """OmegaT never says that an entry was left, only which is open now. While a search moves it, that waits."""
        signal, self._deferred = self._deferred, None
        if signal is None or self.project is None:
            return
        previous, self._entry = self._entry, signal
        moved_on, self._gesture = self._gesture in _MOVING_ON, ""
        if self._agreed and (pair := self._pair()) and self.project.stands_alone(pair):
            self._commands.append(["alternative", signal.entry])
        if self._visit and previous and previous.entry == signal.entry and not moved_on:
            self._visit.reopened(signal.field, self._now)
            return
        if self._visit and self._visit.touched:
            self._visit.text = self.project.stored(self._visit.pair)
        self._leave(moved_on)
        self._enter(self.project, resumed=previous is None)

    def _leave(self, moved_on: bool = False) -> None:
        visit, self._visit = self._visit, None
        if visit:
            visit.release_key()
            visit.end(visit.ending(self._now, moved_on))

    def _enter(self, project: ProjectSync, resumed: bool) -> None:
        pair = self._pair()
        if self._entry and pair and self._agreed and not self._locked():
            # What OmegaT already stores must be in the journal before it is decided whether a proposal is due.
            project.save_news(self._now.at, pair)
            self._visit = Visit(project, pair, self._entry.field, self._now, resumed)

    def _pair(self) -> Pair | None:
        return self.project.pairs.get(self._entry.entry) if self.project and self._entry else None

    def _locked(self) -> bool:
        project, pair = self.project, self._pair()
        if not (project and pair and self._agreed):
            return False
        finished = project.relay.sync.job.finished or project.relay.journal.finished(pair.file)
        return finished or not project.state(pair).editable

    def _choose(self, project: ProjectSync, command: str) -> None:
        visit, pair = self._visit, self._pair()
        # Swing has toggled the item's tick, whether or not that is right.
        self._drawn.pop("menu", None)
        if command in ("agree", "decline"):
            self._agreed = command == "agree"
            project.relay.journal.set(f"omegat {project.id}", self._agreed)
        elif command == "invite":
            self._commands.append(wording.invitation(project))
        elif command == "discard" and visit:
            visit.discard(self._now)
            self._commands.append(["replace", visit.pair.entry.number, visit.field, ""])
        elif command in ("pause", *LEVELS):
            if visit and command in ("pause", "text"):
                visit.add(Pause, self._now)
            was_timing = project.recorder.timing
            if command == "pause":
                project.recorder.paused ^= True
            else:
                project.recorder.choose(command)
            if visit and project.recorder.timing and not was_timing:
                visit.add(Focus, self._now, gained=True)  # paid time runs again from here
        elif command.startswith("goto "):
            self._commands.append(list(command.split()))
        elif command in finishing.COMMANDS and self._agreed:
            self._leave()
            self._store(project, None)
            self._commands += finishing.carry_out(command, project, pair)

    def _keep_up(self, project: ProjectSync, quiet: bool) -> None:
        if not quiet:
            self._active_ms = self._now.ms
        if self._now.ms - self._active_ms < _AWAY_AFTER_MS:
            project.relay.attend()
        project.follow_server()
        if self._locked():
            self._leave()
        elif self._visit is None and self._deferred is None:
            self._enter(project, resumed=True)
        visit = self._visit
        text = visit.present() if visit and self._deferred is None else None
        self._store(project, visit.pair if visit and (visit.touched or visit.proposal) else None)
        if visit and text is not None:
            self._commands.append(["replace", visit.pair.entry.number, visit.field, text])
        project.recorder.flush(visit.draft(self._now) if visit and not quiet else None)

    def _store(self, project: ProjectSync, busy: Pair | None) -> None:
        if words := project.settle(self._now.at, busy):
            self._commands.append(["store", project.loaded.folder, *words])

    def _draw(self) -> None:
        """Send whichever of the standing commands has changed."""
        project, visit, locked = self.project, self._visit, self._locked()
        awaited = project and visit and visit.waiting and not project.relay.look_ahead.worker.trouble
        standing: list[Command] = [
            ["lock", locked],
            wording.menu(project, self._agreed),
            wording.status(project if self._agreed else None, self._pair(), visit, locked),
            ["wait", _BUSY_POLL_MS if awaited or self._deferred else _IDLE_POLL_MS],
        ]
        # First, as a locked field would refuse a proposal.
        self._commands[:0] = [command for command in standing if self._drawn.get(command[0]) != command]
        self._drawn = {command[0]: command for command in standing}
