"""New entities without retraining, and a retrained space that stays comparable."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from support import GROUPS, cells, edges, planted_frames, write_tables

import cmf
from cmf.maps.stored import map_of
from cmf.progress import Progress
from cmf.workspace.mapping import draw_map


def test_entities_are_placed_from_whatever_they_have_and_old_vectors_stay(planted, command, tmp_path):
    old = cmf.train(planted, dimensions=8, name="old")
    additions = {
        "links": edges(("by links", "e0001"), ("e0005", "by links"), ("by a newcomer", "by text"), ("e0001", "e0002")),
        "categories": edges(("by label", "c1"), ("by label", "c5"), ("by nothing", "unheard")),
        "texts": edges(("by text", "Word1 word5 word9 quokka")),
    }
    command("extend", "old", write_tables(tmp_path / "more", additions), "--name", "new")
    assert all(text in command.output.err for text in ("Placed 4", "1 more have nothing"))
    new = cmf.load_run("new")
    for kind in old.spaces:
        np.testing.assert_array_equal(new.space(kind).vectors[: len(old.space(kind).vectors)], old.space(kind).vectors)
    for name in ("by links", "by label", "by text", "by a newcomer"):
        assert set(np.argsort(-old.vectors @ new.vector(name))[:5] % GROUPS) == {1}, name
    assert new.search("quokka").name[0] == "by text"
    assert "c5" in new.explain("by label", "e0001").name.tolist()
    more = {("by links", "e0001"), ("e0005", "by links"), ("by a newcomer", "by text"), ("e0001", "e0002")}
    assert cells(new.corpus).keys() == cells(planted).keys() | more
    assert set(cmf.check().status) == {"ok"}
    assert cmf.train("new", "sgm", dimensions=4, epochs=1).vector("by text").any()
    assert not new.is_current


def test_what_cannot_be_extended_says_why_and_stores_nothing(planted, workspace):
    run = cmf.train(planted, dimensions=4, name="r")
    for base, frames, message in [
        (run, {"links": planted_frames()["links"].head(3)}, "already"),
        (run, {"texts": edges(("new", "unheard of"))}, "none can be placed"),
        (cmf.train(planted, "wlm"), {"links": edges(("new", "e0002"))}, "no vectors"),
    ]:
        with pytest.raises(cmf.CmfError, match=message):
            cmf.extend(base, cmf.Corpus.from_frames(**frames), name="more")
    assert (workspace.names("run"), workspace.names("corpus")) == (["r"], ["planted"])


def test_papers_added_by_text_rank_those_they_cite_better_than_tf_idf(data):
    links = pd.read_csv(data / "graphs" / "cora" / "links.csv", dtype=str).set_axis(["source", "target"], axis=1)
    texts = pd.read_csv(data / "graphs" / "cora" / "texts.csv.xz", dtype=str).set_axis(["entity", "text"], axis=1)
    new = texts.sample(frac=0.1, random_state=0)
    old_links = links[~links.source.isin(new.entity) & ~links.target.isin(new.entity)]
    old = cmf.train(cmf.Corpus.from_frames(links=old_links, texts=texts.drop(new.index)))
    run = cmf.extend(old, cmf.Corpus.from_frames(texts=new), name="more")
    cited = links[links.source.isin(new.entity) & links.target.isin(old.names)]
    sources, targets = (pd.Index(run.names).get_indexer(cited[end]) for end in cited)
    documents = texts.set_index("entity").text.reindex(run.names).fillna("")
    tf_idf = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(documents).toarray()

    def reciprocal_rank(vectors):
        scores = vectors[sources] @ vectors[: len(old.names)].T
        return (1 / (scores >= scores[np.arange(len(targets)), targets, None]).sum(axis=1)).mean()

    assert reciprocal_rank(run.vectors) > reciprocal_rank(tf_idf)


@pytest.mark.parametrize("dimensions", [8, 6, 10])
def test_an_aligned_run_is_comparable_and_lists_what_moved(planted, command, dimensions):
    old, frames = cmf.train(planted, dimensions=8, name="old"), planted_frames()
    swapped = {name: frame.replace({"e0001": "e0002", "e0002": "e0001"}) for name, frame in frames.items()}
    corpus = cmf.Corpus.from_frames(name="changed", **swapped)
    printed = command(
        "train", "--corpus", "changed", "--name", "new", "--align", "old", "--dimensions", dimensions, "--seed", 1
    )
    new, plain = cmf.load_run("new"), cmf.train(corpus, dimensions=dimensions, seed=1)
    assert np.median((new.vectors[:, :8] * old.vectors).sum(axis=1)) > 0.9
    assert set(new.moved().name[:2]) == {"e0001", "e0002"} == {line.split()[0] for line in printed.splitlines()[1:3]}
    np.testing.assert_allclose(new.vectors @ new.vectors.T, plain.vectors @ plain.vectors.T, atol=1e-5)
    np.testing.assert_allclose(*(run.vectors @ run.transform(words="word1 word2") for run in (new, plain)), atol=1e-4)
    assert "--align old" in new.command()


def test_rows_that_the_import_numbered_are_new_and_are_numbered_on(tmp_path):
    rows = pd.DataFrame({"text": planted_frames()["texts"].iloc[:, 1], "category": ["a", "b", "c", "d"] * 30})
    rows[:100].to_csv(tmp_path / "old.csv", index=False)
    rows[100:].to_csv(tmp_path / "new.csv", index=False)
    old = cmf.train(cmf.import_corpus(tmp_path / "old.csv", name="old"), dimensions=4)
    new = cmf.extend(old, tmp_path / "new.csv", name="new")
    assert sorted(new.ids, key=int) == sorted(new.names, key=int) == [str(row) for row in range(1, 121)]
    assert {(str(row), label) for row, label in enumerate(rows.category, 1)} == cells(new.corpus, "categories").keys()


def test_a_new_label_places_its_entity_through_its_parent(planted):
    added = cmf.Corpus.from_frames(
        categories=edges(("new", "fresh")), category_parents=edges(("fresh", "c1"), ("c1", "top0"))
    )
    old = cmf.train(planted, dimensions=8)
    new = cmf.extend(old, added, name="more")
    assert set(np.argsort(-old.vectors @ new.vector("new"))[:5] % GROUPS) == {1}
    assert new.corpus.manifest["left_out"]["parents of old categories"] == 1


def test_vectors_with_no_weight_are_no_reason_and_added_ones_cannot_be_extended(planted):
    noise = pd.DataFrame(np.random.default_rng(0).standard_normal((120, 16)), planted.names)
    added, more = cmf.runs(noise, corpus=planted, name="noise"), cmf.Corpus.from_frames(links=edges(("new", "e0001")))
    run = cmf.train(planted, dimensions=8, join=added, align=added)
    assert run.manifest["vector_weights"] == {"joined run": 0}
    assert "joined run" not in run.explain("e0001", "e0005").name.tolist()
    assert cmf.extend(run, more, name="more").vector("new").any()
    with pytest.raises(cmf.CmfError, match="vectors alone"):
        cmf.extend(added, more, name="other")
    with pytest.raises(cmf.CmfError, match="from_frames"):
        cmf.extend(run, edges(("new", "e0001")), name="other")


def test_an_extension_says_what_it_guessed(planted, caplog):
    added = cmf.Corpus.from_frames(links=edges(("new", "E0001"), ("new", "e0002")), tags=edges(("new", "c1")))
    cmf.extend(cmf.train(planted, dimensions=4), added, name="more")
    assert "1 names are taken as old entities, such as 'E0001' as 'e0001'." in caplog.text
    assert "'tags' are taken as the corpus's 'categories'" in caplog.text


def test_old_points_keep_their_places_and_regions(planted, workspace):
    run = cmf.train(planted, dimensions=8, name="before")
    draw_map(workspace, Progress(), "before")
    added = cmf.Corpus.from_frames(links=edges(("newcomer", "e0000"), ("newcomer", "e0004")))
    larger = cmf.extend(run, added, name="after")
    old, new = (map_of(one).entities.set_index("row") for one in (run, larger))
    pd.testing.assert_frame_equal(new.loc[old.index], old)
    assert larger.regions().region.tolist() == [*run.regions().region, old.region[0]]


def test_links_from_new_entities_rename_no_region(tmp_path):
    random = np.random.default_rng(0)
    links = pd.DataFrame(random.integers(120, size=(400, 2)), columns=["source", "target"]).map("e{}".format)
    run = cmf.train(cmf.Corpus.from_frames("old", links=links), dimensions=8, name="old")
    more = links.sample(120, random_state=0).assign(source=[f"new{number % 20}" for number in range(120)])
    more.to_csv(tmp_path / "more.csv", index=False)
    larger = cmf.extend(run, tmp_path / "more.csv", name="larger")
    assert larger.regions()[: run.corpus.size].equals(run.regions())
