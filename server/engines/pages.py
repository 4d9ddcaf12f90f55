"""The engines' use, cost and failures, and the form that sets one up."""

import re
from collections import defaultdict
from itertools import count

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session

from broker.catalogue import Kind, catalogue
from broker.spec import EngineSpec
from server.core import forms, web
from server.core.actions import Done, all_actions
from server.core.api import form_fields
from server.core.prebuilt import Prebuilt, is_large
from server.engines import setup as form
from server.engines.outputs import spec_if_known
from server.engines.roster import current_engines, engine_named, find_engine
from server.engines.usage import notices, use_of_engines
from server.race.state import standing_of
from server.store.tables import Project

blueprint = Blueprint("engines", __name__, template_folder="templates")


@blueprint.app_template_global()
def engine_kinds() -> list[tuple[str, list[tuple[Kind, bool]]]]:
    """The kinds under their headings, each with whether this manager may set it up."""
    offered = defaultdict[bool, list[tuple[Kind, bool]]](list)
    for kind in sorted(catalogue(), key=lambda kind: re.sub("^An? ", "", kind.label).casefold()):
        if not (kind.hosted and g.project.stays_local):
            offered[form.is_service(kind)].append((kind, form.is_open_to(kind, g.account)))
    return [("Services", offered[True]), ("Engines of your own, or a vendor's", offered[False])]


@web.project_page(blueprint, "/engines")
def use(db: Session, project: Project) -> ResponseReturnValue:
    # An engine's answers bring no new revision, so kept counts always have their date.
    large = is_large(db, project.trial, sums_only=True)
    shown = Prebuilt(project.id, use_of_engines).shown(web.services().store, db, large=large)
    return render_template(
        "engines.html",
        # One whose add-on is gone has a notice, and can still be removed.
        engines=[(engine, spec_if_known(engine)) for engine in current_engines(db, project.trial)],
        labels={kind.name: kind.label for kind in catalogue()},
        out=[arm.engine for arm in standing_of(db, project.trial).arms if arm.pruned],
        shown=shown,
        uses=shown.value,
        notices=notices(web.services(), db, project),
    )


@web.project_page(blueprint, "/engines/setup")
def setup(db: Session, project: Project) -> ResponseReturnValue:
    """For a new engine of the `kind` in the address, or for the `engine` there."""
    engine = engine_named(db, project.trial, request.args["engine"]) if "engine" in request.args else None
    spec = engine and EngineSpec.parse(engine.spec)
    kind = form.kind_named(spec.kind if spec else request.args.get("kind", ""))
    stem = "vendor" if kind.name in ("file", "http") else kind.name
    names = (f"{stem} {number}" if number > 1 else stem for number in count(1))
    return render_template(
        "engine_setup.html",
        engine=engine,
        kind=kind,
        is_service=form.is_service(kind),
        prefix=form.PREFIX,
        fields=form.fields_for(kind, g.account),
        given=dict(spec.given) if spec else {},
        free_name=next(name for name in names if not find_engine(db, project.trial, name)),
        has_key=form.has_key(kind),
        sample=form.sample_in(project.source_lang),
    )


@web.project_page(blueprint, "/engines/setup", method="POST")
def save(db: Session, project: Project) -> ResponseReturnValue:
    """Try, add or change an engine, by the actions that a command would use."""

    def run(action: str, **fields: object) -> Done:
        done: Done = forms.perform(all_actions()[action], project.id, fields)
        return done

    sent = form_fields(all_actions()["add-engine"])
    known = EngineSpec.parse(engine_named(db, project.trial, sent["known"]).spec) if "known" in sent else None
    db.close()  # or the view would last as long as the engine takes
    kind = form.kind_named(known.kind if known else sent.get("kind", ""))
    values = {field.name: sent.get(form.PREFIX + field.name, "") for field in form.fields_for(kind, g.account)}
    name = known.name if known else sent.get("name", "")
    whole_spec = form.spec_text(name, kind, (dict(known.given) if known else {}) | values)
    if "try" in sent:
        tried = run("check-engine", spec=whole_spec, text=sent.get("text"))
        told = f"{tried.message}\n{tried.warning}".strip()
        return forms.form_again(told, category="success", status=200) or web.back()
    if known and (changed := form.changes(known, values)):
        forms.tell(run("change-engine", engine=name, settings=form.settings_text(changed)))
    if not known or "outputs" in sent:
        options = {option: sent.get(option) for option in ("outputs", "all_languages", "after_end")}
        forms.tell(run("add-engine", spec=form.spec_text(name, kind, values), **options))
    page = "projects.languages" if sent.get("all_languages") == "true" else ".use"
    return redirect(url_for(page, project_id=project.id), 303)
