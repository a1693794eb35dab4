"""A figure means what its label says, and a run's command makes that run."""

import shlex
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from gensim.models import Word2Vec
from support import planted_frames, planted_ratings

import cmf
from cmf.evaluation import scores
from cmf.evaluation.benchmarks import from_frame
from cmf.evaluation.pairs import score_file
from cmf.sources.files import File
from cmf.workspace import upkeep
from cmf.workspace.comparison import Comparison
from cmf.workspace.tasks import Compare


@pytest.fixture
def seeded(planted):
    seeds = {"a_1": 0, "b & co": 1, "again": 0}
    return [cmf.train(planted, dimensions=4, seed=seed, name=name) for name, seed in seeds.items()]


def test_a_second_run_of_one_seed_is_no_further_seed(seeded, workspace):
    each = cmf.score(seeded[:2], planted_ratings()).spearman
    table = scores.score(seeded, [from_frame(planted_ratings(), "rated")], over_seeds=True)
    assert table.run.tolist() == ["a_1,b & co", "again"]
    assert (table.spearman[0], table.spearman_sd[0]) == pytest.approx((each.mean(), each.std()))
    assert Comparison(workspace, Compare(corpus="planted", settings={"dimensions": 4})).seeds_fitted() == 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles_and_no_two_rows_have_one_label(seeded, tmp_path):
    table = cmf.to_latex(cmf.score(seeded, planted_ratings()))
    rows = table.split("\\midrule")[1].splitlines()[1:4]
    assert len({row.rpartition(" & ")[0] for row in rows}) == 3
    document = f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{table}\\end{{document}}"
    (tmp_path / "table.tex").write_text(document)
    subprocess.run(["pdflatex", "-halt-on-error", "table.tex"], cwd=tmp_path, check=True, capture_output=True)


@pytest.mark.parametrize("model", ["sgm", "deepwalk"])
def test_the_learning_rate_falls_linearly_on_any_threads(planted, monkeypatch, model):
    steps = []

    def train(self, total_words, start_alpha, end_alpha, **_):
        steps.append((total_words, start_alpha, end_alpha))

    monkeypatch.setattr(Word2Vec, "train", train)
    for threads in (1, 8):
        cmf.train(planted, model, dimensions=4, epochs=2, threads=threads)
    one, eight = np.split(np.array(steps), 2)
    np.testing.assert_array_equal(one, eight)
    words, first, last = one.T
    halfway = (np.cumsum(words) - words / 2) / words.sum()
    np.testing.assert_allclose([first, last], [np.interp(halfway, [0, 1], [0.025, 0.0001])] * 2)


def test_labels_that_were_trained_on_are_flagged_in_any_case_and_through_a_join(planted, workspace):
    labels = planted_frames()["categories"]
    shouted = labels.assign(category=labels.category.str.upper())
    assert "categories" in cmf.classify(cmf.train(planted, dimensions=4, name="seen"), shouted).note[0]
    cmf.train(planted, dimensions=4, relations="links", join="seen", name="once")
    twice = cmf.train(planted, dimensions=4, relations="links", join="once")
    upkeep.delete(workspace, "run", "seen")
    assert "through the joined run" in cmf.classify(twice, labels).note[0]
    innocent = cmf.train(planted, dimensions=4, relations="links", join=cmf.train(planted, "lsa"))
    assert cmf.classify(innocent, labels).note[0] == ""


@pytest.mark.parametrize("first_row", ["source,target", "head,tail", "word,term", "first,second", "tiger,cat"])
def test_a_header_is_not_scored_though_its_words_are_entities(tmp_path, first_row):
    words = ["source", "target", "head", "tail", "word", "term", "first", "second", "tiger", "cat", "dog", "fox"]
    links = pd.DataFrame({"source": words, "target": np.roll(words, 1)})
    run = cmf.train(cmf.Corpus.from_frames(links=links), "sp")
    (tmp_path / "pairs.csv").write_text(f"{first_row}\ndog,fox\nfox,cat\n")
    assert len(score_file([run], File.at(tmp_path / "pairs.csv")).table) == 2 + (first_row == "tiger,cat")


@pytest.mark.parametrize("fate", ["renamed", "deleted", "replaced"])
def test_a_command_outlives_the_runs_that_it_names(planted, workspace, command, fate):
    cmf.train(planted, dimensions=8, name="parent")
    child = cmf.train(planted, dimensions=6, seed=1, relations="links", join="parent", align="parent", name="child")
    assert any("each vector has 8 numbers" in note for note in child.manifest["notes"])
    if fate == "renamed":
        upkeep.rename_run(workspace, "parent", "other")
        assert "--join other --align other" in child.command()
    else:
        upkeep.delete(workspace, "run", "parent")
    if fate == "replaced":
        cmf.train(planted, dimensions=8, seed=5, relations="words", name="parent")
    command(*shlex.split(child.command())[1:], "--name", "again")
    np.testing.assert_allclose(cmf.load_run("again").vectors, child.vectors, atol=1e-4)
