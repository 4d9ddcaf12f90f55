"""Proposals for CAT tools that ask by source text. They ask ahead and in batches, so a request is no visit."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col, select
from werkzeug.exceptions import NotFound

from cat_plugin.gateways.placeholders import Found, SourceIndex
from postedit.events import Offer
from postedit.languages import base_language, same_locale, tms_language
from postedit.linguists import Credential
from postedit.protocol import ProposalRequest, Proposals
from server.cat_tools.tables import HeldRequest
from server.cat_tools.unmatched import count_unmatched
from server.core import links
from server.core.services import Services
from server.editing.proposals import proposals_for
from server.segments import versioning
from server.store import lock_project
from server.store.columns import now_ms
from server.store.tables import Draw, Person, Project, Segment

PATIENCE_SECONDS = 12.0
"""Weblate gives up after 20."""
_WEBLATES_PROBE = ("test", "en", "de")
"""What it translates to try a service's settings."""


@dataclass
class ServerSuggester:
    services: Services
    person: Person

    @classmethod
    def for_key(cls, services: Services, key: str) -> "ServerSuggester":
        with services.store.read() as db:
            return cls(services, links.gateway_user(db, Credential.parse(key)))

    def language_pair(self) -> tuple[str, str]:
        with self.services.store.read() as db:
            project = db.get_one(Project, self.person.project_id)
        return project.source_lang, project.target_lang

    def prepare(self, texts: Sequence[str], source_lang: str, target_lang: str) -> bool:
        ids = [found.segment for found in self._find(texts, source_lang, target_lang) if found]
        return not proposals_for(self.services, self.person, ProposalRequest(ids)).pending

    def suggest(self, texts: Sequence[str], source_lang: str, target_lang: str) -> list[str]:
        found = self._find(texts, source_lang, target_lang)
        self._count_unmatched(
            [text for text, one in zip(texts, found, strict=True) if not one], source_lang, target_lang
        )
        shown = self._offer(self._draws([one.segment for one in found if one]))
        return [one.as_sent(shown.get(one.segment, "")) if one else "" for one in found]

    def hold(self, request: bytes) -> str:
        with self.services.store.write() as db:
            db.add(held := HeldRequest(person_id=self.person.id, body=request))
        return held.id

    def held(self, request_id: str) -> bytes:
        with self.services.store.read() as db:
            held = db.get(HeldRequest, request_id)
        if held is None or held.person_id != self.person.id:
            raise NotFound("There is no such request, or it has expired.")
        return held.body

    def _find(self, texts: Sequence[str], source_lang: str, target_lang: str) -> list[Found | None]:
        if not self._is_for_the_job(source_lang, target_lang):
            return [None] * len(texts)
        own = Segment.translator_id == self.person.id, col(Segment.ineligible).is_(None)
        with self.services.store.read() as db:
            index = SourceIndex(db.exec(select(Segment.id, Segment.source).where(*own).order_by(col(Segment.id))))
        return [index.find(text) for text in texts]

    def _is_for_the_job(self, source_lang: str, target_lang: str) -> bool:
        return all(map(_means, map(tms_language, (source_lang, target_lang)), self.language_pair()))

    def _count_unmatched(self, texts: list[str], source_lang: str, target_lang: str) -> None:
        """Of texts that get no proposal, count those that are not just a colleague's or out of the trial."""
        texts = [text for text in texts if text.strip() and (text, source_lang, target_lang) != _WEBLATES_PROBE]
        if texts and self._is_for_the_job(source_lang, target_lang):
            with self.services.store.read() as db:
                whole = select(Segment.id, Segment.source).where(Segment.project_id == self.person.project_id)
                index = SourceIndex(db.exec(whole))
            texts = [text for text in texts if not index.find(text)]
        if texts:
            count_unmatched(self.services, self.person, len(texts))

    def _draws(self, ids: list[int]) -> dict[int, str]:
        def ask() -> Proposals:
            return proposals_for(self.services, self.person, ProposalRequest(ids))

        answer = self.services.wait_until(ask, lambda answer: not answer.pending, PATIENCE_SECONDS)
        proposals = list(answer.proposals)
        if answer.pending:
            rest = ProposalRequest(answer.pending)
            proposals += proposals_for(self.services, self.person, rest, at_once=True).proposals
        return {p.segment: p.draw for p in proposals if p.draw and p.kind in ("mt", "no_mt")}

    def _offer(self, draws: dict[int, str]) -> dict[int, str]:
        """The text that each segment is tied to from now on. Of two requests at once, the first decides."""
        if not draws:
            return {}
        asked = col(Segment.id).in_(draws)
        with self.services.store.write() as db:
            lock_project(db, self.person.project_id)
            new = db.exec(select(Segment.id).where(asked, col(Segment.shown_draw).is_(None))).all()
            offers = [
                Offer(device="gateway", run=draws[id_], seq=0, segment=id_, at=now_ms(), draw=draws[id_]) for id_ in new
            ]
            versioning.record(db, self.person, dict(enumerate(offers)))
            shown = select(Segment.id, Draw.text).join(Draw, col(Draw.id) == Segment.shown_draw).where(asked)
            return dict(db.exec(shown).all())


def _means(code: str, tag: str) -> bool:
    """Whether a tool's code is for this language. Some know only two letters, and send `zh` for `zh-TW`."""
    return code == base_language(tag) or same_locale(code, tag)
