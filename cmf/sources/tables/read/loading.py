"""The tables in a user's files. Each file gives tables, or is left out with the reason."""

import re
from collections import Counter
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace

from cmf import deferred
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.sources.files import File, NoTable, TableInOtherFormat
from cmf.sources.notes.kinds import HTML, MARKDOWN, is_prose
from cmf.sources.options import Answer, ImportOptions, Layout, Question, as_flags
from cmf.sources.rdf.tables import read_together
from cmf.sources.tables import given
from cmf.sources.tables.read.delimited import Overflow
from cmf.sources.tables.read.formats import DELIMITED, WORKBOOKS, grids_of, is_rdf
from cmf.sources.tables.read.grid import Grid
from cmf.sources.tables.read.headers import with_header
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import STANDARD, table_name

_ABOUT = re.compile(r"(^|[^a-z])(read_?me|licen[cs]e|copying|citation|changelog|makefile|requirements)($|[^a-z])")
_MOST_TABLES = 1000


@dataclass
class Loaded:
    tables: list[Table] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)  # files, and why


def _finish(grid: Grid, layout: Layout, header: bool | None, known: Callable[[str], bool]) -> Table:
    table = grid.table
    if not grid.finished:
        fresh = replace(table, columns=list(map(copy, table.columns)), left_out=Counter(table.left_out))
        table = with_header(fresh, replace(layout, header=header), known, grid.comment)
    if not len(table) or not table.columns:
        raise NoTable(table.file, "is empty")
    for column in table.columns:
        column.decimal = column.decimal or layout.decimal
    return table


def read_table(
    file: File,
    layout: Layout | None = None,
    known: Callable[[str], bool] = lambda name: False,
    fits: Callable[[Table], bool] = lambda sheet: len(sheet.columns) > 1,
) -> Table:
    """Read one table, such as ratings or labels. A first row in doubt is taken for data.

    `known` tells the names that cannot be headings, and `fits` the sheets of a workbook that could be meant.
    """
    layout = layout or Layout()
    grids = grids_of(file, layout)
    if not grids:
        raise NoTable(file.name, "is empty")
    grids = [grid for grid in grids if len(grid.table) > 1] or grids[:1]
    tables = [_finish(grid, layout, layout.header, known) for grid in grids]
    tables = [table for table in tables if fits(table)] or tables[:1]
    if len(tables) > 1 and "sheet" in tables[0].how:
        answers = [Answer(f"{table.stem}, {len(table):,} rows", {"sheet": table.stem}) for table in tables]
        raise Question(f"'{file.name}' has several sheets that could be meant.", answers)
    return tables[0]


def _is_about_the_data(file: File) -> bool:
    return bool(_ABOUT.search(file.stem)) and file.suffix not in (".csv", ".tsv", ".parquet", *WORKBOOKS)


