"""The server's side of the calls that concern a link's holder, whatever the job."""

from dataclasses import dataclass

from werkzeug.exceptions import Unauthorized

from postedit.linguists import Credential, JobSummary, LevelChoice
from server.core import levels, links
from server.core.services import Services


@dataclass
class ServerLinguistApi:
    services: Services
    bearer: str

    def jobs(self) -> list[JobSummary]:
        with self.services.store.read() as db:
            jobs = [job for job in links.jobs_of(db, Credential.parse(self.bearer).token) if job.person.linguist_id]
        if not jobs:
            raise Unauthorized(links.DEAD_LINK)
        return [
            JobSummary(
                person.key, project.name, person.role, project.source_lang, project.target_lang, person.finished, first
            )
            for person, project, first in jobs
        ]

    def choose_level(self, choice: LevelChoice) -> LevelChoice:
        with self.services.store.read() as db:
            person = links.translator_for(db, Credential.parse(self.bearer))
        with self.services.store.write() as db:
            return LevelChoice(levels.choose_level(db, person, choice))
