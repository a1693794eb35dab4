"""What each release stored still opens, and gives the numbers that the release gave."""

import json
import shutil

import pytest
from support import ROOT, edges

import cmf
from cmf.workspace import notebook


@pytest.fixture
def format_2(workspace):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-2", workspace.root)
    return workspace


def test_a_workspace_of_format_2_opens_whole(format_2):
    runs, problems = format_2.runs()
    found = cmf.score(runs, "tiny").set_index("run").spearman.to_dict()
    assert (problems, found) == ({}, pytest.approx(json.loads((format_2.root / "scores.json").read_bytes())))
    assert set(cmf.check().status) == {"ok"}
    assert [pin.note for pin in notebook.pins(format_2)[0]] == ["a table", "a figure"]
    assert len(format_2.run("cmf").map.entities) == len(cmf.load_run("aligned").moved()) == 40


def test_runs_of_format_2_answer_as_they_did(format_2):
    for name, expected in json.loads((format_2.root / "answers.json").read_bytes()).items():
        run = cmf.load_run(name)
        assert run.neighbors("e0001", count=3).score.tolist() == pytest.approx(expected["neighbors"], abs=1e-4)
        values = iter(run.explain("e0001", "e0005").value)  # It now lists further reasons among them.
        assert all(pytest.approx(value, abs=1e-4) in values for value in expected["explain"])
        if "transform" in expected:
            assert run.transform(words="word1 word5") == pytest.approx(expected["transform"], abs=1e-4)


def test_a_run_of_format_2_is_extended_and_joined(format_2):
    larger = cmf.extend("cmf", cmf.Corpus.from_frames(texts=edges(("other", "word1 word5"))), name="larger")
    assert larger.vector("other") == pytest.approx(cmf.load_run("cmf").transform(words="word1 word5"), abs=1e-4)
    assert cmf.train("tiny", dimensions=4, join="cmf").manifest["vector_weights"] == {"joined run": 1}


def test_a_workspace_of_format_3_opens_whole_and_answers_as_it_did(workspace):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-3", workspace.root)
    assert set(cmf.check().status) == {"ok"}
    for name, expected in json.loads((workspace.root / "answers.json").read_bytes()).items():
        run = cmf.load_run(name)
        assert run.neighbors("b1", count=3, where="year>1800").score.tolist() == pytest.approx(expected, abs=1e-4)
    assert cmf.rows("books").year.min() == 1801
    assert len(cmf.load_run("larger").map.entities) == 25
    assert len(cmf.load_run("books").suggest("tags", "b1", count=2)) == 2
