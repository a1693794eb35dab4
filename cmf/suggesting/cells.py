"""A user can ask for the cells of a relation or of one type of link, in either direction."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from cmf.corpus import holdout
from cmf.corpus.holdout import mask_of, without_cells
from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.text_column import TextColumn
from cmf.errors import CmfError
from cmf.storage.arrays import offsets_of, owners_of, save_array
from cmf.storage.folders import new_folder

UNTYPED = -1
BATCH_CELLS = 2_000_000  # Each kind of evidence has this many scores at a time.
CROWD = 30_000  # A relation is crowded if, on average, one user's items have more cells of other users than this.


@dataclass(frozen=True)
class Asked:
    """This is what is asked of a relation. An entity asks for its columns or, in reverse, a column for its entities."""

    corpus: StoredCorpus
    relation_name: str
    type: int = UNTYPED  # This is a place among the relation's types of link.
    reverse: bool = False
    was_crowded: bool | None = None  # It stays so when cells are held out, so that the same evidence is used.

    @property
    def relation(self) -> Relation:
        return self.corpus.relations[self.relation_name]

    @property
    def name(self) -> str:
        return self.relation_name if self.type == UNTYPED else self.relation.types[self.type]

    @property
    def is_graph(self) -> bool:
        return self.relation.kind is Kind.GRAPH

    @property
    def queries_are_entities(self) -> bool:
        return self.is_graph or not self.reverse

    @property
    def answers_are_entities(self) -> bool:
        return self.is_graph or self.reverse

    @cached_property
    def _labels(self) -> TextColumn:
        return self.relation.label_column()

    def called(self, are_entities: bool) -> tuple[TextColumn, TextColumn]:
        """Return the ids and the names of one side."""
        if are_entities:
            return self.corpus.id_column, self.corpus.name_column
        return self.relation.label_ids, self._labels

    def of(self, cells: np.ndarray) -> sparse.csr_array:
        """Return those of some cells that are asked for, as query by answer. A cell is (entity, type, column)."""
        own = cells if self.type == UNTYPED else cells[cells[:, 1] == self.type]
        matrix = mask_of(own[:, 0], own[:, 2], (self.corpus.size, self.relation.columns))
        return matrix.T.tocsr() if self.reverse else matrix

    @cached_property
    def matrix(self) -> sparse.csr_array:
        return self.weights().sign() if self.type == UNTYPED else self.of(self.cells())

    def weights(self) -> sparse.csr_array:
        """Return the whole relation as query by answer, with the user's weights."""
        whole = self.relation.matrix.whole()
        return whole.T.tocsr() if self.reverse else whole

    @cached_property
    def lengths(self) -> np.ndarray:
        """Return each query's number of answers."""
        return np.diff(self.matrix.indptr)

    @cached_property
    def popularity(self) -> np.ndarray:
        """Return each answer's number of queries."""
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1]).astype(np.float32)

    @cached_property
    def is_crowded(self) -> bool:
        """Tell whether each user shares something with so many others that finding the most alike takes too long."""
        if self.was_crowded is not None:
            return self.was_crowded
        return not self.queries_are_entities and np.square(self.popularity).sum() > CROWD * len(self.lengths)

    def batches(self, queries: np.ndarray) -> list[np.ndarray]:
        """Cut some queries into batches, each of which is scored at once."""
        room = 2 * BATCH_CELLS // self.matrix.shape[1] if self.is_crowded else BATCH_CELLS // max(self.matrix.shape)
        together = int(np.clip(room, 1, 512))
        return [queries[start : start + together] for start in range(0, len(queries), together)]

    def barred(self, rows: sparse.csr_array, queries: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return places of queries, each with an answer that it has already, or that is the query itself."""
        places, answers = owners_of(rows.indptr), rows.indices
        if self.is_graph and queries is not None:
            return np.append(places, np.arange(len(queries))), np.append(answers, queries)
        return places, answers

    def cells(self) -> np.ndarray:
        """Return the cells of its whole family: every triple of a typed graph, or else those of the relation."""
        if self.type != UNTYPED:
            return self.relation.triples
        whole = self.relation.matrix.whole()
        rows, columns = owners_of(whole.indptr), whole.indices
        return np.stack([rows, np.full(len(rows), UNTYPED, rows.dtype), columns]).T

    @cached_property
    def two_way_types(self) -> np.ndarray:
        """Return the types whose every link comes back, so that one way would give the other away."""
        if not self.is_graph:
            return np.zeros(0, int)
        if self.type == UNTYPED:
            return np.full(int((self.matrix != self.matrix.T).nnz == 0), UNTYPED)
        cells = self.cells()
        comes_back = np.isin(_keys(cells[:, ::-1], self.corpus.size), _keys(cells, self.corpus.size))
        return np.setdiff1d(cells[:, 1], cells[~comes_back, 1])

    def is_two_way(self, cells: np.ndarray) -> np.ndarray:
        return np.isin(cells[:, 1], self.two_way_types)

    def with_ways_back(self, cells: np.ndarray) -> np.ndarray:
        return np.concatenate([cells, cells[self.is_two_way(cells), ::-1]])

    def on(self, corpus: StoredCorpus) -> "Asked":
        return replace(self, corpus=corpus, was_crowded=self.is_crowded)


def askable_relations(corpus: StoredCorpus) -> list[str]:
    return [one.name for one in corpus.relations.values() if one.kind in (Kind.GRAPH, Kind.LABELS)]


def asked_of(corpus: StoredCorpus, name: str, reverse: bool = False) -> Asked:
    """Return what a name asks for. It can name a relation, the heading of its column, or a type of link."""
    for graph in corpus.of_kind(Kind.GRAPH):
        types = {kind.casefold(): place for place, kind in enumerate(graph.types)}
        if name.casefold() in types and name != graph.name:
            return Asked(
                corpus, graph.name, graph.types.index(name) if name in graph.types else types[name.casefold()], reverse
            )
    askable = askable_relations(corpus)
    nouns = {one.noun: one.name for one in corpus.of_kind(Kind.LABELS)}
    if not askable:
        raise CmfError(f"Corpus '{corpus.name}' has no links or labels, so there is nothing to suggest.")
    return Asked(corpus, corpus.field_named(nouns.get(name, name), askable), UNTYPED, reverse)


def _keys(cells: np.ndarray, width: int) -> np.ndarray:
    return ((cells[:, 1].astype(np.int64) + 1) * width + cells[:, 0]) * width + cells[:, 2]


def without(asked: Asked, held: np.ndarray, folder: Path) -> StoredCorpus:
    """Return the corpus as it would be if some cells had never been there."""
    corpus, relation = asked.corpus, asked.relation
    if not asked.is_graph:
        return corpus.with_relations([without_cells(relation, held, folder)], held.tobytes().hex())
    if asked.type == UNTYPED:
        return holdout.without(corpus, held[:, [0, 2]], folder, both_ways=False)
    left = relation.triples[~np.isin(_keys(relation.triples, corpus.size), _keys(held, corpus.size))]
    save_array(triples := new_folder(folder) / "triples.npy", left)
    shape = corpus.size, corpus.size
    gone = mask_of(held[:, 0], held[:, 2], shape)
    unlinked = np.stack((gone - gone.multiply(mask_of(left[:, 0], left[:, 2], shape))).nonzero(), axis=1)
    changed = [without_cells(relation, unlinked, folder, triples=triples)]
    for graph in (graph for graph in corpus.of_kind(Kind.GRAPH) if graph is not relation):
        is_a_type = graph.name in relation.types
        changed.append(
            without_cells(
                graph, held[held[:, 1] == relation.types.index(graph.name)] if is_a_type else unlinked, folder
            )
        )
    return holdout.without_traces(corpus, changed, unlinked, folder, held.tobytes().hex())


def some_cells(asked: Asked, share: float, most: int, seed: int, blanked: float = 0) -> np.ndarray:
    """Choose a share of the cells at random. A share of the entities lose all of theirs, as if they were new.

    Where users ask, each loses that share of their own, rounded up or down at random.
    """
    cells, random = asked.cells(), np.random.default_rng(seed)
    cells = cells[(cells[:, 0] < cells[:, 2]) | ~asked.is_two_way(cells)] if asked.is_graph else cells
    scale = min(1, most / max(share * len(cells), 1))
    is_new = random.random(asked.corpus.size) < blanked * scale
    lots = random.random(len(cells))
    if not asked.queries_are_entities and scale == 1:
        users = cells[:, 2]
        places = np.argsort(np.argsort(users + lots)) - offsets_of(asked.lengths)[users]
        lots = (places + random.random(len(asked.lengths))[users]) / asked.lengths[users]
    return asked.with_ways_back(cells[(lots < share * scale) | is_new[cells[:, 0]]])
