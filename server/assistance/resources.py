"""What the aids draw on, from the store."""

from dataclasses import dataclass
from typing import cast

import msgspec
import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from assist.conditions import taught_by, uses_outputs
from assist.messages import Answers, Example, News, Prefix, Reference, Term
from broker.spec import EngineSpec
from postedit.protocol import Condition
from server.assistance.tables import GlossaryEntry, Questionnaire
from server.core.services import Services
from server.engines.outputs import engines_for
from server.files.tables import MemoryEntry
from server.store.tables import Draw, Person, Project, Segment

_COMPLETIONS = 3


@dataclass
class ServerResources:
    services: Services
    person: Person

    @property
    def project(self) -> object:
        return self.services.settings.database_url, self.person.project_id

    def news(self, cursor: int) -> News:
        """The cursor is one above the trial's revision. At 0 it takes in what the files came with."""
        with self.services.store.read() as db:
            project = db.get_one(Project, self.person.project_id)
            teaches = any(map(uses_outputs, cast(list[Condition], project.conditions)))
            query = (
                sa.select(*map(col, (Segment.id, Segment.source, Segment.target, Segment.confirmed)))
                .add_columns(col(Draw.text), col(Draw.outputs))
                .outerjoin(Draw, col(Segment.work_draw) == Draw.id)
                .where(col(Segment.project_id) == project.id, col(Segment.revision) >= cursor)
                .where(col(Segment.confirmed) | (col(Segment.version) != ""))
                .order_by(col(Segment.revision), col(Segment.id))
            )
            examples = [
                Example(id_, source, target, taught_by(text, outputs) if teaches and text is not None else "")
                if confirmed
                else Example(id_, source, "")
                for id_, source, target, confirmed, text, outputs in db.execute(query)
            ]
            return News(self._stamp(db, project), project.trial.revision + 1, examples)

    def reference(self) -> Reference:
        with self.services.store.read() as db:
            pairs = sa.select(col(MemoryEntry.source), col(MemoryEntry.target)).order_by(col(MemoryEntry.id))
            memory = db.connection().execute(pairs.where(col(MemoryEntry.project_id) == self.person.project_id))
            return Reference([(source, target) for source, target in memory], glossary_of(db, self.person.project_id))

    def completions(self, prefix: Prefix) -> list[str]:
        """Only for the translator's own segment, and only if its condition has prediction."""
        with self.services.store.read() as db:
            project, segment = db.get_one(Project, self.person.project_id), db.get(Segment, prefix.segment)
            if segment is None or segment.translator_id != self.person.id or segment.shown_draw is None:
                return []
            if db.get_one(Draw, segment.shown_draw).condition not in ("prediction", "both"):
                return []
            specs = [EngineSpec.parse(engine.spec) for engine in engines_for(db, project) if not engine.uploaded]
        question = segment.source, prefix.text, project.source_lang, project.target_lang, _COMPLETIONS
        return sorted(text for spec in specs for text in self.services.fanout.continuations(spec, *question))

    def answer(self, answers: Answers) -> None:
        with self.services.store.write() as db:
            db.merge(Questionnaire(person_id=self.person.id, answers=msgspec.json.encode(answers)))

    def _stamp(self, db: Session, project: Project) -> str:
        # A memory only grows, and a glossary is replaced whole.
        memory = db.exec(select(func.max(MemoryEntry.id)).where(MemoryEntry.project_id == project.id)).one()
        terms = select(GlossaryEntry.added_at).where(GlossaryEntry.project_id == project.id).limit(1)
        return f"{project.created_at}-{memory}-{db.exec(terms).first()}"


def glossary_of(db: Session, project_id: int) -> list[Term]:
    terms = select(GlossaryEntry.source, GlossaryEntry.target, GlossaryEntry.note).order_by(col(GlossaryEntry.id))
    return [Term(*row) for row in db.exec(terms.where(GlossaryEntry.project_id == project_id))]
