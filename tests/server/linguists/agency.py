"""A manager with several jobs, and the people in them."""

from tests.harness import Translator, sentences, table


class Manager:
    """The administrator, or a new manager with this name."""

    def __init__(self, server, name=None, **fields):
        self.server = server
        self.link = server.do("add-manager", name=name, **fields)["link"] if name else server.manager_link

    def do(self, action, project=None, /, **fields):
        return self.server.do(action, project, link=self.link, **fields)

    def refusal(self, action, project=None, /, **fields):
        response = self.server.call(action, project, link=self.link, **fields)
        assert 400 <= response.status_code < 500, response.text
        return response.json()["error"]

    def project(self, name, sources=None, **settings):
        job = table("job.csv", ["source"], [[source] for source in sources or [f"{name}: {s}" for s in sentences(3)]])
        return self.do("create-project", name=name, source_lang="en", target_lang="de", files=[job], **settings)[
            "project"
        ]

    def hire(self, project, name="Ana", **fields):
        """Invites a translator and gives them the file. Gives their link, or None if they need no new one."""
        link = self.do("invite", project, name=name, **fields).get("link")
        self.do("assign", project, file="job.csv", translator=name)
        return link

    def linguist(self, project, name="Ana"):
        return next(one["id"] for one in self.do("linguists") if one["name"] == name and project in one["projects"])

    def two_jobs(self, **settings):
        """Ana's link, which was made for Pumps and also opens Valves, and the two projects."""
        pumps, valves = self.project("Pumps", **settings), self.project("Valves", **settings)
        link = self.hire(pumps)
        assert self.hire(valves, linguist=self.linguist(pumps)) is None
        return link, pumps, valves


def jobs(link, url=None):
    """The ids of the jobs that a link opens, by name."""
    response = Translator(link, url).call("/jobs")
    return {job["project"]: job["id"] for job in response.json()} if response.ok else {}


def at_job(link, name, url=None):
    return Translator(f"{link}.{jobs(link)[name]}", url)
