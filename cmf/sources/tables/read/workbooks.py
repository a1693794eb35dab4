"""An Excel workbook as a person sees it: a merged cell is in each of its rows, and what is hidden is not read."""

import io
import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import pandas as pd

from cmf.errors import CmfError
from cmf.sources.files import File, NoTable, check_zip, unreadable
from cmf.sources.options import Layout
from cmf.sources.schemas import Role
from cmf.sources.tables.frames import table_of
from cmf.sources.tables.read.grid import Grid

# openpyxl tells of these only if it holds an object for every cell, which takes many times the memory.
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_HIDDEN_COLUMNS = re.compile(rb"""<(?:\w+:)?col\s[^>]*hidden=["'](?:1|true)[^>]*>""")
_BOUND = re.compile(rb"""\b(?:min|max)=["'](\d+)""")


@dataclass(frozen=True)
class _Sheet:
    member: str  # of the archive
    is_hidden: bool


def _sheets_in(archive: zipfile.ZipFile) -> dict[str, _Sheet]:
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    members = {one.get("Id"): posixpath.join("/xl", one.get("Target", ""))[1:] for one in relations}
    sheets = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        relation = next(value for key, value in sheet.items() if key.endswith("}id"))
        sheets[sheet.get("name", "")] = _Sheet(members[relation], sheet.get("state", "visible") != "visible")
    return sheets


def _fill_merged(cells: pd.DataFrame, xml: bytes) -> None:
    """Fill downwards only. A cell that is merged across columns is a title, which would then look like a row."""
    from openpyxl.utils import range_boundaries

    for merged in _MERGED.findall(xml):
        left, top, right, bottom = range_boundaries(merged.decode())
        if top < min(bottom, len(cells)) and left <= cells.shape[1] and right - left + 1 < max(cells.shape[1], 2):
            cells.iloc[top:bottom, left - 1] = cells.iat[top - 1, left - 1]


def _grid_of(cells: pd.DataFrame, xml: bytes, name: str, stem: str, title: str) -> Grid:
    _fill_merged(cells, xml)
    table = table_of(cells, name, stem, sheet=title)
    for hidden in _HIDDEN_COLUMNS.findall(xml):
        first, last = sorted(map(int, _BOUND.findall(hidden)))
        for column in (column for column in table.columns[first - 1 : last] if column.count):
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
        archive = zipfile.ZipFile(content)
        check_zip(file, archive)
        sheets = _sheets_in(archive)
        with warnings.catch_warnings(action="ignore"):  # They are of what would be lost if it were saved again.
            cells = pd.read_excel(content, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except CmfError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise unreadable(file, "an Excel workbook", error) from error
    filled = [title for title in cells if cells[title].size]
    titles = [title for title in filled if not sheets[title].is_hidden]
    hidden = len(filled) - len(titles)
    if layout.sheet:
        titles, hidden = [_chosen(file, list(cells), layout.sheet)], 0
    if not titles:
        raise NoTable(file.name, "is empty", "Name a hidden sheet with --sheet to read it." if hidden else "")
    for title in titles:
        name, stem = (f"{file.name}/{title}", title) if len(titles) > 1 else (file.name, file.stem)
        grid = _grid_of(cells[title], archive.read(sheets[title].member), name, stem, title)
        grid.table.left_out["hidden sheets"] = hidden if title == titles[0] else 0
        yield grid