def _notes_among(files: list[File], fewest: int) -> list[File]:
    """Return the notes and documents, if they far outnumber the tables. Logseq keeps old copies in its own folder."""
    files = [file for file in files if "logseq" not in file.folder.split("/")[-3:-1]]
    texts = [file for file in files if file.suffix == ".txt"]
    tried = texts[:: len(texts) // 50 + 1]
    are_prose = len(texts) >= fewest and sum(map(is_prose, tried)) > 0.6 * len(tried)
    notes = [file for file in files if file.suffix in (*MARKDOWN, *HTML, *[".txt"] * are_prose)]
    tables = [file for file in files if file.suffix in {*DELIMITED, ".parquet", *WORKBOOKS} - {".txt" * are_prose}]
    own = [file for file in notes if not _is_about_the_data(file)]
    return notes if len(own) >= fewest and len(own) > 2 * len(tables) else []


def _grids(files: list[File], options: ImportOptions, loaded: Loaded) -> list[Grid]:
    grids: list[Grid] = []
    of_rdf: list[File] = []
    times = Counter(file.name for file in files)
    shallowest = {file.name: file for file in sorted(files, key=lambda file: -file.place.count("/"))}
    for file in files:
        name = file.place if times[file.name] > 1 else file.name
        if given.skips(options.roles, name) and len(files) > 1:
            loaded.unused[name] = "you left it out"
        elif _is_about_the_data(file) and len(files) > 1:
            loaded.unused[name] = "it is not a table"
        elif file.place.count("/") > shallowest[file.name].place.count("/"):
            loaded.unused[name] = f"it has the name of {shallowest[file.name].place}"
        else:
            try:
                if is_rdf(file):
                    of_rdf.append(file)
                    continue
                found = grids_of(file, options)
            except CmfError as error:
                _leave_out(error, name, len(files) == 1, loaded)
                continue
            for grid in found:
                grid.table.file = name + grid.table.file.removeprefix(file.name)
            grids += found
        if len(grids) > _MOST_TABLES:
            raise CmfError(f"There are more than the limit of {_MOST_TABLES:,} tables. Join them first.")
    try:
        return grids + (list(read_together(of_rdf)) if of_rdf else [])
    except NoTable as error:
        _leave_out(error, error.file, not grids, loaded)
        return grids


def _leave_out(error: CmfError, name: str, alone: bool, loaded: Loaded) -> None:
    """Leave out a file that is empty or was never a table. A fault in a table stops the import."""
    if isinstance(error, Overflow):
        error = CmfError(f"{error} An import with --allow-partial leaves out such rows.")
    is_standard = table_name(name.rpartition("/")[2].partition(".")[0]) in STANDARD
    if alone or isinstance(error, Question) or (is_standard and isinstance(error, TableInOtherFormat)):
        raise error
    if isinstance(error, NoTable):
        loaded.unused[name] = f"it {error.fact}"
        return
    raise CmfError(f"{error} Or leave it out: {as_flags({'roles': {f'{name}:*': 'ignore'}})}") from error


def _with_headers(grids: list[Grid], options: ImportOptions, loaded: Loaded) -> list[Table]:
    """Return the grids as tables with their headings. A name that is data in one table is no heading in another."""

    def finish_all(header_of: Callable[[Grid], bool | None]) -> dict[int, Table]:
        tables = {}
        for index, grid in enumerate(grids):
            others = [c for other in grids[:20] if other is not grid for c in other.table.columns[:4]]

            def known(cell: str, others: list = others) -> bool:  # type: ignore[type-arg]
                return any(column.code_of(cell) >= 0 and column.holds(cell)[1:].any() for column in others)

            try:
                tables[index] = _finish(grid, options, header_of(grid), known)
            except CmfError as error:
                _leave_out(error, grid.table.file, len(grids) == 1, loaded)
        return tables

    if options.header is None or len(grids) == 1:
        return list(finish_all(lambda grid: options.header).values())
    # Among several tables, the user's word answers for those in doubt, if there are any.
    in_doubt = [grids[index].table for index, table in finish_all(lambda grid: None).items() if table.doubt]
    return list(finish_all(lambda grid: options.header if grid.table in in_doubt or not in_doubt else None).values())


def load(files: list[File], options: ImportOptions, earlier: StoredCorpus | None = None) -> Loaded:
    loaded = Loaded()
    is_of_notes = earlier and any(record["file"].startswith("notes/") for record in earlier.manifest["reading"])
    if notes := _notes_among(files, 1 if is_of_notes else 2):
        notes_tables = deferred.load("cmf.sources.notes.vault:notes_tables")  # Its parsers are slow to load.
        loaded.tables = notes_tables(notes, options, earlier)
        loaded.unused = dict.fromkeys(sorted(file.place for file in set(files) - set(notes)), "it is not a note")
    else:
        loaded.tables = _with_headers(_grids(files, options, loaded), options, loaded)
    if not loaded.tables:
        reasons = "; ".join(f"{name}: {why}" for name, why in list(loaded.unused.items())[:5])
        raise CmfError(f"Found no wiki dump, table, graph or notes. {reasons}.")
    return loaded
