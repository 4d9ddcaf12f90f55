"""Job files that can be translated into any language."""

from postedit.files import UserFile
from postedit.formats.dialects import Standard
from postedit.formats.records import Records
from postedit.formats.xml import XML_LANG, parse_xml, serialise

_SUGGESTIONS = "{*}alt-trans", "{*}matches"


def as_template(file: UserFile, job: Records) -> UserFile | None:
    """The file with no target language stated, or None if more than its label belongs to one language.

    That is so of a file with translations or matches, of a PO file with its plural rule, and of a CAT tool's own file,
    which has to go back into that tool's project.
    """
    segments = (record.segment for record in job.records)
    if any(segment.match or segment.target.strip() not in ("", segment.source.strip()) for segment in segments):
        return None
    if not job.target_lang:
        return file
    if job.format != Standard.name:
        return None
    root = parse_xml(file)
    if next(root.iter(*_SUGGESTIONS), None) is not None:
        return None
    for name, attribute in (("xliff", "trgLang"), ("file", "target-language"), ("target", XML_LANG)):
        for element in root.iter(f"{{*}}{name}"):
            element.attrib.pop(attribute, "")
    return UserFile(file.name, serialise(root, file))
