"""Outputs that were made elsewhere and handed over as a table."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from broker.engines.base import Engine, Limits, Request, Result, Setting, Unusable
from broker.faults import Fault, ServiceError
from broker.markup import Markup, protect
from postedit.errors import InputError
from postedit.files import UserFile
from postedit.tables import read_table
from postedit.tags import coded
from postedit.words import has_words, ignoring_typography


def read_outputs(file: UserFile, engine: str) -> dict[str, str]:
    """Each source's first output. Where an `engine` column names several engines, only this one's rows count."""
    table = read_table(file, ["source", "mt"])
    names = table.names("engine")
    named = {name.casefold(): name for name in names if name}
    wanted = " ".join(engine.split()).casefold()
    if len(named) > 1 and wanted not in named:
        others = ", ".join(sorted(named.values())[:20])
        raise file.error(f"no row is for the engine “{engine}”. Name it as the engine column does: {others}.")
    outputs: dict[str, str] = {}
    for name, source, mt in zip(names, table.texts("source"), table.texts("mt"), strict=True):
        if (len(named) < 2 or name.casefold() == wanted) and source.strip() and has_words(mt):
            outputs.setdefault(coded(source), _cleaned(coded(source), coded(mt)))
    if not outputs:
        raise file.error(f"the mt column holds no translation for “{engine}”.")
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
        try:
            outputs = read_outputs(UserFile.open(settings["path"]), settings["engine"]) if settings["path"] else {}
        except InputError as error:
            raise ServiceError(Fault.SETUP, str(error)) from None
        self._answers = {}
        for source, output in outputs.items():
            sent = protect(source, self.markup)
            self._answers[sent.text, sent.markup is not None] = sent.marked(output)

    def translate(self, request: Request) -> Result:
        missing = Unusable("The table of outputs has no row for this segment.")
        return Result([self._answers.get((text, request.marked), missing) for text in request.texts])
