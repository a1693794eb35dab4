"""Runs of numeric columns: a matrix of links, a table of flags, or vectors."""

import re
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.errors import CmfError
from cmf.sources.schemas import Role
from cmf.sources.tables.cells import TEXT, block_column, column_of
from cmf.sources.tables.column import Block, Column, Form
from cmf.sources.tables.numbers import is_number
from cmf.sources.tables.profile import says_yes_or_no
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import KNOWN, WEIGHT, YES, words_of

_SHORTEST_RUN = 4
_MARK = re.compile(r"(10|[0-9])([.,][05])?")  # Ratings lie on a short scale, in whole or half steps.
_VECTOR_WORDS = {"vector", "embedding", "emb", "vec", "embeddings"}


def block_of(table: Table, columns: list[Column]) -> Block:
    numbers, headings = [], []
    for column in columns:
        block = column.block or _written_vectors(table, column)
        if block is None and says_yes_or_no(column):
            ticked = pc.is_in(pc.utf8_lower(column.values), pa.array(YES, TEXT)).to_numpy(zero_copy_only=False)
            block = Block(ticked.astype(np.float32)[column.codes, None], [column.label])
        elif block is None:
            column.decimal = column.decimal or ("." if table.how.get("separator") != "semicolon" else None)
            values = table.numbers(column, "number").astype(np.float32)
            block = Block(values[column.codes, None], [column.label])
        numbers.append(block.numbers)
        headings += block.headings
    return Block(numbers[0] if len(numbers) == 1 else np.hstack(numbers), headings)


def _numbers_in(cell: str) -> list[str]:
    return cell.strip("[]()").replace(",", " ").split()


def _written_vectors(table: Table, column: Column) -> Block | None:
    """Return the vectors of a column whose cells read '[0.1, -0.3]' or '0.1 -0.3', or else None."""
    if column.form not in (Form.WORD, Form.PROSE):
        return None
    first = [_numbers_in(cell)[:-1] for cell in column.sample[:20]]  # the sample's cells may be cut short
    wanted = column.role is Role.VECTOR or column.words & _VECTOR_WORDS
    if not all(items and all(map(is_number, items)) for items in first):
        return None
    are_numbers = all("." in "".join(items) or set(items) <= {"0", "1"} for items in first)  # not lists of ids
    if not wanted and not (are_numbers and min(map(len, first)) >= _SHORTEST_RUN - 1):
        return None
    width = len(_numbers_in(column.cells([int(column.filled().argmax())])[0]))
    numbers = np.full((len(column.values), width), np.nan, np.float32)
    for code, cell in enumerate(column.values):
        try:
            numbers[code] = np.array(_numbers_in(cell.as_py()) or ["nan"] * width, np.float32).reshape(width)
        except ValueError:
            line = table.lines[(column.codes == code).argmax()]
            raise CmfError(
                f"'{table.file}', line {line}: the vector is not {width} numbers, as the first is."
            ) from None
    return Block(numbers[column.codes], [str(index) for index in range(width)])


def _is_binary(column: Column) -> bool:
    return column.distinct <= 2 and set(column.sample) <= {"0", "1", "0.0", "1.0"}


def _varies(column: Column) -> bool:
    """Tell whether a column has two values or more. A blank is one, as in a column of ones and blanks."""
    return len(column.values) > 1


def _fullness(run: list[Column]) -> float:
    """Return the share of some columns' cells that hold a number."""
    return sum(column.known for column in run) / (len(run) * len(run[0].codes))


def _is_block(run: list[Column]) -> bool:
    """Tell whether a run of columns holds flags, a few counts or ratings in each row, or a numbered vector.

    Price, year and size are not a vector.
    """
    run = [column for column in run if column.known]
    if all(map(_is_binary, run)):
        return any(map(_varies, run)) and len(run) >= _SHORTEST_RUN - bool(run[0].heading)
    counted = len({words_of(column.heading) for column in run}) == 1
    fractions = sum(column.form is Form.DECIMAL for column in run) > len(run) / 2
    zeros = np.array([column.share(lambda cell: cell == "0") for column in run])
    sparse = zeros.mean() > 0.5 and (zeros > 0).mean() > 0.9
    are_marks = all(column.share(_MARK.fullmatch) == 1 for column in run)
    sparse |= are_marks and _fullness(run) < 0.5
    return len(run) >= _SHORTEST_RUN and ((counted and fractions) or (sparse and len(run) > 2 * _SHORTEST_RUN))


def _is_the_weight(column: Column, table: Table) -> bool:
    return bool(column.words & WEIGHT) and sum(bool(other.words & WEIGHT) for other in table.columns) == 1


def _could_be_cell(column: Column, table: Table) -> bool:
    if column.role is not None or not column.numeric or _is_the_weight(column, table):
        return False
    is_id = column.form is Form.INTEGER and column is table.columns[0] and column.distinct == len(table) > 2
    return not is_id


