"""The glossary, and the study that compares kinds of assistance."""

from typing import Annotated, Any, Literal

from msgspec import Meta
from sqlmodel import col, delete, select

from assist.conditions import NAMES
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.protocol import Condition
from reports.output.tables import counted
from server.assistance.tables import Questionnaire, Study
from server.core.actions import Done, Question, Scope, action
from server.files.glossary import load_glossary
from server.store.tables import Person


@action()
def set_glossary(scope: Scope, *, glossary: UserFile) -> Done:
    """Load a glossary, as TBX or a table. It replaces the earlier one, in all the client's jobs in this pair."""
    from assist.glossary_files import read_glossary

    terms = read_glossary(glossary, scope.project.source_lang, scope.project.target_lang)
    with scope.writing() as (db, project):
        load_glossary(db, project, terms)
    whose = f" of {project.client_name}, for all its jobs in this pair," if project.shares_assets else ""
    forbidden = sum(term.forbidden for term in terms)
    also = f" and {forbidden:,} forbidden" if forbidden else ""
    return Done(f"The glossary{whose} now has {counted(len(terms) - forbidden, 'term')}{also}.")


def _starting_afresh(scope: Scope, *, conditions: list[Condition], design: str) -> Question | None:
    with scope.reading() as (db, project):
        unchanged = (set(conditions), design) == (set(project.conditions), project.design)
        if unchanged or set(conditions) == {"postedit"} or db.get(Study, project.id) is None:
            return None
    lost = "The findings of the last study and the answers to its questionnaire go for good. The translations stay."
    return Question("Start a new study?", lost, "Start a new study")


@action(asks=_starting_afresh)
def set_conditions(
    scope: Scope,
    *,
    conditions: Annotated[list[Condition], Meta(description="The ways of working. Just postedit ends a study.")],
    design: Annotated[
        Literal["random", "latin"], Meta(description="A draw for each segment, or a Latin square over files.")
    ] = "random",
) -> Done:
    """Choose the kinds of assistance. Several are compared; a change starts the findings afresh."""
    chosen: list[str] = [condition for condition in NAMES if condition in conditions]
    if not chosen:
        raise InputError("Choose at least one condition.")
    with scope.writing() as (db, project):
        study = db.get(Study, project.id)
        if (chosen, design) == (project.conditions or ["postedit"], project.design):
            return Done("Nothing has changed.")
        if study and chosen != ["postedit"]:
            team = select(Person.id).where(Person.project_id == project.id)
            db.exec(delete(Questionnaire).where(col(Questionnaire.person_id).in_(team)))
        if chosen != ["postedit"]:
            db.merge(
                Study(
                    project_id=project.id,
                    conditions=chosen,
                    design=design,
                    first_epoch=project.draw_epoch + 1,
                    last_epoch=None,
                )
            )
        elif study and study.last_epoch is None:
            study.last_epoch = project.draw_epoch
        project.conditions, project.design = [] if chosen == ["postedit"] else chosen, design
        project.epoch += 1
        warning = "" if "postedit" in chosen else "Without post-editing, the engines’ race gets no new segments."
    return Done("Segments that nobody has opened now get the conditions you chose.", warning=warning)


@action(reads=True)
def assistance_findings(scope: Scope) -> dict[str, list[dict[str, Any]]]:
    """Show the study's speed, correctness, origin of characters, learning curve, profiles and questionnaire."""
    from reports.assistance.findings import as_data
    from server.assistance.study import findings_of

    with scope.reading() as (db, project):
        return as_data(findings_of(db, project))
