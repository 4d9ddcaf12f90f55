"""Documents through the calls that the server and the agent make, with tags spelt as people see them."""

import io
import zipfile

from postedit.files import UserFile
from postedit.formats import as_taken_in, prepare_job, read_job, write_job
from postedit.segments import Translation
from postedit.tags import coded, labelled

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_NAMESPACES = (
    f'xmlns:w="{W}" xmlns:r="{_RELATIONS}" xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)


def file_of(name, content):
    return UserFile(name, content.encode() if isinstance(content, str) else content)


def sources(file, source_lang="en", target_lang="de"):
    return [labelled(segment.source) for segment in read_job(prepare_job(file, target_lang, source_lang)).segments]


def delivered(file, targets, source_lang="en", target_lang="de"):
    """`targets` has a translation or None for each segment, or is a function that gives one."""
    found = sources(file, source_lang, target_lang)
    targets = map(targets, found) if callable(targets) else targets
    stored = as_taken_in(file, dict(enumerate(map(coded, found))), complete=True, target_lang=target_lang)
    translations = {n: Translation(coded(text), True) for n, text in enumerate(targets) if text is not None}
    return UserFile(file.name, write_job(stored, translations))


def word_file(body, **parts):
    """Each of `parts` is the content of a header, the footnotes or the comments."""

    def relations(links):
        rows = (f'<Relationship Id="{kind}" Type="{_RELATIONS}/{kind}" Target="{to}"/>' for kind, to in links.items())
        return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(rows)}</Relationships>'

    types = "".join(
        f'<Override PartName="/word/{name.removesuffix(".main")}.xml" '
        f'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.{name}+xml"/>'
        for name in ("document.main", *parts)
    )
    members = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default '
        f'Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": relations({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": relations({name: f"{name}.xml" for name in parts}),
        "word/document.xml": f"<w:document {_NAMESPACES}><w:body>{body}</w:body></w:document>",
    }
    for name, content in parts.items():
        root = "hdr" if name == "header" else name
        members[f"word/{name}.xml"] = f"<w:{root} {_NAMESPACES}>{content}</w:{root}>"
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return UserFile("a.docx", data.getvalue())


def run(text, properties=""):
    return f'<w:r>{properties and f"<w:rPr>{properties}</w:rPr>"}<w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content):
    return f"<w:p>{''.join(piece if piece.startswith('<') else run(piece) for piece in content)}</w:p>"
