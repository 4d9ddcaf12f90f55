"""Which files are documents, and what to do with a file that is no job at all."""

from collections.abc import Sequence
from contextlib import suppress

from postedit.errors import InputError
from postedit.files import FirstReading, UserFile

ANDROID = "Android"
"""The one format of documents whose suffix XLIFF has too."""

_ROOT_WITHIN_BYTES = 2**16
_DOCUMENTS = {
    **dict.fromkeys((".docx", ".docm", ".dotx"), "word"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    **dict.fromkeys((".json", ".arb"), "json"),
}
_THROUGH_XLIFF = "export it as XLIFF from a CAT tool or Okapi Rainbow, which will also merge the translation back"
_WAYS_ROUND = {
    **dict.fromkeys((".doc", ".dot", ".rtf", ".odt", ".pages", ".wpd"), "Save it as a Word document (.docx)"),
    ".pdf": "Ask for the document that the PDF was made from, or open it in Word and save it as .docx",
    **dict.fromkeys((".xls", ".ods", ".numbers"), "Save it as .xlsx, with the text in a column headed source"),
    **dict.fromkeys((".ass", ".ssa", ".sbv", ".stl", ".ttml", ".dfxp"), "Convert the subtitles to SRT or WebVTT"),
    **dict.fromkeys((".strings", ".stringsdict", ".xcstrings"), "Use Export Localizations in Xcode, which gives XLIFF"),
    ".indd": f"Save it as IDML, and {_THROUGH_XLIFF}",
    ".mo": "Use the PO file that it was compiled from",
}


class JobDocument(UserFile):
    """A document, with what its job knows and a document does not state."""

    source_lang: str
    target_lang: str
    sources: Sequence[str] | None
    """The job's stored segments. None for a new upload, which is yet to be cut."""

    @classmethod
    def of_job(
        cls, file: UserFile, source_lang: str = "", target_lang: str = "", sources: Sequence[str] | None = None
    ) -> "JobDocument":
        document = cls(*file)
        document.source_lang, document.target_lang, document.sources = source_lang, target_lang, sources
        return document


def document_kind(file: UserFile) -> str | None:
    """The module of `documents` that reads the file. Release 0.1 took Markdown as plain text."""
    if isinstance(file, FirstReading) or not (file.suffix == ".xml" or file.suffix in _DOCUMENTS):
        return None
    if (root := xml_root(file)) in ("xliff", "tmx"):
        return None
    return "android" if file.suffix == ".xml" and root == "resources" else _DOCUMENTS.get(file.suffix)


def xml_root(file: UserFile) -> str:
    """Empty unless the file starts as XML."""
    from postedit.formats.xml import root_name

    with suppress(InputError):
        return root_name(UserFile(file.name, file.data[:_ROOT_WITHIN_BYTES]))
    return ""


def refusal(file: UserFile, cause: str = "this kind of file is not a job") -> InputError:
    """Says why the file is not taken, and the way round."""
    if way := _WAYS_ROUND.get(file.suffix):
        return file.error(f"{cause}. {way}.")
    return file.error(
        f"{cause}. Use XLIFF, PO, Word (.docx), HTML, Markdown, JSON, Android strings, SRT, WebVTT, plain text (.txt), "
        f"CSV, TSV or xlsx. For any other format, {_THROUGH_XLIFF}."
    )
