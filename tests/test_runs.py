"""A run remembers how it was made, places new rows, and treats a relation by its kind."""

import gc
import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from support import GROUPS, ROOT, change_recipe, edges, planted_frames, planted_ratings

import cmf
from cmf.corpus.draft import Dense, Draft, Edges, Text, TextBatch
from cmf.corpus.tokens import tokenize
from cmf.corpus.writing import store
from cmf.models import placement
from cmf.models.registry import MODELS
from cmf.progress import Progress
from cmf.storage.folders import new_folder
from cmf.workspace import caches


def corpus_with_names(workspace, name, graph, labels, text, vectors):
    """One relation of each kind, all telling the planted communities."""
    source = cmf.Corpus.from_frames(**planted_frames())
    links, categories, words = source.relations.values()
    texts = next(words.openings())
    random = np.random.default_rng(0)
    relations = {
        vectors: Dense(np.eye(6)[np.arange(120) % GROUPS] + random.normal(0, 0.2, (120, 6))),
        text: Text(lambda: [TextBatch(tokenize(texts), texts)]),
        labels: Edges(
            *categories.matrix.whole().nonzero(),
            categories.labels,
            parents=Edges(*categories.parents.whole().nonzero()),
        ),
        graph: Edges(*links.matrix.whole().nonzero()),
    }
    with workspace.scratch() as work:
        store(Draft("planted", source.names, relations), folder := new_folder(work), Progress())
        return workspace.corpus(workspace.add("corpus", name, folder))


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.reads])
def test_a_relations_name_changes_nothing(workspace, model):
    usual = corpus_with_names(workspace, "usual", "links", "categories", "words", "pictures")
    odd = corpus_with_names(workspace, "odd", "words", "word", "links", "categories")
    quick = {"dimensions": 8, "epochs": 2} if MODELS[model].has_vectors else {}
    runs = [cmf.train(corpus, model, threads=1, **quick) for corpus in (usual, odd)]
    np.testing.assert_array_equal(*(run.scorer.against(3) for run in runs))
    assert runs[0].explain("e0001", "e0005").value.tolist() == runs[1].explain("e0001", "e0005").value.tolist()
    if model == "cmf":
        assert runs[1].neighbors("e0001", kind="word").name[0].startswith("word")
        assert list(runs[1].spaces) == ["entity", "word (labels)", "word"]


def test_a_relation_of_vectors_is_learned_from_and_placed(workspace):
    run = cmf.train(corpus_with_names(workspace, "c", *"abcd"), relations="d", dimensions=4)
    assert {int(name[1:]) % GROUPS for name in run.neighbors("e0001").name} == {1}
    assert (run.vectors @ run.transform(d=np.eye(6)[2])).argmax() % GROUPS == 2


@pytest.mark.parametrize("model", ["cmf", "cmf-paper", "deepwalk"])
@pytest.mark.parametrize(
    "rows", [{"links": ["e0001", "E0005", "e0009"]}, {"categories": "c5"}, {"words": "Word1, word5 and word9"}]
)
def test_a_new_row_of_any_relation_lands_in_its_community(planted, model, rows):
    cmf.train(planted, model, dimensions=8, name="r", **({"epochs": 20} if model == "cmf-paper" else {}))
    run = cmf.load_run("r")
    assert set(np.argsort(-run.vectors @ run.transform(**rows))[:5] % GROUPS) == {1}


def test_a_row_that_cannot_be_placed_says_why(planted):
    run = cmf.train(planted, relations="links,words", dimensions=4)
    for rows, message in [
        ({"categories": "c1"}, "these relations: links, words"),
        ({"words": "unheard"}, "knows nothing"),
        ({"links": ["nobody"]}, "No entity named"),
        ({"links": {"e0001": -1}}, "weight"),
    ]:
        with pytest.raises(cmf.CmfError, match=message):
            run.transform(rows)


@pytest.mark.parametrize("name", ["wordnet", "wikispeedia"])
def test_an_entitys_own_rows_land_close_to_its_vector(real_runs, name):
    run, entities = real_runs[name], np.arange(0, 4000, 7)
    rows = {relation: placer.own_rows(entities) for relation, placer in run.placers.items()}
    placed = placement.transform(run.placers, rows)
    assert np.median((placed * run.vectors[entities]).sum(axis=1)) >= 0.9
    np.testing.assert_allclose(run.transform(run.rows(run.names[7])), placed[1], atol=1e-4)


