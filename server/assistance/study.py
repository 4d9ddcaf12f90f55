"""The store's segments as the cases of a study of assistance."""

from collections import Counter, defaultdict
from typing import cast

import msgspec
from sqlmodel import Session, col, select

from assist.messages import Answers
from postedit.events import Aid
from postedit.observations import Exclusion
from postedit.protocol import Condition
from postedit.visits import visits
from reports.assistance.findings import Case, findings
from reports.assistance.origins import character_origins
from reports.output.tables import Table
from server.assistance.tables import Questionnaire, Study
from server.editing.proposals import proposal_of
from server.observations import observations_of
from server.review.tables import StoredReview
from server.segments.versioning import logs_of
from server.store import chunks
from server.store.tables import Draw, Person, Project, Segment

_LOGS_AT_ONCE = 200


def findings_of(db: Session, project: Project) -> list[Table]:
    if (study := db.get(Study, project.id)) is None:
        return []
    stored = select(Questionnaire.answers).join(Person).where(Person.project_id == project.id)
    # Sorted, so that their order does not tell who wrote which remark.
    answers = [msgspec.json.decode(body, type=Answers) for body in sorted(db.exec(stored))]
    conditions = cast(list[Condition], study.conditions)
    return findings(_cases(db, project, study), conditions, randomised=study.design == "random", answers=answers)


def _cases(db: Session, project: Project, study: Study) -> list[Case]:
    # Post-editing includes the race's own no-MT draws, which are not post-edits.
    post_edited = col(Segment.excluded).is_(None) & col(Draw.engine).is_not(None)
    within = (
        col(Draw.epoch).between(
            study.first_epoch, project.draw_epoch if study.last_epoch is None else study.last_epoch
        ),
        post_edited | (col(Segment.excluded) == Exclusion.ASSISTED),
    )
    query = select(Segment, Draw).join(Draw, col(Draw.id) == Segment.work_draw).where(Segment.project_id == project.id)
    rows = db.exec(query.where(*within).order_by(col(Segment.id))).all()
    studied = col(Segment.id).in_(query.where(*within).with_only_columns(col(Segment.id)).correlate(None))
    observations = {work.segment_id: work for work in observations_of(db, project, studied)}
    verdicts = defaultdict[int, list[bool]](list)
    for review in db.exec(select(StoredReview).join(Person).where(Person.project_id == project.id)):
        verdicts[review.segment_id].append(review.acceptable)
    cases = []
    for chunk in chunks(rows, _LOGS_AT_ONCE):
        logs = logs_of(db, [segment.id for segment, _ in chunk])
        for segment, draw in chunk:
            condition, events = cast(Condition, draw.condition), logs[segment.id].by_person()[segment.worker_id or 0]
            shown = proposal_of(draw).text
            origins = character_origins(shown, visits(events, segment.words))
            used = any(isinstance(event, Aid) and event.name in ("option", "prediction") for event in events)
            case = Case(observations[segment.id], condition, Counter(origins) or None, used, verdicts[segment.id])
            cases.append((segment.began_at or 0, case))
    return [case for _, case in sorted(cases, key=lambda begun: begun[0])]
