"""Tables for a paper: seeds, sweeps, LaTeX, and many pairs."""

import shlex

import numpy as np
import pytest
from scipy import stats
from support import planted_ratings, read_csv

import cmf
from cmf.evaluation import statistics
from cmf.evaluation.latex import escape


def test_seeds_give_means_and_spreads_and_a_list_sweeps(planted, command, tmp_path):
    planted_ratings().to_csv(tmp_path / "my_ratings.csv", index=False)
    arguments = [
        "compare",
        "--corpus",
        "planted",
        "--benchmark",
        tmp_path / "my_ratings.csv",
        "--model",
        "wlm,deepwalk",
    ]
    arguments += ["--seeds", 3, "--dimensions", "4,8", "--walks", 5]
    table = read_csv(command(*arguments, "--format", "csv"))
    assert table[["model", "seed", "dimensions"]].to_numpy().tolist() == [
        ["wlm", "0", ""],
        ["deepwalk", "0,1,2", "4"],
        ["deepwalk", "0,1,2", "8"],
    ]
    each = cmf.score(table.run[2].split(","), planted_ratings())
    assert (each.seed.tolist(), each.dimensions.tolist()) == ([0, 1, 2], [8] * 3)
    mean, spread = each.spearman.mean(), each.spearman.std()
    assert (table.spearman[2], float(table.spearman_sd[2])) == pytest.approx((mean, spread), abs=1e-5)
    lines = command(*arguments, "--format", "latex").splitlines()
    assert lines[1:4] == [
        r"\begin{tabular}{llllr}",
        r"\toprule",
        r"Model & Relations & Dimensions & Walks & my\_ratings \\",
    ]
    assert lines[-2:] == [r"\bottomrule", r"\end{tabular}"]
    assert f"{100 * mean:.1f} $\\pm$ {100 * spread:.1f}" in lines[-3].replace("}", "")
    assert "--dimensions x" in command("compare", "--corpus", "planted", "--dimensions", "4,x", fails=True)


def test_held_out_links_take_seeds_and_sweeps_too(planted):
    table = cmf.compare(planted, models=["deepwalk"], link_prediction=True, seeds=2, dimensions=[4, 8], walks=5)
    assert (table.dimensions.tolist(), set(table.seed), (table.mrr_sd > 0).all()) == ([4, 8], {"0,1"}, True)
    assert cmf.to_latex(table).count(r"$\pm$ 0.") == 4


def test_latex_takes_no_command_from_a_name():
    assert escape("\\input{x} 50% a_b & $5\n#") == r"\textbackslash{}input\{x\} 50\% a\_b \& \$5 \#"


def test_the_command_shown_repeats_a_run_of_one_thread(planted, command):
    run = cmf.train(planted, "cmf-paper", epochs=2, dimensions=4, threads=1, name="first")
    assert "--threads 1" in run.command()
    command(*shlex.split(run.command())[1:], "--name", "again")
    np.testing.assert_array_equal(cmf.load_run("again").vectors, run.vectors)


def test_the_interval_of_many_pairs_has_the_width_that_theory_gives():
    x, y = np.random.default_rng(0).random((2, 40_000))
    low, high = statistics.interval(statistics.bootstrap(x, y, np.zeros(len(x))))
    assert (high - low) / 2 == pytest.approx(1.96 / np.sqrt(len(x) - 1), rel=0.15)
    assert (high + low) / 2 == pytest.approx(stats.spearmanr(x, y)[0], abs=1e-3)


def test_many_groups_score_as_the_mean_of_each():
    random = np.random.default_rng(0)
    x, y, groups = random.integers(50, size=(3, 600))
    each = [stats.spearmanr(x[groups == group], y[groups == group])[0] for group in range(50)]
    assert statistics.spearman(x, y, groups) == pytest.approx(np.mean(each))
