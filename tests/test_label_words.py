"""Labels are likened by their words, where the corpus bears that out."""

import numpy as np
import pandas as pd
import plain
import pytest
from support import GROUPS, planted_frames

import cmf
from cmf.matrices.builder import Matrices
from cmf.query.reasons import main_shared
from cmf.storage.cache import Cache

TAKES_WORDS = "labels that share a word count as alike"


def with_words(workspace, pool, rows):
    corpus = cmf.Corpus.from_frames(name="c", by=pd.DataFrame(rows, columns=["entity", "by", "weight"]))
    labels = corpus.relations["by"]
    return labels, Matrices(corpus, Cache(workspace.cache_of(corpus), pool.scratch), pool).with_words(labels)


def meaning_of(run, field):
    return run.fields().set_index("field").meaning[field]


def test_labels_with_their_words_match_plain_numpy(workspace, pool):
    random = np.random.default_rng(0)
    names = [" ".join(["team", *(f"w{word}" for word in random.integers(60, size=1 + n % 3))]) for n in range(40)]
    rows = [(f"e{entity}", name, random.uniform(1, 9)) for entity in range(700) for name in random.choice(names, 3)]
    labels, wider = with_words(workspace, pool, rows)
    expected = plain.with_words(labels.matrix.whole().toarray(), [label.split() for label in labels.labels])
    assert labels.columns < wider.columns == expected.shape[1]
    np.testing.assert_allclose(wider.matrix.whole().toarray(), expected, rtol=1e-5)


def test_a_word_that_every_label_has_likens_none(workspace, pool):
    rows = [(f"e{entity}", f"user_{entity % 30}", 1) for entity in range(90)]
    assert with_words(workspace, pool, rows)[1] is None


def test_a_stop_word_likens_none(workspace, pool):
    bands = ["The Beatles", "The Clash", "Queen"]
    assert with_words(workspace, pool, [(f"e{entity}", bands[entity % 3], 1) for entity in range(9)])[1] is None


def test_one_rare_label_does_not_turn_on_the_words_of_a_lone_field():
    cities = [*np.resize(["New York", "New Delhi", "San Jose", "San Juan", "Paris"], 500), "Lima"]
    run = cmf.train(
        cmf.Corpus.from_frames(city=pd.DataFrame({"entity": [f"e{n}" for n in range(501)], "city": cities}))
    )
    assert run.relatedness("e0", "e1") == pytest.approx(0, abs=0.01)


def test_a_label_is_not_borne_out_by_its_own_words():
    """The shops are dealt at random, and the words of each one's street always come together."""
    random = np.random.default_rng(0)
    shops = [" ".join([*(f"street{one % 60}part{part}" for part in range(6)), f"door{one}"]) for one in range(600)]
    texts = planted_frames(len(shops))["texts"]
    shop = pd.DataFrame({"entity": texts.iloc[:, 0], "shop": random.permutation(shops)})
    run = cmf.train(cmf.Corpus.from_frames(texts=texts, shop=shop, roles={"shop": "feature"}), dimensions=16)
    assert TAKES_WORDS in meaning_of(run, "shop")
    assert run.fields().set_index("field").weight["shop"] < 0.05


@pytest.fixture
def songs():
    """Each song is by three of a band's six members, in an order that no other song has."""
    random = np.random.default_rng(0)
    credits = {
        " & ".join(f"band{band}member{one}" for one in random.permutation(6)[:3]): band for band in np.arange(80) % 8
    }
    table = pd.DataFrame({"entity": [f"s{n}" for n in range(len(credits))], "writers": list(credits)})
    corpus = cmf.Corpus.from_frames(songs=table, roles={"writers": "feature"})
    return cmf.train(corpus), dict(zip(table.entity, credits.values(), strict=True))


def test_labels_that_nobody_shares_relate_entities_by_their_words(songs):
    run, bands = songs
    assert TAKES_WORDS in meaning_of(run, "writers")
    for song, band in bands.items():
        assert [bands[other] for other in run.neighbors(song, count=5).name] == [band] * 5


def test_the_shared_words_are_the_reasons(songs):
    run, bands = songs
    writers = cmf.rows(run.corpus).set_index("name").writers.str.split(" & ").map(set)
    for other in list(bands)[1:20]:
        reasons = run.explain("s0", other).query("what == 'shared writers'").name
        assert set(reasons) == {f"{word} (word)" for word in writers["s0"] & writers[other]}


def test_a_neighbour_by_words_is_called_similar_and_not_the_same(songs):
    run, _ = songs
    nearest = run.names.index(run.neighbors("s0", count=1).name[0])
    assert main_shared(run, run.names.index("s0"), nearest).startswith("similar writers: band0member")


def test_beside_a_shared_label_no_word_is_called_the_same():
    random = np.random.default_rng(0)
    cast = [(f"e{entity}", f"first{random.integers(9)} last{entity}") for entity in range(2, 40)]
    cast += [("e0", "Jon Lord"), ("e0", "Ian Paice"), ("e1", "Jon Lord"), ("e1", "Ian Gillan")]
    table = pd.DataFrame(cast, columns=["entity", "cast"])
    run = cmf.train(cmf.Corpus.from_frames(cast=table, roles={"entity": "entity", "cast": "feature"}))
    assert "ian (word)" in run.explain("e0", "e1").name.tolist()
    assert main_shared(run, run.names.index("e0"), run.names.index("e1")) == "same cast: Jon Lord"


def test_a_new_label_is_placed_by_its_words(songs):
    run, bands = songs
    table = pd.DataFrame({"entity": ["new"], "writers": ["band3member5 & band3member0"]})
    more = cmf.extend(run, cmf.Corpus.from_frames(songs=table, roles={"writers": "feature"}), name="more")
    assert [bands[other] for other in more.neighbors("new", count=5).name] == [3] * 5


def test_to_share_a_word_is_not_to_share_a_label(songs):
    run, _ = songs
    assert run.relatedness("s0", "s8") > 0
    assert run.relatedness("s0", "s8", by="writers") == 0


@pytest.mark.parametrize("words_tell", [False, True])
def test_the_other_fields_decide_whether_words_count(words_tell):
    """Each label belongs to one community. Its first word does too, or else it runs across all of them."""
    texts = planted_frames(1200)["texts"]
    label = np.random.default_rng(5).integers(30, size=1200) * GROUPS + np.arange(1200) % GROUPS
    first = label % GROUPS if words_tell else label // GROUPS
    people = [f"first{one} last{other}" for one, other in zip(first, label, strict=True)]
    cast = pd.DataFrame({"entity": texts.iloc[:, 0], "cast": people})
    run = cmf.train(cmf.Corpus.from_frames(texts=texts, cast=cast), dimensions=16)
    assert (TAKES_WORDS in meaning_of(run, "cast")) == words_tell


def test_the_pieces_of_an_id_are_no_words():
    random = np.random.default_rng(0)
    makers = [f"{n:03x}-{random.integers(40):04x}-4{random.integers(40):03x}" for n in random.integers(90, size=300)]
    table = pd.DataFrame({"entity": [f"e{n}" for n in range(300)], "maker": makers[:100] * 3})
    run = cmf.train(cmf.Corpus.from_frames(things=table, roles={"entity": "entity", "maker": "feature"}))
    assert TAKES_WORDS not in meaning_of(run, "maker")
