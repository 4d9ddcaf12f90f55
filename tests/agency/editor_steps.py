"""Translators in their editors, on two computers each, and reviewers on their page."""

from lxml import html

from tests.agency.editor import Editor
from tests.agency.model import Work
from tests.agency.story import Story, step


class EditorSteps(Story):
    def editor(self, job, who):
        key = job.name, who, self.pick(["desk", "laptop"])
        if key not in self.editors:
            self.editors[key] = Editor(self.office, job, who, key[2])
        return self.editors[key]

    def editors_in(self, job):
        return [editor for (name, who, _), editor in self.editors.items() if name == job.name and who in job.tokens]

    def type_in(self, job, editor):
        places = self.some(editor.editable())
        for place in places:
            typed, confirm = self.new_text() if self.chance(0.65) else None, self.chance(0.7)
            ms = self.pick([1_234, 8_000, 55_281, 400_000])
            editor.visit(place, typed, confirm, ms, timed=self.chance(0.9), settle=self.chance(0.6))
            self.tell(job, f"{editor.run} in {place + 1}: {editor.unsent[-1].work}")
        return places

    def send(self, job, editor, visits):
        """With the events in any order."""
        self.tell(job, f"{editor.run} sends {[visit.work.version for visit in visits]}")
        receipt = editor.send(job, visits, lambda events: self.dice.sample(events, len(events)))
        self.look(job, [visit.place for visit in visits])
        stored = [visit for visit in visits if visit in editor.sent]
        if not receipt["forgotten"]:
            in_conflict = {visit.events[0]["segment"] for visit in visits if job.segments[visit.place].conflicts}
            assert set(receipt["conflicts"]) == in_conflict, receipt
        return (
            "forgotten"
            if receipt["forgotten"]
            else "conflict"
            if receipt["conflicts"]
            else "stored"
            if stored
            else "rejected"
        )

    def catch_up(self, job, editor):
        forgotten = editor.follow(job)
        while editor.unsent and self.send(job, editor, list(editor.unsent)) == "forgotten":
            forgotten = True
        if forgotten or not editor.cursor:
            editor.follow(job)
        for place, shown in editor.screen.items():
            segment = job.segments[place]
            if not editor.unsent:
                assert (shown.get("target", ""), shown.get("confirmed", False)) == segment.delivered, shown
        return forgotten

    @step
    def translate_online(self, job):
        editor = self.editor(job, self.translator(job))
        self.catch_up(job, editor)
        if not self.type_in(job, editor):
            return None
        visits = list(editor.unsent)
        clear = [visit for visit in visits if job.is_open(visit.place, editor.who) and visit.work.text]
        clear = [visit for visit in clear if visit.work.base == job.segments[visit.place].current]
        outcome = self.send(job, editor, visits)
        for visit in clear:
            assert job.segments[visit.place].delivered == (visit.work.text, visit.work.confirmed)
        return outcome

    @step
    def look_at_the_job(self, job):
        """The editor follows the server, whether or not it has sent its own work."""
        editor = self.editor(job, self.translator(job))
        return "told of a restore" if editor.follow(job) else "followed"

    @step
    def translate_offline(self, job):
        editor = self.editor(job, self.translator(job))
        if not editor.screen:
            self.catch_up(job, editor)
        return self.type_in(job, editor) and "kept on the computer"

    @step
    def come_online(self, job):
        """Perhaps only long enough for some of it."""
        editors = self.editors_in(job)
        if not (editor := self.pick([one for one in editors if one.unsent] or editors)):
            return None
        if editor.unsent and self.chance(0.7):
            return self.send(job, editor, self.some(editor.unsent, 6))
        return "sent all again" if self.catch_up(job, editor) else "caught up"

    @step
    def send_twice(self, job):
        editor = self.pick(one for one in self.editors_in(job) if one.sent)
        return editor and self.send(job, editor, self.some(editor.sent))

    @step
    def finish_or_unlock(self, job):
        if job.finished and self.chance(0.8):
            who = self.pick(job.finished)
            if job.finished.pop(who) == "file" and job.share(who) and self.chance(0.5):
                self.touch(job)
                self.tell(job, f"{who} unlocks")
                editor = self.editor(job, who)
                editor.call(f"/files/{editor.call('/job')['files'][0]['id']}/unlock", {})
            else:
                self.do(job, "unlock", translator=who)
            return "unlocked"
        if not (who := self.pick(who for who in job.tokens if job.share(who) and who not in job.finished)):
            return None
        editor, scope, anyway = self.editor(job, who), self.pick(["file", "project"]), self.chance(0.8)
        (file,) = editor.call("/job")["files"]
        share, unconfirmed = job.share(who), job.unconfirmed(who)
        assert (file["segments"], file["confirmed"]) == (len(share), len(share) - len(unconfirmed))
        reply = editor.call(
            f"/files/{file['id']}/finish" if scope == "file" else "/finish", {"leave_unconfirmed": anyway}
        )
        self.touch(job)
        self.tell(job, f"{who} finishes the {scope}: {reply}")
        conflicts = [place for place in share if job.segments[place].conflicts]
        assert reply["finished"] == (not conflicts and (anyway or not unconfirmed))
        if not reply["finished"]:
            assert len(reply["conflicts"]) == len(conflicts)
            assert anyway or len(reply["unconfirmed"]) == len(unconfirmed)
            return "stopped"
        job.finished[who] = scope
        return "finished"

    @step
    def review_the_sample(self, job):
        if not any(row["excluded"] is None for row in self.sights[job.name].rows):
            return None
        who = self.pick(["Rita", "Rolf"])
        if who not in job.reviewers:
            job.reviewers[who] = self.do(job, "invite", name=who, role="reviewer")["link"]
        browser = self.office.browser(job.reviewers[who])
        if "<textarea" not in browser.get("/review/", follow_redirects=True).text:
            self.office.try_to("sample-for-review", job.project, per_arm=1, twice_percent=100)
        page = browser.get("/review/", follow_redirects=True)
        if not (cells := html.fromstring(page.text).xpath("//tr[@class='judged']/td")):
            return None
        source, judged = cells[0].text.strip(), cells[1].find("textarea").text.strip()
        form = dict(html.fromstring(page.text).xpath("//form[.//textarea]")[0].form_values())
        place = next(place for place, segment in enumerate(job.segments) if segment.unit.source == source)
        text = self.new_text(judged) if self.chance(0.8) else judged
        self.tell(job, f"{who} corrects “{judged}” to “{text}”")
        assert browser.post(page.request.url, data=form | {"text": text, "verdict": "wrong"}).status_code == 303
        self.touch(job, [place])
        if text == judged:
            return "left it"
        seen = {"base": form["version"], "saw": frozenset({judged})}
        job.segments[place].work.append(Work(who, self.clock.now, text, True, translating=False, **seen))
        return "corrected"
