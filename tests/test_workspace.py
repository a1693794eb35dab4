"""The workspace's promises, and the command's contract."""

import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from support import ROOT, edges, planted_frames, read_csv, start, wait_for

import cmf
from cmf.cli.terminal import print_columns
from cmf.memo import Memo
from cmf.workspace import jobs, notebook, ratings
from cmf.workspace.tasks import Train


def test_the_main_job_from_an_empty_workspace(command):
    command("train", "--name", "first")
    assert "WordNet 3.0, not Wikipedia" in command.output.err
    scores = read_csv(command("score", "first", "--format", "csv")).set_index("benchmark")
    assert scores.spearman["wordsim353"] >= 0.62
    assert scores.pairs["wordsim353"] >= 320
    assert {"run", "model", "spearman", "low", "high", "pairs", "total"} <= set(scores)
    near = read_csv(command("neighbors", "first", "Violin", "zebra", "--format", "csv"))
    assert (list(near)[:5], len(near)) == (["query", "rank", "name", "kind", "score"], 20)
    assert {"cello", "horse"} <= set(near.name)
    assert {"entity_1", "entity_2", "model_rank", "human_rank"} <= set(
        read_csv(command("conflicts", "first", "--format", "csv"))
    )
    assert "link path" in command("relate", "first", "violin", "piano")
    assert read_csv(command("corpora", "--format", "csv")).entities.tolist() == [32834]
    assert read_csv(command("runs", "--format", "csv")).name.tolist() == ["first"]


def test_help_and_import_load_nothing_heavy():
    code = "import sys, cmf, cmf.cli\ntry: cmf.cli.main()\nfinally: print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True, cwd=ROOT, check=True)
    assert "neighbors" in done.stdout
    assert {"umap", "gensim", "numba", "streamlit", "pandas"}.isdisjoint(done.stderr.split())


def test_a_newcomers_first_page_loads_nothing_heavy():
    code = "import sys, app, cmf.ui.server.frame; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT, check=True)
    assert "cmf.ui.server.welcome" in done.stdout.split()
    assert {"numpy", "scipy", "pandas", "pyarrow"}.isdisjoint(done.stdout.split())


def test_threads_that_want_the_same_thing_work_it_out_once():
    memo, built = Memo(), []

    def build():
        time.sleep(0.05)
        built.append(object())
        return built[-1]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: memo.get("key", build), range(4))) == built * 4


def test_a_runs_command_trains_the_same_run(planted, command, workspace):
    run = cmf.train(planted, "cmf-paper", relations="words,links", epochs=2, directed=True, seed=4, learning_rate=0.02)
    command(*run.settings.command("planted", name="again").split()[1:])
    assert workspace.run("again").settings == run.settings


@pytest.mark.parametrize(
    "name", ["../up", "/abs", "a/b", "a\\b", "..", ".hidden", "", "nul", "C:x", "x" * 200, "dot.", "a\nb"]
)
def test_names_cannot_reach_outside(planted, command, name):
    assert "cannot be a name" in command("train", "--corpus", "planted", "--name", name, fails=True)
    assert "cannot be a name" in command("delete", "run", name, "--yes", fails=True)


def test_a_taken_name_is_never_overwritten(planted, command):
    before = np.array(cmf.train(planted, name="one", dimensions=4).vectors)
    assert "already exists" in command("train", "--corpus", "planted", "--name", "ONE", fails=True)
    with pytest.raises(cmf.CmfError, match="already exists"):
        cmf.Corpus.from_frames(name="planted", links=edges("ab"))
    np.testing.assert_array_equal(cmf.load_run("one").vectors, before)


def test_a_worker_and_two_commands_share_a_workspace_and_a_name(planted, workspace):
    job = jobs.submit(workspace, Train(corpus="planted"))
    commands = [start("train", "--corpus", "planted", "--seed", seed) for seed in (1, 2)]
    assert [process.communicate() and process.returncode for process in commands] == [0, 0]
    wait_for(lambda: not jobs.Job.read(job.folder).is_live)
    assert sorted(run.settings.seed for run in workspace.runs()[0]) == [0, 1, 2]


