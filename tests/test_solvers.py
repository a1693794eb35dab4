import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import GROUPS, edges, planted_frames

import cmf
from cmf.matrices.shuffle import transpose
from cmf.models import paper, products
from cmf.models.cmf.subspace import Subspace
from cmf.models.products import Operand, multiply, row_means
from cmf.storage.blocks import BlockMatrix
from cmf.storage.pool import InMemory


def random_matrix(pool, shape, density, name="matrix"):
    whole = sparse.random_array(shape, density=density, format="csr", dtype=np.float32, rng=len(name))
    return whole, BlockMatrix.from_csr(pool.scratch / name, whole)


@pytest.mark.parametrize("width", [1, 17, 224])
def test_product_matches_numpy(pool, width):
    whole, matrix = random_matrix(pool, (700, 90), 0.04)
    dense = np.random.default_rng(0).standard_normal((90, width), np.float32)
    table = Operand.of(pool, InMemory(dense))
    expected, sums = whole.toarray() @ dense, whole.sum(axis=1)[:, None]
    np.testing.assert_allclose(np.vstack(pool.run(multiply, matrix.spans, matrix, table)), expected, atol=1e-5)
    means = np.vstack(pool.run(row_means, matrix.spans, matrix, table))
    np.testing.assert_allclose(means, expected / np.where(sums > 0, sums, 1), atol=1e-4)


@pytest.mark.parametrize("width", [1, 60, 61, 224])
def test_a_large_table_is_rounded_to_a_byte_a_number(pool, monkeypatch, width):
    monkeypatch.setattr(products, "MOST_EXACT_BYTES", 0)
    whole, matrix = random_matrix(pool, (700, 90), 0.2)
    dense = np.random.default_rng(0).standard_normal((90, width), np.float32)
    dense *= np.logspace(-6, 0, 90, dtype=np.float32)[:, None]
    dense[3] = 0
    steps = np.maximum(np.abs(dense).max(axis=1, keepdims=True), 1e-20) / 127
    found = np.vstack(pool.run(multiply, matrix.spans, matrix, Operand.of(pool, InMemory(dense))))
    np.testing.assert_allclose(found, whole @ (np.rint(dense / steps) * steps), atol=1e-5)


def test_subspace_iteration_finds_the_svd(pool):
    whole, matrix = random_matrix(pool, (600, 60), 0.1)
    subspace = Subspace(matrix, transpose(matrix, pool.scratch / "t", pool), 6, pool)
    subspace.start(0)
    losses = [subspace.iterate() for _ in range(60)]
    u, s, _ = np.linalg.svd(whole.toarray(), full_matrices=False)
    np.testing.assert_allclose(subspace.roots**2, s[:6], rtol=1e-3)
    np.testing.assert_allclose(np.abs(u[:, :6].T @ subspace.basis.read()[:, :6]), np.eye(6), atol=0.02)
    assert losses[0] > losses[1] > losses[-1] > 0


def test_the_shift_converges_sooner_than_plain_iteration(pool):
    whole, matrix = random_matrix(pool, (600, 600), 0.02)
    subspace, dense = Subspace(matrix, transpose(matrix, pool.scratch / "t", pool), 40, pool), whole.toarray()
    subspace.start(0)
    plain = subspace.basis.read().astype(float)
    for _ in range(6):
        subspace.iterate()
        plain = np.linalg.svd(dense @ (dense.T @ plain), full_matrices=False)[0]
    best = np.square(np.linalg.svd(dense, compute_uv=False)[:40]).sum()
    ours, theirs = (best - np.square(dense.T @ basis[:, :40]).sum() for basis in (subspace.basis.read(), plain))
    assert 0 < ours < 0.6 * theirs


def test_an_entity_moves_towards_the_texts_that_use_its_name():
    frames = planted_frames()
    texts = frames["texts"].set_axis(["entity", "text"], axis=1)
    texts.loc[1:60:GROUPS, "text"] += " e0000"
    corpus = cmf.Corpus.from_frames(**frames | {"texts": texts})
    runs = [cmf.train(corpus, dimensions=16, **given) for given in ({"no_mentions": True}, {"weight": "mentions=1"})]
    closeness = [np.mean([run.relatedness("e0000", name) for name in run.names[1:60:GROUPS]]) for run in runs]
    assert closeness[1] > closeness[0] + 0.02


def test_a_name_alone_gives_no_vector():
    frames = planted_frames()
    links = edges(("word1", "e0001"), ("e0001", "e0002"))
    run = cmf.train(cmf.Corpus.from_frames(**frames | {"links": links}), relations="words", dimensions=16)
    assert not run.vectors[run.names.index("word1")].any()


def test_entities_without_a_text_are_not_parted_by_their_names():
    frames = planted_frames()
    links = pd.concat(
        [frames["links"].set_axis([0, 1], axis=1), pd.DataFrame([("word1", "e0002"), ("word2", "e0002")])]
    )
    run = cmf.train(cmf.Corpus.from_frames(**frames | {"links": links}), dimensions=16, no_mentions=True)
    assert run.vector("word1") @ run.vector("word2") == pytest.approx(1, abs=1e-4)


def factors_for(whole, width=5):
    random, present = np.random.default_rng(0), whole.sign()
    counts = [(present.sum(axis=1), 0.3), (present.sum(axis=0), 0.2)]
    factors = [paper.Factor.start(cells, penalty, width, 0.01, random) for cells, penalty in counts]
    for factor in factors:
        factor.table *= 40
    return factors


