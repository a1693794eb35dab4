"""A user's file of labels: an entity, and its label or labels, on each line."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cmf.corpus.names import loosen
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.evaluation.rating_columns import chosen
from cmf.sources.files import File
from cmf.sources.options import Answer, Layout, Question
from cmf.sources.tables.column import Column
from cmf.sources.tables.frames import table_of
from cmf.sources.tables.lists import items_of, list_separator
from cmf.sources.tables.read.loading import read_table
from cmf.sources.tables.table import Table
from cmf.sources.tables.words import CATEGORY, ID, NAME, words_of

SHORT_CODE = 2  # characters
_LABEL_WORDS = {"label", "labels", "class", "classes"}
_HEADINGS = CATEGORY | ID | NAME | {"entity", "node", "item", "word", "term", "type"}


@dataclass(frozen=True, eq=False)
class Labels:
    name: str
    pairs: pd.DataFrame  # term, label
    reading: str  # how they were read


def entity_of(corpus: StoredCorpus, term: str) -> int:
    """Return the entity that a term names, or -1. Ids are tried first, since a file of labels usually holds those."""
    by_id = corpus.lookup.with_id(term)
    if by_id is not None:
        return by_id
    return found.entity if (found := corpus.lookup.match(term)) else -1


def _columns(table: Table, corpus: StoredCorpus, given: str | None) -> list[Column]:
    """Return the column of the entities, and then that of the labels."""
    if given:
        return chosen(table, given, "the entity and its label")
    columns = [column for column in table.columns if not table.is_index(column)]
    if len(columns) < 2:
        raise CmfError(f"'{table.file}' has one column. Each line needs an entity and its label.")

    def entities_named(column: Column) -> int:
        return sum(entity_of(corpus, value) >= 0 for value in column.values[:1000].to_pylist())

    entities = max(columns, key=entities_named)
    others = [column for column in columns if column is not entities]
    candidates = [column for column in others if column.words & _LABEL_WORDS] or others
    if len(candidates) > 1:
        answers = [Answer(one.label, {"columns": f"{entities.position},{one.position}"}) for one in candidates[:10]]
        raise Question(f"Several columns of '{table.file}' could be the label.", answers)
    if candidates[0].block:
        raise CmfError(f"'{table.file}' has a row of numbers for each entity. Give a line for each entity and label.")
    return [entities, candidates[0]]


def label_key(label: str) -> str:
    """Return a label without regard to case, spacing or a final stop."""
    return loosen(label, "").rstrip(".")


def _commonest_spellings(labels: pd.Series) -> pd.Series:
    """Return each label in its commonest spelling.

    Fruit, FRUIT and "Fruit." are one label. Short codes, such as a and A, may well be two.
    """
    spellings = labels.value_counts().index
    keys = [label_key(label) if len(label) > SHORT_CODE else label for label in spellings]
    return labels.map(spellings.to_series().groupby(keys).transform("first"))


def _tidy(name: str, terms: pd.Series, labels: pd.Series, reading: str) -> Labels:
    pairs = pd.DataFrame({"term": terms.to_numpy(), "label": labels.to_numpy()}).explode("label").fillna("")
    pairs = pairs.astype(str).apply(lambda column: column.str.strip())
    whole = (pairs != "").all(axis=1)
    if not whole.all():
        reading += f" Left out: {np.count_nonzero(~whole):,} rows with an empty cell."
    pairs = pairs[whole].reset_index(drop=True)
    spelled = _commonest_spellings(pairs.label)
    if len(changed := np.flatnonzero(spelled != pairs.label)):
        example = f"'{pairs.label[changed[0]]}' as '{spelled[changed[0]]}'"
        reading += f" {len(changed):,} labels were read in their commonest spelling, such as {example}."
    return Labels(name, pairs.assign(label=spelled).drop_duplicates(ignore_index=True), reading)


def read_labels(file: File, corpus: StoredCorpus, columns: str | None = None, layout: Layout | None = None) -> Labels:
    def is_data(cell: str) -> bool:
        is_heading = bool(words_of(cell)) and words_of(cell) <= _HEADINGS  # though a dictionary has these words too
        return not is_heading and entity_of(corpus, cell) >= 0

    table = read_table(file, layout, is_data)
    entities, labels = _columns(table, corpus, columns)
    if labels.separator is None:
        labels.separator = list_separator(labels, entities.unique)
    items = items_of(labels)
    several = ", several to a cell" if labels.separator else ""
    reading = f"'{file.name}': entities from column {entities.label}, and labels from column {labels.label}{several}."
    return _tidy(file.name, pd.Series(entities.cells(items.rows)), pd.Series(items.column.cells()), reading)


def from_frame(given: pd.DataFrame | pd.Series, columns: str | None = None) -> Labels:
    """Take two columns, or labels indexed by entity. A cell may hold a list."""
    frame = given.reset_index() if given.ndim == 1 or given.shape[1] == 1 else given
    if columns:
        frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
        picks = chosen(table_of(frame.head(1).astype(str), "frame", "frame"), columns, "the entity and its label")
        frame = frame.iloc[:, [column.position - 1 for column in picks]]
    if frame.shape[1] != 2:
        raise CmfError(f"Labels are two columns, an entity and its label; these are {frame.shape[1]}.")
    return _tidy("frame", frame.iloc[:, 0], frame.iloc[:, 1], "A frame of entities and labels.")