def test_a_corpus_cannot_go_from_under_its_runs(planted, command, workspace):
    cmf.train(planted, "wlm", name="needs")
    assert "needed by run 'needs'" in command("delete", "corpus", "planted", "--yes", fails=True)
    shutil.rmtree(planted.folder)
    assert "which is gone" in command("score", "needs", fails=True)
    cmf.Corpus.from_frames(name="planted", **planted_frames(seed=9))
    assert "has been replaced" in command("score", "needs", fails=True)
    command("delete", "run", "needs", "--yes")
    command("delete", "corpus", "planted", "--yes")
    assert workspace.names("corpus") == []


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("entities.npy", lambda content: content[:-9], "entities.npy is missing or truncated. Restore"),
        ("manifest.json", lambda content: content[:20], "manifest is missing or unreadable"),
        ("manifest.json", lambda content: json.dumps(json.loads(content) | {"format": 99}).encode(), "newer version"),
    ],
)
def test_one_damaged_run_is_named_and_breaks_no_list(planted, command, workspace, file, damage, message):
    for name in ("good", "bad"):
        cmf.train(planted, name=name, dimensions=4)
    (path := workspace.place("run", "bad") / file).write_bytes(damage(path.read_bytes()))
    assert message in command("neighbors", "bad", "e0001", fails=True)
    listed = read_csv(command("runs", "--format", "csv")).set_index("name").note
    assert (listed["good"], message in listed["bad"]) == ("", True)


def test_matrices_are_cached_and_a_damaged_one_is_rebuilt(planted, workspace):
    first = cmf.train(planted, dimensions=4)
    assert "Walking" in first.manifest["stage_seconds"]
    assert "Walking" not in cmf.train(planted, relations="links").manifest["stage_seconds"]
    for block in (workspace.root / "cache").rglob("000000000.npy"):
        block.write_bytes(b"")
    np.testing.assert_array_equal(cmf.train(planted, dimensions=4).vectors, first.vectors)


def test_jobs_queue_and_can_be_cancelled(planted, workspace):
    endless = Train(corpus="planted", model="cmf-paper", settings={"epochs": 10_000, "tolerance": 0, "walks": 1000})
    first, second = (jobs.submit(workspace, task) for task in (endless, Train(corpus="planted")))
    assert jobs.submit(workspace, endless).folder == first.folder
    wait_for(lambda: jobs.Job.read(first.folder).state.losses and jobs.Job.read(second.folder).status == "queued")
    first.cancel()
    wait_for(lambda: [job.status for job in jobs.listing(workspace)] == ["cancelled", "done"])
    assert (workspace.names("run"), list((workspace.root / "scratch").iterdir())) == (["planted-cmf"], [])


def test_the_points_of_a_column_of_numbers_stand_in_line(capsys):
    print_columns({"score": [0.499, 0.47, 0.2], "year": [1999.0, None, 2001.0]})
    assert capsys.readouterr().out.splitlines() == ["score  year", "0.499  1999", "0.470", "0.200  2001"]


def test_names_do_not_steer_the_terminal(command):
    cmf.Corpus.from_frames(name="c", links=edges(("a", "[red]b\x1b[2J")))
    command("train", "--corpus", "c", "--model", "sp", "--name", "r")
    assert "[red]b [2J" in command("neighbors", "r", "a")


def test_a_workspace_of_format_1_opens_with_its_scores_unchanged(workspace):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", workspace.root)
    runs, problems = workspace.runs()
    found = cmf.score(runs, "tiny").set_index("run").spearman.to_dict()
    assert (problems, found) == ({}, pytest.approx(json.loads((workspace.root / "scores.json").read_bytes())))
    assert len(ratings.named(workspace, "tiny").pairs) == 30
    assert [pin.note for pin in notebook.pins(workspace)[0]] == ["a table", "a figure"]

    assert len(workspace.run("cmf").map.entities) == 28
    assert cmf.load_run("cmf").neighbors("e0001", kind="word").name.shape == (10,)
    assert cmf.train("tiny", "sgm", dimensions=4).vectors.shape == (28, 4)


def test_a_run_named_after_the_built_in_corpus_does_not_take_its_place():
    run = cmf.train(cmf.Corpus.from_frames(links=edges("ab", "bc", "ca")), name="wordnet")
    assert run.corpus.name == "wordnet-2"


def test_frames_are_trimmed_as_files_are_and_a_weight_is_printed_whole(command):
    links = pd.DataFrame({"source": ["a", "b", "c"], "target": ["b", "a", "a"], "weight": [1234567, 0.3, 1]})
    assert cmf.import_corpus(links, name="two", max_entities=2).names == ["a", "b"]
    assert command("table", "two", "links", "--format", "csv").split()[1:] == ["a,b,1234567", "b,a,0.3"]
