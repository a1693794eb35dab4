"""An Excel workbook as a person sees it: a merged cell is in each of its rows, and what is hidden is not read."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from functools import reduce
from typing import Any
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from cmf.errors import CmfError
from cmf.sources.files import File, NoTable, check_zip, unreadable
from cmf.sources.options import Layout
from cmf.sources.schemas import Role
from cmf.sources.tables.frames import table_of
from cmf.sources.tables.read.grid import Grid

# calamine tells neither of hidden columns nor of dates before 1900, so they are looked for in the sheet's XML.
_HIDDEN_COLUMNS = re.compile(rb"""<(?:\w+:)?col\s[^>]*hidden=["'](?:1|true)[^>]*>""")
_BOUND = re.compile(rb"""\b(?:min|max)=["'](\d+)""")
_NEGATIVE = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^<>]*><(?:\w+:)?v>(-\d{1,6})(?:\.\d*)?<""")
_DAY_ZERO = date(1899, 12, 30)


def _xml_of_sheets(file: File, content: io.BytesIO) -> dict[str, bytes]:
    """Return each sheet's XML by its title. An old workbook is no archive, and has none."""
    if not zipfile.is_zipfile(content):
        return {}
    check_zip(file, archive := zipfile.ZipFile(content))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    members = {one.get("Id"): posixpath.join("/xl", one.get("Target", ""))[1:] for one in relations}
    sheets = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        relation = next(value for key, value in sheet.items() if key.endswith("}id"))
        sheets[sheet.get("name", "")] = archive.read(members[relation])
    return sheets


def _restore_old_dates(rows: list[list[Any]], xml: bytes) -> None:
    """A date before 1900 is a negative number of days, which calamine takes for a time of day."""
    for letters, row, days in _NEGATIVE.findall(xml) if b"v>-" in xml else ():
        cells = rows[int(row) - 1]
        column = reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1
        if isinstance(cells[column], time):
            cells[column] = _DAY_ZERO + timedelta(int(days))


def _cells_of(sheet: CalamineSheet, xml: bytes) -> pd.DataFrame:
    """Fill merged cells downwards only. One that is merged across is a title, which would then look like a row."""
    _restore_old_dates(rows := sheet.to_python(skip_empty_area=False), xml)
    cells = pd.DataFrame(rows, dtype=object)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top < min(bottom, len(cells)) and left < cells.shape[1] and right - left + 1 < max(cells.shape[1], 2):
            cells.iloc[top : bottom + 1, left] = cells.iat[top, left]
    return cells


def _grid_of(cells: pd.DataFrame, xml: bytes, name: str, stem: str, title: str) -> Grid:
    table = table_of(cells, name, stem, sheet=title)
    for hidden in _HIDDEN_COLUMNS.findall(xml):
        bounds = list(map(int, _BOUND.findall(hidden)))
        for column in table.columns[min(bounds, default=1) - 1 : max(bounds, default=0)]:
            if column.count:
                column.role = Role.IGNORE
                table.notes.append(f"Column {column.position} is hidden, so it is ignored unless it is given a role.")
    return Grid(table, finished=False)


def _chosen(file: File, titles: list[str], asked: str) -> str:
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    chosen = (by_number | {title.casefold(): title for title in titles}).get(asked.casefold())
    if chosen is None:
        raise CmfError(f"'{file.name}' has no sheet '{asked}'. It has {', '.join(map(repr, titles))}.")
    return chosen


def read_workbook(file: File, layout: Layout) -> Iterator[Grid]:
    """Yield each sheet as a table. A hidden one is read only if it is asked for."""
    content = io.BytesIO(file.content())
    try:
        xml = _xml_of_sheets(file, content)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheets = (book.get_sheet_by_name(title, load_merged_cells=True) for title in book.sheet_names)
        cells = {sheet.name: _cells_of(sheet, xml.get(sheet.name, b"")) for sheet in sheets}
    except (CmfError, KeyboardInterrupt):
        raise
    except BaseException as error:  # On a damaged file calamine may panic, which is no Exception.
        raise unreadable(file, "an Excel workbook", error) from error
    filled = [sheet for sheet in book.sheets_metadata if cells[sheet.name].size]
    titles = [sheet.name for sheet in filled if sheet.visible == SheetVisibleEnum.Visible]
    hidden = len(filled) - len(titles)
    if layout.sheet:
        titles, hidden = [_chosen(file, list(cells), layout.sheet)], 0
    if not titles:
        raise NoTable(file.name, "is empty", "Name a hidden sheet with --sheet to read it." if hidden else "")
    for title in titles:
        name, stem = (f"{file.name}/{title}", title) if len(titles) > 1 else (file.name, file.stem)
        grid = _grid_of(cells[title], xml.get(title, b""), name, stem, title)
        grid.table.left_out["hidden sheets"] = hidden if title == titles[0] else 0
        yield grid
