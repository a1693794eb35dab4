"""Some names are mere ids, or those of users. Their number says something, and their spelling does not."""

import re

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.text_column import TextColumn
from cmf.sources.tables.words import names_choosers

_ID = re.compile(r"(?![\d.,]+[^\W\d]{1,4}$)[^ \d]*\d[^ ]*")  # An amount, such as 16GB, is none.


def are_ids(names: TextColumn) -> bool:
    """Tell whether nearly all the names are mere ids, such as 136 and u624, which tell a reader nothing."""
    some = names.take(np.arange(0, len(names.array), len(names.array) // 50 + 1)).texts
    return sum(bool(_ID.fullmatch(name)) for name in some) >= 0.9 * len(some)


def are_anonymous(corpus: StoredCorpus, relation: Relation) -> bool:
    """Tell whether a relation's labels are users or mere ids."""

    def find_out() -> bool:
        return names_choosers(relation.name) or are_ids(relation.label_column())

    return relation.kind is Kind.LABELS and corpus.memo.get(("are anonymous", relation.name), find_out)
