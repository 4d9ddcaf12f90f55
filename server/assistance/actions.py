"""The glossary, and the study that compares kinds of assistance."""

from typing import Annotated, Any, Literal

from msgspec import Meta
from sqlmodel import col, delete

from assist.conditions import NAMES
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.protocol import Condition
from server.assistance.tables import GlossaryEntry, Study
from server.core.actions import Done, Scope, action
from server.store import insert_new
from server.store.columns import now_ms


@action()
def set_glossary(scope: Scope, *, glossary: UserFile) -> Done:
    """Load a glossary, as TBX or a table. It replaces the project's earlier one."""
    from assist.glossary_files import read_glossary

    terms = read_glossary(glossary, scope.project.source_lang, scope.project.target_lang)
    with scope.writing() as (db, project):
        common = {"project_id": project.id, "added_at": now_ms()}
        db.exec(delete(GlossaryEntry).where(col(GlossaryEntry.project_id) == project.id))
        insert_new(
            db, GlossaryEntry, [{**common, "source": t.source, "target": t.target, "note": t.note} for t in terms]
        )
    return Done(f"The glossary now has {len(terms):,} terms.")


@action()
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
