"""Suggestions, on corpora whose missing cells are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import GROUPS, edges, planted_frames, read_csv

import cmf
from cmf.suggesting import evidence, reasons, weighted
from cmf.suggesting.blanks import FromOtherFields
from cmf.suggesting.cells import asked_of


def purchases(users=200, items=120, is_random=False):
    """User u{i} buys mostly the items of community i % 4."""
    random = np.random.default_rng(0)
    buyers = np.repeat(np.arange(users), 10)
    own = random.integers(items // GROUPS, size=len(buyers)) * GROUPS + buyers % GROUPS
    bought = random.integers(items, size=len(buyers)) if is_random else own
    return pd.DataFrame({"user": [f"u{n}" for n in buyers], "item": [f"i{n}" for n in bought]}).drop_duplicates()


def test_a_user_is_offered_what_their_community_buys_and_nothing_that_they_have(command):
    bought = purchases()
    run = cmf.train(cmf.Corpus.from_frames(bought=bought), dimensions=8, name="r")
    found = run.suggest("user", all=True, reverse=True, count=5)
    assert len(found) == 200 * 5
    assert (found["query"].str[1:].astype(int) % GROUPS == found.name.str[1:].astype(int) % GROUPS).all()
    assert found.merge(bought, left_on=["query", "name"], right_on=["user", "item"]).empty
    own = set(bought.item[bought.user == "u1"])
    for reason in found.reason[found["query"] == "u1"]:
        assert set(reason.removeprefix("because it has ").split("; ")) <= own
    printed = read_csv(command("suggest", "r", "user", "u1", "--reverse", "--count", 5, "--format", "csv"))
    assert printed.name.tolist() == found.name[found["query"] == "u1"].tolist()
    basket = run.suggest("user", reverse=True, having=["i2", "i6", "i10"])
    assert {int(name[1:]) % GROUPS for name in basket.name} == {2}
    assert not {"i2", "i6", "i10"} & set(basket.name)
    assert "--having" in command("suggest", "r", "user", "nobody", "--reverse", fails=True)


def test_missing_labels_are_found_and_a_wrong_one_is_doubted():
    frames = planted_frames()
    names = frames["texts"].iloc[:, 0]
    labels = pd.DataFrame({"entity": names, "category": [f"c{int(name[1:]) % GROUPS}" for name in names]})
    labels.loc[8, "category"] = "c1"
    corpus = cmf.Corpus.from_frames(links=frames["links"], texts=frames["texts"], categories=labels[4:])
    run = cmf.train(corpus, dimensions=8)
    assert run.suggest("categories", *names[:4], count=1).name.tolist() == ["c0", "c1", "c2", "c3"]
    doubted = run.suggest("categories", doubt=True).iloc[0]
    assert (doubted["query"], doubted["name"], doubted.reason) == ("e0008", "c1", "the rest points to c0")


def test_an_entity_without_labels_gets_the_ridge_regression_on_its_other_fields():
    frames = planted_frames(120)
    frames["categories"] = frames["categories"].query("entity > 'e0009'")
    run = cmf.train(cmf.Corpus.from_frames(**frames), dimensions=8)
    asked, every = asked_of(run.corpus, "categories"), np.arange(120)
    others = [placer for name, placer in run.placers.items() if name != "categories"]
    features = np.hstack([placer.means(placer.own_rows(every)) for placer in others])
    known = features[asked.lengths > 0]
    ridge = (0.1 * np.square(known).sum(axis=0).mean() + 1e-3) * np.eye(features.shape[1])
    weights = np.linalg.solve(known.T @ known + ridge, features.T @ asked.matrix.toarray())
    expected = features @ weights * (asked.lengths == 0)[:, None]
    assert expected.any()
    assert np.allclose(FromOtherFields(run, asked).evidence(every), expected, atol=1e-4)


def random_triples():
    random = np.random.default_rng(0)
    ends = {side: [f"n{n}" for n in random.integers(400, size=4000)] for side in ("head", "tail")}
    return pd.DataFrame(ends).assign(relation=random.choice(["likes", "knows"], 4000))[["head", "relation", "tail"]]


@pytest.mark.parametrize(
    ("frames", "relation"),
    [({"bought": purchases(600, 400, is_random=True)}, "user"), ({"triples": random_triples()}, "links")],
    ids=["purchases", "triples"],
)
def test_held_out_cells_leave_no_trace_so_random_ones_score_chance(command, frames, relation):
    cmf.Corpus.from_frames(name="c", **frames)
    table = read_csv(command("compare", "--corpus", "c", "--hold-out", relation, "--dimensions", 16, "--format", "csv"))
    assert len(table) == 4
    assert table.hits_at_10.max() < 3 * 10 / 400


def test_what_cannot_be_suggested_says_why(planted):
    with pytest.raises(cmf.CmfError, match="default model"):
        cmf.train(planted, "lsa", dimensions=4).suggest("links", "e0001")
    with pytest.raises(cmf.CmfError, match="nothing to suggest"):
        cmf.train(cmf.Corpus.from_frames(texts=edges(("a", "one two"), ("b", "one two")))).suggest("links", "a")


def test_a_crowd_gets_the_shortlist_of_the_leading_evidence(monkeypatch):
    monkeypatch.setattr("cmf.suggesting.cells.CROWD", 0)
    bought = purchases()
    found = cmf.train(cmf.Corpus.from_frames(bought=bought), dimensions=8).suggest(
        "user", all=True, reverse=True, count=5
    )
    assert (found["query"].str[1:].astype(int) % GROUPS == found.name.str[1:].astype(int) % GROUPS).mean() > 0.99
    assert found.merge(bought, left_on=["query", "name"], right_on=["user", "item"]).empty


def test_weighted_factors_solve_their_equations_as_plain_numpy_does():
    random = np.random.default_rng(0)
    fixed, cells = random.normal(size=(50, 6)).astype(np.float32), random.random((20, 50)) < 0.2
    cells[3] = False
    confidences = 1 + weighted.CONFIDENCE * cells
    expected = [
        np.linalg.solve(fixed.T * own @ fixed + weighted.PENALTY * np.eye(6), fixed.T @ (own * row))
        for own, row in zip(confidences, cells, strict=True)
    ]
    found = weighted.FixedFactors(fixed).solved(sparse.csr_array(cells.astype(np.float32)), steps=6)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_own_answers_that_a_reason_names_match_plain_numpy():
    random = np.random.default_rng(0)
    table = random.normal(size=(90, 5)).astype(np.float32)
    owned = [random.permutation(90)[:count] for count in (0, 1, 2, 7, 8, 9, 40, 3)]
    suggested = [random.permutation(90)[:count] for count in (2, 3, 3, 0, 3, 1, 3, 2)]
    expected = [
        [*own[np.argsort(-table[own] @ table[answer])], -1, -1, -1][:3]
        for own, answers in zip(owned, suggested, strict=True)
        for answer in answers
    ]
    flat = [part for lists in (owned, suggested) for part in (np.concatenate(lists), np.cumsum([0, *map(len, lists)]))]
    assert reasons.closest_own(table, *flat).tolist() == expected


@pytest.mark.parametrize(("width", "count"), [(3, 5), (40, 5), (1003, 5), (1000, 1)])
def test_the_greatest_cells_match_plain_numpy(width, count):
    scores = np.random.default_rng(0).normal(size=(30, width))
    scores[0, -1] = 9
    assert np.array_equal(np.sort(evidence.greatest(scores, count)), np.sort(np.argsort(-scores)[:, :count]))


def random_typed_links(size=120):
    """Nothing foretells these links, so any model that finds them has seen them."""
    random = np.random.default_rng(0)
    names = [f"Zork{''.join('bcdfghklmn'[int(digit)] for digit in f'{number:03}')}a" for number in range(size)]
    pairs = sorted({tuple(sorted(random.choice(names, 2, replace=False))) for _ in range(400)})
    links = pd.DataFrame(pairs, columns=["source", "target"])
    return links.assign(relation=random.choice(["friend", "rival"], len(links)))


@pytest.mark.parametrize("has_own_split", [False, True])
def test_a_typed_link_without_a_direction_is_held_out_both_ways(tmp_path, has_own_split):
    links = random_typed_links()
    links.to_csv(tmp_path / "all.csv", index=False)
    links[::5].to_csv(tmp_path / "held.csv", index=False)
    corpus = cmf.import_corpus(tmp_path / "all.csv", undirected=True, name="c")
    table = cmf.compare(corpus, hold_out="links", test=tmp_path / "held.csv" if has_own_split else None)
    assert table.mrr.max() < 0.12  # Among 120 answers, chance gives 0.045.
    assert "nDCG@20" in cmf.to_latex(table)


def test_a_held_out_typed_link_loses_its_traces_in_the_texts():
    links = random_typed_links()
    texts = ("It goes with " + links.groupby("source").target.agg(" and ".join)).reset_index(name="text")
    table = cmf.compare(cmf.Corpus.from_frames("told", links=links, texts=texts), hold_out="links")
    assert table.mrr.max() < 0.12


def test_a_split_without_headings_is_read_as_its_corpus_was(tmp_path, caplog):
    bought = pd.DataFrame(np.random.default_rng(0).integers(1, 61, (1500, 2))).drop_duplicates()
    for name, part in {"known.tsv": bought[:900], "held.tsv": bought[900:]}.items():
        part.to_csv(tmp_path / name, sep="\t", header=False, index=False)
    corpus = cmf.import_corpus(tmp_path / "known.tsv", roles={"1": "feature", "2": "entity"}, name="c")
    cmf.compare(corpus, hold_out="features", test=tmp_path / "held.tsv")
    assert "entities from column 2, and their features from column 1" in caplog.text