def test_sgd_matches_numpy(pool):
    whole, _ = random_matrix(pool, (12, 150), 0.5)
    turns = paper.shuffled_turns(whole.indptr, 16, np.random.default_rng(0))
    visited = [(row, cell) for row, first, stop in turns for cell in range(first, stop)]
    assert sorted(cell for _, cell in visited) == list(range(whole.nnz))
    (rows, columns), (e, o), expected = factors_for(whole), factors_for(whole), 0
    for row, cell in visited:
        left, right = e.table[row].copy(), o.table[column := whole.indices[cell]].copy()
        error = whole.data[cell] - left @ right
        expected += error**2
        e.table[row] += 0.05 * (error * right - e.decay[row] * left)
        o.table[column] += 0.05 * (error * left - o.decay[column] * right)
    loss = paper.descend(
        whole.indices, whole.data, turns, rows.table, rows.decay, columns.table, columns.decay, np.float32(0.05)
    )
    assert loss == pytest.approx(expected, rel=1e-4)
    np.testing.assert_allclose(rows.table, e.table, atol=1e-4)
    np.testing.assert_allclose(columns.table, o.table, atol=1e-4)


def test_a_pass_follows_the_numerical_gradient_of_the_papers_loss(pool):
    random, rate = np.random.default_rng(0), 1e-4
    wholes, matrices = zip(*(random_matrix(pool, (6, n), 0.7, "m" * n) for n in (6, 3, 4)), strict=True)
    cells = [sum(whole.sign().sum(axis=1) for whole in wholes), *(whole.sign().sum(axis=0) for whole in wholes)]
    factors = [
        paper.Factor.start(count, penalty, 3, 0.01, random)
        for count, penalty in zip(cells, (0.4, 0.4, 0.2, 0.1), strict=True)
    ]
    for factor in factors:
        factor.table *= 50
    before = [factor.table.astype(float) for factor in factors]

    def loss():
        errors = [(w.toarray() - before[0] @ t.T)[w.toarray() > 0] for w, t in zip(wholes, before[1:], strict=True)]
        return sum((e**2).sum() for e in errors) + sum(
            f.penalty * (t**2).sum() for f, t in zip(factors, before, strict=True)
        )

    pool.map = lambda function, items, *shared: (function(item, *shared) for item in items)  # no races
    reported = paper.one_pass(factors[0], dict(zip(matrices, factors[1:], strict=True)), rate, 16, random, pool)
    assert reported == pytest.approx(loss(), rel=0.01)
    for factor, table in zip(factors, before, strict=True):
        gradient, base = np.zeros_like(table), loss()
        for place in np.ndindex(table.shape):
            table[place] += 1e-6
            gradient[place] = (loss() - base) / 1e-6
            table[place] -= 1e-6
        np.testing.assert_allclose((factor.table - table) / rate, -gradient / 2, atol=0.02)


@pytest.mark.parametrize("relations", ["links", "categories", "words", "links,categories,words"])
@pytest.mark.parametrize("model", ["cmf", "cmf-paper"])
def test_planted_communities_are_recovered(planted, model, relations):
    run = cmf.train(planted, model, relations=relations, dimensions=32)
    cosines = run.vectors @ run.vectors.T - 9 * np.eye(120)
    assert (cosines.argmax(axis=1) % GROUPS == np.arange(120) % GROUPS).mean() > 0.75
    assert run.losses[-1] < run.losses[0]


@pytest.mark.parametrize("model", ["cmf", "cmf-paper"])
def test_categories_and_words_share_the_entities_space(planted, model):
    run = cmf.train(planted, model, dimensions=32, min_word_entities=2)
    assert int(run.neighbors("e0001", kind="category").name[0][-1:]) in (1, 5, 9)
    assert {int(word[4:]) % GROUPS for word in run.neighbors("e0002", kind="word", count=3).name} == {2}


def test_the_same_seed_gives_the_same_vectors_on_any_threads(workspace, command):
    corpus, found = cmf.Corpus.from_frames(name="c", **planted_frames(2000)), []
    for threads, seed in [(1, 0), (3, 0), (3, 1)]:
        found.append(np.array(cmf.train(corpus, threads=threads, seed=seed, dimensions=16).vectors))
        command("clean")
    np.testing.assert_array_equal(found[0], found[1])
    assert not np.allclose(found[0], found[2])


def test_the_papers_model_stops_at_convergence(planted):
    assert 3 < len(cmf.train(planted, "cmf-paper", dimensions=4, epochs=5000, tolerance=0.01).losses) < 200


def test_divergence_stops_with_advice_and_stores_nothing(planted, workspace):
    with pytest.raises(cmf.CmfError, match=r"diverged.*--learning-rate"):
        cmf.train(planted, "cmf-paper", learning_rate=5, name="wild")
    assert workspace.names("run") == []


@pytest.mark.parametrize("model", ["cmf", "cmf-paper", "deepwalk"])
@pytest.mark.parametrize("dimensions", [1, 200])
def test_five_entities_train_with_fewer_dimensions_and_say_so(model, dimensions):
    run = cmf.train(cmf.Corpus.from_frames(links=edges("ab", "bc", "cd", "de", "ac")), model, dimensions=dimensions)
    assert 1 <= run.vectors.shape[1] <= min(dimensions, 5)
    np.testing.assert_allclose(np.linalg.norm(run.vectors, axis=1), 1, atol=1e-5)
    assert any("Dimensions reduced from 200" in note for note in run.manifest["notes"]) == (dimensions == 200)
