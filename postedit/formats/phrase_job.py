"""Which job of Phrase TMS a bilingual file was downloaded from."""

from lxml import etree

from postedit.formats.xml import Element

HEAD_BYTES = 16_384
"""The `file` element comes first, so this much of a file is enough."""

_JOB_UID = "{http://www.memsource.com/mxlf/2.0}job-uid"


def phrase_job(head: bytes) -> tuple[str, ...]:
    """The job's uid and its original file's name, from the start of an MXLIFF file. Empty if it names no job."""
    parser = etree.XMLPullParser(["start"], tag="{*}file", resolve_entities=False, recover=True)
    parser.feed(head.lstrip())
    for _, file in parser.read_events():
        if isinstance(file, Element) and (uid := file.get(_JOB_UID)):
            return uid, file.get("original", "")
    return ()
