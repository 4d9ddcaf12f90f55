"""Sets the sample trial up."""

from importlib.resources import files
from typing import NamedTuple

from postedit.files import UserFile
from postedit.tables import read_table
from server.core import access
from server.core.actions import Scope
from server.core.services import Services
from server.demo.translators import translate
from server.engines.actions import add_engine
from server.files.progress import progress_of
from server.pay.actions import set_rate
from server.people.actions import assign, invite
from server.projects.actions import create_project

_PACES = {"Simulated translator 1": 0.8, "Simulated translator 2": 1.0, "Simulated translator 3": 1.5}
_VISITOR = "You"


class Demo(NamedTuple):
    project_id: int
    links: dict[str, str]


def start_demo(services: Services, to_the_end: bool) -> Demo:
    """Simulated translators do every file, or all but the last, which is the visitor's."""
    samples = {
        path.name: UserFile(path.name, path.read_bytes())
        for path in sorted(files("server.demo.sample").iterdir(), key=lambda path: path.name)
        if path.name.endswith((".xlf", ".csv"))
    }
    engines = sorted(set(read_table(samples["outputs.csv"], ["engine"]).names("engine")))
    with Scope.of_administrator(services) as (scope, db):
        jobs = [file for file in samples.values() if file.suffix == ".xlf"]
        create_project(scope, name="Sample manual", client="Demo", files=jobs)
        project = scope.project
        project.trial.simulated = project.share_text = True
        set_rate(scope, amount="40", currency="EUR", unit="hour")
        for engine in engines:
            add_engine(scope, spec=f"{engine}=file", outputs=samples["outputs.csv"])
        simulated = {name: invite(scope, name=name).link or "" for name in _PACES}
        for share in progress_of(db, project):
            # Each has a part of each file, so that the report can tell translator from text.
            for place, name in enumerate(_PACES):
                first, last = (share.last * cut // len(_PACES) for cut in (place, place + 1))
                assign(scope, file=share.file, translator=name, first=first + 1, last=last)
        links = {"manager": access.new_link(db, scope.account, services.settings)}
        if not to_the_end:
            links["translator"] = invite(scope, name=_VISITOR).link or ""
            links["reviewer"] = invite(scope, name=_VISITOR, role="reviewer").link or ""
            links["vendor"] = invite(scope, name=_VISITOR, role="vendor", engine=engines[-1]).link or ""
            assign(scope, file=jobs[-1].name, translator=_VISITOR)
    translate(
        services,
        project.trial_id,
        {link: _PACES[name] for name, link in simulated.items()},
        samples["translations.csv"],
    )
    return Demo(project.id, links)
