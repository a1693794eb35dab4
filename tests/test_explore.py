import json
import zipfile
from itertools import pairwise

import numpy as np
import pandas as pd
import plain
import pytest
from gensim.models import KeyedVectors
from support import AWKWARD, GROUPS, ROOT, edges, read_csv

import cmf
from cmf.maps import layout, projection
from cmf.maps.settings import MapSettings
from cmf.progress import Progress
from cmf.run.export import save_vectors
from cmf.storage.spreadsheet import for_spreadsheet
from cmf.workspace import notebook
from cmf.workspace.mapping import draw_map

CLASHING = ["a b", "a_b", "a\u00a0b", "a_b~2", 'say "hi", then', "two\nlines", "'=1+1", "数学", *AWKWARD]


@pytest.fixture
def fruit():
    names = ["Apple", "Apple Inc.", "Pineapple", "Blade Runner", "Zürich", *AWKWARD]
    frames = {
        "links": edges(*((name, "Apple Inc.") for name in names), ("Zürich", "Apple")),
        "categories": edges(("Apple", "Apples"), ("Pineapple", "Apples")),
        "texts": edges(("Apple", "an apple is sweet"), ("Pineapple", "no apple, yet sweet")),
        "aliases": edges(("Zürich", "Turicum")),
    }
    return cmf.train(cmf.Corpus.from_frames(**frames))


def test_search_finds_every_kind_whole_names_first(fruit):
    found = [(hit.name, hit.kind) for hit in fruit.index.search("APPLE")]
    assert found == [
        ("Apple", "entity"),
        ("apple", "word"),
        ("Apples", "category"),  # a plural is a whole name too
        ("Apple Inc.", "entity"),
        ("Pineapple", "entity"),
    ]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("blade runer", "Blade Runner"),
        ("zurich", "Zürich"),
        ("turic", "Zürich"),
        ("app", "Apple Inc."),
        *zip(AWKWARD, AWKWARD, strict=True),
    ],
)
def test_search_forgives(fruit, query, name):
    assert fruit.index.search(query)[0].name == name


def test_an_unknown_name_gets_an_offer(fruit):
    with pytest.raises(cmf.CmfError, match="Did you mean 'Blade Runner'"):
        fruit.neighbors("blade runer")


def test_neighbours_match_gensims_and_free_text_finds_its_community(planted):
    run = cmf.train(planted, dimensions=8, overlap=0)
    theirs = run.to_gensim().most_similar("e0003")
    assert run.neighbors("e0003").name.tolist() == [name for name, _ in theirs]
    assert run.neighbors("e0003").score.tolist() == pytest.approx([score for _, score in theirs], abs=1e-5)
    assert {int(name[1:]) % GROUPS for name in run.search("Word1, word5 and word9").name} == {1}


def test_no_stop_word_is_among_an_entitys_nearest_words():
    run = cmf.train(cmf.import_corpus(ROOT / "examples" / "books.csv", name="books"))
    nearest = set(run.neighbors("Treasure Island", kind="word", count=5).name)
    assert "ship" in nearest
    assert not nearest & {"on", "an", "a", "the", "with"}


@pytest.fixture
def clashing():
    return cmf.train(cmf.Corpus.from_frames(links=edges(*pairwise(CLASHING))), name="odd")


def read_back(path):
    if path.suffix in (".txt", ".bin"):
        loaded = KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")
        return loaded.index_to_key, loaded.vectors
    if path.suffix == ".parquet":
        return (frame := pd.read_parquet(path)).name.tolist(), np.stack(frame.vector)
    if path.suffix == ".csv":
        return (frame := read_csv(path.read_text("utf-8-sig"))).name.tolist(), frame.iloc[:, 2:].to_numpy()
    with zipfile.ZipFile(path) as archive:
        archive.extractall(path.parent)
    (path.parent / "names.json").rename(f"{path}.names.json")
    lines = (path.parent / "metadata.tsv").read_text("utf-8").split("\n")[1:-1]
    return [line.split("\t")[0] for line in lines], np.loadtxt(path.parent / "vectors.tsv")


@pytest.mark.parametrize("suffix", [".txt", ".bin", ".parquet", ".csv", ".zip"])
def test_exports_load_with_no_collision_and_map_back(clashing, tmp_path, command, suffix):
    command("export", "odd", path := tmp_path / f"vectors{suffix}")
    keys, vectors = read_back(path)
    mapping = {} if suffix == ".parquet" else json.loads(path.with_name(f"{path.name}.names.json").read_bytes())
    assert [mapping.get(key, key) for key in keys] == clashing.names
    assert len(set(keys)) == len(CLASHING)
    np.testing.assert_allclose(vectors, clashing.vectors, atol=1e-6)
    assert "already exists" in command("export", "odd", path, fails=True)


