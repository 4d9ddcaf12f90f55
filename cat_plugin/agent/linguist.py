"""The jobs that a link opens at the agent."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass

from werkzeug.exceptions import Unauthorized

from cat_plugin.agent.relay import Relay
from postedit.linguists import Credential, JobSummary, LevelChoice

_UNKNOWN = "The agent does not know this link. Run “tryandsee-cat join LINK”."


@dataclass
class LocalLinguistApi:
    relays: Sequence[Relay]
    bearer: str

    def relay(self, *, former_links: bool = False) -> Relay:
        """The job that the bearer token stands for."""
        job = Credential.parse(self.bearer).job
        for relay in self.relays:
            for token in relay.tokens:
                held = Credential.parse(token)
                if self._is_link(held) and (job == relay.sync.job.id if job else not held.job):
                    if former_links or self._is_link(Credential.parse(relay.upstream.link.token)):
                        return relay
                    raise Unauthorized("This link was replaced. Open the editor's new address: tryandsee-cat status")
        raise Unauthorized(_UNKNOWN)

    def jobs(self) -> list[JobSummary]:
        joined = ((relay.sync.job, Credential.parse(relay.upstream.link.token)) for relay in self.relays)
        jobs = [
            JobSummary(job.id, job.project, "translator", job.source_lang, job.target_lang, job.finished, not held.job)
            for job, held in joined
            if self._is_link(held)
        ]
        if not jobs:
            raise Unauthorized(_UNKNOWN)
        return jobs

    def choose_level(self, choice: LevelChoice) -> LevelChoice:
        relay = self.relay()
        relay.choose_level(choice)
        return LevelChoice(relay.sync.level)

    def _is_link(self, held: Credential) -> bool:
        return hmac.compare_digest(Credential.parse(self.bearer).token.encode(), held.token.encode())
