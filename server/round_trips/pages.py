"""The translator's page for work in another CAT tool, and the manager's view of what came back."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from cat_plugin import wire
from postedit.errors import InputError
from postedit.files import UserFile
from reports.output.sheets import Sheet, csv_bytes
from server.assistance.resources import glossary_of
from server.core import web
from server.core.actions import all_actions
from server.core.api import form_fields
from server.files.memory import confirmed_pairs, memory_file, memory_pairs
from server.round_trips import packages
from server.round_trips.listing import returned_files, returns_of
from server.round_trips.returns import import_batch, read_batch
from server.store.tables import File, Person, Project

blueprint = Blueprint("round_trips", __name__, template_folder="templates")


@web.person_page(blueprint, "/tools/files/", "translator")
def files(person: Person, project: Project) -> ResponseReturnValue:
    with web.services().store.read() as db:
        return render_template(
            "translator_files.html",
            packages=packages.packages_of(db, person),
            returned=returned_files(db, Person.id == person.id),
            has_glossary=bool(glossary_of(db, project.id)),
            timed=project.level != "text",
        )


@web.person_page(blueprint, "/tools/files/next", "translator", method="POST")
def issue(person: Person, project: Project) -> ResponseReturnValue:
    ready = packages.top_up(web.services(), person, packages.PATIENCE_SECONDS)
    with web.services().store.read() as db:
        if ready and not packages.open_packages(db, person):
            flash("You have nothing more to translate.", "success")
    return _to_the_page(ready)


@web.person_page(blueprint, "/tools/files/<int(max=2147483647):package_id>", "translator")
def download(person: Person, project: Project, package_id: int) -> ResponseReturnValue:
    with web.services().store.read() as db:
        own = {package.id: package for package, _ in packages.packages_of(db, person)}
        if package_id not in own:
            abort(404, "This file is not part of your work.")
        return wire.download(packages.contents(db, own[package_id]))


@web.person_page(blueprint, "/tools/files/return", "translator", method="POST")
def take_back(person: Person, project: Project) -> ResponseReturnValue:
    services = web.services()
    if not (uploads := form_fields(all_actions()["import-files"]).get("files")):
        raise InputError("Choose the files to return.")
    batch = read_batch(services, project, person, uploads)
    with services.store.write() as db:
        outcome = import_batch(db, person, batch, "translation", timed="untimed" not in request.form)
        by_packages = bool(packages.packages_of(db, person))
    for text, category in zip(outcome, ("success", "warning"), strict=True):
        if text:
            flash(text[:1000], category)
    return _to_the_page(not by_packages or packages.top_up(services, person))


@web.person_page(blueprint, "/tools/files/memory.tmx", "translator")
def memory(person: Person, project: Project) -> ResponseReturnValue:
    """The project's memory, and all that the team has confirmed so far."""
    with web.services().store.read() as db:
        pairs = memory_pairs(db, project) + confirmed_pairs(db, project)
    return wire.download(memory_file("team.tmx", project, pairs))


@web.person_page(blueprint, "/tools/files/glossary.csv", "translator")
def glossary(person: Person, project: Project) -> ResponseReturnValue:
    with web.services().store.read() as db:
        terms = [(term.source, term.target, term.note) for term in glossary_of(db, project.id)]
    columns = [project.source_lang, project.target_lang, "note"]
    return wire.download(UserFile("glossary.csv", csv_bytes(Sheet("Glossary", columns, terms))))


@web.project_page(blueprint, "/returns")
def returns(db: Session, project: Project) -> ResponseReturnValue:
    translators = select(Person.name).where(Person.project_id == project.id, Person.role == "translator")
    return render_template(
        "returns.html",
        returns=returns_of(db, project),
        translators=db.exec(translators.order_by(Person.name)).all(),
        files=db.exec(select(File.name).where(File.project_id == project.id).order_by(col(File.id))).all(),
    )


def _to_the_page(ready: bool) -> ResponseReturnValue:
    if not ready:
        flash("Your next file is being prepared. It will be on this page in a minute or so.", "success")
    return redirect(url_for(".files"), 303)
