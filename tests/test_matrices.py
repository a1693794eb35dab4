"""Each compiled kernel against a plain NumPy version."""

import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import edges, planted_frames

import cmf
from cmf.matrices import weights
from cmf.matrices.counts import Counting
from cmf.matrices.jit import bucket_order
from cmf.matrices.library import Library
from cmf.matrices.shuffle import transpose
from cmf.matrices.walks import END, Walking, walk_block
from cmf.storage.blocks import BlockMatrix, spans


def library_of(workspace, pool, **frames):
    corpus = cmf.Corpus.from_frames(name="c", **frames)
    return Library(corpus, workspace.cache(corpus, pool.scratch), pool)


def all_walks(graph, walking):
    return np.concatenate([walk_block(span, graph, walking) for span in spans(graph.vertices)])


def plain_walks(graph, walking):
    return plain.walks(*graph.arrays()[:2], walking.walks, walking.length, walking.seed)


def plain_ppmi(walks, vertices, entities, counting, bonus):
    counts = plain.co_occurrences(walks, vertices, counting.window)[:entities, entities % vertices :] + bonus
    cells = plain.ppmi(counts, counting.smoothing, counting.least)
    if counting.length_power is None:
        return cells
    return plain.unit(cells) * (counts.sum(axis=1, keepdims=True) / counts.sum(axis=1).mean()) ** counting.length_power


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
    graph, walking = library_of(workspace, pool, **frames).graph(relation, directed), Walking(3, 6, 7)
    np.testing.assert_array_equal(all_walks(graph, walking), plain_walks(graph, walking))


@pytest.mark.parametrize(
    ("relation", "directed", "counting"),
    [
        ("links", False, Counting(5)),
        ("links", True, Counting(2)),
        ("categories", False, Counting(3)),
        ("words", False, Counting(5)),
        ("links", False, Counting(3, least=2, smoothing=0.75, link_bonus=6, length_power=0.2)),
    ],
)
def test_ppmi_matches_numpy(workspace, pool, relation, directed, counting):
    frames = planted_frames(1100)
    frames["links"] = frames["links"].iloc[300 * directed :]
    library, walking = library_of(workspace, pool, **frames), Walking(4, 8, 1, directed)
    graph = library.graph(relation, directed)
    bonus = counting.link_bonus and counting.link_bonus * library.undirected("links", False).whole().toarray()
    expected = plain_ppmi(all_walks(graph, walking), graph.vertices, 1100, counting, bonus)
    np.testing.assert_allclose(library.ppmi(relation, walking, counting).whole().toarray(), expected, atol=1e-5)


def test_a_dead_end_stops_the_walk_and_adds_no_counts(workspace, pool):
    library, walking = library_of(workspace, pool, links=edges("ab", "bc")), Walking(1, 5, 0, directed=True)
    assert all_walks(library.graph("links", True), walking).tolist() == [[0, 1, 2, END, END], [1, 2, END, END, END]]
    # With window 1 the counts are ab 1 and bc 2, each both ways.
    expected = np.log(2) * np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    np.testing.assert_allclose(library.ppmi("links", walking, Counting(1)).whole().toarray(), expected, atol=1e-6)


def test_walks_follow_weights(workspace, pool):
    library = library_of(workspace, pool, links=edges(("a", "b", 1), ("a", "c", 3), ("a", "d", 6)))
    second = all_walks(library.graph("links", True), Walking(20_000, 2, 0))[:, 1]
    np.testing.assert_allclose(np.bincount(second)[1:] / 20_000, [0.1, 0.3, 0.6], atol=0.01)


def test_a_matrix_cached_under_other_weights_is_not_reused(workspace, pool, monkeypatch):
    library = library_of(workspace, pool, **planted_frames())
    before = library.tf_idf("words", 2).whole()
    monkeypatch.setattr(weights, "IDF_FLOOR", 0)
    assert abs(library.tf_idf("words", 2).whole() - before).max() > 0.01


def test_tf_idf_matches_numpy(workspace, pool):
    library = library_of(workspace, pool, **planted_frames())
    counts = (
        library.corpus.relations["words"].matrix.whole()
        + weights.TITLE_COUNT * library.corpus.relations["words"].name_words.whole()
    )
    counts = counts.toarray()[:, (counts > 0).sum(axis=0) >= 2]
    values = np.log1p(counts) * (np.log(121 / (counts > 0).sum(axis=0)) ** weights.IDF_POWER + weights.IDF_FLOOR)
    best = np.sort(values)[:, -5:]
    found = library.tf_idf("words", 2, most=5).whole().toarray()
    np.testing.assert_allclose(np.sort(found)[:, -5:], best / np.linalg.norm(best, axis=1, keepdims=True), atol=1e-5)
    assert ((found > 0).sum(axis=1) == 5).all()
