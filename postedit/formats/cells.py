"""Writes text into cells of a client's workbook. Charts, pictures, formulas and their values stay as they are."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping

from lxml import etree

from postedit.formats.characters import writable
from postedit.formats.xml import XML_SPACE, Element, local_name, parse_xml, serialise, tag_beside
from postedit.workbooks import Place, Workbook, column_number, numbered_cells, numbered_rows, place_of, reference

Cells = Mapping[int, Mapping[int, str]]
"""By row and column, both from 1."""

_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_FORMULA = re.compile(rb"<(?:\w+:)?f\b[^>]*+(?<!/)>([^<]+)")
_COLUMNS_NAMED = re.compile(r"\b([A-Z]{1,3})(?:\$?\d+\b|(?=:))(?::\$?([A-Z]{1,3}))?")
# What follows calcPr in a workbook, whose children have a fixed order (ECMA-376, CT_Workbook).
_AFTER_CALCULATION = (
    "oleSize", "customWorkbookViews", "pivotCaches", "smartTagPr", "smartTagTypes", "webPublishing",
    "fileRecoveryPr", "webPublishObjects", "extLst",
)  # fmt: skip


def with_cells(workbook: Workbook, changes: Mapping[str, Cells]) -> bytes:
    """The workbook with these texts, by the name of their sheet. Each is stored as text, whatever it looks like."""
    parts: dict[str, bytes | None] = {}
    for sheet in workbook.sheets:
        if sheet.name in changes:
            root = parse_xml(part := workbook.part(sheet.part))
            formulas = len(root.findall(".//{*}f"))
            _write_sheet(root, changes[sheet.name])
            parts[sheet.part] = serialise(root, part)
            if len(root.findall(".//{*}f")) < formulas:
                parts |= _without_calculation_chain(workbook)
    if any(_formulas_depend(workbook, name, cells) for name, cells in changes.items()):
        parts[workbook.main] = _recalculating(workbook)
    return workbook.with_parts(parts)


def _write_sheet(root: Element, changes: Cells) -> None:
    """Every row that is changed has a cell already: its source or its headings."""
    written = _Written(changes)
    _free_formulas(root, written)
    column_styles = [style for style in root.iterfind("{*}cols/{*}col") if style.get("style")]
    for number, row in numbered_rows(root.findall("{*}sheetData/{*}row")):
        for column, text in changes.get(number, {}).items():
            _set_text(_cell(row, (number, column), column_styles), text)
    for group in root.findall("{*}mergeCells"):
        for merged in list(group):
            if (area := _area(merged)) and any(place != area[0] for place in written.within(area)):
                group.remove(merged)  # only the first cell of a merged range shows
        group.set("count", str(len(group)))
        if not len(group):
            root.remove(group)
    for extent in root.findall("{*}dimension"):
        if (area := _area(extent)) and written.columns and (widest := max(written.columns)) > area[1][1]:
            extent.set("ref", f"{reference(area[0])}:{reference((area[1][0], widest))}")


class _Written:
    """The places that get text."""

    def __init__(self, changes: Cells) -> None:
        self.columns: dict[int, list[int]] = {}
        for row in sorted(changes):
            for column in changes[row]:
                self.columns.setdefault(column, []).append(row)

    def within(self, area: tuple[Place, Place]) -> Iterator[Place]:
        (top, left), (bottom, right) = area
        for column, rows in self.columns.items():
            if left <= column <= right:
                yield from ((rows[n], column) for n in range(bisect_left(rows, top), bisect_left(rows, bottom + 1)))


def _area(element: Element) -> tuple[Place, Place] | None:
    first, _, last = element.get("ref", "").partition(":")
    start, end = place_of(first), place_of(last or first)
    return (start, end) if start and end else None


def _free_formulas(root: Element, written: _Written) -> None:
    """Undo formulas that span several cells, where one of those gets text.

    An array leaves its values, or it would fill the cell again. A shared formula is spelt out in each of its cells.
    """
    from openpyxl.formula.tokenizer import TokenizerError
    from openpyxl.formula.translate import Translator, TranslatorError

    shared: dict[str | None, tuple[str, str]] = {}
    for number, row in numbered_rows(root.iterfind("{*}sheetData/{*}row")):
        for column, cell in numbered_cells(row):
            if (formula := cell.find("{*}f")) is None:
                continue
            here = reference((number, column))
            if (area := _area(formula)) and any(written.within(area)):
                if formula.get("t") == "shared":
                    shared[formula.get("si")] = f"={formula.text}", here
                else:
                    cell.remove(formula)
                    cell.attrib.pop("cm", "")
            if formula.get("t") == "shared" and (origin := shared.get(formula.get("si"))):
                formula.attrib.clear()
                try:
                    formula.text = Translator(*origin).translate_formula(here)[1:]
                except (TokenizerError, TranslatorError):
                    cell.remove(formula)


def _cell(row: Element, place: Place, column_styles: list[Element]) -> Element:
    """The cell at this place. A new one looks as the empty one did, which took its row's or its column's style."""
    cells, column = dict(numbered_cells(row)), place[1]
    if column in cells:
        return cells[column]
    for number, other in cells.items():
        other.set("r", reference((place[0], number)))
    row.attrib.pop("spans", "")
    row.insert(sum(number < column for number in cells), cell := row.makeelement(tag_beside(row, "c")))
    cell.set("r", reference(place))
    styles = (span.get("style") for span in column_styles if _spans(span, column))
    if style := row.get("s") if row.get("customFormat") in ("1", "true") else next(styles, None):
        cell.set("s", style)
    return cell


def _spans(span: Element, column: int) -> bool:
    first, last = span.get("min", ""), span.get("max", "")
    return first.isdecimal() and last.isdecimal() and int(first) <= column <= int(last)


def _set_text(cell: Element, text: str) -> None:
    del cell[:]
    for name in ("t", "cm", "vm"):
        cell.attrib.pop(name, "")
    if text:
        cell.set("t", "inlineStr")
        holder = etree.SubElement(
            etree.SubElement(cell, tag_beside(cell, "is")), tag_beside(cell, "t"), {XML_SPACE: "preserve"}
        )
        holder.text = _LIKE_AN_ESCAPE.sub("_x005F_", writable(text))


def _without_calculation_chain(workbook: Workbook) -> dict[str, bytes | None]:
    """Excel calls a workbook damaged if the chain lists a cell with no formula, and builds a missing chain anew."""
    if not (chain := workbook.part_named("xl/calcChain.xml")):
        return {}
    parts: dict[str, bytes | None] = {chain: None}
    for name in filter(None, (workbook.relations, workbook.part_named("[Content_Types].xml"))):
        root = parse_xml(part := workbook.part(name))
        root[:] = [e for e in root if not (e.get("Target") or e.get("PartName") or "").endswith("calcChain.xml")]
        parts[name] = serialise(root, part)
    return parts


def _formulas_depend(workbook: Workbook, name: str, cells: Cells) -> bool:
    """Whether a formula may read a column that was written, as a count of a target's characters does."""
    columns = {column for row in cells.values() for column in row}
    for sheet in workbook.sheets:
        for found in _FORMULA.finditer(workbook.part(sheet.part).data):
            formula = found[1].decode(errors="replace")
            spans = _COLUMNS_NAMED.findall(formula) if sheet.name == name or "!" in formula else ()
            if "[" in formula or any(
                column_number(first) <= column <= column_number(last or first)
                for first, last in spans
                for column in columns
            ):
                return True
    return False


def _recalculating(workbook: Workbook) -> bytes:
    root = parse_xml(part := workbook.part(workbook.main))
    if (settings := root.find("{*}calcPr")) is None:
        place = next((place for place, child in enumerate(root) if local_name(child) in _AFTER_CALCULATION), len(root))
        root.insert(place, settings := root.makeelement(tag_beside(root, "calcPr")))
    if settings.get("fullCalcOnLoad") in ("1", "true"):
        return part.data
    settings.set("fullCalcOnLoad", "1")
    return serialise(root, part)
