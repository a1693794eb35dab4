"""Words and labels are as good as entities, and the paper's model gets a fair row."""

import numpy as np
import pandas as pd
import plain
import pytest
from support import planted_ratings, read_csv

import cmf
from cmf.evaluation.pairs import score_file
from cmf.query import pairs
from cmf.sources.files import File


def test_word_vectors_agree_with_people_and_stay_among_the_entities(real_runs):
    run = real_runs["wikispeedia"]
    scored = cmf.score(run, "wordsim353", kind="word").iloc[0]
    assert scored.pairs > 340
    assert scored.spearman >= 0.6
    assert "physicists" in run.neighbors("Physics", kind="word").name.tolist()


def test_a_word_or_a_category_is_taken_wherever_a_name_is(planted, command, tmp_path):
    run = cmf.train(planted, dimensions=8, name="r")
    word, label, entity = run.vector("word1", "word"), run.vector("c1", "category"), run.vector("e0001")
    np.testing.assert_array_equal(run.vector("word:word1"), word)
    expected = {("word:word1", "e0001"): word @ entity, ("word:word1", "category:c1"): word @ label}
    for (first, second), cosine in expected.items():
        assert run.relatedness(first, second) == run.relatedness(second, first) == pytest.approx(cosine)
        table = read_csv(command("relate", "r", first, second, "--format", "csv"))
        assert table.value[0] == pytest.approx(cosine, abs=1e-5)
        assert table.value[table.what == "share of the score"].sum() == pytest.approx(1, abs=1e-4)
    assert pairs.grid(run, ["word:word1", "e0001"])[0].iloc[0, 1] == pytest.approx(word @ entity)
    (tmp_path / "pairs.csv").write_text("a,b\n" + "".join(f"{first},{second}\n" for first, second in expected))
    scores = score_file([run], File.at(tmp_path / "pairs.csv")).table["score (r)"]
    assert scores.tolist() == pytest.approx(list(expected.values()))
    with pytest.raises(cmf.CmfError, match="no word 'nonsense'"):
        run.relatedness("word:nonsense", "e0001")


def test_centring_takes_each_mean_and_the_entities_first_direction(planted):
    settings = {"dimensions": 8, "epochs": 5, "threads": 1, "min_word_entities": 2}
    published, centred = (cmf.train(planted, "cmf-paper", centre=centre, **settings) for centre in (False, True))
    first = None
    for kind, space in published.spaces.items():
        rows = space.vectors - space.vectors.sum(axis=0) / (len(space.vectors) + 10)
        first = np.linalg.svd(rows)[2][0] if first is None else first
        expected = plain.unit(rows - np.outer(rows @ first, first))
        np.testing.assert_allclose(centred.space(kind).vectors, expected, atol=1e-4)


@pytest.mark.parametrize("link_prediction", [False, True])
def test_a_comparison_has_four_centred_rows_and_the_published_one_from_four_fits(planted, monkeypatch, link_prediction):
    from cmf.models import paper

    fits, fit = [], paper.fit
    monkeypatch.setattr(paper, "fit", lambda fitting: fits.append(fit(fitting)))
    ratings = [] if link_prediction else [planted_ratings()]
    options = {"models": ["cmf-paper"], "dimensions": 8, "threads": 1, "link_prediction": link_prediction}
    table = cmf.compare(planted, *ratings, **options)
    relations = ["links,categories,words", "links", "links,categories", "links,words", "links,categories,words"]
    assert (table.relations.tolist(), table.centre.tolist(), len(fits)) == (relations, [False, *[True] * 4], 4)
    if not link_prediction:
        derived = cmf.load_run(table.run[4])
        again = cmf.train(planted, "cmf-paper", threads=1, **derived.settings.model_dump(exclude={"model"}))
        np.testing.assert_allclose(derived.vectors, again.vectors, atol=1e-5)
        np.testing.assert_allclose(*(run.transform(links=["e0001"]) for run in (derived, again)), atol=1e-4)


def test_labels_are_searched_though_the_first_of_them_are_years():
    tags = pd.DataFrame({"entity": [f"Film {n}" for n in range(60)], "tags": [f"{1950 + n % 30}" for n in range(60)]})
    worded = tags.assign(tags=[f"{['grim', 'merry', 'odd'][n % 3]} {'abcdefghij'[n % 10]}x" for n in range(60)])
    run = cmf.train(cmf.Corpus.from_frames(tags=pd.concat([tags, worded])), dimensions=4)
    assert {int(name[5:]) % 3 for name in run.search("merry").name} == {1}
