"""Every matrix that a model can ask of a corpus, built once and cached by content and recipe."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.matrices import label_words, name_runs, weights
from cmf.matrices.counts import ppmi
from cmf.matrices.graph import Graph
from cmf.matrices.recipes import Counting, Walking, Weighting
from cmf.matrices.shuffle import transpose
from cmf.storage.arrays import load_array, save_array
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.cache import Cache
from cmf.storage.pool import Pool


def _as_key(part: object) -> object:
    """Return one part of a cache's key. A matrix stands for how it was made, which the end of its path tells."""
    if isinstance(part, BlockMatrix | Graph):
        part = part.folder
    return part.parts[-2:] if isinstance(part, Path) else repr(part)


@dataclass
class Matrices:
    corpus: StoredCorpus
    cache: Cache
    pool: Pool
    weighting: Weighting = field(default_factory=Weighting)

    def _cached(self, key: tuple[object, ...], build: Callable[[Path], object]) -> Path:
        return self.cache.get([self.corpus.hash, *map(_as_key, key)], build)

    def _blockwise(self, function: Callable[..., None], columns: int, *arguments: object) -> BlockMatrix:
        def build(folder: Path) -> None:
            out = BlockMatrix.create(folder, self.corpus.size, columns)
            self.pool.run(function, out.spans, *arguments, out, stage="Weighting")

        return BlockMatrix.open(self._cached((function.__name__, *arguments), build))

    def _sizes_folder(self, matrix: BlockMatrix) -> Path:
        def build(folder: Path) -> None:
            save_array(folder / weights.SIZES, matrix.column_lengths().astype(np.int32))

        return self._cached(("sizes", matrix), build)

    def sizes(self, matrix: BlockMatrix) -> np.ndarray:
        """Return how many entities have each column."""
        return load_array(self._sizes_folder(matrix) / weights.SIZES)

    def columns(self, matrix: BlockMatrix, min_entities: int) -> np.ndarray:
        """Return the columns that enough entities have."""
        return np.flatnonzero(self.sizes(matrix) >= min_entities)

    def transposed(self, matrix: BlockMatrix) -> BlockMatrix:
        def build(folder: Path) -> None:
            self.pool.progress.begin("Transposing")
            transpose(matrix, folder, self.pool)

        return BlockMatrix.open(self._cached(("transpose", matrix), build))

    def undirected(self, graph: Relation) -> BlockMatrix:
        """Return a graph's links both ways. A mutual link has the sum of its two weights."""
        return self._blockwise(weights.undirected, graph.columns, graph.matrix, self.transposed(graph.matrix))

    def formed(self, relation: Relation) -> Relation:
        """Return a relation whose cells have its learned damping and direction."""
        if relation.power != 1:
            damped = self._blockwise(weights.raised, relation.columns, relation.matrix, relation.power)
            relation = relation.with_cells(damped)
        return relation.with_cells(self.undirected(relation)) if relation.both_ways else relation

    def graph(self, relation: Relation, directed: bool = False, min_entities: int = 1) -> Graph:
        """Return a relation as a graph to walk on.

        Links are as they are or go both ways. Labels or a text become a bipartite graph on their common columns.
        """
        matrix = relation.matrix
        if relation.kind is Kind.GRAPH:
            sides = [matrix if directed else self.undirected(relation)]
        else:
            width = len(self.columns(matrix, min_entities))
            common = self._blockwise(weights.common_columns, width, matrix, self._sizes_folder(matrix), min_entities)
            sides = [common, self.transposed(common)]
        return Graph(self._cached(("graph", *sides), lambda folder: Graph.write(folder, sides, relation.weighted)))

    def ppmi(
        self, relation: Relation, walking: Walking, window: int, counting: Counting, min_entities: int = 1
    ) -> BlockMatrix:
        graph = self.graph(relation, walking.directed, min_entities)
        window = min(window, walking.length - 1)

        def build(folder: Path) -> None:
            ppmi(graph, self.corpus.size, walking, window, counting, folder, self.pool)

        return BlockMatrix.open(self._cached(("ppmi", graph, walking, window, counting), build))

    def frequencies(self, relation: Relation) -> BlockMatrix:
        """Return the values before idf: damped counts of a text, or labels with their ancestors."""
        if relation.kind is Kind.TEXT:
            arguments = (relation.matrix, relation.name_words, self.weighting.name_count * relation.takes_names)
            return self._blockwise(weights.word_frequencies, relation.columns, *arguments)
        parents = relation.parents
        if parents is None:
            return relation.matrix
        key = ("parent shares", parents, self.weighting)
        shares = self._cached(key, lambda folder: weights.store_parent_shares(parents, self.weighting, folder))
        return self._blockwise(weights.label_frequencies, relation.columns, relation.matrix, shares)

    def with_words(self, labels: Relation) -> Relation | None:
        """Return a relation of labels with further columns for the words that they share, or None if there are none."""

        def build(folder: Path) -> None:
            BlockMatrix.from_csr(folder, label_words.word_shares(labels, self.corpus.language)[0])

        shares = BlockMatrix.open(self._cached(("word shares", labels.name), build))
        if not shares.columns:
            return None
        width = labels.columns + shares.columns
        wider = self._blockwise(label_words.with_words, width, labels.matrix, shares)
        return replace(labels.with_cells(wider), columns=width)

    def name_runs(self, columns: int | None = None) -> BlockMatrix:
        """Return the runs of characters that each entity's name has."""
        entities, width = self.corpus.size, columns or name_runs.columns_for(self.corpus.size)

        def build(folder: Path) -> None:
            blocks = (name_runs.gram_counts(self.corpus.names[span], width).sign() for span in spans(entities))
            BlockMatrix.from_parts(folder, (entities, width), blocks)

        return BlockMatrix.open(self._cached(("runs of names", width), build))

    def tf_idf(self, relation: Relation, min_entities: int, top_cells: int | None = None) -> BlockMatrix:
        """Return a relation's tf-idf, on the columns that `columns(frequencies(relation), min_entities)` gives."""
        frequencies = self.frequencies(relation)
        if top_cells and frequencies.row_lengths().max() <= top_cells:
            top_cells = None  # the same matrix, so the same key
        width, sizes = len(self.columns(frequencies, min_entities)), self._sizes_folder(frequencies)
        return self._blockwise(weights.tf_idf, width, frequencies, sizes, min_entities, top_cells, self.weighting)

    def neighbour_shares(self, graph: Relation, incoming: bool) -> BlockMatrix:
        """Return each entity's shares of the entities that link to it, or of those that it links to."""
        links = self.transposed(graph.matrix) if incoming else graph.matrix
        degrees = self._sizes_folder(self.undirected(graph))
        return self._blockwise(weights.neighbour_shares, links.rows, links, degrees, self.weighting)

    def link_rows(self, graph: Relation, walks: BlockMatrix) -> BlockMatrix:
        """Return the rows that describe each entity by its links. `walks` is the PPMI of walks on the graph."""
        links = self.undirected(graph)
        mutual_each = (2 * graph.matrix.cells - links.cells) / links.rows
        boxed = 1 - self.weighting.few_mutual / max(mutual_each, self.weighting.few_mutual)
        both_ways = graph.matrix, self.transposed(graph.matrix), self._sizes_folder(links)
        return self._blockwise(weights.link_rows, walks.rows, walks, *both_ways, boxed, self.weighting)
