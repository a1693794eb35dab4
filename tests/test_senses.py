"""A term with several senses: how it is found, named and scored."""

import re

import numpy as np
import pandas as pd
import pytest
from support import edges, planted_frames

import cmf
from cmf.evaluation.benchmarks import from_frame
from cmf.evaluation.matching import scored
from cmf.workspace import inventory

RENAMED = {"e0000": "Mercury (planet)", "e0001": "Mercury (element)", "e0002": "Venus", "e0003": "Venus (goddess)"}


@pytest.fixture
def namesakes():
    fans = edges(*((f"e{fan:04d}", "e0000") for fan in range(4, 60, 4)), ("Venus (song)", "e0009"))
    links = pd.concat([planted_frames()["links"].set_axis([0, 1], axis=1), fans])
    return cmf.Corpus.from_frames(links=links.replace(RENAMED))


def senses(corpus, term, *least_share):
    return [corpus.names[entity] for entity in corpus.lookup.senses(term, *least_share)]


def test_a_bare_name_opens_its_best_known_namesake(namesakes):
    assert senses(namesakes, "mercury") == ["Mercury (planet)", "Mercury (element)"]
    assert senses(namesakes, "Mercury (element)") == ["Mercury (element)"]
    assert senses(namesakes, "Venus") == ["Venus", "Venus (goddess)", "Venus (song)"]
    assert senses(namesakes, "Venus", 0.25) == ["Venus", "Venus (goddess)"]
    element = namesakes.lookup.find("Mercury (element)")
    assert namesakes.lookup.other_senses(element) == [namesakes.lookup.find("Mercury")]


@pytest.mark.parametrize("model", ["cmf", "sp", "wlm"])
def test_every_model_is_scored_on_its_first_1_2_4_and_8_senses(namesakes, model):
    run = cmf.train(namesakes, model)
    frame = pd.DataFrame({"word1": ["mercury", "e0004"], "word2": ["e0005", "e0008"], "score": ["1", "2"]})
    table = scored(run, from_frame(frame, "two"), np.ones(2, bool))
    each = {name: run.relatedness(name, "e0005") for name in ("Mercury (planet)", "Mercury (element)")}
    expected = [(each["Mercury (planet)"] + 3 * max(each.values())) / 4, run.relatedness("e0004", "e0008")]
    assert table.score.tolist() == pytest.approx(expected)
    assert table.entity_1[0] == "Mercury (planet)"
    assert table.closest_1[0] == ("Mercury (element)" if each["Mercury (element)"] > each["Mercury (planet)"] else "")


def test_table_3_names_the_matched_senses_and_never_one_entity_as_the_closest_two(real_runs):
    table = cmf.conflicts(real_runs["wordnet"], count=1000)
    royals = table[(table.term_1 == "king") & (table.term_2 == "queen")].iloc[0]
    assert (royals.entity_1, royals.entity_2, royals.shared_sense) == ("king", "queen", "world-beater")
    closer = table[table.closest_1 != ""]
    assert len(closer) > 10
    assert (closer.closest_1 != closer.closest_2).all()
    assert ((closer.closest_1 != closer.entity_1) | (closer.closest_2 != closer.entity_2)).all()


def test_the_chinese_corpus_covers_the_papers_benchmark_and_answers_in_chinese(data):
    run = cmf.train("wordnet-zh", dimensions=64)
    lookup = run.corpus.lookup
    assert len(set(run.names)) == 32_834
    assert lookup.find("老虎") == lookup.find("tiger")
    assert lookup.find("鋼琴") == lookup.find("piano")
    assert run.search("钢琴").name[0] == "钢琴"
    assert cmf.score(run, data / "benchmarks" / "words-240.txt").pairs[0] >= 162


def test_the_built_in_corpora_have_senses_that_a_person_can_tell_apart(real_runs):
    corpus = real_runs["wordnet"].corpus
    assert corpus.size <= 35_000
    assert senses(corpus, "tiger") == ["tiger", "tiger (person)"]
    assert "feline" in corpus.summaries[corpus.lookup.find("Tiger")]
    assert "dollar bill" in senses(corpus, "buck")
    assert (senses(corpus, "turkey")[0], senses(corpus, "Turkey")[0]) == ("turkey", "Turkey")
    full = cmf.load_corpus("wordnet-full")
    assert len(set(full.names)) == 82_115
    assert set(corpus.names) < set(full.names)
    assert not [name for name in full.names if re.search(r"\(\d+\)$", name)]


def test_an_older_built_in_corpus_stays_and_the_new_one_is_offered(planted, workspace, command):
    planted.folder.rename(workspace.place("corpus", "wordnet"))
    assert cmf.load_corpus("wordnet").size == 120
    command("corpora")
    assert "--corpus wordnet-senses" in command.output.err
    assert cmf.load_corpus("wordnet-senses").size == 32_834
    assert list(inventory.offers(workspace)) == ["wordnet-full", "wordnet-zh"]
    assert cmf.load_corpus("wordnet").size == 120


@pytest.mark.parametrize(
    ("name", "words"),
    [("honey", "bee"), ("zebra", "striped"), ("coat", "outer"), ("ice", "freeze frozen"), ("thief", "steal")],
)
def test_a_built_in_text_has_the_words_of_its_gloss_and_its_verbs(real_runs, name, words):
    corpus = real_runs["wordnet"].corpus
    text = corpus.relations["words"]
    assert set(words.split()) <= {text.labels[column] for column in text.matrix.row(corpus.lookup.find(name))[0]}
