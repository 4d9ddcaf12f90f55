"""Outputs that were made elsewhere and handed over as a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar

from broker.engines.base import Engine, Limits, Request, Result, Setting, Unusable
from broker.faults import Fault, ServiceError
from broker.markup import Markup, protect
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tables import Table, in_languages, read_tables
from postedit.tags import coded
from postedit.words import has_words, ignoring_typography

_Answers = dict[tuple[str, bool], str]
"""By the text that is sent, and whether it is in markup."""


def read_outputs(file: UserFile, engine: str, source_lang: str = "", target_lang: str = "") -> dict[str, str]:
    """Each source's first output. Where the table names several engines, or languages, only the fitting rows count."""
    return _outputs(_rows_of(file, engine), source_lang, target_lang)


def _rows_of(file: UserFile, engine: str) -> list[Table]:
    """The engine's rows that hold an output, on each sheet."""
    tables = read_tables(file, ["source", "mt"]).found
    named = {name.casefold(): name for table in tables for name in table.names("engine") if name}
    wanted = " ".join(engine.split()).casefold()
    if len(named) > 1 and wanted not in named:
        others = ", ".join(sorted(named.values())[:20])
        raise file.error(f"no row is for the engine “{engine}”. Name it as the engine column does: {others}.")

    def own(table: Table) -> Iterator[int]:
        cells = zip(table.names("engine"), table.texts("source"), table.texts("mt"), strict=True)
        for row, (name, source, mt) in enumerate(cells):
            if (len(named) < 2 or name.casefold() == wanted) and source.strip() and has_words(mt):
                yield row

    tables = [table.only(list(own(table))) for table in tables]
    if not any(table.height for table in tables):
        raise file.error(f"the mt column holds no translation for “{engine}”.")
    return tables


def _outputs(tables: Sequence[Table], source_lang: str, target_lang: str) -> dict[str, str]:
    outputs: dict[str, str] = {}
    for table in in_languages(tables, source_lang, target_lang):
        for source, mt in zip(table.texts("source"), table.texts("mt"), strict=True):
            outputs.setdefault(coded(source), _cleaned(coded(source), coded(mt)))
    return outputs


def matched(outputs: Mapping[str, str], sources: Iterable[str]) -> dict[str, str]:
    """Outputs for these sources. A row still counts if its spacing or typography changed, or it lost its tags."""
    loosely = {ignoring_typography(source): output for source, output in reversed(list(outputs.items()))}
    found = ((source, outputs.get(source) or loosely.get(ignoring_typography(source))) for source in sources)
    return {source: output if source in outputs else _cleaned(source, output) for source, output in found if output}


def _cleaned(source: str, output: str) -> str:
    """Like a live engine's answer, so that stray space, entities or tags do not give it away."""
    sent = protect(source, Markup.XML)
    return sent.restore(sent.marked(output))[0]


class File(Engine):
    options: ClassVar = {
        "path": Setting("A table with source and mt columns. Leave it out to upload one.", administrator=True),
        "engine": Setting("Whose rows to take, if the table has an engine column. By default the engine's name."),
    }
    limits = Limits(texts=1000, size=10_000_000)
    concurrency = 1
    markup = Markup.XML
    whole_messages = True

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        self._answers = dict[tuple[str, str], _Answers]()
        with _as_setup_fault():
            self._tables = _rows_of(UserFile.open(settings["path"]), settings["engine"]) if settings["path"] else []

    @classmethod
    def language(cls, tag: str, *, target: bool) -> str:
        return tag

    def translate(self, request: Request) -> Result:
        if (pair := (request.source, request.target)) not in self._answers:
            self._answers[pair] = self._answers_in(*pair) if self._tables else {}
        missing = Unusable("The table of outputs has no row for this segment.")
        return Result([self._answers[pair].get((text, request.marked), missing) for text in request.texts])

    def _answers_in(self, source_lang: str, target_lang: str) -> _Answers:
        with _as_setup_fault():
            outputs = _outputs(self._tables, source_lang, target_lang)
        sent = ((protect(source, self.markup), output) for source, output in outputs.items())
        return {(source.text, source.markup is not None): source.marked(output) for source, output in sent}


@contextmanager
def _as_setup_fault() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ServiceError(Fault.SETUP, str(error)) from None
