"""What has changed between two versions of a corpus."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.corpus.rows import rows
from cmf.corpus.stored import StoredCorpus

_SHOWN = 5


def _hashes(texts: list[str]) -> np.ndarray:
    return pd.util.hash_array(np.array(texts, object))


def _of_relation(corpus: StoredCorpus, relation: Relation) -> np.ndarray:
    """Return a hash of each entity's cells, which goes by what the columns are called and not by their numbers."""
    if relation.kind is Kind.VECTORS:
        return pd.util.hash_pandas_object(pd.DataFrame(relation.vectors()), index=False).to_numpy()
    columns = _hashes(corpus.column_names(relation)) | np.uint64(1)
    hashes = np.zeros(corpus.size, np.uint64)
    for span in relation.matrix.spans:
        cells = relation.matrix.block(span).tocoo()
        np.add.at(hashes[span], cells.row, columns[cells.col] * cells.data.view(np.uint32))
    return hashes


def _fingerprints(corpus: StoredCorpus, columns: list[str]) -> np.ndarray:
    places = ["id"] if corpus.has_ids else ["id", "name"]  # The name of a numbered row may hold its number.
    blocks = rows(corpus, show=columns or "id", as_text=True)
    shown = (block.assign(**dict.fromkeys(places, "")).astype(str) for block in blocks)
    hashes = np.concatenate([pd.util.hash_pandas_object(block, index=False).to_numpy() for block in shown])
    return sum((_of_relation(corpus, relation) for relation in corpus.relations.values()), hashes)


@dataclass(frozen=True)
class Differences:
    added: list[str]
    changed: list[str]
    removed: list[str]

    def in_words(self) -> list[str]:
        return [
            f"{len(names):,} {what}" + (f": {'; '.join(names[:_SHOWN])}{'…' * (len(names) > _SHOWN)}" if names else ".")
            for what, names in vars(self).items()
        ]


def differences(old: StoredCorpus, new: StoredCorpus) -> Differences:
    before = old.rows_of(new)
    columns = [name for name in new.attributes if name in old.attributes]
    is_changed = (before >= 0) & (_fingerprints(new, columns) != _fingerprints(old, columns)[before])
    removed = np.setdiff1d(np.arange(old.size), before)
    added, changed = (new.name_column.take(np.flatnonzero(which)).texts for which in (before < 0, is_changed))
    return Differences(added, changed, old.name_column.take(removed).texts)