def test_all_kinds_export_under_distinct_keys(fruit, tmp_path):
    keys, _ = read_back(save_vectors(fruit, tmp_path / "all.txt", ["all"])[0])
    assert {"Apple", "word:apple", "category:Apples"} <= set(keys)


def test_csv_opens_in_a_spreadsheet_and_runs_nothing():
    table = pd.DataFrame({"=name": ["=1+1", "-2+3", "@x", "数学", " +1"], "score": [-0.5, 1, 2, 3, 4]})
    assert for_spreadsheet(table).decode() == "\ufeff'=name,score\n'=1+1,-0.5\n'-2+3,1\n'@x,2\n数学,3\n' +1,4\n"


def test_the_report_keeps_text_as_text(workspace):
    notebook.pin(workspace, "<b>x</b>", "run", pd.DataFrame({"name": ["<script>boom()</script>"]}))
    notebook.annotate(workspace, workspace.names("pin")[0], "<i>note</i>")
    report = notebook.report(notebook.pins(workspace)[0])
    assert all(text in report for text in ("&lt;b&gt;x", "&lt;script&gt;boom", "&lt;i&gt;note"))
    assert "<script" not in report


@pytest.mark.parametrize(
    "vectors", [np.ones((1, 4)), np.eye(2), np.eye(3), np.ones((50, 4)), np.ones((5, 1)), np.zeros((40, 3))]
)
def test_odd_points_still_get_places(vectors):
    places = projection.project(vectors.astype(np.float32), MapSettings(), Progress())
    assert places.shape == (len(vectors), 2)
    assert np.isfinite(places).all()


def test_umap_gets_each_point_as_its_own_first_neighbour_even_among_twins():
    vectors = plain.unit(np.random.default_rng(0).standard_normal((40, 4)).astype(np.float32))
    vectors[10:20] = vectors[0]
    rows, distances = projection.exact_neighbours(vectors, 5)
    assert rows[:, 0].tolist() == list(range(40))
    assert all(len(set(row)) == 5 for row in rows.tolist())
    np.testing.assert_allclose(distances, np.sort(1 - vectors @ vectors.T)[:, :5], atol=1e-5)


def test_the_map_is_umaps_with_the_users_settings(planted, command, monkeypatch):
    import umap

    run, given = cmf.train(planted, dimensions=8, name="r"), []
    fit = umap.UMAP.fit_transform

    def spy(self, vectors):
        given.append((self.n_neighbors, self.min_dist, self.random_state, fit(self, vectors)))
        return given[-1][-1]

    monkeypatch.setattr(umap.UMAP, "fit_transform", spy)
    for seed in (3, 3, 4):
        command("map", "r", "--neighbors", 7, "--min-distance", 0.5, "--seed", seed)
    assert given[0][:3] == (7, 0.5, 3)
    assert np.array_equal(given[0][-1], given[1][-1])
    assert not np.array_equal(given[0][-1], given[2][-1])
    np.testing.assert_array_equal(run.map.entities[["x", "y"]], given[2][-1])
    assert "--neighbors 1" in command("map", "r", "--neighbors", 1, fails=True)


def test_a_map_keeps_communities_together_and_leaves_out_zero_vectors(planted, workspace, monkeypatch):
    monkeypatch.setattr(layout, "MOST_ENTITIES", 80)
    cmf.train(planted, dimensions=4, name="r")
    atlas = workspace.run(draw_map(workspace, Progress(), "r")).map
    places, rows = atlas.entities[["x", "y"]].to_numpy(), atlas.entities.row.to_numpy()
    distances = np.linalg.norm(places - places[:, None], axis=2) + 1e9 * np.eye(120)
    assert (rows[distances.argmin(axis=1)] % GROUPS == rows % GROUPS).mean() > 0.95
    right_half = np.array([[0, -99], [99, -99], [99, 99], [0, 99]])
    assert atlas.inside(right_half).tolist() == (atlas.points.x >= 0).tolist()

    cmf.train(cmf.Corpus.from_frames(links=edges("ab"), aliases=edges("zy")), name="two")
    assert sorted(workspace.run(draw_map(workspace, Progress(), "two")).map.names([0, 1])) == ["a", "b"]
