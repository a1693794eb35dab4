"""What people type to search invented catalogues."""

import re

import numpy as np
import pandas as pd
import plain
import pytest
from invented import WORDS
from scipy import sparse

import cmf
from cmf.query.names import names_of
from cmf.query.pairs import not_found
from cmf.query.text.search import index_of
from cmf.query.text.word_places import among_their_words


def test_what_a_file_lists_and_what_its_headings_say_do_not_decide_a_search(read):
    names = [f"Dell {word} {size}" for word in WORDS[:6] for size in (13, 15)]
    names += [f"Surface Laptop {number}" for number in range(1, 5)]
    table = pd.DataFrame({"id": range(16), "name": names, "RAM": np.resize(["8GB", "16GB"], 16)})
    table["graphics"] = np.resize(["RTX3060", "GTX1650", "MX450", "RX6600"], 16)
    run = cmf.train(read(table, "laptops.csv"), name="laptops")
    assert set(run.search("dell laptops", 12)["name"]) == set(names[:12])
    assert run.search("surface laptop").attrs["used"] == ["surface", "laptop"]
    assert run.search("16GB RAM").attrs["ignored"] == ["ram"]
    assert set(run.search("16GB", 8)["name"]) == set(names[1::2])
    assert set(run.search("rtx3060", 4)["name"]) == set(names[::4])


def test_letters_signs_and_spacing_tell_names_apart_as_a_reader_would(read):
    names = ["Vitamin C Serum", "Vitamin E Serum", "C++ Primer", "C Primer", "X-Men", "WALL·E", "Ocean’s Tide"]
    skills = ["R, Python", "Go, Python", "Go, SQL", "SQL, Python", "R, SQL", "Go", "SQL"]
    run = cmf.train(read(pd.DataFrame({"name": names, "skills": skills})), name="run")
    typed = ["serum vitamin c", "serum vitamin e", "c++ primers", "c primers", "xmen", "wall-e", "ocean's tide"]
    assert [run.search(text)["name"][0] for text in typed] == names
    assert set(run.search("R", 2)["name"]) == {names[0], names[4]}
    assert run.search("python q").attrs["ignored"] == ["q"]
    with pytest.raises(cmf.CmfError, match="Did you mean 'X-Men'"):
        run.neighbors("xmen")


def test_a_long_name_does_not_make_a_thing_well_known(read):
    names = ["Amber Brass Cedar Dusky Ember Frost", "Gild", "Hollow Ivory"]
    corpus = read(pd.DataFrame({"name": names, "tags": ["kelp", "kelp|lark|moss", "lark|moss"]}))
    assert [corpus.names[row] for row in np.argsort(corpus.prominence)] == [names[0], names[2], names[1]]


def test_a_size_is_no_stop_word_and_a_name_is_found_without_its_signs(read):
    names = ["Men's Jacket Amber", "Jacket Brass", "Jacket Cedar", "Notepad++", "Shirt Dusky", "Shirt Ember"]
    run = cmf.train(read(pd.DataFrame({"name": names, "size": list("LMSLMS")})), name="run")
    assert [run.search(text)["name"][0] for text in ("jacket M", "jacket S", "notepad")] == names[1:4]
    assert run.search("men's jacket").attrs["ignored"] == ["s"]


def test_an_alias_makes_two_words_mean_the_same():
    texts = {"film": "moving pictures", "thread": "twisted cotton", "capstan": "a spool for rope"}
    texts |= {"reel": "a spool for film", "bobbin": "a spool for thread"}
    frames = {"texts": pd.DataFrame(texts.items(), columns=["entity", "text"])}
    aliases = pd.DataFrame({"entity": ["film", "thread"], "alias": ["movie", "yarn"]})
    run = cmf.train(cmf.Corpus.from_frames(name="spools", aliases=aliases, **frames), "tfidf")
    for query, meant in {"spool movie": "reel", "spool yarn": "bobbin"}.items():
        spools = [name for name in run.search(query).name if name in ("reel", "bobbin", "capstan")]
        assert spools[0] == meant


def test_an_index_with_a_hierarchy_of_labels_keeps_single_precision(planted):
    run = cmf.train(planted, name="run")
    run.search("word1")
    index = index_of(run)
    assert index.uses[2].dtype == index.entity_places.dtype == np.float32  # Or each query would convert every vector.


