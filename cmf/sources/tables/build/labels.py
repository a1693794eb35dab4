"""Labels as people write them: in several spellings, as placeholders, and as paths such as 'Home > Kitchen'."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.draft import Edges
from cmf.sources.tables.cells import TEXT
from cmf.sources.tables.column import Column
from cmf.sources.tables.profile import is_code, is_headed_as_id

_FOOTNOTES = re.compile(r"(?<=[^\W\d])(\[\d{1,3}\])+$")
_STEP = " > "
_OTHER_STEP = re.compile(r"(?<=\w[\w)]) ?(?:>>?|[»›]) ?(?=[^\W\d]\w)")  # "Age >50" and "A>G" are no paths.


def respelled(column: Column, values: pa.Array) -> Column:
    """Return the column with each distinct value replaced. Values that become equal are one."""
    encoded = values.dictionary_encode()
    return replace(column, codes=encoded.indices.to_numpy()[column.codes], values=encoded.dictionary)


def without(column: Column, blank: np.ndarray) -> tuple[Column, int]:
    """Return the column with some of its values emptied, and how many cells that was."""
    blank = blank & ~column.empty_values
    if not blank.any():
        return column, 0
    return respelled(column, pc.if_else(blank, pa.scalar("", TEXT), column.values)), int(column.times[blank].sum())


def without_placeholders(column: Column) -> tuple[Column, int]:
    return without(column, column.placeholders)


def in_one_spelling(columns: list[Column]) -> tuple[list[Column], int]:
    """Give labels that differ only in case, spacing or a footnote's mark their commonest spelling.

    Ids stay as they are.
    """
    if any(is_headed_as_id(column) or is_code(column) for column in columns):
        return columns, 0
    times: Counter[str] = Counter()
    for column in columns:
        times.update(dict(zip(column.values.to_pylist(), column.times.tolist(), strict=True)))
    plains = {label: "".join(label.casefold().split()) for label in times}
    for label in times:
        if label.endswith("]") and (bare := _FOOTNOTES.sub("", label)) in times:
            plains[label] = plains[bare]
    spellings = Counter(plains.values())
    if len(spellings) == len(plains):
        return columns, 0
    rivals = [label for label in times if spellings[plains[label]] > 1]
    rivals.sort(key=lambda label: (-times[label], label))
    usual: dict[str, str] = {}
    spelling = {label: usual.setdefault(plains[label], label) for label in rivals}
    spelled = (
        pa.array([spelling.get(label, label) for label in column.values.to_pylist()], TEXT) for column in columns
    )
    return list(map(respelled, columns, spelled)), len(spelling) - len(usual)


def _paths(labels: list[str]) -> list[tuple[str, ...]]:
    """Return each label's steps. Marks other than " > " count only if they make a tree."""
    others = [tuple(_OTHER_STEP.split(label)) for label in labels]
    long = [path for path in others if len(path) > 1]
    is_a_tree = {path[0] for path in long}.isdisjoint(path[-1] for path in long)
    are_paired = any(mark in label for label in labels for mark in "<«‹")
    if is_a_tree and not are_paired and not any(_STEP in label for label in labels):
        return others
    return [tuple(step.strip() for step in label.split(_STEP)) for label in labels]


def with_paths(edges: Edges) -> Edges:
    """Turn labels that are paths into a hierarchy, so that 'A > B' is B under A.

    A last step that several paths share keeps its whole path.
    """
    assert edges.labels is not None
    if edges.parents or not re.search("[>»›]", "".join(edges.labels)):
        return edges
    if max(map(len, paths := _paths(edges.labels))) == 1:
        return edges
    every = sorted({path[:length] for path in paths for length in range(1, len(path) + 1)})
    number = {path: index for index, path in enumerate(every)}
    times = Counter(path[-1] for path in every)
    labels = [path[-1] if times[path[-1]] == 1 else _STEP.join(path) for path in every]
    below = [path for path in every if len(path) > 1]
    parents = Edges(np.array([number[path] for path in below]), np.array([number[path[:-1]] for path in below]))
    columns = np.array([number[path] for path in paths])[edges.columns]
    return replace(edges, columns=columns, labels=labels, ids=None, parents=parents)
