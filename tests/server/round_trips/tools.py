"""A job that goes round in files, and stand-ins for CAT tools that edit the XML as the real ones save it."""

import csv
import re

from lxml import etree

from postedit.files import UserFile
from postedit.formats import read_records, write_job
from postedit.segments import Translation
from server.observations import observations_of
from server.store.tables import Project
from tests.harness import Visitor, download, sentences

M = "{http://www.memsource.com/mxlf/2.0}"
SOURCES = sentences(30)  # of 7 words each


def phrase_units(sources):
    unit = '<trans-unit id="t:{}" m:confirmed="0" m:locked="false"><source>{}</source><target/></trans-unit>'
    return "".join(unit.format(*pair) for pair in enumerate(sources))


def trados_units(sources):
    unit = (
        '<trans-unit id="p{0}"><source>{1}</source><seg-source><mrk mtype="seg" mid="{0}">{1}</mrk></seg-source>'
        '<sdl:seg-defs><sdl:seg id="{0}"/></sdl:seg-defs></trans-unit>'
    )
    return "".join(unit.format(*pair) for pair in enumerate(sources))


class Job:
    def __init__(self, server, file, **settings):
        self.server, self.file = server, file
        self.project = server.project(SOURCES, files=[file], **settings)
        self.editor = server.translator(self.project, file=file.name)
        self.browser = Visitor(server.url, self.editor.link)

    def packages(self):
        """Those that the page offers, the current one first."""
        page = self.browser.get("/tools/files/").text
        links = re.findall(r'href="(/tools/files/\d+[^"]*)"><bdi>([^<]+)', page)[
            : len(re.findall("to do now|>next<", page))
        ]
        return [UserFile(name, self.browser.get(path).content) for path, name in links]

    def start(self):
        self.browser.post("/tools/files/next")
        return self.packages()[0]

    def send(self, *files, **fields):
        """The notices on the page that follows."""
        page = self.browser.post("/tools/files/return", data=fields, files=[("files", tuple(file)) for file in files])
        assert page.ok, page.text
        return " ".join(re.findall(r'class="notice[^>]*>([^<]*)', page.text))

    def do(self, action, **fields):
        return self.server.do(action, self.project, **fields)

    def take(self, *files, name="T1", step="translation"):
        """What became of the last file that the manager imports."""
        return self.do("import-files", files=list(files), name=name, step=step)["files"][-1]

    def finish(self):
        claim = {"versions": {}, "leave_unconfirmed": True}
        assert self.editor.json(f"/files/{self.editor.file_id}/finish", claim)["finished"]

    def owed(self):
        """By translator, at the rate that is set."""
        lines = csv.DictReader(download(self.server, "statement", self.project).splitlines())
        return {line["translator"]: float(line["amount"]) for line in lines if line["band"] == "total"}

    def delivered(self):
        return targets(UserFile(self.file.name, self.do("download", file=self.file.name)))

    def observations(self):
        with self.server.services.store.read() as db:
            return observations_of(db, db.get_one(Project, self.project))

    def conflicts(self):
        return [concern["segment"] for concern in self.do("check-delivery") if concern["problem"] == "conflict"]


def targets(file):
    return [record.segment.target for record in read_records(file).records]


def confirm(file, texts):
    return UserFile(file.name, write_job(file, {place: Translation(text, True) for place, text in texts.items()}))


def post_edited(package):
    records = enumerate(read_records(package).records)
    return confirm(package, {n: f"{r.segment.target} {n}." for n, r in records if not r.segment.locked})


def in_phrase(file, ms=4000, saved_at=1_700_000_000_000, change=lambda units: None):
    root = etree.fromstring(file.data)
    units = list(root.iter("{*}trans-unit"))
    for unit in units:
        if unit.get(f"{M}confirmed") == "1":
            unit.set(f"{M}modified-at", str(saved_at))
            etree.strip_elements(unit, f"{M}editing-stats")
            etree.SubElement(etree.SubElement(unit, f"{M}editing-stats"), f"{M}editing-time").text = str(ms)
    change(units)
    return UserFile(file.name, etree.tostring(root))


def qualitivity(visits, name="times.xml"):
    records = "".join(
        f'<Record paragraphId="{unit}" segmentId="{number}" started="{started}" activeMiliseconds="{ms}">'
        f"<contentText><source>{source}</source></contentText></Record>"
        for unit, number, source, started, ms in visits
    )
    document = f'<Document name="manual" sourceLang="en-US" targetLang="de-DE">{records}</Document>'
    return UserFile(name, f"<QualitivityProfessional>{document}</QualitivityProfessional>".encode())


def plain_units(sources):
    return "".join(f'<trans-unit id="{n}"><source>{source}</source></trans-unit>' for n, source in enumerate(sources))


def unstamped(file):
    """As saved by a tool that drops what it does not know."""
    return UserFile(file.name, re.sub(rb' tryandsee:package="[^"]*"', b"", file.data))
