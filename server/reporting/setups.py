"""What a report needs beside the work: which engines are variants, what they cost, and the glossaries."""

from contextlib import suppress

from sqlmodel import Session, col, func, select

from assist.glossary import Glossary
from broker.spec import EngineSpec
from postedit.errors import InputError
from reports.productivity.variants import Setup, families
from server.engines.outputs import engines_of
from server.engines.tables import Call, Output
from server.files.assets import Pool
from server.files.glossary import glossary_of
from server.pay.rates import terms_of
from server.reporting.subjects import Subject
from server.store.tables import Project, Segment


def setups_of(db: Session, project: Project) -> list[Setup]:
    """Of the trial's engines that have variants."""
    ids, setups = {}, []
    for engine in engines_of(db, project.trial):
        with suppress(InputError):  # its add-on is gone
            setups.append(Setup(EngineSpec.parse(engine.spec)))
            ids[engine.name] = engine.id
    specs = {ids[spec.name]: spec for family in families(setups) for spec, *_ in family}
    priced = [id_ for id_, spec in specs.items() if spec.priced]
    costs, currency = _costs(db, project, priced) if priced else {}, terms_of(db, project).engine_currency
    return [Setup(spec, costs.get(id_), currency) for id_, spec in specs.items()]


def _costs(db: Session, project: Project, engine_ids: list[int]) -> dict[int, float]:
    """For 1,000 words that each translated, shown or not, so that a variant is no dearer for having been pruned."""
    in_trial = col(Segment.project_id).in_(select(Project.id).where(Project.trial_id == project.trial_id))
    distinct = select(Segment.project_id, Segment.digest, func.max(Segment.words).label("words")).where(in_trial)
    sources = distinct.group_by(col(Segment.project_id), col(Segment.digest)).subquery()
    same_source = (sources.c.project_id == Output.project_id) & (sources.c.digest == Output.digest)
    translated = select(Output.engine_id, func.sum(sources.c.words)).join(sources, same_source)
    translated = translated.where(col(Output.engine_id).in_(engine_ids), col(Output.text).is_not(None))
    return {
        id_: 1000 * sum(map(float, db.exec(select(Call.cost).filter_by(engine_id=id_)))) / float(words)
        for id_, words in db.exec(translated.group_by(col(Output.engine_id))).all()
        if words
    }


def glossaries_of(db: Session, subject: Subject) -> dict[str, Glossary]:
    """By the name that each project whose text may be read has in the report."""
    glossaries, by_assets = {}, dict[int, Glossary | None]()
    for project_id, name in subject.project_names(db).items():
        project = db.get_one(Project, project_id)
        if project.assets_id is not None and project.assets_id not in by_assets:
            terms = glossary_of(db, Pool.of(project))
            by_assets[project.assets_id] = Glossary(terms, project.source_lang, project.target_lang) if terms else None
        if glossary := by_assets.get(project.assets_id or 0):
            glossaries[name] = glossary
    return glossaries
