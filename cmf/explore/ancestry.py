"""All that a hierarchy says an entity is."""

from scipy import sparse

from cmf.corpus.corpus import Corpus
from cmf.corpus.relation import Relation

MOST_LABELS_EACH = 20  # on average; in a wiki, far ancestors are true of anything


def _with_ancestors(labels: Relation) -> sparse.csr_array:
    held = labels.matrix.whole().sign()
    up = labels.parents.whole() if labels.parents else None
    while up is not None:
        wider = (held + held @ up).sign()
        if wider.nnz == held.nnz or wider.nnz > MOST_LABELS_EACH * held.shape[0]:
            break
        held = wider
    return held


def with_ancestors(corpus: Corpus, labels: Relation) -> sparse.csr_array:
    """Entity by label: 1 for its own labels, and for those above them."""
    return corpus.memo.get(("ancestors", labels.name), lambda: _with_ancestors(labels))
