"""Nothing is lost: real processes are killed, and starved of disk, permission and memory."""

import bz2
import gzip
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
from mirror import serve
from support import ROOT, dump, planted_frames, ring_dump, start, wait_for

import cmf
from cmf.maps.stored import has_map
from cmf.workspace import jobs

KILLS = int(os.environ.get("CMF_KILLS", 2))  # for each task; 13 makes the full check


def run_with(prelude, *arguments):
    """The command, in a process that first runs some code."""
    code = f"{prelude}\nfrom cmf.cli import main\nmain()"
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)], cwd=ROOT, stderr=subprocess.PIPE, text=True
    )


def newest(workspace):
    return (jobs.listing(workspace) or [None])[-1]


@pytest.mark.parametrize("task", ["import", "download", "train", "map"])
def test_kill_at_random_moments(task, workspace, tmp_path, monkeypatch, command):
    (path := tmp_path / "wiki.xml.bz2").write_bytes(bz2.compress(ring_dump(3000)))
    corpus = cmf.Corpus.from_frames(name="safe", **planted_frames(28 if task == "map" else 3000))
    before = np.array(cmf.train(corpus, name="safe", dimensions=32).vectors)
    arguments = {
        "import": ["import", path, "--name", "new"],
        "download": ["download", "xxwiki", "--name", "new"],
        "train": ["train", "--corpus", "safe", "--name", "new", "--dimensions", 32],
        "map": ["map", "safe"],
    }[task]
    kind = "run" if task == "train" else "corpus"

    def attempt(delay):
        """Returns how long the job ran."""
        workspace.discard(workspace.place("run", "safe") / "map" if task == "map" else workspace.place(kind, "new"))
        process = start(*arguments)
        wait_for(lambda: process.poll() is not None or ((job := newest(workspace)) and job.status == "running"))
        started = time.monotonic()
        try:
            process.communicate(timeout=delay)
            assert process.returncode == 0
        except subprocess.TimeoutExpired:
            children = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            process.wait()
            wait_for(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
        return time.monotonic() - started

    def check():
        runs, corpora = (
            [workspace.run(name) for name in workspace.names("run")],
            map(workspace.corpus, workspace.names("corpus")),
        )
        assert all(found.size == 3000 for found in corpora if found.name == "new")
        for run in runs:
            np.testing.assert_array_equal(cmf.load_run(run.name).vectors, before)
        made = (
            has_map(runs[0]) and len(runs[0].map.entities) == 28 if task == "map" else workspace.is_taken(kind, "new")
        )
        assert newest(workspace).status in (("done", "interrupted") if made else ("interrupted",))
        assert list((workspace.root / "scratch").glob("*/")) == []
        return made

    with serve(monkeypatch) as mirror:
        mirror.classic("20260101", {path.name: path.read_bytes()})
        mirror.pause, moments, kills = 0.1, random.Random(task), 0
        whole = attempt(None)
        while kills < KILLS:
            command("clean", "--downloads")
            whole = min(whole, attempt(delay := moments.uniform(0, whole)) / delay * whole)
            kills += not check()
        attempt(None)
        assert check()


@pytest.mark.parametrize("task", ["extend", "add", "align", "encoder", "neighbors"])
def test_a_kill_leaves_a_result_whole_or_absent(task, planted, workspace, tmp_path):
    safe = cmf.train(planted, name="safe", dimensions=8)
    before = np.array(safe.vectors)
    safe.to_gensim().save_word2vec_format(tmp_path / "vectors.txt")
    (tmp_path / "links.csv").write_text("source,target\nfresh,e0001\nfresh,e0005\n")
    (out := tmp_path / "out").mkdir()
    training = ["train", "--corpus", planted.name, "--name", "new", "--dimensions", 8, "--threads", 1]
    arguments = {
        "extend": ["extend", "safe", tmp_path / "links.csv", "--name", "new"],
        "add": ["runs", "--add", tmp_path / "vectors.txt", "--corpus", planted.name, "--name", "new"],
        "align": [*training, "--align", "safe"],
        "encoder": [*training, "--encoder"],
        "neighbors": ["neighbors", "safe", "--all", "--output", out / "near.csv"],
    }[task]

    def take_result():
        assert set(cmf.check().status) == {"ok"}
        made = [file.read_bytes() for file in out.iterdir()]
        made += [cmf.load_run("new").vectors.tobytes()] if workspace.is_taken("run", "new") else []
        (out / "near.csv").unlink(missing_ok=True)
        for kind in ("run", "corpus"):
            workspace.discard(workspace.place(kind, "new"))
        return made

    started = time.monotonic()
    assert start(*arguments).wait() == 0
    seconds, whole, moments = time.monotonic() - started, take_result(), random.Random(task)
    assert len(whole) == 1
    for _ in range(KILLS // 2):
        process = start(*arguments)
        with suppress(subprocess.TimeoutExpired):
            process.wait(moments.uniform(0.5, 1) * seconds)  # the first half is Python starting
        process.kill()
        process.wait()
        assert take_result() in ([], whole)
    np.testing.assert_array_equal(cmf.load_run("safe").vectors, before)


@pytest.mark.parametrize("task", ["suggest", "search", "hold out", "refresh"])
def test_a_killed_job_gives_the_same_answer_when_it_is_asked_again(task, workspace, tmp_path, command):
    (links := tmp_path / "links.csv").write_text(planted_frames()["links"].to_csv(index=False))
    cmf.train(cmf.import_corpus(links, name="safe"), name="safe", dimensions=8)
    links.write_text(links.read_text() + "fresh,e0001\n")
    shutil.copytree(workspace.root, untouched := tmp_path / "untouched")
    arguments = {
        "suggest": ["suggest", "safe", "links", "e0001"],
        "search": ["search", "safe", "e0001 e0005"],
        "hold out": ["compare", "--corpus", "safe", "--hold-out", "links", "--dimensions", 8],
        "refresh": ["refresh", "safe"],
    }[task]

    def answer():
        printed = command(*arguments)
        return command("neighbors", "safe", "fresh") if task == "refresh" else printed

    started = time.monotonic()
    assert start(*arguments).wait() == 0
    seconds, whole, moments = time.monotonic() - started, answer(), random.Random(task)
    for _ in range(KILLS // 2):
        shutil.rmtree(workspace.root)
        shutil.copytree(untouched, workspace.root)
        process = start(*arguments)
        with suppress(subprocess.TimeoutExpired):
            process.wait(moments.uniform(0.5, 1) * seconds)
        process.kill()
        process.wait()
        assert set(cmf.check().status) == {"ok"}
        assert answer() == whole


@pytest.mark.parametrize("model", ["cmf", "cmf-paper"])
def test_a_killed_run_resumes_from_its_checkpoint_to_the_same_vectors(workspace, command, model):
    corpus = cmf.Corpus.from_frames(name="c", **planted_frames(3000))
    arguments = [
        "train",
        "--corpus",
        "c",
        "--name",
        "r",
        "--model",
        model,
        "--epochs",
        40,
        "--threads",
        1,
        "--dimensions",
        24,
        "--walks",
        10,
    ]
    process = run_with("import cmf.storage.cache as c; c.CHECKPOINT_SECONDS = 0; c.CHECKPOINT_SHARE = 1e9", *arguments)
    wait_for(lambda: any(int(found.name) > 2 for found in workspace.root.glob("cache/*/passes-*/*")))
    process.kill()
    process.communicate()
    job = newest(workspace)
    assert (job.status, "lack of memory" in job.state.message) == ("interrupted", True)
    if model == "cmf":
        command(*arguments)
    else:
        job.start()  # the app's Resume button
        wait_for(lambda: newest(workspace).status == "done")
    resumed = cmf.load_run("r")
    assert "Resumed after pass" in " ".join(resumed.manifest["notes"])
    assert list(workspace.root.glob("cache/*/passes-*")) == []
    command("clean")
    np.testing.assert_array_equal(
        resumed.vectors, cmf.train(corpus, model, epochs=40, threads=1, dimensions=24, walks=10).vectors
    )


posix = pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's resource limits")


@posix
@pytest.mark.parametrize("task", ["import", "train"])
def test_a_full_disk(planted, workspace, tmp_path, task):
    cmf.train(planted, seed=1)  # compiles
    (tmp_path / "wiki.xml").write_bytes(ring_dump(500))
    arguments = ["import", tmp_path / "wiki.xml"] if task == "import" else ["train", "--corpus", "planted"]
    process = run_with(
        "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (20_000, 20_000))", *arguments, "--name", "new"
    )
    assert "Error: The disk is full. Free some space" in process.communicate()[1]
    assert (workspace.names("run"), workspace.names("corpus"), newest(workspace).status) == ([], ["planted"], "failed")


@posix
def test_a_read_only_workspace_can_be_read_and_says_why_it_cannot_be_written(planted, workspace):
    cmf.train(planted, name="r", dimensions=4)
    # Root ignores permissions, until it gives up the capability to.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def run(*arguments):
        return subprocess.run(
            [*unprivileged, sys.executable, "-m", "cmf", *arguments], cwd=ROOT, capture_output=True, text=True
        )

    subprocess.run(["chmod", "-R", "a-w", workspace.root], check=True)
    try:
        assert run("neighbors", "r", "e0001").returncode == 0
        refused = run("train", "--corpus", "planted")
        assert (refused.returncode, "Read-only" in refused.stderr, "CMF_HOME" in refused.stderr) == (1, True, True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", workspace.root], check=True)


@posix
@pytest.mark.parametrize("name", ["page.xml.gz", "tags.xml.gz", "table.csv.gz", "tables.tar.gz"])
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path, name):
    import tarfile

    member = tarfile.TarInfo("links.csv")
    member.size = 5 * 2**30
    opening = {"tables.tar.gz": member.tobuf(), "table.csv.gz": b"a,b\n"}.get(
        name, dump({"A": "x"}).split(b"x</text>")[0]
    )
    filling = gzip.compress((b"<a/>" if name == "tags.xml.gz" else b"a,b\n") * 2**22)
    (tmp_path / name).write_bytes(gzip.compress(opening) + filling * 320)  # 5 GiB
    caps = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2**31, 2**31)); r.setrlimit(r.RLIMIT_CPU, (60, 60))"
    assert "limit" in run_with(caps, "import", tmp_path / name, "--name", "bomb").communicate()[1].splitlines()[-1]
