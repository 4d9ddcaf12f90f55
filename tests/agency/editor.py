"""A translator's editor on one computer, as docs/protocol.md tells its author to write it."""

from dataclasses import dataclass, replace
from itertools import count

from tests.agency.model import Work


@dataclass
class Visit:
    place: int
    events: list
    work: Work


class Editor:
    def __init__(self, office, job, who, device):
        self.office, self.token, self.who = office, job.tokens[who], who
        self.run, self.seq, self.ms = f"{job.name}-{who}-{device}", count(1), 0
        self.cursor, self.mark, self.file = "", "", None
        self.screen, self.held, self.unsent, self.sent = {}, {}, [], []

    def call(self, path, body=None):
        return self.office.call(self.token, path, **({} if body is None else {"json": body}))

    def follow(self, job):
        """Takes in what has changed. Returns whether the server had forgotten anything."""
        changes = self.call("/changes", {"cursor": self.cursor, "mark": self.mark})
        if changes["forgotten"]:
            self._start_again()
            return True
        segments = changes["segments"]
        if changes["reread"] or not self.cursor:
            self.held, files = {}, self.call("/job")["files"]
            self.file = files[0]["id"] if files else None
            segments = self.call(f"/files/{self.file}")["segments"] if files else []
            self.screen = {visit.place: self.screen[visit.place] for visit in self.unsent}
        own = {visit.place for visit in self.unsent}
        self.screen |= {one["position"]: one for one in segments if one["position"] not in own}
        self.cursor = "" if own else changes["cursor"]
        unopened = [one["id"] for one in segments if self._needs_proposal(one)]
        for proposal in self.call("/proposals", {"segments": unopened})["proposals"] if unopened else []:
            self.held[proposal["segment"]] = proposal
        for proposal in filter(None, (self.held.get(one["id"]) or one.get("shown") for one in segments)):
            if proposal["draw"]:
                job.draws[proposal["draw"]] = proposal["text"]
        return False

    def _needs_proposal(self, segment):
        return segment.get("editable", True) and segment.get("in_trial", True) and not segment.get("shown")

    def _start_again(self):
        self.cursor, self.mark, self.unsent, self.sent = "", "", self.sent + self.unsent, []

    def editable(self):
        return sorted(place for place, segment in self.screen.items() if segment.get("editable", True))

    def visit(self, place, typed, confirm, ms, timed, settle):
        """With nothing typed, they confirm what is there, or pass through."""
        segment = self.screen[place]
        shown = segment.get("shown") or self.held.get(segment["id"], {})
        there, base = segment.get("target") or shown.get("text", ""), segment.get("version", "")
        rivals = segment.get("conflicts", []) if settle and confirm else []
        text = typed or (there if confirm and (rivals or not segment.get("confirmed")) else None) or None
        confirmed = confirm and bool(typed or there)
        opened = self._event("open", segment, timed, draw=shown.get("draw"))
        self.office.clock.now, self.ms = self.office.clock.now + ms, self.ms + ms
        replaces = [rival["id"] for rival in rivals]
        closed = self._event("close", segment, timed, text=text, confirmed=confirmed, base=base, replaces=replaces)
        saw = frozenset({there, *(rival["text"] for rival in rivals)}) | segment.get("saw", frozenset())
        version = f"{self.run}:{closed['seq']}"
        work = Work(self.who, closed["at"], text, confirmed, version, base, saw, draw=shown.get("draw"))
        self.unsent.append(Visit(place, [opened, closed], replace(work, ms=ms if timed else 0)))
        self.screen[place] = segment = segment | {"shown": shown}
        if text:
            left = [rival for rival in segment.get("conflicts", []) if rival not in rivals]
            segment.update(target=text, version=version, confirmed=confirmed, saw=saw, conflicts=left)
        return text

    def _event(self, kind, segment, timed, **fields):
        header = {"kind": kind, "device": self.run, "run": self.run, "seq": next(self.seq), "at": self.office.clock.now}
        return header | {"segment": segment["id"], "check": segment["check"], "ms": self.ms if timed else None} | fields

    def send(self, job, visits, order):
        """Posts the visits' events in the order given, and tells the model. Returns the receipt."""
        events = order([(visit, event) for visit in visits for event in visit.events])
        receipt = self.call("/events", {"events": [event for _, event in events], "mark": self.mark})
        rejected = [events[rejection["index"]][0] for rejection in receipt["rejected"]]
        for visit in visits:
            segment = job.segments[visit.place]
            if visit in rejected:
                assert self.who not in job.staffed, receipt
                continue
            if visit in self.unsent:
                self.unsent.remove(visit)
                self.sent.append(visit)
            if all(work.version != visit.work.version for work in segment.work):
                segment.shown = segment.shown or (visit.work.draw if visit.work.draw in job.draws else None)
                segment.arrive(replace(visit.work, set_aside=not job.is_open(visit.place, self.who)))
        self.mark = receipt["mark"]
        if receipt["forgotten"]:
            self._start_again()
        return receipt