def test_an_entity_is_placed_among_its_words_as_in_plain_numpy():
    random = np.random.default_rng(0)
    vectors, places = (plain.unit(random.standard_normal((rows, 8), np.float32)) for rows in (40, 25))
    uses = random.poisson(0.5, (25, 40)).astype(np.float32)
    weighed = uses / (uses + 0.6) * np.log1p(40 / np.count_nonzero(uses, axis=1))[:, None]
    expected = plain.unit(vectors + 1.5 * plain.unit(weighed.T @ places))
    np.testing.assert_allclose(among_their_words(vectors, sparse.csr_array(uses), places), expected, atol=1e-5)


def test_a_code_that_no_two_entities_share_names_its_entity(read):
    codes = ["LHR", "LGW", "JFK", "SFO", "CDG", "ORY"]
    names = ["Heathrow", "Gatwick", "Kennedy", "San Francisco", "Charles de Gaulle", "Orly"]
    table = pd.DataFrame(
        {"id": range(6), "name": names, "iata": codes, "country": ["UK", "UK", "US", "US", "FR", "FR"]}
    )
    run = cmf.train(cmf.Corpus.from_frames("airports", airports=table, roles={"iata": "feature"}))
    assert [run.neighbors(code).name[0] for code in ("LHR", "cdg")] == ["Gatwick", "Orly"]
    assert names_of(run).search("JFK")[0].name == "Kennedy"
    assert run.explain("LHR", "LGW").equals(run.explain("Heathrow", "Gatwick"))


def test_a_times_sign_between_numbers_is_typed_as_an_x(read):
    table = pd.DataFrame({"name": [f"{word} screen" for word in WORDS[:6]], "size": ["2560×1440", "1920×1080"] * 3})
    run = cmf.train(read(table), name="run")
    assert set(run.search("2560x1440", 3).name) == set(table.name[::2])


def test_a_label_is_chosen_by_its_id_too():
    films = pd.DataFrame({"id": range(6), "name": WORDS[:6], "genre_id": ["g1", "g2"] * 3, "year": 1999})
    genres = pd.DataFrame({"genre_id": ["g1", "g2"], "name": ["Horror", "Comedy"]})
    run = cmf.train(cmf.Corpus.from_frames("films", films=films, genres=genres))
    for label in ("g2", "Comedy"):
        assert set(run.neighbors(WORDS[0], category=label).name) == set(WORDS[1:6:2])


@pytest.fixture
def films():
    titles = ["Matrix, The (1999)", "Matrix Reloaded, The (2003)", "Potato (2001)", "Meat and Potatoes (2005)"]
    titles += ["Violin (2010)", "Violent Night (2022)", "Violent City (1970)"]
    cast = ["Keanu Reeves", "Keanu Reeves", "Tom Hanks", "Tom Hanks", "Tom Hanks", "Ann Lee", "Ann Lee"]
    return cmf.train(
        cmf.Corpus.from_frames("films", films=pd.DataFrame({"title": titles, "cast": cast, "minutes": range(90, 97)})),
        name="run",
    )


def test_every_place_that_takes_a_name_offers_the_one_that_was_meant(films):
    asked = {
        "Potato (2001)": [lambda: films.neighbors("potatoe"), lambda: films.explain("potatoe", "Violin")],
        "Tom Hanks": [
            lambda: films.neighbors("Tom Hnks"),
            lambda: films.neighbors("cast:Tom Hnks"),
            lambda: films.neighbors("Violin", category="Tom Hnks"),
            lambda: films.suggest("cast", "Tom Hnks", reverse=True),
        ],
    }
    for meant, questions in asked.items():
        for question in questions:
            with pytest.raises(cmf.CmfError, match=f"Did you mean .*'{re.escape(meant)}'"):
                question()
    assert not_found(films, ["violinn"]) == "'violinn' was not found. Did you mean 'Violin (2010)'?"


def test_a_search_for_a_name_with_a_slip_puts_that_name_first(films):
    assert films.search("violinn").name[0] == "Violin (2010)"
    assert films.search("potatoo").name[0] == "Potato (2001)"


def test_a_title_that_is_filed_with_its_article_last_is_found_in_its_usual_order(films):
    assert films.corpus.lookup.find("the matrix") == films.corpus.lookup.find("Matrix, The (1999)")
    found = films.mentions("We saw The Matrix Reloaded and The Matrix.")
    assert found.name.tolist() == ["Matrix Reloaded, The (2003)", "Matrix, The (1999)"]
