"""What the default model learns of each field, and the exact overlap."""

import numpy as np
import pandas as pd
import plain
import pytest
from support import cells, edges, planted_frames

import cmf
from cmf.models.cmf import evidence
from cmf.query import overlapping
from cmf.query.nearby import nearby
from cmf.query.reasons import explain


def test_a_field_of_noise_gets_little_weight():
    frames = planted_frames(1200)
    names = frames["texts"].iloc[:, 0]
    noise = pd.DataFrame({"entity": names, "noise": [f"n{n}" for n in np.random.default_rng(5).integers(9, size=1200)]})
    weights = cmf.train(cmf.Corpus.from_frames(**frames, noise=noise), dimensions=16).fields().set_index("field").weight
    assert weights["noise"] < min(0.1, weights.drop("noise").min() / 4)


def test_a_shuffled_column_of_lists_gets_little_weight_though_it_is_consistent():
    frames = planted_frames(1200)
    names, texts = (column for _, column in frames["texts"].items())
    lists = texts.str.translate(str.maketrans("0123456789", "abcdefghij")).str.split()
    keywords = pd.DataFrame({"entity": names, "keywords": np.random.default_rng(5).permutation(lists)})
    run = cmf.train(cmf.Corpus.from_frames(**frames, keywords=keywords.explode("keywords")), dimensions=16)
    assert run.fields().set_index("field").weight["keywords"] < 0.05


def test_a_text_that_agrees_with_no_other_field_still_counts():
    frames = planted_frames(1200)
    texts = frames["texts"].set_axis(["entity", "text"], axis=1)
    texts["text"] = np.random.default_rng(5).permutation(texts.text)
    run = cmf.train(cmf.Corpus.from_frames(**frames | {"texts": texts}), dimensions=16)
    assert run.fields().set_index("field").weight["words"] > 0.1