def test_a_run_of_another_recipe_opens_and_is_not_reused(planted, workspace, monkeypatch):
    def compare():
        return cmf.compare(planted, planted_ratings(), models=["cmf"], dimensions=4).run.tolist()

    first, predicted = compare(), cmf.compare(planted, models=["cmf"], link_prediction=True, dimensions=4).mrr
    assert compare() == first
    assert cmf.load_run(first[0]).manifest["recipe"]["weighting"]["hub_damping"] == 0.5
    change_recipe(monkeypatch, weighting=replace(MODELS["cmf"].recipe.weighting, hub_damping=0))
    second = compare()
    assert set(first).isdisjoint(second)
    assert not np.allclose(cmf.load_run(first[-1]).vectors, cmf.load_run(second[-1]).vectors)
    assert cmf.compare(planted, models=["cmf"], link_prediction=True, dimensions=4).mrr.iloc[-1] != predicted.iloc[-1]


def test_a_run_of_format_1_places_rows_and_is_extended_without_being_rewritten(workspace):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", workspace.root)
    run = cmf.load_run("cmf")
    assert not run.is_current
    assert run.transform(run.rows("e0001")) @ run.vector("e0001") > 0.9
    larger = cmf.extend(run, cmf.Corpus.from_frames(texts=edges(("new", "word1 word5 word9"))), name="larger")
    assert int(larger.neighbors("new").name[0][1:]) % GROUPS == 1
    assert run.ids == run.names
    assert json.loads((run.folder / "manifest.json").read_bytes())["format"] == 1


def test_ids_and_text_are_kept_as_written():
    frames = {
        "links": edges(("Q1", "Q2"), ("Q2", "Q3")),
        "entities": pd.DataFrame({"id": ["Q1", "Q2"], "name": ["Lion", "Tiger"]}),
        "texts": edges(("Q1", "The lion (P. leo) weighs 190 kg. " * 20)),
    }
    run = cmf.train(cmf.Corpus.from_frames(**frames))
    found = run.neighbors("Q1").sort_values("id")[["query", "query_id", "name", "id"]]
    assert found.to_numpy().tolist() == [["Lion", "Q1", "Tiger", "Q2"], ["Lion", "Q1", "Q3", "Q3"]]
    assert next(run.corpus.relations["words"].openings())[0] == frames["texts"][1][0].strip()


def test_runs_with_no_name_leave_nothing_behind(workspace):
    def use(model):
        run = cmf.train(cmf.Corpus.from_frames(**planted_frames()), model)
        run.explain("e0001", "e0002"), run.index.search("e00"), cmf.score(run, planted_ratings())

    use("cmf")
    gc.collect()
    gc.disable()  # they must go when they are dropped, not when the collector next runs
    try:
        before = psutil.Process().num_fds()
        for model in ["cmf", "wlm", "sp", "ic"] * 2:
            use(model)
        assert (list((workspace.root / "scratch").iterdir()), psutil.Process().num_fds()) == ([], before)
    finally:
        gc.enable()
    assert not (workspace.root / "cache").exists()


def test_runs_stay_siblings_among_many_corpora(workspace):
    corpora = [cmf.Corpus.from_frames(name=f"c{number}", links=edges(("a", f"b{number}"))) for number in range(18)]
    for name in ("first", "second"):
        cmf.train(corpora[0], "sp", name=name)
    first = workspace.run("first")
    assert len(list(map(workspace.corpus, workspace.names("corpus")))) == 18
    assert workspace.runs_of(first.corpus) == [first, workspace.run("second")]


def test_the_cache_stays_within_its_limit_and_keeps_the_newest(planted, workspace, monkeypatch):
    cmf.train(planted, dimensions=4)
    limit = 1.5 * caches.size_of(workspace.root / "cache")
    monkeypatch.setenv("CMF_CACHE_GIB", str(limit / 2**30))
    for seed in range(1, 8):
        cmf.train(planted, dimensions=4, seed=seed)
    assert caches.size_of(workspace.root / "cache") <= limit
    assert "Walking" not in cmf.train(planted, dimensions=4, seed=7).manifest["stage_seconds"]
    assert "Walking" in cmf.train(planted, dimensions=4, seed=1).manifest["stage_seconds"]


def test_the_pool_keeps_to_the_cpu_limit(planted, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky reads a container's quota in the same place
    assert cmf.train(planted, "wlm").manifest["threads"] == 1