def _stretches(columns: list[Column], table: Table) -> list[list[Column]]:
    """Return the stretches of numeric columns. A blank column, such as a film that nobody rated, ends none."""
    found: list[list[Column]] = [[]]
    blanks: list[Column] = []
    for column in columns:
        if _could_be_cell(column, table):
            found[-1] += [*blanks, column]
        elif found[-1] and column.role is None and len(column.values) <= 2 and not (column.block or column.known):
            blanks.append(column)
            continue
        else:
            found.append([])
        blanks = []
    return list(filter(None, found))


def _runs(table: Table) -> list[list[Column]]:
    flags = [c for c in table.columns if c.heading and _could_be_cell(c, table) and _is_binary(c) and _varies(c)]
    runs = [flags] if flags and _is_block(flags) else []
    others = [column for column in table.columns if not runs or column not in flags]
    for whole in _stretches(others, table):
        if _is_block(whole) and not (_is_binary(whole[0]) and not _is_binary(whole[-1])):
            inner = whole[:-1] if whole[-1].form is Form.INTEGER and whole[0].form is Form.DECIMAL else whole
            runs.append(inner)  # a class may follow the numbers
        else:
            alike = groupby(
                whole, lambda column: _is_binary(column) or re.sub(r"\d+", "", column.heading) or column.form
            )
            runs += filter(_is_block, (list(part) for _, part in alike))
    return runs


def _without_blanks(run: list[Column]) -> list[Column]:
    """Leave the blank columns out of a run that is otherwise mostly full, since a vector must have all its numbers."""
    known = [column for column in run if column.known]
    return known if _fullness(known) > 0.5 else run


def _as_links(table: Table, rows: list[str], block: Block) -> Table:
    row, place = np.nonzero(np.nan_to_num(block.numbers))
    values = block.numbers[row, place]
    alone = np.setdiff1d(np.arange(len(rows)), row)  # entities all the same
    sources, targets = column_of(rows, "row"), column_of([*block.headings, ""], "column")
    sources.codes = sources.codes[np.concatenate([row, alone])]
    targets.codes = targets.codes[np.concatenate([place, np.full(len(alone), -1)])]
    columns = [sources, targets.take(slice(None))]
    if (values != 1).any():
        columns.append(
            column_of(pa.array(np.concatenate([values, np.ones(len(alone), np.float32)])).cast(TEXT), "cell")
        )
        columns[-1].decimal = "."
    for column, role in zip(columns, (Role.ENTITY, Role.LINK, Role.WEIGHT), strict=False):
        column.role, column.given = role, True
    links = Table.of(table.file, table.stem, columns, **table.how, format="a matrix, whose cells are links")
    links.undirected = table.undirected
    links.lines, links.left_out = table.lines[np.concatenate([row, alone])], table.left_out
    return links


def _has_usual_heading(column: Column) -> bool:
    return bool(column.words) and column.words <= KNOWN


def _matrix(table: Table) -> Table | None:
    """Return a table as links if it is a square matrix, or else None.

    A matrix's columns are named as its rows are or, if the rows have no names, are as many.
    """
    first, *others = table.columns
    if table.free != table.columns or not all(c.numeric or c.form in (Form.BLOCK, Form.EMPTY) for c in others):
        return None
    headings = [heading for c in others for heading in (c.block.headings if c.block else [c.heading])]
    if len(headings) > 1 and len(table) <= 2 * len(headings) and not first.block:
        names = first.cells()
        if len(set(headings) & set(names)) > 0.8 * max(len(headings), len(names)):
            return _as_links(table, names, block_of(table, others))
    if (
        first.numeric
        and len(table.columns) == len(table) >= _SHORTEST_RUN
        and not any(map(_has_usual_heading, table.columns))
    ):
        block = block_of(table, table.columns)
        if (block.numbers == 0).mean() > 0.2 or np.array_equal(block.numbers, block.numbers.T):
            names = [column.heading or str(number) for number, column in enumerate(table.columns)]
            return _as_links(table, names, Block(block.numbers, names))
    return None


def with_blocks(table: Table) -> Table:
    """Return the table with one column for each run of numbers that belong together."""
    if matrix := _matrix(table):
        return matrix
    for run in map(_without_blanks, _runs(table)):
        joined = block_column(block_of(table, run), f"{run[0].heading}…{run[-1].heading}" if run[0].heading else "")
        joined.position = run[0].position
        taken = set(run[1:])
        table.columns = [joined if column is run[0] else column for column in table.columns if column not in taken]
    for index, column in enumerate(table.columns):
        if column.role is None and not column.block and (block := _written_vectors(table, column)):
            table.columns[index] = block_column(block, column.heading)
            table.columns[index].position = column.position
    return table