def test_coarse_columns_that_repeat_each_other_do_not_outweigh_a_fine_one():
    texts = planted_frames(1200)["texts"]
    percent = np.random.default_rng(5).integers(20, size=1200)
    grades = {
        name: pd.DataFrame({"entity": texts.iloc[:, 0], name: [f"{name}{n}" for n in percent // step]})
        for name, step in {"score": 1, "band": 2, "verdict": 4}.items()
    }
    weights = cmf.train(cmf.Corpus.from_frames(texts=texts, **grades), dimensions=16).fields().set_index("field").weight
    assert weights["words"] == 1 > 2 * weights[list(grades)].max()


def test_copies_of_a_column_share_its_weight():
    texts, towns = planted_frames(1200)["texts"], np.random.default_rng(5).integers(20, size=1200)
    copies = {name: pd.DataFrame({"entity": texts.iloc[:, 0], name: [f"{name}{n}" for n in towns]}) for name in "abcd"}
    alone, together = (
        cmf.train(cmf.Corpus.from_frames(texts=texts, **fields), dimensions=16).overlap.weights
        for fields in ({"a": copies["a"]}, copies)
    )
    assert together.sum() - together.max() == pytest.approx(alone.sum() - alone.max(), rel=0.3)


def test_a_graph_that_lists_each_pair_once_is_the_graph_that_lists_both_ways():
    pairs = np.sort(planted_frames()["links"].to_numpy(str), axis=1)
    once = pd.DataFrame(pairs[pairs[:, 0] != pairs[:, 1]]).drop_duplicates()
    both = pd.concat([once, once.set_axis([1, 0], axis=1)])
    first, second = (cmf.train(cmf.Corpus.from_frames(links=links), dimensions=8) for links in (once, both))
    assert "both ways" in first.fields().meaning[0]
    for pair in once.head(10).to_numpy():
        assert first.relatedness(*pair) == pytest.approx(second.relatedness(*pair), abs=1e-3)


@pytest.fixture
def tagged():
    random = np.random.default_rng(0)

    def drawn(name, entities):
        pairs = {"entity": random.integers(entities, size=600), name: random.integers(40, size=600)}
        return pd.DataFrame(pairs).drop_duplicates().astype(str).add([" thing", f" {name}"])

    corpus = cmf.Corpus.from_frames(tags=drawn("tags", 100), moods=drawn("moods", 70))
    return cmf.train(corpus, dimensions=8, weight={"tags": 1, "moods": 0.25, "name": 0})


def whole_scores(run):
    fields = [run.corpus.relations[name].matrix.whole().toarray() for name in ("tags", "moods")]
    weights = [1, 0.25**0.5]
    return (run.vectors @ run.vectors.T + 4 * plain.tempered(plain.overlap(fields, weights), fields, weights)) / 5


@pytest.mark.parametrize(
    ("in_full", "compared"), [(1000, 1000), (0, 1000), (0, 0)], ids=["in full", "among candidates", "nearby"]
)
def test_neighbours_by_the_whole_score_match_plain_numpy(tagged, monkeypatch, in_full, compared):
    monkeypatch.setattr(overlapping, "MOST_COMPARED_IN_FULL", compared)
    monkeypatch.setattr(overlapping, "MOST_SCORED_IN_FULL", in_full)
    expected = whole_scores(tagged)
    assert tagged.relatedness(*tagged.names[:2]) == pytest.approx(expected[0, 1], abs=1e-5)
    np.fill_diagonal(expected, -1)
    best = -np.sort(-expected)[:, :5]
    np.testing.assert_allclose(tagged.neighbors(tagged.names[3], count=5).score, best[3], atol=1e-5)
    np.testing.assert_allclose(tagged.neighbors(all=True, count=5).score, best.ravel(), atol=1e-5)


@pytest.mark.parametrize("landmarks", [100, 40])
def test_entities_without_links_move_towards_their_like_as_in_plain_numpy(tagged, monkeypatch, landmarks):
    def vectors():
        return cmf.train(tagged.corpus, dimensions=8, weight={"tags": 1, "moods": 0.25, "name": 0}).vectors

    monkeypatch.setattr(evidence, "SAMPLE", landmarks)
    after = vectors()
    monkeypatch.setattr("cmf.models.cmf.drawn_to_their_like", lambda fitting, parts, exact, entities: entities)
    fields = [tagged.corpus.relations[name].matrix.whole().toarray() for name in ("tags", "moods")]
    expected = plain.drawn_to_their_like(vectors(), fields, [1, 0.5], evidence.sample_of(100, landmarks))
    np.testing.assert_allclose(after, expected, atol=1e-4)


@pytest.mark.parametrize(
    "names",
    [
        ["copper kettle", "copper pan", "steel kettle", "garden hose", "garden rake", "coppersmiths hammers"],
        ["红色 金鱼", "黑色 金鱼", "红色 汽车", "白色 房子", "绿色 房子", "鲨鱼"],
    ],
)
def test_a_name_that_shares_no_word_is_placed_by_its_spelling(names):
    run = cmf.train(cmf.Corpus.from_frames(things=pd.DataFrame({"id": range(6), "name": names})))
    assert set(run.neighbors(names[-1], count=2).name) == set(names[:2])


def test_a_shared_author_counts_for_more_than_a_common_word_of_a_title():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghiklmnoprstu"), 6)) for _ in range(300)]
    authors = random.integers(200, size=1000)
    titles = [f"{words[author]} {' '.join(random.choice(words, 3))}" for author in authors]
    titles[::2] = [" ".join(random.choice(words, 4)) for _ in titles[::2]]  # Only some titles are of a series.
    books = pd.DataFrame({"id": range(1000), "title": titles, "author": [f"Writer {words[n]}" for n in authors]})
    nearest = cmf.train(cmf.Corpus.from_frames(books=books)).neighbors(all=True, count=1)
    assert (authors[nearest.id.astype(int)] == authors[nearest.query_id.astype(int)]).mean() > 0.9


def test_most_of_the_nearest_vectors_lie_round_the_same_centres():
    random = np.random.default_rng(0)
    vectors = plain.unit(
        random.normal(size=(200, 16))[random.integers(200, size=15_000)] + random.normal(0, 0.5, (15_000, 16))
    )
    found = next(nearby(vectors.astype(np.float32), 10)).rows
    exact = np.argsort(-vectors[: len(found)] @ vectors.T)[:, :10]
    assert np.mean([len({*own} & {*right}) for own, right in zip(found, exact, strict=True)]) > 9.8


def test_one_respect_is_that_field_alone(tagged):
    expected = plain.overlap([tagged.corpus.relations["tags"].matrix.whole().toarray()], [1])[0, 1:]
    found = tagged.neighbors(tagged.names[0], count=3, by="tags")
    np.testing.assert_allclose(found.score, -np.sort(-expected)[:3], atol=1e-5)


def test_texts_mention_entities_by_their_longest_name(command):
    texts = edges(
        ("New York", "a city on the Hudson River"),
        ("York", "a city far from New York"),
        ("Hudson River", "a river of a state"),
    )
    corpus = cmf.Corpus.from_frames(texts=texts)
    assert set(cells(corpus, "mentions")) == {("New York", "Hudson River"), ("York", "New York")}
    found = cmf.train(corpus, name="r").mentions("From New York up the hudson river.")
    assert found[["start", "end", "name"]].to_numpy().tolist() == [[5, 13, "New York"], [21, 33, "Hudson River"]]
    assert "Hudson River" in command("mentions", "r", "up the Hudson River")


def test_a_namesake_is_chosen_by_the_rest_of_the_text(real_runs):
    def senses(text):
        return set(real_runs["wikispeedia"].mentions(text).name)

    assert "Mercury (planet)" in senses("Mercury is nearer to the Sun than Venus and Mars are.")
    assert "Mercury (element)" in senses("Mercury is a heavy metal, like lead, zinc and cadmium.")


def test_added_entities_leave_the_scores_of_old_pairs_as_they_were(tagged):
    bare = pd.DataFrame({"entity": [f"{n} new" for n in range(300)], "tags": "1 tags"})
    larger = cmf.extend(tagged, cmf.Corpus.from_frames(tags=bare), name="larger")
    for pair in zip(tagged.names[:20], tagged.names[20:40], strict=True):
        assert larger.relatedness(*pair) == pytest.approx(tagged.relatedness(*pair), abs=1e-5)


def test_relate_and_export_have_twins_in_python(tagged, tmp_path):
    first, second = tagged.names[:2]
    assert cmf.relate(tagged, first, second, by="tags").value[0] == tagged.relatedness(first, second, by="tags")
    (file,) = cmf.export(tagged, tmp_path / "vectors.parquet")
    assert pd.read_parquet(file).name.tolist() == tagged.names


def test_coarse_labels_beside_one_fine_field_cost_nothing_on_human_ratings():
    alone, beside = (cmf.train("wordnet", relations=relations) for relations in ("links", "links,categories"))
    scores = [cmf.score(run, ["wordsim353", "simlex999"]).spearman.mean() for run in (alone, beside)]
    assert scores[1] > scores[0] - 0.005  # Seeds move a figure by about that much.


def test_a_small_table_of_abstracts_finds_their_subjects_better_than_tf_idf(data):
    subjects = pd.read_csv(data / "graphs" / "cora-labels.csv", dtype=str).set_axis(["id", "subject"], axis=1)
    papers = cmf.rows(cmf.import_corpus(data / "graphs" / "cora", name="cora"), show="text").dropna()
    small = cmf.Corpus.from_frames(entities=papers[["id", "text"]].sample(600, random_state=0))
    subject_of = subjects.groupby("id").subject.first()

    def precision(model):
        found = cmf.train(small, model).neighbors(all=True)
        return (found.query_id.map(subject_of) == found.id.map(subject_of)).mean()

    assert precision("cmf") > precision("tfidf")


def test_a_songs_artist_counts_beside_its_title(data):
    songs = pd.read_csv(data / "tables" / "songs_normalize.csv.xz").drop_duplicates(["artist", "song"])
    table = songs[["song", "artist"]].set_axis(["name", "artist"], axis=1)
    weights = cmf.train(cmf.Corpus.from_frames(entities=table)).fields().set_index("field").weight
    assert weights["artist"] > weights["name"] / 4


def test_a_column_and_its_ids_do_not_vouch_for_each_other():
    frames = planted_frames(1200)
    drawn = np.random.default_rng(5).integers(900, size=(1200, 4))
    copies = {
        name: pd.DataFrame({"entity": frames["texts"].iloc[:, 0].repeat(4), name: [f"{name}{n}" for n in drawn.flat]})
        for name in ("author", "orcid")
    }
    weights = cmf.train(cmf.Corpus.from_frames(**frames, **copies), dimensions=16).fields().set_index("field").weight
    assert weights[list(copies)].max() < weights["words"] / 4


def test_a_label_that_one_entity_alone_has_is_no_reason():
    posts = planted_frames()["texts"].set_axis(["id", "text"], axis=1)
    posts["author"], names = [f"writer {max(n, 9)}" for n in range(len(posts))], posts.id
    run = cmf.train(cmf.Corpus.from_frames(posts=posts, roles={"author": "feature"}), dimensions=8)
    credited = set(run.explain(names[20], names[24]).query("what == 'share of the score'").name)
    assert "words" in credited
    assert "author" not in credited


def test_fields_agree_as_their_centred_cosines_do_in_plain_numpy(tagged, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_HELD", 700)
    fields = [tagged.corpus.relations[name].matrix for name in ("tags", "moods")]
    sample = evidence.sample_of(tagged.corpus.size, evidence.SAMPLE)

    def cosines(field):
        rows = plain.unit(field.whole().toarray())[sample]
        groups = [(group, group.any(axis=1)) for group in (rows[::2], rows[1::2])]
        left, right = ((group - group[has].mean(axis=0)) * has[:, None] for group, has in groups)
        return (left @ right.T).ravel()

    expected = np.corrcoef(*map(cosines, fields))[0, 1]
    np.testing.assert_allclose(evidence.agreements(fields)[0], [[0, expected], [expected, 0]], atol=1e-5)


def test_unrelated_lists_get_no_weight_from_each_other():
    texts, random = planted_frames(1200)["texts"], np.random.default_rng(5)
    lists = {
        name: pd.DataFrame({"entity": texts.iloc[:, 0].repeat(3), name: [f"{name}{n}" for n in drawn]})
        for name, drawn in zip(("stickers", "shelves"), random.integers(300, size=(2, 3600)), strict=True)
    }
    weights = cmf.train(cmf.Corpus.from_frames(texts=texts, **lists), dimensions=16).fields().set_index("field").weight
    assert weights[list(lists)].max() < 0.05


def test_a_column_whose_values_nobody_shares_changes_no_score():
    texts = planted_frames()["texts"]
    names = texts.iloc[:, 0]
    codes = pd.DataFrame({"entity": names, "shelf": [f"shelf {n}" for n in range(len(names))]})
    without = cmf.train(cmf.Corpus.from_frames(texts=texts), dimensions=8)
    with_codes = cmf.train(cmf.Corpus.from_frames(texts=texts, shelves=codes, roles={"shelf": "feature"}), dimensions=8)
    assert with_codes.fields().set_index("field").weight["shelf"] == 0
    np.testing.assert_allclose(with_codes.neighbors(names[0]).score, without.neighbors(names[0]).score, atol=0.002)


@pytest.fixture
def dense():
    """Return a run on a random graph, and the graph as a matrix in the order of the run's entities."""
    links = np.random.default_rng(0).random((150, 150)) < 0.3
    np.fill_diagonal(links, False)
    names = np.array([f"e{number:03d}" for number in range(150)])
    table = pd.DataFrame(dict(zip(["source", "target"], names[np.argwhere(links).T], strict=True)))
    run = cmf.train(cmf.Corpus.from_frames(name="dense", links=table), dimensions=16)
    order = np.searchsorted(names, run.names)
    return run, links[np.ix_(order, order)].astype(float)


def _plain_overlap_of(run, links):
    amounts = run.overlap.amounts[:, 0]
    return plain.shared_links(links) * np.sqrt(np.outer(amounts, amounts)) / np.maximum.outer(amounts, amounts)


@pytest.mark.parametrize("in_full", [1000, 0])
def test_a_link_raises_a_score_however_many_others_its_ends_have(dense, in_full, monkeypatch):
    run, links = dense
    every = np.arange(150)
    overlap = run.overlap.tempered(_plain_overlap_of(run, links), every[:, None], every)
    expected = plain.bonded((run.vectors @ run.vectors.T + 4 * overlap) / 5, links)
    np.testing.assert_allclose([run.scorer.against(entity) for entity in every], expected, atol=1e-5)
    np.testing.assert_allclose(run.scorer.pairs(*np.indices((150, 150)).reshape(2, -1)), expected.ravel(), atol=1e-5)
    monkeypatch.setattr(overlapping, "MOST_SCORED_IN_FULL", in_full)
    np.fill_diagonal(expected, -1)
    np.testing.assert_allclose(run.neighbors(all=True, count=30).score, -np.sort(-expected)[:, :30].ravel(), atol=1e-5)


def test_linked_entities_are_candidates_in_a_large_corpus(dense, monkeypatch):
    run, _ = dense
    exact = run.neighbors(all=True, count=5).score
    monkeypatch.setattr(overlapping, "MOST_SCORED_IN_FULL", 0)
    assert np.isclose(run.neighbors(all=True, count=5).score, exact, atol=1e-5).mean() >= 0.98


def test_a_link_counts_in_the_respect_of_its_graph(dense):
    run, links = dense
    expected = plain.bonded(_plain_overlap_of(run, links), links)[0, 1:]
    np.testing.assert_allclose(run.neighbors(run.names[0], by="links").score, -np.sort(-expected)[:10], atol=1e-5)


def test_a_link_is_a_closer_bond_where_its_ends_have_few_others():
    run = cmf.train(cmf.Corpus.from_frames(name="sparse", links=edges("ab", "ba", "cd", "de", "ef", "fd", "fg", "gf")))
    links = run.corpus.relations["links"].matrix.whole().toarray()
    np.testing.assert_allclose(run.scorer.bonds.of(np.arange(7)).toarray(), plain.bonded(0, links), atol=1e-6)
    assert run.scorer.bonds.pairs(*(np.array([run.corpus.lookup.find(name)]) for name in "ab")) == pytest.approx(0.5)


def test_a_link_alone_is_a_reason_and_leaves_the_plain_cosine_as_it_is():
    chain = cmf.Corpus.from_frames(name="chain", links=edges(*zip("abcdefg", "bcdefgh", strict=True)))
    run = cmf.train(chain)
    first, second = map(run.corpus.lookup.find, "cd")
    assert explain(run, first, second).reasons.name[0] == "a link between them"
    assert explain(run, first, second, ["links"]).reasons.name.tolist() == ["a link between them"]
    assert run.neighbors("c", by="links").set_index("name").score["d"] == pytest.approx(2 / (4 + 4))
    cosine = cmf.train(chain, overlap=0)
    assert cosine.relatedness("c", "d") == pytest.approx(cosine.vectors[first] @ cosine.vectors[second], abs=1e-6)


def test_a_name_that_a_catalogues_text_has_by_accident_is_no_bond():
    names = ["Home", "Orbit", "Saloon", "Tundra"]
    texts = ["a family in a house", "a crew flies home from mars", "a family in the west", "a crew on the ice"]
    films = pd.DataFrame({"id": [f"f{number}" for number in range(4)], "name": names, "description": texts})
    run = cmf.train(cmf.Corpus.from_frames(name="films", films=films))
    assert run.corpus.relations["mentions"].cells == 1
    assert not run.scorer.bonds.of(np.arange(4)).nnz


def test_entities_with_the_same_links_are_nearer_than_what_they_link_to():
    went = {"ann": "ab", "bea": "ab", "cat": "bcd", "dot": "cd", "eve": "ade", "fay": "ce", "gil": "f"}
    links = edges(*((person, f"event {event}") for person, events in went.items() for event in events))
    run = cmf.train(cmf.Corpus.from_frames(name="events", links=links))
    assert run.neighbors("ann").name[0] == "bea"
    assert run.relatedness("gil", "event f") < 0.9


def test_stop_words_alone_are_nothing_in_common():
    texts = ["a cook with a secret", "a boy with a monkey", "a cook in a hurry", "a monkey of the forest"]
    table = pd.DataFrame({"name": ["Ozark", "Bheem", "Chef", "Kong"], "description": texts})
    run = cmf.train(cmf.Corpus.from_frames(name="films", films=table))
    assert explain(run, run.corpus.lookup.find("Ozark"), run.corpus.lookup.find("Bheem")).reasons.empty
    assert "cook" in run.explain("Ozark", "Chef").name.tolist()
