"""One job at the agent. It answers the protocol from the journal, so nobody waits for the server."""

import secrets
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.json import encode
from msgspec.structs import replace
from werkzeug.exceptions import NotFound

from cat_plugin.agent.aids_cache import AidsCache
from cat_plugin.agent.journal import Journal
from cat_plugin.agent.lookahead import LookAhead
from cat_plugin.agent.sync import Sync
from cat_plugin.agent.unmatched_count import UnmatchedCount
from cat_plugin.agent.upstream import Link, Upstream
from cat_plugin.agent.worker import Worker
from cat_plugin.names import file_names
from cat_plugin.wire import read_events, streamed
from postedit import protocol
from postedit.errors import InputError
from postedit.events import Aside, Close, EditorEvent, Offer, Open
from postedit.files import UserFile, write_whole
from postedit.linguists import LevelChoice
from postedit.segments import Translation

# How long a call may wait for fresher news, or for the open segment's proposal, while the server is answering.
_NEWS_SECONDS = 1.0
_PROPOSAL_SECONDS = 1.0
_NO_SUCH_FILE = "This computer does not have that file."


class Relay:
    def __init__(self, path: Path) -> None:
        self.journal = Journal(path)
        link, job = self.journal.setting("link", Link), self.journal.setting("job", protocol.Job)
        if link is None or job is None:
            raise InputError(f"{path}: joining this job was cut short. Run “tryandsee-cat join LINK” again.")
        self.upstream = Upstream(link)
        self.look_ahead = LookAhead(self.journal, self.upstream, lambda: self.sync.job.look_ahead)
        self.sync: Sync = Sync(self.journal, self.upstream, job, self.look_ahead, self.export)
        self.aids = AidsCache(path.with_suffix(".aids"), self.upstream)
        self.unmatched = UnmatchedCount(self.journal, self.upstream)
        self.tokens = list(dict.fromkeys([*(self.journal.setting("tokens", list[str]) or []), link.token]))
        """Of every link that this job was joined with."""
        self.journal.set("tokens", self.tokens)
        self._run = secrets.token_hex(8)
        self._sender = Worker(self.sync.run)
        self._workers = (self._sender, self.look_ahead.worker, Worker(self.aids.refresh), self.unmatched.worker)

    def start(self) -> None:
        for worker in self._workers:
            worker.start()

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()

    def close(self) -> None:
        self.aids.close()
        self.journal.close()

    @property
    def trouble(self) -> str:
        """Why the server is not being kept up to date, if it is not."""
        return self._sender.trouble

    def translates_into(self, spelling: str) -> bool:
        """Whether a CAT tool's code means the job's target language, in any region or as two letters alone."""
        from postedit.languages import base_language, language_tag, same_language

        try:
            asked, target = language_tag(spelling), self.sync.job.target_lang
        except InputError:
            return False
        return asked == base_language(target) or same_language(asked, target)

    def drain(self, timeout_seconds: float = 60) -> None:
        """Return when the server has every event."""
        deadline = time.monotonic() + timeout_seconds
        while True:
            self._sender.wake(max(0, deadline - time.monotonic()))
            if not (unsent := self.journal.unsent()):
                return
            refusals = self.journal.refusals()
            if unsent == sum(refusals.values()) or time.monotonic() >= deadline:
                raise InputError(f"The server has not taken {unsent} events. {self.trouble or ' '.join(refusals)}")
            if self.trouble:
                time.sleep(0.1)

    def refresh(self, file_ids: Sequence[int]) -> None:
        """Ask for the server's latest, and wait for it only briefly."""
        self.sync.recheck(file_ids)
        self._sender.wake(0 if self.trouble else _NEWS_SECONDS)

    def choose_level(self, choice: LevelChoice) -> None:
        self.sync.choose_level(choice)
        self._sender.wake()

    def attend(self) -> None:
        """An editor is at work, so changes are wanted within seconds."""
        if self.sync.behind and not self.trouble:
            self.sync.recheck([])
            self._sender.wake()

    def keep(self, events: Sequence[EditorEvent], draft: Close | None = None) -> None:
        """Journal events. Those from the middle of a visit travel with its end."""
        self.journal.record(events, draft)
        for event in events:
            if isinstance(event, Close) and event.confirmed and (state := self.journal.segment(event.segment)):
                self.aids.confirm(state, state.target)
        if opened := [event.segment for event in events if isinstance(event, Open | Offer)]:
            self.look_ahead.follow(opened[-1])
        if opened or any(isinstance(event, Close | Aside) for event in events):
            self._sender.nudge()

    def export(self, file_id: int) -> UserFile:
        """The file with the translations that this computer has."""
        from postedit.formats import as_taken_in, read_job, write_job

        original, states = self.original(file_id), self.content(file_id).segments
        sources = {state.position: state.source for state in states}
        original = as_taken_in(original, sources, complete=False, target_lang=self.sync.job.target_lang)
        translations = {state.position: Translation(state.target, state.confirmed) for state in states if state.version}
        if blank := {state.position for state in states if not (state.version or state.target)}:
            # A target that the server holds back is to be replaced. Until then it is a draft, as in the delivery.
            old = ((position, segment.target) for position, segment in enumerate(read_job(original).segments))
            translations |= {position: Translation(text, False) for position, text in old if text and position in blank}
        return UserFile(original.name, write_job(original, translations))

    def export_to(self, folder: Path, file_ids: Sequence[int]) -> list[Path]:
        return write_all(folder, {file_id: self.export(file_id) for file_id in file_ids})

    def job(self) -> protocol.Job:
        self.refresh([])
        return self.local_job()

    def local_job(self) -> protocol.Job:
        job = self.sync.job
        here = {file.id: file for file in self.journal.files()}
        files = [replace(file, confirmed=here[file.id].confirmed) for file in job.files if file.id in here]
        return replace(job, files=files, level=self.sync.level)

    def file(self, file_id: int) -> protocol.FileContent:
        self.refresh([])
        if file_id not in self.journal.file_ids():
            raise NotFound(_NO_SUCH_FILE)
        return streamed(protocol.FileContent, self.journal.file_json(file_id))

    def changes(self, since: protocol.Since) -> protocol.Changes:
        """The cursor names this run's layout of files, the job, and the journal's last change."""
        self.refresh([])
        layout, job = f"{self._run}-{self.sync.revision}", str(hash(encode([self.sync.job, self.sync.level])))
        seen_layout, seen_job, seen_change, *_ = *since.cursor.split(), "", "", ""
        if reread := seen_layout != layout or not (seen_change.isdecimal() and int(seen_change) < 2**63):
            change, segments = self.journal.last_change(), list[protocol.SegmentState]()
        else:
            change, segments = self.journal.changed_since(int(seen_change))
        return protocol.Changes(
            cursor=f"{layout} {job} {change}",
            epoch=self.look_ahead.epoch,
            segments=segments,
            reread=reread,
            job=self.local_job() if reread or seen_job != job else None,
            wait_seconds=self.sync.wait_seconds,
            unsent=self.journal.unsent(),
            trouble=self.trouble or " ".join(self.journal.refusals()),
        )

    def original(self, file_id: int) -> UserFile:
        if (original := self.journal.original(file_id)) is None:
            raise NotFound(_NO_SUCH_FILE)
        return original

    def translation(self, file_id: int) -> UserFile:
        self.refresh([file_id])
        return self.export(file_id)

    def proposals(self, wanted: protocol.ProposalRequest) -> protocol.Proposals:
        return self.look_ahead.proposals(wanted, _PROPOSAL_SECONDS)

    def record(self, batch: protocol.Batch) -> protocol.Receipt:
        events, rejected = read_events(batch)
        if events:
            self.keep(list(events.values()))
        states = map(self.journal.segment, {event.segment for event in events.values() if isinstance(event, Close)})
        conflicts = sorted(state.id for state in states if state and state.conflicts)
        receipt = protocol.Receipt(self.look_ahead.epoch, rejected, conflicts, self.journal.unsent())
        # The agent answers for what it has taken, also to a restored server.
        return receipt if batch.mark is None else replace(receipt, mark="", forgotten=False)

    def finish_file(self, file_id: int, claim: protocol.FinishRequest) -> protocol.Finished:
        return self._decide(f"/files/{file_id}/finish", self._with_versions(claim, [file_id]))

    def unlock_file(self, file_id: int) -> protocol.Finished:
        return self._decide(f"/files/{file_id}/unlock", {})

    def finish_project(self, claim: protocol.FinishRequest) -> protocol.Finished:
        file_ids = [file.id for file in self.local_job().files]
        return self._decide("/finish", self._with_versions(claim, file_ids))

    def content(self, file_id: int) -> protocol.FileContent:
        if (content := self.journal.file(file_id)) is None:
            raise NotFound(_NO_SUCH_FILE)
        return content

    def _with_versions(self, claim: protocol.FinishRequest, file_ids: list[int]) -> protocol.FinishRequest:
        """The server must also have what other editors gave this agent."""
        states = [state for file_id in file_ids for state in self.content(file_id).segments]
        versions = {state.id: state.version for state in states if state.version and state.editable}
        return replace(claim, versions=versions | claim.versions)

    def _decide(self, path: str, body: object) -> protocol.Finished:
        """Only the server can lock and unlock."""
        self.sync.recheck([])
        self.sync.run()
        outcome = self.upstream.call(path, protocol.Finished, body)
        self.sync.recheck([])
        self.sync.run()
        return outcome


def write_all(folder: Path, files: Mapping[int, UserFile]) -> list[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from None
    names = file_names({number: file.name for number, file in files.items()})
    for number, file in files.items():
        write_whole(folder / names[number], file.data)
    return [folder / name for name in names.values()]
