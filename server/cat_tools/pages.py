"""The invitation to work in a CAT tool, and what it offers for download."""

import shlex
from collections import defaultdict

import sqlalchemy as sa
from flask import Blueprint, Response, abort, render_template
from sqlmodel import col

from cat_plugin.omegat.package import omegat_package
from cat_plugin.wire import download
from postedit.files import UserFile
from postedit.protocol import FileContent, SegmentState
from server.assistance.resources import ServerResources
from server.cat_tools.agent_wheel import FETCHED_PYTHON, PYTHONS, agent_wheel
from server.cat_tools.unmatched import translators_notice
from server.core import web
from server.editing.following import states_of
from server.editing.protocol import ServerTranslatorApi
from server.store.tables import Person, Project, Segment

blueprint = Blueprint("tools", __name__, template_folder="templates", url_prefix="/tools")


@web.person_page(blueprint, "/", "translator")
def invitation(person: Person, project: Project) -> str:
    with web.services().store.read() as db:
        unmatched = translators_notice(db, person)
    return render_template("tools.html", unmatched=unmatched, base=web.services().settings.base_url)


@web.person_page(blueprint, "/omegat.zip", "translator")
def omegat_project(person: Person, project: Project) -> Response:
    api = ServerTranslatorApi(web.services(), person)
    job, own = api.job(), defaultdict[int, list[SegmentState]](list)
    api.note_fetched([file.id for file in job.files])
    with web.services().store.read() as db:
        query = sa.select(Segment).where(col(Segment.translator_id) == person.id).order_by(col(Segment.position))
        for rows in db.connection().execute(query.execution_options(yield_per=5000)).partitions():
            for row, state in zip(rows, states_of(db, person, rows), strict=True):
                own[row.file_id].append(state)
    files = [FileContent(file.id, file.name, file.finished, own[file.id]) for file in job.files]
    return download(UserFile(*omegat_package(job, files, ServerResources(web.services(), person).reference())))


@blueprint.get("/install.<any(sh, ps1):shell>")
def installer(shell: str) -> Response:
    """Open to all, like the wheel: both hold only the product's code."""
    url = f"{web.services().settings.base_url}/tools/{agent_wheel().name}"
    quoted = shlex.quote(url) if shell == "sh" else "'" + url.replace("'", "''") + "'"
    script = render_template(f"tools_install.{shell}", wheel_url=quoted, pythons=PYTHONS, fetched=FETCHED_PYTHON)
    return Response(script, mimetype="text/plain")


@blueprint.get("/<name>.whl")
def wheel(name: str) -> Response:
    if f"{name}.whl" != agent_wheel().name:
        abort(404, "The server has been updated. Run the install command again.")
    return download(agent_wheel())
