"""Each compiled kernel against a plain NumPy version."""

import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import edges, planted_frames

import cmf
from cmf.matrices.builder import Matrices
from cmf.matrices.jit import bucket_order
from cmf.matrices.recipes import Counting, Walking, Weighting
from cmf.matrices.shuffle import transpose
from cmf.matrices.walks import END, walk_block
from cmf.storage.blocks import BlockMatrix, spans
from cmf.storage.cache import Cache


def matrices_of(workspace, pool, **frames):
    corpus = cmf.Corpus.from_frames(name="c", **frames)
    return Matrices(corpus, Cache(workspace.cache_of(corpus), pool.scratch), pool)


def all_walks(graph, walking):
    return np.concatenate([walk_block(span, graph, walking) for span in spans(graph.vertices)])


def plain_walks(graph, walking):
    return plain.walks(*graph.arrays()[:2], walking.walks, walking.length, walking.seed)


def plain_ppmi(walks, vertices, entities, window, counting):
    counts = plain.co_occurrences(walks, vertices, window)[:entities, entities % vertices :]
    return plain.ppmi(counts, counting.min_count)


@given(st.lists(st.integers(-3, 40), max_size=60), st.integers(0, 3))
def test_bucket_order_is_a_stable_sort(keys, shift):
    keys = np.array(keys, np.int32)
    order, offsets = bucket_order(keys, shift, 5)
    expected = [place for place in np.argsort(keys >> shift, kind="stable") if 0 <= keys[place] >> shift < 5]
    assert order.tolist() == expected
    assert np.diff(offsets).tolist() == [(keys >> shift == bucket).sum() for bucket in range(5)]


def test_blocks_hold_uneven_parts_and_transpose(pool):
    whole = sparse.random_array((1300, 2100), density=0.004, format="csr", dtype=np.float32, rng=0)
    parts = [whole[:5], whole[5:5], whole[5:1200], whole[1200:]]
    matrix = BlockMatrix.from_parts(pool.scratch / "a", whole.shape, parts)
    assert len(matrix.spans) == 3
    assert (matrix.whole() != whole).nnz == 0
    assert (transpose(matrix, pool.scratch / "b", pool).whole() != whole.T).nnz == 0
    assert matrix.row(777)[0].tolist() == whole[[777]].indices.tolist()


@pytest.mark.parametrize(("relation", "directed"), [("links", False), ("links", True), ("words", False)])
def test_walks_match_numpy(workspace, pool, relation, directed):
    frames = planted_frames(600)
    frames["links"] = frames["links"].iloc[600:]  # the first hundred become dead ends
    matrices = matrices_of(workspace, pool, **frames)
    graph, walking = matrices.graph(matrices.corpus.relations[relation], directed), Walking(3, 6, 7)
    np.testing.assert_array_equal(all_walks(graph, walking), plain_walks(graph, walking))


@pytest.mark.parametrize(
    ("relation", "directed", "window", "counting"),
    [
        ("links", False, 5, Counting()),
        ("links", True, 2, Counting()),
        ("categories", False, 3, Counting()),
        ("words", False, 5, Counting()),
        ("links", False, 3, Counting(min_count=2)),
    ],
)
def test_ppmi_matches_numpy(workspace, pool, relation, directed, window, counting):
    frames = planted_frames(1100)
    frames["links"] = frames["links"].iloc[300 * directed :]
    matrices, walking = matrices_of(workspace, pool, **frames), Walking(4, 8, 1, directed)
    graph = matrices.graph(matrices.corpus.relations[relation], directed)
    expected = plain_ppmi(all_walks(graph, walking), graph.vertices, 1100, window, counting)
    np.testing.assert_allclose(
        matrices.ppmi(matrices.corpus.relations[relation], walking, window, counting).whole().toarray(),
        expected,
        atol=1e-5,
    )


def test_a_dead_end_stops_the_walk_and_adds_no_counts(workspace, pool):
    matrices, walking = matrices_of(workspace, pool, links=edges("ab", "bc")), Walking(1, 5, 0, directed=True)
    assert all_walks(matrices.graph(matrices.corpus.relations["links"], True), walking).tolist() == [
        [0, 1, 2, END, END],
        [1, 2, END, END, END],
    ]
    # With window 1 the counts are ab 1 and bc 2, each both ways.
    expected = np.log(2) * np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    np.testing.assert_allclose(
        matrices.ppmi(matrices.corpus.relations["links"], walking, 1, Counting()).whole().toarray(), expected, atol=1e-6
    )


def test_walks_follow_weights(workspace, pool):
    matrices = matrices_of(workspace, pool, links=edges(("a", "b", 1), ("a", "c", 3), ("a", "d", 6)))
    second = all_walks(matrices.graph(matrices.corpus.relations["links"], True), Walking(20_000, 2, 0))[:, 1]
    np.testing.assert_allclose(np.bincount(second)[1:] / 20_000, [0.1, 0.3, 0.6], atol=0.01)


def test_a_matrix_cached_under_other_weights_is_not_reused(workspace, pool):
    matrices = matrices_of(workspace, pool, **planted_frames())
    before = matrices.tf_idf(matrices.corpus.relations["words"], 2).whole()
    matrices.weighting = Weighting(idf_power=0)
    assert abs(matrices.tf_idf(matrices.corpus.relations["words"], 2).whole() - before).max() > 0.01


def test_tf_idf_matches_numpy(workspace, pool):
    matrices = matrices_of(workspace, pool, **planted_frames())
    counts = (
        matrices.corpus.relations["words"].matrix.whole() + 6 * matrices.corpus.relations["words"].name_words.whole()
    )
    counts = counts.toarray()[:, (counts > 0).sum(axis=0) >= 2]
    values = np.log1p(counts) * (np.log(121 / (counts > 0).sum(axis=0)) ** 2)
    best = np.sort(values)[:, -5:]
    found = matrices.tf_idf(matrices.corpus.relations["words"], 2, top_cells=5).whole().toarray()
    np.testing.assert_allclose(np.sort(found)[:, -5:], best / np.linalg.norm(best, axis=1, keepdims=True), atol=1e-5)
    assert ((found > 0).sum(axis=1) == 5).all()
