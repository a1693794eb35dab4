"""Conditions such as 'year>=2000' or 'genres=Comedy', on the user's columns and on labels."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.corpus.attributes import as_dates
from cmf.corpus.hierarchy import reached_from
from cmf.corpus.kinds import Kind
from cmf.corpus.measures import NUMBER, in_unit, measures_of, ungrouped
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError

_ORDERS: dict[str, Callable[..., pa.Array]] = {
    ">=": pc.greater_equal,
    "<=": pc.less_equal,
    ">": pc.greater,
    "<": pc.less,
}
_SIGN = re.compile(r">=|<=|!=|==|[=<>~]")
_AMOUNT = r"^\p{Sc}?[0-9][0-9.,]* ?\pL+$"
_YEAR_LAST = r"^[0-3]?[0-9]([-/.](0?[1-9]|[1-3][0-9]|\pL{3,9})[-/.](19|20)|/[0-3]?[0-9]/)[0-9]{2}\b"  # as in 9/16/2006
_LIST_MARKS = r"\s*[,;|/、]\s*"
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
Where = str | Sequence[str]


def holders(labels: Relation, columns: np.ndarray) -> np.ndarray:
    """Return the entities that have any of some labels, or one below them."""
    if labels.parents and len(columns):
        columns = reached_from(columns, labels.parents.whole().T.tocsr())
    return labels.matrix.take_columns(columns).indices


def column_named(corpus: StoredCorpus, name: str) -> str | None:
    """Return the user's column of this name, in any letter case."""
    spelled = {column.casefold(): column for column in corpus.attributes}
    return name if name in corpus.attributes else spelled.get(name.casefold())


def no_column(corpus: StoredCorpus, name: str, *others: str) -> CmfError:
    known = ", ".join(dict.fromkeys([*corpus.attributes, *others])) or "none"
    return CmfError(f"Corpus '{corpus.name}' has no column '{name}'. It has {known}.")


def _labels_named(corpus: StoredCorpus, name: str) -> Relation | None:
    """Return the relation of labels that has this name or was fed by a column of this heading, or None."""
    columns = [column for record in corpus.manifest["reading"] for column in record["columns"]]
    fed = {column["relation"] for column in columns if column["column"].casefold() == name.casefold()}
    for labels in corpus.of_kind(Kind.LABELS):
        if name.casefold() in (labels.name.casefold(), labels.noun.casefold()) or labels.name in fed:
            return labels
    return None


def _folded(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_lower(texts), r"\s+", "")


