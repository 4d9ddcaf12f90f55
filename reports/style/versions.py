"""Post-edits and translations from scratch, from the three layouts that tables have them in."""

from collections import defaultdict
from dataclasses import replace

from postedit.files import UserFile
from postedit.observations import Observation
from postedit.tables import Table, column_name, read_table
from reports.inputs.tables import table_observations

_KINDS = {"ht": "ht", "pe": "pe", "source": "source", "mt": "mt", "scratch": "ht", "from_scratch": "ht",
          "post_edit": "pe", "post_edited": "pe"}  # fmt: skip
_ENGINE = "mt"
"""For post-edits whose engine is not named."""


def read_versions(file: UserFile, source_lang: str | None, target_lang: str | None) -> dict[str, list[Observation]]:
    """By the column `corpus`, if there is one."""
    table = read_table(file, ["engine|kind|pe", "target|text|ht"])
    if "engine" in table and "target" in table:
        table = _with(table, {})
    elif "kind" in table and "text" in table:
        table = _from_kinds(table)
    elif "pe" in table and "ht" in table:
        twice = table.only([*range(table.height)] * 2)
        engines = [""] * table.height + [name or _ENGINE for name in table.names("engine")]
        segments = table.names("segment") if "segment" in table else list(map(str, range(table.height)))
        table = _with(
            twice, {"engine": engines, "target": table.texts("ht") + table.texts("pe"), "segment": segments * 2}
        )
    else:
        raise file.error("the table needs the columns engine and target, or kind and text, or pe and ht.")
    found = defaultdict(list)
    for corpus, row in zip(table.names("corpus"), table_observations(table, source_lang, target_lang), strict=True):
        found[corpus].append(row)
    return found


def _from_kinds(table: Table) -> Table:
    """A row for each version of a segment. Rows of raw MT get no target, which leaves them out."""
    kinds = [_KINDS.get(column_name(kind), "") for kind in table.names("kind")]
    if "" in kinds:
        raise table.error(kinds.index(""), "kind must be ht, pe, mt or source.")
    names = ("corpus", "project", "document", "segment", "source_lang")
    keys, texts = list(zip(*map(table.names, names), strict=True)), table.texts("text")
    sources = {key: text for key, kind, text in zip(keys, kinds, texts, strict=True) if kind == "source" and key[3]}
    columns = {
        "engine": [
            (name or _ENGINE) if kind == "pe" else "" for kind, name in zip(kinds, table.names("engine"), strict=True)
        ],
        "target": [text if kind in ("ht", "pe") else "" for kind, text in zip(kinds, texts, strict=True)],
        "source": [sources.get(key, stated) for key, stated in zip(keys, table.texts("source"), strict=True)],
    }
    return _with(table, columns)


def _with(table: Table, columns: dict[str, list[str]]) -> Table:
    """With these columns, and with those that an import demands but style has no use for."""
    size = table.height
    columns = {"mt": table.texts("mt"), "source_words": ["1"] * size, "seconds": [""] * size} | columns
    kept = [place for place, name in enumerate(table.columns) if name not in columns]
    cells = [*(table.cells[place] for place in kept), *columns.values()]
    return replace(table, columns=[*(table.columns[place] for place in kept), *columns], cells=cells)
