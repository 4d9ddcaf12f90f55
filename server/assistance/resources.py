"""What the aids draw on, from the store."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import msgspec
import sqlalchemy as sa
from sqlmodel import col, func
from werkzeug.exceptions import Unauthorized

from assist.assistant import Assistant
from assist.conditions import taught_by, uses_outputs
from assist.messages import Answers, Example, News, Prefix, Reference
from broker.spec import EngineSpec
from postedit.linguists import Credential
from postedit.protocol import Condition
from server.assistance.tables import Questionnaire
from server.core import links
from server.core.services import Services
from server.engines.outputs import engines_for
from server.files.assets import Pool
from server.files.glossary import glossary_of
from server.files.memory import pooled_pairs
from server.store import lock_project
from server.store.prepared import Prepared, Reader
from server.store.tables import Assets, Draw, Person, Project, Segment

_COMPLETIONS = 3
_PROJECT = Prepared(
    sa.select(*map(col, (Project.id, Project.created_at, Project.conditions, Project.assets_id, Assets.revision)))
    .outerjoin(Assets)
    .where(col(Project.id) == sa.bindparam("project"))
)


@lru_cache(maxsize=256)
def _news_query(pool: Pool, *, at_start: bool) -> Prepared:
    """Kept, because an editor asks whenever a segment is opened."""
    own, changed_at = col(Segment.project_id) == pool.project_id, col(Segment.changed_at)
    fresh = changed_at >= sa.bindparam("since")
    return Prepared(
        sa.select(*map(col, (Segment.id, Segment.source, Segment.target, Segment.confirmed)))
        .add_columns(changed_at, col(Draw.text), col(Draw.outputs))
        .outerjoin(Draw, own & (col(Segment.work_draw) == Draw.id))
        .where(
            pool.segments(), own | fresh if at_start else fresh, col(Segment.confirmed) | (col(Segment.version) != "")
        )
        .order_by(changed_at.nulls_first(), col(Segment.id))
    )


def _project_of(db: Reader, person: Person) -> Any:
    if (project := _PROJECT.first(db, project=person.project_id)) is None:
        raise Unauthorized(links.DEAD_LINK)
    return project


def _stamp_of(project: Any) -> str:
    return f"{project.created_at}-{project.assets_id}-{project.revision}"


@dataclass
class ServerResources:
    services: Services
    person: Person
    stamp: str = ""

    @classmethod
    def for_token(cls, services: Services, token: str) -> "ServerResources":
        """All that a check reads, and an editor asks for one at every pause in typing."""
        with services.store.glance() as connection:
            person = links.translator_for(connection, Credential.parse(token))
            return cls(services, person, _stamp_of(_project_of(connection, person)))

    @property
    def project(self) -> object:
        return self.services.settings.database_url, self.person.project_id

    def news(self, cursor: int) -> News:
        """The job's own work, and that of its client's other jobs since it began. The cursor is a `changed_at`."""
        with self.services.store.read() as db:
            project = _project_of(db, self.person)
            teaches = any(map(uses_outputs, cast(list[Condition], project.conditions)))
            query = _news_query(Pool(project.assets_id, project.id), at_start=not cursor)
            rows = query.rows(db, since=cursor + 1 if cursor else project.created_at)
        examples = [
            Example(id_, source, target, taught_by(text, outputs) if teaches and text is not None else "")
            if confirmed
            else Example(id_, source, "")
            for id_, source, target, confirmed, _, text, outputs in rows
        ]
        cursor = max(cursor, project.created_at - 1, *(row.changed_at or 0 for row in rows[-1:]))
        return News(_stamp_of(project), cursor, examples)

    def reference(self) -> Reference:
        with self.services.store.read() as db:
            project = db.get_one(Project, self.person.project_id)
            before, pool = func.coalesce(Segment.changed_at, 0) < project.created_at, Pool.of(project)
            return Reference(
                pooled_pairs(db, pool, before), glossary_of(db, pool), project.source_lang, project.target_lang
            )

    def new_assistant(self) -> Assistant:
        return Assistant(self.reference())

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
            lock_project(db, self.person.project_id)
            db.merge(Questionnaire(person_id=self.person.id, answers=msgspec.json.encode(answers)))
