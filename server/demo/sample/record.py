"""Records the outputs that each language's outputs.csv lacks: `python -m server.demo.sample.record`.

docs/engines.md says what it needs. Delete a table to record all of it again.
"""

import csv
import io
import sys
from contextlib import closing
from pathlib import Path

from broker.fanout import FanOut
from broker.spec import EngineSpec
from postedit.files import UserFile, write_whole
from postedit.tables import read_table
from postedit.tags import coded, labelled

FOLDER = Path(__file__).parent
_T5 = "t5-base=ctranslate2,model=google-t5/t5-base", "flan-t5-base=ctranslate2,model=google/flan-t5-base"
ENGINES = {"fr": [*_T5, "apertium=apertium,via=es"], "de": [*_T5, "t5-small=ctranslate2,model=google-t5/t5-small"]}
_COLUMNS = ["engine", "source", "mt"]


def record(language: str) -> None:
    sources = read_table(UserFile.open(FOLDER / language / "translations.csv"), ["source"]).texts("source")
    path, known = FOLDER / language / "outputs.csv", {}
    if path.exists():
        columns = map(read_table(UserFile.open(path), _COLUMNS).texts, _COLUMNS)
        known = {(engine, source): text for engine, source, text in zip(*columns, strict=True)}
    rows = [_COLUMNS]
    for spec in map(EngineSpec.parse, ENGINES[language]):
        lacking = [coded(source) for source in sources if (spec.name, source) not in known]
        with closing(FanOut()) as fan_out:
            replies = fan_out.translate(spec, lacking, "en", language)
        for output in (output for reply in replies for output in reply.outputs):
            if output.text:
                known[spec.name, labelled(output.source)] = labelled(output.text)
            elif output.permanent:
                print(f"{spec.name}: {labelled(output.source)}: {output.failure}", file=sys.stderr)
            else:
                sys.exit(f"{spec.name}: {output.failure}")
        rows += [[spec.name, source, known[spec.name, source]] for source in sources if (spec.name, source) in known]
    csv.writer(table := io.StringIO(), lineterminator="\n").writerows(rows)
    write_whole(path, table.getvalue().encode())


if __name__ == "__main__":
    for target_lang in ENGINES:
        record(target_lang)
