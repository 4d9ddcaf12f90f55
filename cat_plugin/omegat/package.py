"""An OmegaT project that holds a translator's share of a job, whatever format the job's files have."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

from lxml import etree
from lxml.builder import E
from msgspec.structs import astuple

from assist.messages import Reference
from cat_plugin.names import file_names
from postedit.formats.characters import writable
from postedit.formats.tmx import write_tmx
from postedit.protocol import FileContent, Job, SegmentState
from postedit.tags import TAG, Kind, Tag, without_tags

_FOLDERS = ("source", "target", "tm", "glossary", "dictionary", "omegat")
_PLACES = ("source_dir", "target_dir", "tm_dir", "glossary_dir", "glossary_file", "dictionary_dir")
_ELEMENTS = {Kind.OPEN: "bpt", Kind.CLOSE: "ept", Kind.ALONE: "ph"}


def omegat_package(job: Job, files: Sequence[FileContent], reference: Reference) -> tuple[str, bytes]:
    """A zip file and its name. It holds no translations: the plugin brings those."""
    root = file_names({0: job.project})[0]
    names = file_names({file.id: file.name.removesuffix(".xlf") for file in files})
    members = {f"{folder}/": b"" for folder in _FOLDERS} | {"omegat.project": _project(job)}
    members["omegat/filters.xml"] = _filters()
    if reference.memory:
        pairs = [(without_tags(source), without_tags(target)) for source, target in reference.memory]
        members["tm/job.tmx"] = write_tmx(pairs, job.source_lang, job.target_lang)
    if reference.glossary:
        terms = [
            [" ".join(cell.split()) for cell in astuple(term)[:3]] for term in reference.glossary if not term.forbidden
        ]
        members["glossary/job.utf8"] = "".join("\t".join(term) + "\n" for term in terms).encode()
    members |= {f"source/{names[file.id]}.xlf": _xliff(job, file) for file in files}
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in members.items():
            archive.writestr(f"{root}/{path}", data)
    return f"{root}.zip", package.getvalue()


def _project(job: Job) -> bytes:
    settings = dict.fromkeys(_PLACES, "__DEFAULT__") | {
        "source_lang": job.source_lang,
        "target_lang": job.target_lang,
        # The schema requires both. Left empty, OmegaT takes the language's own tokenizer.
        "source_tok": "",
        "target_tok": "",
        # The job's segments are final: split further, they could not be given their proposals.
        "sentence_seg": "false",
        "support_default_translations": "true",
        "remove_tags": "false",
    }
    project = E.project(*(E(name, value) for name, value in settings.items()), version="1.0")
    return etree.tostring(E.omegat(project), encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _filters() -> bytes:
    """Choose the XLIFF filter. From 5.8 the default is another, which takes `target` for a finished translation."""
    files = E.files(sourceFilenameMask="*.xlf", targetFilenamePattern="${filename}")
    chosen = E.filter(files, className="org.omegat.filters3.xml.xliff.XLIFFFilter", enabled="true")
    return etree.tostring(E.filters(chosen), encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _xliff(job: Job, file: FileContent) -> bytes:
    """Written a unit at a time, as a large job's tree takes several times the room of its text."""
    languages = {"source-language": job.source_lang, "target-language": job.target_lang}
    with etree.xmlfile(data := io.BytesIO(), encoding="UTF-8") as xml:
        xml.write_declaration()
        with (
            xml.element("xliff", version="1.2", xmlns="urn:oasis:names:tc:xliff:document:1.2"),
            xml.element("file", languages, original=writable(file.name), datatype="plaintext"),
            xml.element("body"),
        ):
            for state in file.segments:
                if state.editable:
                    xml.write(_unit(state))
    return data.getvalue()


def _unit(state: SegmentState) -> Any:
    """The chosen filter offers the text of `target` for translation, so the source stands there too."""
    return E(
        "trans-unit",
        E.source(*_content(state)),
        E.target(*_content(state)),
        *([E.note(writable(state.note))] if state.note else []),
        {"id": str(state.position + 1), "{http://www.w3.org/XML/1998/namespace}space": "preserve"},
    )


def _content(state: SegmentState) -> list[object]:
    first, *texts = TAG.split(state.source)
    content: list[object] = [writable(first)]
    for char, text in zip(TAG.findall(state.source), texts, strict=True):
        tag = Tag.of(char)
        meaning = writable(state.tags.get(char) or tag.label)
        content += [E(_ELEMENTS[tag.kind], meaning, id=str(tag.number)), writable(text)]
    return content
