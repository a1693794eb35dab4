"""`cmf` as a whole: against its plain twin, and on corpora whose answer is known."""

import numpy as np
import pandas as pd
import plain
import pytest
from scipy.sparse.csgraph import connected_components
from support import GROUPS, edges, planted_frames

import cmf
from cmf.models import products
from cmf.models.cmf import structure
from cmf.models.cmf.parts import parts_of
from cmf.models.fitting import Fitting
from cmf.models.registry import MODELS, resolve
from cmf.storage.cache import Cache
from cmf.storage.pool import InMemory


@pytest.mark.parametrize("most_exact", [products.MOST_EXACT_BYTES, 0], ids=["exact", "rounded to bytes"])
@pytest.mark.parametrize(("epochs", "passes"), [(None, 3), (60, None)], ids=["by default", "converged"])
def test_all_six_steps_match_plain_numpy(monkeypatch, most_exact, epochs, passes):
    monkeypatch.setattr(products, "MOST_EXACT_BYTES", most_exact)
    frames = planted_frames()
    texts = frames["texts"].set_axis(["entity", "text"], axis=1)
    texts.loc[::3, "text"] += " " + texts.entity.iloc[::-3].to_numpy()  # so that names count
    texts.loc[::5, "text"] += "".join(f" filler{number}" for number in range(150))  # so that some need less help
    boxes = [(f"e{a:04d}", f"e{b:04d}") for a in range(120) for b in range(120) if a != b and a // 12 == b // 12]
    frames["links"] = pd.concat([frames["links"], pd.DataFrame(boxes, columns=["source", "target"])])
    corpus = cmf.Corpus.from_frames(name="c", **frames | {"texts": texts})
    other = cmf.train(corpus, "lsa", dimensions=6)
    links, labels, words = (corpus.relations[name] for name in ("links", "categories", "words"))
    forward = links.matrix.whole()
    graph = forward + forward.T.tocsr()
    dense = [matrix.whole().toarray() for matrix in (labels.matrix, labels.parents, words.matrix, words.name_words)]
    paths = plain.walks(graph.indptr, graph.indices, count=20, length=10, seed=0)
    given = other.vectors, [1, 0.4, 0.8], corpus.popularity
    expected = np.vstack(plain.cmf(forward.toarray(), paths, *dense, *given, 16, passes))

    weights = {"links": 1, "categories": 0.4, "words": 0.8}
    run = cmf.train(corpus, dimensions=16, epochs=epochs, join=other, weight=weights, no_mentions=True)
    found = np.vstack([run.space(kind).vectors for kind in ("entity", "category", "word")])
    errors = found @ found.T - expected @ expected.T  # The axes' signs are free.
    assert np.sqrt(np.mean(errors**2)) < 0.01  # Rounding adds 1% of noise to a row.
    assert not most_exact or np.abs(errors).max() < 2e-3


def beside_a_large_graph(*pairs):
    return cmf.Corpus.from_frames(
        links=pd.concat([planted_frames(1500)["links"].set_axis([0, 1], axis=1), edges(*pairs)])
    )


STAR = [("hub", f"leaf{leaf}") for leaf in range(50)]


@pytest.mark.parametrize("attached", [[], [("hub", "e0001")]])
def test_entities_with_identical_relations_score_1(attached):
    for corpus in (cmf.Corpus.from_frames(links=edges(*STAR)), beside_a_large_graph(*STAR, *attached)):
        run = cmf.train(corpus)
        leaves = np.stack([run.vector(leaf) for _, leaf in STAR])
        assert (leaves @ leaves.T).min() > 0.999


def test_the_same_labels_or_words_make_twins_too():
    frames = {"tags": edges("ax", "ay", "bx", "by", "cx", "cz", "dz"), "texts": edges(*((e, "one two") for e in "abc"))}
    run = cmf.train(cmf.Corpus.from_frames(**frames))
    assert run.relatedness("a", "b") == pytest.approx(1)
    assert run.relatedness("a", "c") != pytest.approx(1)


def test_entities_with_no_evidence_in_common_score_about_0():
    run = cmf.train(beside_a_large_graph(*((f"a{pair}", f"b{pair}") for pair in range(20))))
    firsts = np.stack([run.vector(f"a{pair}") for pair in range(20)])
    across = np.abs([*(firsts @ firsts.T)[np.triu_indices(20, 1)], *(firsts @ run.vector("e0001"))])
    assert across.mean() < 0.07  # two random directions in 200 dimensions: 0.056
    assert across.max() < 0.3
    assert min(run.relatedness(f"a{pair}", f"b{pair}") for pair in range(20)) > 0.5


def test_the_islands_of_a_small_corpus_are_at_right_angles():
    run = cmf.train(cmf.Corpus.from_frames(links=edges("ab", "bc", "cd", "xy", "pq", "qr")))
    assert [run.relatedness(*pair) for pair in ("ax", "bp", "yq")] == pytest.approx([0] * 3, abs=1e-3)


def test_islands_and_twins_match_their_definitions(pool, workspace):
    random = np.random.default_rng(0)
    links, tags = (pd.DataFrame(random.integers(size, size=(500, 2))) for size in (1500, (1500, 900)))
    corpus = cmf.Corpus.from_frames(links=links, categories=tags)
    cache = Cache(workspace.cache_of(corpus), pool.scratch)
    fitting = Fitting(corpus, resolve(corpus), MODELS["cmf"].recipe, pool.scratch, cache, pool)
    graph, labels = (relation.matrix.whole().toarray() for relation in corpus.relations.values())
    _, expected = connected_components(graph + labels @ labels.T, directed=False)
    assert pd.factorize(structure.islands_of(fitting, parts_of(fitting)))[0].tolist() == expected.tolist()

    before = plain.unit(random.standard_normal((corpus.size, 4), np.float32))
    structure.merge_twins(fitting, merged := InMemory(before.copy()))
    rows = np.hstack([graph + graph.T > 0, labels])
    family = np.unique(rows, axis=0, return_inverse=True)[1]
    assert family.max() < corpus.size - 20
    np.testing.assert_allclose(merged.values, plain.unit((family == family[:, None]) @ before), atol=1e-5)


@pytest.mark.parametrize("weight", [1e-40, 1e-42, 1e-60, 1e17])
@pytest.mark.parametrize("model", ["cmf", "cmf-paper"])
def test_a_weight_of_any_size_trains(model, weight):
    frames = planted_frames()
    for name, own in {"links": "e0001", "categories": "c1"}.items():
        frames[name] = frames[name].assign(weight=1.0)
        frames[name].loc[len(frames[name])] = [f"odd {name}", own, weight]
    run = cmf.train(cmf.Corpus.from_frames(**frames), model, dimensions=8, epochs=6)
    np.testing.assert_allclose(np.linalg.norm(run.vectors, axis=1), 1, atol=1e-4)
    if model == "cmf":
        for odd in ("odd links", "odd categories"):
            assert {int(name[1:]) % GROUPS for name in run.neighbors(odd, count=4).name if name[0] == "e"} == {1}


def test_an_entity_moves_towards_the_texts_that_use_its_name():
    """Nothing links Violin to the first community, but only that community's texts speak of it."""
    frames = planted_frames(400)
    texts = frames["texts"].set_axis(["entity", "text"], axis=1)
    texts.loc[::GROUPS, "text"] += " violin"
    speakers = texts.entity[::GROUPS]
    texts = pd.concat([texts, pd.DataFrame({"entity": ["Violin", "Oboe"], "text": texts.text[1]})])
    links = pd.concat([frames["links"].set_axis([0, 1], axis=1), edges(("Violin", "e0001"), ("Oboe", "e0001"))])
    run = cmf.train(cmf.Corpus.from_frames(links=links, texts=texts), dimensions=16, no_mentions=True)
    violin, oboe = (np.mean([run.relatedness(name, other) for other in speakers]) for name in ("Violin", "Oboe"))
    assert violin > oboe + 0.05


def test_names_that_mislead_leave_an_entity_in_its_community():
    """Each entity is called by a word that another community uses, as a film may be called Heat."""
    frames, random = planted_frames(400), np.random.default_rng(0)
    numbers = np.arange(400)
    words = random.integers(20, size=400) * GROUPS + (numbers + random.integers(1, GROUPS, 400)) % GROUPS

    def cohesion(names):
        renaming = {f"e{number:04d}": name for number, name in enumerate(names)}
        corpus = cmf.Corpus.from_frames(**{name: frames[name].replace(renaming) for name in ("links", "texts")})
        vectors = cmf.train(corpus, dimensions=16, no_mentions=True).vectors[pd.Index(corpus.ids).get_indexer(names)]
        return (vectors @ vectors.T)[numbers[:, None] % GROUPS == numbers % GROUPS].mean()

    misleading = cohesion([f"Word{word} (no{number})" for number, word in enumerate(words)])
    assert misleading > 0.9 * cohesion([f"No{number}" for number in numbers])
