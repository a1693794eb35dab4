"""Every matrix that a model can ask of a corpus, built once and cached by content and settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cmf.corpus.corpus import Corpus
from cmf.matrices import weights
from cmf.matrices.counts import Counting, ppmi
from cmf.matrices.graph import Graph
from cmf.matrices.shuffle import transpose
from cmf.matrices.walks import Walking
from cmf.storage.arrays import load_array, save_array
from cmf.storage.blocks import BlockMatrix
from cmf.storage.cache import Cache
from cmf.storage.pool import Pool


@dataclass
class Library:
    corpus: Corpus
    cache: Cache
    pool: Pool

    def _cached(self, key: tuple[object, ...], build: Callable[[Path], object]) -> Path:
        """A matrix in a key stands for how it was made, which its folder's name tells."""
        folders = (part.folder if isinstance(part, BlockMatrix | Graph) else part for part in key)
        parts = [part.parts[-2:] if isinstance(part, Path) else repr(part) for part in folders]
        constants = {name: value for name, value in vars(weights).items() if name.isupper()}
        return self.cache.get([self.corpus.hash, constants, *parts], build)

    def _blockwise(self, function: Callable[..., None], columns: int, *arguments: object) -> BlockMatrix:
        def build(folder: Path) -> None:
            out = BlockMatrix.create(folder, self.corpus.size, columns)
            self.pool.run(function, out.spans, *arguments, out, stage="Weighting")

        return BlockMatrix.open(self._cached((function.__name__, *arguments), build))

    def _sizes(self, matrix: BlockMatrix) -> Path:
        """A folder that holds how many entities have each column."""

        def build(folder: Path) -> None:
            save_array(folder / weights.SIZES, matrix.column_lengths().astype(np.int32))

        return self._cached(("sizes", matrix), build)

    def columns(self, matrix: BlockMatrix, least: int) -> np.ndarray:
        """The columns that `least` entities have."""
        return np.flatnonzero(load_array(self._sizes(matrix) / weights.SIZES) >= least)

    def transposed(self, matrix: BlockMatrix) -> BlockMatrix:
        def build(folder: Path) -> None:
            self.pool.progress.begin("Transposing")
            transpose(matrix, folder, self.pool)

        return BlockMatrix.open(self._cached(("transpose", matrix), build))

    def undirected(self, name: str, summed: bool) -> BlockMatrix:
        """Links both ways. A mutual link counts once, unless the weights are `summed`."""
        forward = self.corpus.relations[name].matrix
        return self._blockwise(weights.undirected, forward.rows, forward, self.transposed(forward), summed)

    def graph(self, name: str, directed: bool = False, least: int = 1) -> Graph:
        """Links as they are or both ways; any other relation as a bipartite graph on `columns(matrix, least)`."""
        relation = self.corpus.relations[name]
        matrix = relation.matrix
        if relation.kind == "graph":
            sides = [matrix if directed else self.undirected(name, relation.weighted)]
        else:
            width = len(self.columns(matrix, least))
            common = self._blockwise(weights.common_columns, width, matrix, self._sizes(matrix), least)
            sides = [common, self.transposed(common)]
        return Graph(self._cached(("graph", *sides), lambda folder: Graph.write(folder, sides, relation.weighted)))

    def ppmi(self, name: str, walking: Walking, counting: Counting, least: int = 1) -> BlockMatrix:
        graph = self.graph(name, walking.directed, least)
        counting = replace(counting, window=min(counting.window, walking.length - 1))

        def build(folder: Path) -> None:
            ppmi(graph, self.corpus.size, walking, counting, folder, self.pool)

        return BlockMatrix.open(self._cached(("ppmi", graph, walking, counting), build))

    def frequencies(self, name: str) -> BlockMatrix:
        """A relation's values before idf: damped counts for text, labels with their parents, or the table's own."""
        matrix = self.corpus.relations[name].matrix
        if name == "categories" and (parents := self.corpus.relations["categories"].parents):
            shares = self._cached(("parent shares",), lambda folder: weights.parent_shares(parents, folder))
            return self._blockwise(weights.with_parents, matrix.columns, matrix, shares)
        if name != "words" or "words" not in self.corpus.relations:
            return matrix
        return self._blockwise(weights.word_counts, matrix.columns, matrix, self.corpus.relations["words"].name_words)

    def tf_idf(self, name: str, least: int, most: int | None = None) -> BlockMatrix:
        """On `columns(frequencies(name), least)`."""
        matrix = self.frequencies(name)
        most = most if most and matrix.row_lengths().max() > most else None
        width = len(self.columns(matrix, least))
        return self._blockwise(weights.tf_idf, width, matrix, self._sizes(matrix), least, most)

    def name_words(self, least: int) -> BlockMatrix:
        """The words of each entity's name and aliases, on the columns of `tf_idf("words", least)`."""
        words = self.frequencies("words")
        width = len(self.columns(words, least))
        return self._blockwise(
            weights.tf_idf, width, self.corpus.relations["words"].name_words, self._sizes(words), least, None
        )

    def neighbour_shares(self, name: str) -> BlockMatrix:
        links = self.undirected(name, summed=True)
        return self._blockwise(weights.neighbour_shares, links.rows, links, self._sizes(links))

    def borrowing(self, cells: BlockMatrix) -> BlockMatrix:
        return self._blockwise(weights.borrowing, cells.rows, self.neighbour_shares("links"), cells)
