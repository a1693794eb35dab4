"""The contract that all models of relations keep, and the graph measures' own values."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import plain
import pytest
from support import GROUPS, edges, planted_frames

import cmf
from cmf.models.baselines.skipgram import sentences
from cmf.models.recipes import SkipGramRecipe
from cmf.models.registry import MODELS


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.reads])
def test_contract(model):
    lonely = pd.DataFrame([("lonely", "hermit")])
    corpus = cmf.Corpus.from_frames(**planted_frames(), aliases=lonely)
    run = cmf.train(corpus, model, dimensions=8 if MODELS[model].has_vectors else None, name="kept")
    left, right = (side.ravel() for side in np.indices((120, 120)))
    scores = run.scorer.pairs(left, right).reshape(120, 120)

    np.testing.assert_allclose(scores, scores.T, atol=1e-6)
    np.testing.assert_allclose(run.scorer.against(5)[:120], scores[5], atol=1e-5)
    assert scores[5, 5] >= np.nanmax(scores[5]) - 1e-6
    assert not np.isinf(scores).any()
    together = (left % GROUPS == right % GROUPS)[left != right]
    others = np.nan_to_num(scores.ravel()[left != right], nan=np.nanmin(scores))
    assert others[together].mean() - others[~together].mean() > others.std()

    assert cmf.load_run("kept").relatedness("e0001", "E0005") == pytest.approx(scores[1, 5])
    assert corpus.manifest["isolated"] == 1
    assert np.isnan(run.relatedness("hermit", "e0001"))
    with pytest.raises(cmf.CmfError, match="learned nothing about 'lonely'"):
        run.neighbors("lonely")
    assert {"lonely", "e0001"}.isdisjoint(run.neighbors("e0001", count=500).name)


def test_wlm_by_hand():
    # x has in-links a, b, c; y has a, b; z has d. There are 7 entities.
    run = cmf.train(cmf.Corpus.from_frames(links=edges("ax", "bx", "cx", "ay", "by", "dz")), "wlm")
    assert run.relatedness("x", "y") == pytest.approx(1 - (np.log(3) - np.log(2)) / (np.log(7) - np.log(2)))
    assert run.relatedness("x", "z") == 0
    assert np.isnan(run.relatedness("x", "a"))


def test_paths_by_hand():
    corpus = cmf.Corpus.from_frames(links=edges("ab", "bc", "cd", "da", "xy"))
    undirected, directed = cmf.train(corpus, "sp"), cmf.train(corpus, "id")
    assert undirected.relatedness("a", "d") == pytest.approx(-np.log(2 / (2 * 3)))
    assert undirected.relatedness("a", "a") == pytest.approx(-np.log(1 / (2 * 3)))
    assert directed.relatedness("d", "a") == pytest.approx(-np.log(4 / (2 * 4)))  # the longer way
    assert np.isnan([undirected.relatedness("a", "x"), directed.relatedness("x", "y")]).all()


@pytest.mark.parametrize("model", ["sp", "id"])
def test_paths_match_networkx(model):
    graph = nx.gnm_random_graph(60, 110, seed=1, directed=True)
    corpus = cmf.Corpus.from_frames(links=pd.DataFrame(graph.edges))
    scorer, nodes = cmf.train(corpus, model).scorer, list(map(int, corpus.names))
    steps = nx.floyd_warshall_numpy(graph if model == "id" else graph.to_undirected())[np.ix_(nodes, nodes)]
    steps = np.maximum(steps, steps.T).ravel()
    expected = np.where(np.isinf(steps), np.nan, -np.log((steps + 1) / (2 * scorer.depth)))
    np.testing.assert_allclose(scorer.pairs(*(side.ravel() for side in np.indices((len(nodes),) * 2))), expected)


def test_information_content_by_hand_with_a_cycle_and_a_diamond():
    # Five labels. P and Q form a cycle under R, which C also reaches directly. S stands apart.
    frames = {
        "categories": edges("aC", "bC", "cP", "dR", "eS"),
        "category_parents": edges("CP", "PQ", "QP", "QR", "CR"),
    }
    run = cmf.train(cmf.Corpus.from_frames(**frames), "ic")
    expected = [-np.log(share / 5) for share in (2, 2, 3, 4, 5)]
    assert [run.relatedness("a", other) for other in "abcde"] == pytest.approx(expected)
    assert run.scorer.against(0).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("model", "reason"), [("ic", "no categories"), ("sgm", "no text")])
def test_a_model_that_cannot_be_fed_says_why(model, reason):
    with pytest.raises(cmf.CmfError, match=f"not applicable.*{reason}"):
        cmf.train(cmf.Corpus.from_frames(links=edges("ab")), model)


def test_skip_gram_puts_an_entitys_token_where_the_text_names_it():
    frames = {"links": edges(("Lion", "Plains Zebra")), "texts": edges(("Lion", "hunts the plains zebra"))}
    corpus = cmf.Corpus.from_frames(**frames)
    [[article]] = sentences(corpus, corpus.relations["words"], 0)
    read = [corpus.names[~token] if token < 0 else corpus.relations["words"].labels[token] for token in article]
    assert read == ["Lion", "hunts", "the", "Plains Zebra", "plains", "zebra"]
    assert [SkipGramRecipe().epochs_for(tokens) for tokens in (10**5, 5 * 10**6, 10**9)] == [50, 10, 5]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dimensions": 0}, "--dimensions 0"),
        ({"walks": 10**9}, "--walks"),
        ({"relations": "link"}, "It has links"),
        ({"model": "svd"}, "Choose from"),
        ({"colour": 1}, "--colour"),
    ],
)
def test_bad_settings_are_named(planted, settings, message):
    with pytest.raises(cmf.CmfError, match=message):
        cmf.train(planted, **settings)


def test_a_run_that_cannot_fit_is_refused_with_settings_that_would(monkeypatch):
    corpus = cmf.Corpus.from_frames(**planted_frames(4000))
    monkeypatch.setattr("cmf.models.estimate.memory_at_hand", lambda: 700e6)
    with pytest.raises(cmf.CmfError, match=r"needs about .* of memory.*would fit with --dimensions \d+") as refusal:
        cmf.train(corpus, dimensions=4000)
    assert cmf.train(
        corpus, dimensions=int(str(refusal.value).split("--dimensions ")[1].split(".")[0].split()[0]), epochs=1
    ).losses


def test_lsa_is_the_svd_of_tf_idf(planted):
    counts = planted.relations["words"].matrix.whole().toarray()
    counts = counts[:, (counts > 0).sum(axis=0) >= 2]
    u, s, _ = np.linalg.svd(plain.unit(np.log1p(counts) * np.log(121 / (counts > 0).sum(axis=0))))
    expected, found = plain.unit(u[:, :4] * s[:4]), cmf.train(planted, "lsa", dimensions=4, epochs=20).vectors
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)


def test_the_papers_words_get_about_its_share_of_the_cells():
    random = np.random.default_rng(0)
    texts = [(f"e{entity:04d}", " ".join(f"w{word}" for word in random.zipf(1.3, 60) % 3000)) for entity in range(300)]
    corpus = cmf.Corpus.from_frames(links=planted_frames(300)["links"], texts=pd.DataFrame(texts))
    run = cmf.train(corpus, "cmf-paper", dimensions=4, epochs=1)
    (note,) = (note for note in run.manifest["notes"] if "of the cells" in note)
    assert 12 <= int(re.search(r"(\d+)% of the cells", note)[1]) <= 20
    every_word = cmf.train(corpus, "cmf-paper", dimensions=4, epochs=1, min_word_entities=2)
    assert len(run.space("word").names) < len(every_word.space("word").names) / 2
