"""Users' own tables, graphs and notes: load them, give each column a role, and build the corpus."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from cmf.corpus.draft import Draft, Edges
from cmf.corpus.omissions import left_out_lines
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.sources.files import File
from cmf.sources.graphs.rows import matrix_table, rows_of
from cmf.sources.options import ImportOptions, Question
from cmf.sources.schemas import Role
from cmf.sources.tables import given, infer, schema
from cmf.sources.tables.blocks import with_blocks
from cmf.sources.tables.build.builder import build
from cmf.sources.tables.build.labels import without
from cmf.sources.tables.cells import TEXT, without_float_tails
from cmf.sources.tables.column import Form
from cmf.sources.tables.frames import table_of
from cmf.sources.tables.joining import joined_by_headings
from cmf.sources.tables.naming import name_relations
from cmf.sources.tables.numbers import Spellings
from cmf.sources.tables.profile import length
from cmf.sources.tables.read.loading import Loaded, load
from cmf.sources.tables.report import records_of
from cmf.sources.tables.row_ids import give_each_item_a_row, read_as_baskets
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import FIRST, ID, RELATIVE
from cmf.storage.pool import Pool

_MOST_NAMED = 10  # files that are left out for one reason
_STRAY_SHARE = 0.01
_MOST_COMPARED = 1_000_000  # names, in the search for two that nearly match


@dataclass
class Reading:
    """A reading holds tables whose columns all have roles."""

    tables: list[Table]
    unused: dict[str, str]  # files and sheets that give nothing, and why

    @property
    def used(self) -> list[Table]:
        return [table for table in self.tables if table.file not in self.unused]

    @property
    def question(self) -> Question | None:
        return next((table.doubt for table in self.used if table.doubt), None)

    def records(self) -> list[dict[str, Any]]:
        return [record for table in self.tables for record in records_of(table)]

    def left_out(self) -> Counter[str]:
        times = Counter(self.unused.values())
        return Counter(
            f"file, {name}: {why}" if times[why] <= _MOST_NAMED else f"files, each because {why}"
            for name, why in self.unused.items()
        )


def claims(files: list[File]) -> bool:
    return True


def _mend_ids(table: Table) -> None:
    if any(column.form is Form.INTEGER for column in table.columns):
        for index, column in enumerate(table.columns):
            holds_ids = column.words & (ID | RELATIVE | FIRST) or column.role in (Role.ENTITY, Role.LINK)
            if holds_ids and column.form is Form.DECIMAL:
                table.columns[index] = without_float_tails(column)


def _blank_stray_words(table: Table) -> None:
    """Blank the cells without a digit in a column of weights, if they are very few."""
    for weights in table.having(Role.WEIGHT):
        is_word = pc.match_substring_regex(weights.values, r"^\D+$").to_numpy(zero_copy_only=False)
        is_word = is_word & ~Spellings(weights.values).missing if is_word.any() else is_word
        if 0 < weights.times[is_word].sum() <= _STRAY_SHARE * weights.count:
            place, what = table.columns.index(weights), f"words among the numbers of '{weights.label}'"
            table.columns[place], table.left_out[what] = without(weights, is_word)


def _are_texts(table: Table) -> bool:
    column = table.columns[0]
    return column.form is Form.PROSE or length(column) > 1.5 or column.role is not None


def _understand(
    loaded: Loaded, options: ImportOptions, earlier: StoredCorpus | None = None, named: bool = False
) -> Reading:
    """Give the loaded tables' columns their roles. `named` is true where even a lone table's name says what it is."""
    user_roles = options.roles
    skipped = [key for key in user_roles if any(given.skips({key: user_roles[key]}, name) for name in loaded.unused)]
    unplaced = given.apply({key: role for key, role in user_roles.items() if key not in skipped}, loaded.tables)
    for table in loaded.tables:
        table.undirected |= options.undirected
        _mend_ids(table)
    tables = [with_blocks(table) for table in loaded.tables]
    for key in given.apply(unplaced, tables):  # they may name a run of columns, as the report does
        raise given.no_such_column(key, tables)
    tables = joined_by_headings(tables)
    if len(tables) == 1:
        read_as_baskets(tables[0])
    followed = options.schema or (schema.schema_of(earlier) if earlier else None)
    relations = schema.follow(followed, tables, options.reads_new_columns) if followed else {}
    wide = [table for table in tables if len(table.columns) > 1 and len(table.having(Role.IGNORE)) < len(table.columns)]
    if not any(len(table.columns) > 1 or table.columns[0].block or _are_texts(table) for table in tables):
        raise CmfError(
            f"'{tables[0].file}' has one column, of single words. "
            "It needs texts, or columns split by commas, semicolons, tabs or spaces."
        )
    lone = len(wide) <= 1 and not named
    infer.assign(tables, lone)
    name_relations(tables, lone)
    for column, relation in relations.items():
        column.relation = relation
    for table in tables:
        _blank_stray_words(table)
        give_each_item_a_row(table)
    reading = Reading(tables, dict(loaded.unused))
    for table in tables:
        if len(table.having(Role.IGNORE)) == len(table.columns):
            reading.unused[table.file] = table.unused or "none of its columns has a role"
        elif not table.having(Role.ENTITY, Role.PARENT, Role.NAME) and not table.is_look_up:
            raise CmfError(f"'{table.file}' has no column of entities. Give one the role 'entity'.")
    every = [part for table in reading.used for part in table.parts or [table]]
    parts = [table for table in every if table.words & {"test", "dev", "valid", "validation", "val"}]
    for table in parts if len(parts) < len(every) else ():
        table.notes.append("It is learned from, like the rest. To hold it out, import the other files alone.")
    return reading


def understand(files: list[File], options: ImportOptions, earlier: StoredCorpus | None = None) -> Reading:
    """Load files, and give their columns roles.

    Files that extend an `earlier` corpus are read as its own were, and get the answers that those got.
    """
    try:
        reading = _understand(load(files, options, earlier), options, earlier)
    except Question as question:
        if not (answer := _earlier_answer(question, options, earlier)):
            raise
    else:
        if not (answer := _earlier_answer(reading.question, options, earlier)):
            return reading
    return understand(files, replace(options, **answer), earlier)


def _earlier_answer(question: Question | None, options: ImportOptions, earlier: StoredCorpus | None) -> dict[str, Any]:
    asked = {name for answer in question.answers for name in answer.options} if question else set()
    return schema.earlier_answer(earlier, options, asked) if earlier else {}


def _nothing_to_learn(tables: list[Table], draft: Draft) -> str:
    given_roles = ", ".join(f"'{column.label}' as {column.role}" for column in tables[0].columns[:10])
    left_out = "".join(f" {line}." for line in left_out_lines(draft.left_out))
    return (
        "There is nothing to learn from: no links, categories, text or features were found. "
        f"'{tables[0].file}' was read with {given_roles}.{left_out} Give its columns other roles."
    )


def draft_of(reading: Reading, source: str, is_addition: bool = False) -> Draft:
    if reading.question:
        raise reading.question
    parts = [part for table in reading.used for part in table.parts or [table]]
    names = list(dict.fromkeys(part.file.split("/")[0] if "format" in part.how else part.file for part in parts))
    listed = ", ".join(names[:_MOST_NAMED]) + "…" * (len(names) > _MOST_NAMED)
    draft = build(reading.used, f"{source}: {listed}", is_addition)
    if not draft.names or not any(not isinstance(one, Edges) or len(one.rows) for one in draft.relations.values()):
        raise CmfError(_nothing_to_learn(reading.used or reading.tables, draft))
    draft.left_out += reading.left_out()
    draft.reading = reading.records()
    return draft


def read(files: list[File], options: ImportOptions, pool: Pool, earlier: StoredCorpus | None = None) -> Draft:
    pool.progress.begin("Reading the tables")
    draft = draft_of(understand(files, options, earlier), "Tables", earlier is not None)
    pa.default_memory_pool().release_unused()
    if twins := _near_twins((draft.ids or draft.names)[:_MOST_COMPARED]):
        pool.progress.note(f"Ids are kept verbatim, so {twins} are two things. Make them alike if they are one.")
    return draft


def _near_twins(names: list[str]) -> str:
    """Return two names that differ only in case, spacing or a final full stop, in words, or an empty text."""
    folded = pc.utf8_lower(pc.utf8_normalize(pa.array(names, TEXT), "NFKD"))
    loose = pd.Series(pc.replace_substring_regex(folded, r"\s+|\.$", ""), dtype="str")
    repeats = loose[loose.duplicated()]
    return " and ".join(repr(names[i]) for i in loose.index[loose == repeats.iloc[0]][:2]) if len(repeats) else ""


def _tables_of(name: str, source: Any) -> list[Table]:
    if sparse.issparse(source):
        return [matrix_table(source, name, name)]
    if hasattr(source, "nodes") and hasattr(source, "edges") and not isinstance(source, pd.DataFrame):
        return rows_of(source).tables(name, name)
    if not isinstance(source, pd.DataFrame):
        raise CmfError(f"'{name}' is a {type(source).__name__}, not a data frame, a networkx graph or a sparse matrix.")
    return [table_of(source, name, name)] if source.size else []


def from_frames(frames: Mapping[str, Any], options: ImportOptions) -> Draft:
    """Return a draft from some sources, each of which is a data frame, a networkx graph or a SciPy sparse matrix."""
    loaded = Loaded([table for name, source in frames.items() for table in _tables_of(name, source)])
    if not loaded.tables:
        raise CmfError("There is nothing to learn from: the frames are empty.")
    return draft_of(_understand(loaded, options, named=True), "Data frames")
