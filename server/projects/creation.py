"""Makes a project for each language of an upload, all or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlmodel import Session, col, select

from broker.race import RaceSettings
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.tmx import tmx_warning
from postedit.languages import language_name
from server.clients import linking
from server.core.actions import Done, Scope
from server.core.names import same_name
from server.files import archives, intake
from server.files.memory import Matches, add_memory, best_matches, read_memory
from server.projects.languages import Upload
from server.store import hold_trials
from server.store.tables import Manages, Project, Trial
from server.trials import briefing, membership, names


@dataclass(frozen=True)
class Order:
    """What the projects of one upload have in common."""

    settings: Mapping[str, Any]
    """Columns of `Project`."""
    race_settings: Mapping[str, Any]
    """Only those that the manager gave."""
    trial: str
    client: str
    domain: str
    memory: UserFile | None
    replace_targets: bool


@dataclass
class _Draft:
    project: Project
    jobs: intake.Jobs
    pairs: list[tuple[str, str]] = field(default_factory=list)
    matches: Matches = field(default_factory=dict)
    message: str = ""
    warnings: list[str] = field(default_factory=list)


def create_projects(scope: Scope, upload: Upload, order: Order) -> Done:
    """Files are read and matched first, so that the transaction is short. The scope is left on the first project."""
    drafts, race_settings = [], RaceSettings(**order.race_settings)
    for target_lang, files in upload.files.items():
        project = Project(source_lang=upload.source_lang, target_lang=target_lang, **order.settings)
        drafts.append(_Draft(project, intake.read_uploads(files, project)))
    if order.memory:
        _read_memory(order.memory, drafts)
    for draft in drafts:
        pairs, draft.message, warnings = archives.read_memories(upload.unpacked, draft.project)
        draft.pairs += pairs
        draft.warnings += [*upload.unpacked.notes(list(upload.files)), *warnings]
        with scope.view() as db:
            inherited = linking.starting_memory(db, scope.account, order.client, draft.project)
        draft.matches = best_matches([*inherited, *draft.pairs], intake.sources_of(draft.jobs))
    with scope.transaction() as db:
        known = [names.find(db, scope.account, order.trial, draft.project) for draft in drafts if order.trial]
        hold_trials(db, [trial.id for trial in known if trial])
        # New ones are started in one order too, so that two uploads cannot wait for each other.
        trials = {
            project.target_lang: membership.trial_for(db, scope.account, project, order.trial, race_settings)
            for project in sorted((draft.project for draft in drafts), key=lambda project: project.target_lang)
        }
        places = archives.keep(db, upload.unpacked)
        for draft in drafts:
            _store(db, scope, draft, trials[draft.project.target_lang], order, places)
        scope.checked = drafts[0].project
        if len(drafts) > 1:
            for draft in drafts:
                draft.project.batch = scope.project.id
        return _reply(db, drafts)


def domain_spelt(db: Session, domain: str) -> str:
    """The content type as other projects spell it, so that `Legal` and `legal` are one."""
    known = db.exec(select(Project.domain).distinct().order_by(col(Project.domain))).all()
    return next((name for name in known if same_name(name, domain)), domain.strip())


def _read_memory(memory: UserFile, drafts: Sequence[_Draft]) -> None:
    """A memory need not hold every language, but it must hold one."""
    refusals, warning = [], tmx_warning(memory)
    for draft in drafts:
        try:
            draft.pairs = read_memory(memory, draft.project)
            draft.warnings += filter(None, [warning])
        except InputError as refusal:
            refusals.append(refusal)
            draft.warnings.append(f"{memory.name} has nothing in this language.")
    if len(refusals) == len(drafts):
        raise refusals[0]


def _store(
    db: Session, scope: Scope, draft: _Draft, trial: Trial, order: Order, places: Mapping[str, archives.Place]
) -> None:
    project = draft.project
    project.domain = domain_spelt(db, order.domain)
    membership.enter(db, project, trial, order.race_settings)
    db.add(Manages(account_id=scope.account.id, project_id=project.id))
    if order.client and (warning := linking.set_client(db, scope.account, project, order.client)):
        draft.warnings.append(warning)
    add_memory(db, project, draft.pairs)
    files = archives.add_files(db, project, draft.jobs, places, draft.matches, order.replace_targets)
    draft.warnings += [*intake.warnings_of(draft.jobs), *intake.copied_targets(db, project, files)]
    draft.warnings += briefing.warnings(db, project)


def _reply(db: Session, drafts: Sequence[_Draft]) -> Done:
    def told(texts: Sequence[str]) -> str:
        """Each text once, after the languages that it is true of."""
        languages: dict[str, list[str]] = {}
        for draft, text in zip(drafts, texts, strict=True):
            languages.setdefault(text, []).append(language_name(draft.project.target_lang))
        return " ".join(
            text if len(drafts) == 1 else f"{', '.join(which)}: {text}" for text, which in languages.items() if text
        )

    ids = [draft.project.id for draft in drafts]
    created = f"Created project{'s' if len(ids) > 1 else ''} {', '.join(map(str, ids))}, “{drafts[0].project.name}”."
    welcome = told([f"{draft.message} {briefing.welcome(db, draft.project)}".strip() for draft in drafts])
    warning = told([" ".join(draft.warnings) for draft in drafts])
    return Done(f"{created} {welcome}".strip(), project=ids[0], projects=ids, warning=warning)
