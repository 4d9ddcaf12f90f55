"""The translator's page for work in another CAT tool, and the manager's view of what came back."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlmodel import Session, col, select

from cat_plugin import wire
from postedit.errors import InputError
from postedit.files import UserFile
from reports.output.sheets import Sheet, csv_bytes
from server.core import web
from server.core.actions import Done
from server.core.forms import tell
from server.core.levels import level_of
from server.core.prebuilt import Prebuilt, is_large
from server.core.uploads import guests_files
from server.files.assets import Pool
from server.files.glossary import glossary_of
from server.files.memory import confirmed_pairs, memory_file, memory_pairs
from server.round_trips import packages, questions, undoing
from server.round_trips.cases import REASONS
from server.round_trips.listing import counts_of_returns, returned_files
from server.round_trips.recognition import read_batch
from server.round_trips.replies import segments
from server.round_trips.returns import Importer, changing_returns, returned_file
from server.store.tables import File, Person, Project

blueprint = Blueprint("round_trips", __name__, template_folder="templates")
blueprint.add_app_template_global(REASONS.get, "reason_in_words")
_RETURN_PATH = "/tools/files/returned/<int(max=2147483647):number>"


@web.person_page(blueprint, "/tools/files/", "translator")
def files(person: Person, project: Project) -> ResponseReturnValue:
    with web.services().store.read() as db:
        return render_template(
            "translator_files.html",
            packages=packages.packages_of(db, person),
            returned=returned_files(db, Person.id == person.id),
            has_glossary=bool(glossary_of(db, Pool.of(project))),
            timed=level_of(db, person) != "text",
        )


@web.person_page(blueprint, "/tools/files/next", "translator", method="POST")
def issue(person: Person, project: Project) -> ResponseReturnValue:
    ready = packages.top_up(web.services(), person, packages.PATIENCE_SECONDS)
    with web.services().store.read() as db:
        held = packages.packages_of(db, person)
    if ready and not any(one.is_open for one in held):
        if remaining := sum(one.remaining for one in held):
            flash(f"There is no further file, but you have yet to confirm {segments(remaining)}.", "warning")
        else:
            flash("You have nothing more to translate.", "success")
    return _to_the_page(ready)


@web.person_page(blueprint, "/tools/files/<int(max=2147483647):package_id>", "translator")
def download(person: Person, project: Project, package_id: int) -> ResponseReturnValue:
    with web.services().store.read() as db:
        own = {held.package.id: held.package for held in packages.packages_of(db, person)}
    if package_id not in own:
        abort(404, "This file is not part of your work.")
    return wire.download(packages.fetch(web.services(), person, own[package_id]))


@web.person_page(blueprint, "/tools/files/return", "translator", method="POST")
def take_back(person: Person, project: Project) -> ResponseReturnValue:
    services = web.services()
    with guests_files("files") as uploads:
        if not uploads:
            raise InputError("Choose the files to return.")
        batch = read_batch(services, project, person, uploads)
    with changing_returns(services.store, project.id) as (db, _):
        imported = Importer(db, person, timed="untimed" not in request.form).take(batch)
        del batch, uploads  # a large job's take the room that the race needs next
        by_packages = bool(packages.packages_of(db, person))
    tell(imported)
    return _to_the_page(not by_packages or packages.top_up(services, person))


@web.person_page(blueprint, f"{_RETURN_PATH}/<any(returned, earlier):use>", "translator", method="POST")
def answer(person: Person, project: Project, number: int, use: questions.Side) -> ResponseReturnValue:
    with changing_returns(web.services().store, project.id) as (db, _):
        message = questions.answer(db, person, returned_file(db, number, Person.id == person.id), use)
    tell(Done(message))
    return _to_the_page(ready=True)


@web.person_page(blueprint, f"{_RETURN_PATH}/undo", "translator", method="POST")
def undo(person: Person, project: Project, number: int) -> ResponseReturnValue:
    with changing_returns(web.services().store, project.id) as (db, _):
        undone = undoing.undo(db, person, returned_file(db, number, Person.id == person.id))
    tell(undone)
    return _to_the_page(ready=True)


@web.person_page(blueprint, "/tools/files/memory.tmx", "translator")
def memory(person: Person, project: Project) -> ResponseReturnValue:
    """The project's memory, and all that the team has confirmed so far."""
    with web.services().store.read() as db:
        pairs = memory_pairs(db, project) + confirmed_pairs(db, project)
    return wire.download(memory_file("team.tmx", project, pairs))


@web.person_page(blueprint, "/tools/files/glossary.csv", "translator")
def glossary(person: Person, project: Project) -> ResponseReturnValue:
    with web.services().store.read() as db:
        terms = [(t.source, t.target, t.note) for t in glossary_of(db, Pool.of(project)) if not t.forbidden]
    columns = [project.source_lang, project.target_lang, "note"]
    return wire.download(UserFile("glossary.csv", csv_bytes(Sheet("Glossary", columns, terms))))


@web.project_page(blueprint, "/returns")
def returns(db: Session, project: Project) -> ResponseReturnValue:
    translators = select(Person.name).where(Person.project_id == project.id, Person.role == "translator")
    large = is_large(db, project, sums_only=True)
    return render_template(
        "returns.html",
        returned=returned_files(db, Person.project_id == project.id),
        shown=Prebuilt(project.id, counts_of_returns).shown(web.services().store, db, large=large),
        translators=db.exec(translators.order_by(Person.name)).all(),
        files=db.exec(select(File.name).where(File.project_id == project.id).order_by(col(File.id))).all(),
    )


def _to_the_page(ready: bool) -> ResponseReturnValue:
    if not ready:
        flash("Your next file is being prepared. It will be on this page in a minute or so.", "success")
    return redirect(url_for(".files"), 303)