def _truths(found: pa.Array) -> np.ndarray:
    return found.fill_null(False).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str

    def _refusal(self, what: str) -> CmfError:
        return CmfError(f"In '{self.column}{self.sign}{self.value}', '{self.value}' is not {what}.")

    def _on_times(self, cells: pa.Array) -> pa.Array:
        """Return whether each time meets the condition. A year, a month or a day stands for all of it."""
        import pandas as pd

        if not re.fullmatch(r"\d{4}(-\d\d?){0,2}([ T][\d:]+)?", self.value):
            raise self._refusal("a date such as 2020, 2020-03 or 2020-03-31")
        try:
            period = pd.Period(self.value)
        except ValueError:
            raise self._refusal("a date") from None
        times = cells.cast(pa.timestamp("ms"))
        first, last = (pa.scalar(end.floor("ms"), pa.timestamp("ms")) for end in (period.start_time, period.end_time))
        if self.sign in _ORDERS:
            return _ORDERS[self.sign](times, first if self.sign in (">=", "<") else last)
        return pc.and_(pc.greater_equal(times, first), pc.less_equal(times, last))

    def _on_numbers(self, cells: pa.Array) -> pa.Array:
        if not re.fullmatch(NUMBER, self.value):
            raise self._refusal("a number")
        if pa.types.is_integer(cells.type) and re.fullmatch(r"-?[0-9]{1,18}", self.value):
            return _ORDERS.get(self.sign, pc.equal)(cells, int(self.value))
        return _ORDERS.get(self.sign, pc.equal)(cells.cast(pa.float64(), safe=False), float(self.value))

    def _on_texts(self, cells: pa.Array) -> pa.Array:
        """Return whether each text meets the condition.

        In a column such as '90 min' or 'Free', a comparison takes whatever amount or date each cell has.
        """
        if self.sign == "~":
            return pc.match_substring(cells, self.value, ignore_case=True)
        if self.sign not in _ORDERS:
            is_same = pc.equal(ungrouped(_folded(cells)), ungrouped(_folded(pa.array([self.value], cells.type)))[0])
            is_bare = re.fullmatch(NUMBER, self.value) and not is_same.true_count
            are_amounts = (
                is_bare and pc.match_substring_regex(cells, _AMOUNT).true_count > 0.8 * pc.count(cells).as_py()
            )
            return self._on_amounts(cells) if are_amounts else is_same
        if re.match(r"\d{4}-\d", self.value):
            return self._on_times(as_dates(cells))
        if pc.match_substring_regex(cells, _YEAR_LAST).true_count <= 0.5 * pc.count(cells).as_py():
            return self._on_amounts(cells)
        if (dates := as_dates(cells)).null_count == len(dates):
            raise CmfError(f"The dates in '{self.column}' do not show whether the day or the month comes first.")
        return self._on_times(dates)

    def _on_amounts(self, cells: pa.Array) -> pa.Array:
        (number,), (unit,) = (part.to_pylist() for part in measures_of(pa.array([self.value])))
        if number is None or not self.value.endswith(unit or tuple("0123456789")):
            raise self._refusal("a number")
        return _ORDERS.get(self.sign, pc.equal)(in_unit(cells, unit), number)

    def _is_whole_list(self, lists: pa.Array) -> np.ndarray:
        """Return whether each list is the value, as 'London, United Kingdom' is once it was split."""
        if self.sign not in ("=", "!=") or not re.search(_LIST_MARKS, self.value):
            return np.zeros(len(lists), bool)
        joined = pc.replace_substring_regex(pc.binary_join(lists.cast(pa.list_(pa.string())), ","), _LIST_MARKS, ",")
        return replace(self, value=re.sub(_LIST_MARKS, ",", self.value)).on_cells(joined)

    def on_cells(self, cells: pa.Array) -> np.ndarray:
        """Return whether each cell meets the condition.

        A list fits if any of its items does, or if the value is the whole list. An empty cell fits only an empty value.
        """
        if not self.value:
            return _truths(cells.is_null())
        if pa.types.is_list(cells.type):
            owners = pc.list_parent_indices(cells).to_numpy()[self.on_cells(pc.list_flatten(cells))]
            return (np.bincount(owners, minlength=len(cells)) > 0) | self._is_whole_list(cells)
        if self.sign == "~" or pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
            return _truths(self._on_texts(cells.cast(pa.large_string())))
        if pa.types.is_boolean(cells.type):
            if self.value.casefold() not in _TRUTHS or self.sign in _ORDERS:
                raise self._refusal("true or false")
            return _truths(pc.equal(cells, _TRUTHS[self.value.casefold()]))
        return _truths(self._on_times(cells) if pa.types.is_temporal(cells.type) else self._on_numbers(cells))

    def _fitting(self, corpus: StoredCorpus) -> np.ndarray:
        column, labels = column_named(corpus, self.column), _labels_named(corpus, self.column)
        if labels and (not column or (labels.parents and self.value)):
            if not self.value:
                return labels.lengths == 0
            chosen = np.flatnonzero(self.on_cells(labels.label_column().array.combine_chunks()))
            return np.bincount(holders(labels, chosen), minlength=corpus.size) > 0
        if column:
            return self.on_cells(corpus.attribute_table([column])[column].combine_chunks())
        if own := _own_columns(corpus).get(self.column.casefold()):
            return self.on_cells(getattr(corpus, f"{own}_column").array.combine_chunks())
        raise no_column(corpus, self.column, "id", "name", *(labels.name for labels in corpus.of_kind(Kind.LABELS)))

    def holds(self, corpus: StoredCorpus) -> np.ndarray:
        return ~self._fitting(corpus) if self.sign == "!=" else self._fitting(corpus)


def _own_columns(corpus: StoredCorpus) -> dict[str, str]:
    """Map each name of the id and name columns, including their headings in the user's files, to 'id' or 'name'."""
    columns = [column for record in corpus.manifest["reading"] for column in record["columns"]]
    own = {"entity": "id", "name": "name"}
    headed = {column["column"].casefold(): own[column["role"]] for column in columns if column["role"] in own}
    return headed | {"id": "id", "name": "name"}


def parse(corpus: StoredCorpus, text: str) -> Condition:
    """Read a condition from its text.

    A heading may itself hold a sign, so the first sign that follows a column's name is the one that counts.
    """
    signs = [sign for sign in _SIGN.finditer(text) if text[: sign.start()].strip()]
    if not signs:
        raise CmfError(f"'{text}' is no condition. Write a column, one of = != < <= > >= ~, and a value: 'year>=2000'.")
    sign = next((one for one in signs if column_named(corpus, text[: one.start()].strip())), signs[0])
    value = text[sign.end() :].strip()
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return Condition(text[: sign.start()].strip(), sign[0].replace("==", "="), value[1:-1] if is_quoted else value)


def as_tuple(texts: Where) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def _meeting(corpus: StoredCorpus, text: str) -> np.ndarray:
    return corpus.memo.get(("where", text), lambda: parse(corpus, text).holds(corpus))


def fitting(corpus: StoredCorpus, where: Where) -> np.ndarray | None:
    """Return whether each entity meets all the conditions, or None if there are none."""
    masks = [_meeting(corpus, text) for text in as_tuple(where)]
    return reduce(operator.and_, masks) if masks else None


def unmet(corpus: StoredCorpus, where: Where) -> list[str]:
    """Return a sentence for each condition that no entity meets."""
    return [
        f"No entity meets '{text}'. The sign = asks for a whole value, and ~ for a part of one."
        for text in as_tuple(where)
        if not _meeting(corpus, text).any()
    ]
