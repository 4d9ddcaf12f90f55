"""What an engine is sent for a segment."""

import json

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from postedit.errors import InputError
from server.core import web
from server.core.actions import all_actions
from server.engines.outputs import engines_for
from server.store.tables import File, Project

blueprint = Blueprint("sent", __name__, template_folder="templates")


@web.project_page(blueprint, "/engines/request")
def engine_request(db: Session, project: Project) -> ResponseReturnValue:
    engines = [engine.name for engine in engines_for(db, project) if not (engine.uploaded or engine.removed)]
    names = select(File.name).where(File.project_id == project.id, ~col(File.removed))
    files = db.exec(names.order_by(col(File.id))).all()
    chosen, found, trouble = {}, None, "The project has no file, or no engine that is sent text."
    if engines and files:
        chosen = {"engine": engines[0], "file": files[0], "segment": "1"}
        chosen = {name: request.args.get(name) or first for name, first in chosen.items()}
        try:
            found = all_actions()["engine-request"].run(web.services(), g.account, project.id, chosen)
        except InputError as error:
            trouble = str(error)
    bodies = [json.dumps(body, ensure_ascii=False, indent=2) for body in found.bodies] if found else []
    return render_template(
        "engine_request.html", engines=engines, files=files, chosen=chosen, found=found, trouble=trouble, bodies=bodies
    )
