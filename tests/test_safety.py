"""Nothing of the user's is lost, what is in use stays, and damage is noticed."""

import bz2
import errno
import os
import shutil
import stat
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from mirror import serve
from support import ROOT, edges, planted_frames, planted_ratings, read_csv, ring_dump

import cmf
from cmf.errors import PrivateError, describe
from cmf.maps import layout
from cmf.models import cmf as default_model
from cmf.progress import Progress
from cmf.run import export
from cmf.storage import arrays
from cmf.workspace import jobs, notebook, ratings, upkeep
from cmf.workspace.mapping import draw_map
from cmf.workspace.tasks import DrawMap

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_workspace_among_the_users_own_files_leaves_them_alone(workspace, command, monkeypatch):
    folders = ["scratch/mydata", f"scratch/{'a' * 32}", "cache/hf", f"cache/{'b' * 24}/x", "downloads/xxwiki/20260101"]
    for folder in [*folders, "runs/exp1", "corpora/brown", "benchmarks/glue", "notebook/2024", "jobs/old"]:
        (workspace.root / folder).mkdir(parents=True)
        (workspace.root / folder / "links.csv").write_text("source,target\na,b\nb,c\n")
    (workspace.root / "runs/exp1/manifest.json").write_text('{"format": 1, "files": {}}')
    (workspace.root / "scratch/mydata.lock").write_text("mine")
    theirs = contents(workspace.root)

    command("import", workspace.root / "scratch" / "mydata", "--name", "mine")
    command("train", "--corpus", "mine", "--name", "r")
    with serve(monkeypatch) as mirror:
        mirror.classic("20260101", {"wiki.xml.bz2": bz2.compress(ring_dump(20))})
        command("download", "xxwiki")
    assert read_csv(command("runs", "--format", "csv")).name.tolist() == ["r"]
    assert "already exists" in command("train", "--corpus", "mine", "--name", "exp1", fails=True)
    for kind, name in {"run": "exp1", "corpus": "brown", "benchmark": "glue"}.items():
        assert "left alone" in command("delete", kind, name, "--yes", fails=True)
    (workspace.place("run", "r") / "notes.txt").write_text("mine")
    assert "holds notes.txt" in command("delete", "run", "r", "--yes", fails=True)
    (workspace.place("run", "r") / "notes.txt").unlink()
    command("clean", "--downloads")
    for kind, name in [("run", "r"), ("corpus", "mine"), ("corpus", "xxwiki")]:
        command("delete", kind, name, "--yes")
    left = contents(workspace.root)
    assert theirs.items() <= left.items()
    assert {path.relative_to(workspace.root).parts[0] for path in left.keys() - theirs.keys()} <= {
        "jobs",
        "cmf-names.lock",
    }


@posix
def test_the_workspace_is_its_owners_alone(planted, workspace, command):
    command("train", "--corpus", "planted", "--name", "r")
    for folder in [workspace.root, *workspace.root.glob("*/"), planted.folder, workspace.place("run", "r")]:
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700, folder


def during(monkeypatch, module, function, action):
    """Do something just before a step of a task."""
    original = getattr(module, function)
    monkeypatch.setattr(module, function, lambda *arguments: (action(), original(*arguments))[1])


@pytest.mark.parametrize("face", ["unnamed", "named", "compare", "command"])
def test_what_a_training_uses_is_held(planted, command, monkeypatch, face):
    cmf.Corpus.from_frames(name="twin", **planted_frames())
    seen = []

    def interfere():
        if not seen:
            seen.append(command("clean", fails=True))
            seen.append(command("delete", "corpus", "planted", "--yes", fails=True))
            command("delete", "corpus", "twin", "--yes")

    during(monkeypatch, default_model, "factorize", interfere)
    {
        "unnamed": lambda: cmf.train(planted, dimensions=4),
        "named": lambda: cmf.train("planted", dimensions=4, name="r"),
        "compare": lambda: cmf.compare("planted", models=["cmf"], link_prediction=True, dimensions=4),
        "command": lambda: command("train", "--corpus", "planted", "--dimensions", 4),
    }[face]()
    assert ["in use by" in message for message in seen] == [True, True]
    command("clean")


def test_a_run_with_no_name_holds_its_corpus_while_it_lives(planted, command):
    run = cmf.train(planted, "wlm")
    assert "in use by a run in a Python process" in command("delete", "corpus", "planted", "--yes", fails=True)
    del run
    command("delete", "corpus", "planted", "--yes")
    with pytest.raises(cmf.CmfError, match="deleted or renamed"):
        cmf.train(planted, "wlm")


def test_a_run_keeps_its_name_until_its_map_is_made(workspace, monkeypatch):
    cmf.train(cmf.Corpus.from_frames(links=edges("ab", "bc")), name="r")

    def rename():
        with pytest.raises(cmf.CmfError, match="in use by"):
            upkeep.rename_run(workspace, "r", "other")

    during(monkeypatch, layout, "project", rename)
    draw_map(workspace, Progress(), "r")
    queued = jobs.create(workspace, DrawMap(of_run="r"))
    jobs.State(since=2e10).write(queued.folder)
    rename()
    queued.dismiss()
    upkeep.rename_run(workspace, "r", "other")
    assert len(workspace.run("other").map.entities) == 3


@pytest.fixture
def spaced(tmp_path, monkeypatch):
    """A run whose export needs a mapping, and an empty folder to work in."""
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    cmf.train(cmf.Corpus.from_frames(links=edges(("a b", "c"), ("c", "d"))), name="r")
    return tmp_path / "out"


@pytest.mark.parametrize("unnamed_files", [True, False])
def test_an_export_that_fails_leaves_nothing_and_can_be_retried(spaced, command, monkeypatch, unnamed_files):
    def fill(changed):
        raise OSError(errno.ENOSPC, "No space left on device")

    if not unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(export, "mapping_json", fill)
        assert "Nothing was written: No space" in command("export", "r", "v.bin", fails=True)
    assert list(spaced.iterdir()) == []
    command("export", "r", "v.bin")
    assert sorted(path.name for path in spaced.iterdir()) == ["v.bin", "v.bin.names.json"]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the next export clears up")
def test_an_export_has_no_file_to_leave_behind_until_it_is_whole(spaced, command, monkeypatch):
    seen = []
    during(monkeypatch, export, "mapping_json", lambda: seen.append(list(spaced.iterdir())))
    command("export", "r", "v.bin")
    assert seen == [[]]


@posix
def test_a_forced_export_keeps_the_mode_the_link_and_a_strangers_file(spaced, command):
    (spaced / "real.parquet").touch(0o600)
    (spaced / "v.parquet").symlink_to("real.parquet")
    (spaced / "v.parquet.names.json").write_text('["mine"]')
    command("export", "r", "v.parquet", "--force")
    assert (spaced / "v.parquet").is_symlink()
    assert stat.S_IMODE((spaced / "real.parquet").stat().st_mode) == 0o600
    assert len(pd.read_parquet(spaced / "real.parquet")) == 3
    assert (spaced / "v.parquet.names.json").read_text() == '["mine"]'
    for folder in (".", "..", "/"):
        assert "is a folder" in command("export", "r", folder, "--force", fails=True)


def flip(path, place=-9):
    content = bytearray(path.read_bytes())
    content[place] ^= 0x40
    path.write_bytes(content)


def test_one_flipped_bit_in_any_stored_file_is_named(workspace, command):
    corpus = cmf.Corpus.from_frames(name="c", **planted_frames(28))
    cmf.train(corpus, name="r", dimensions=4)
    draw_map(workspace, Progress(), "r")
    ratings.save(workspace, ratings.named(workspace, "wordsim353"), "rated")
    notebook.pin(workspace, "title", "", planted_ratings())
    assert set(read_csv(command("check", "--format", "csv")).status) == {"ok"}
    shelves = [workspace.root / shelf for shelf in ("corpora", "runs", "benchmarks", "notebook")]
    files = [path for shelf in shelves for path in contents(shelf) if path.name[0] != "."]
    assert len(files) > 30
    for path in files:
        flip(path, path.stat().st_size // 2)
        [note] = cmf.check().query("status == 'damaged'").note
        assert (path.name.removesuffix(".json") in note, "Restore it" in note) == (True, True)
        flip(path, path.stat().st_size // 2)


def test_damage_is_noticed_before_use(planted, workspace, command, tmp_path):
    before = np.array(cmf.train(planted, name="r", dimensions=4).vectors)
    for block in workspace.root.glob("cache/*/*/000000000.npy"):
        flip(block)
    np.testing.assert_array_equal(cmf.train(planted, dimensions=4).vectors, before)
    flip(workspace.place("run", "r") / "entities.npy")
    for arguments in (["neighbors", "r", "e0001"], ["export", "r", tmp_path / "v.bin"], ["check", "r"]):
        assert "entities.npy is not as it was written" in command(*arguments, fails=True)
    flip(planted.folder / "relation-0" / "cells" / "000000000.npy")
    assert "000000000.npy is not as it was" in command("train", "--corpus", "planted", "--seed", 1, fails=True)


def test_damage_to_format_1_is_noticed_as_far_as_it_can_be(workspace, command):
    shutil.copytree(ROOT / "tests" / "fixtures" / "format-1", workspace.root)
    assert set(cmf.check().status) == {"ok"}
    flip(workspace.place("run", "cmf") / "entities.npy", -1)
    assert "entities.npy is not as" in command("neighbors", "cmf", "e0001", fails=True)
    flip(workspace.place("corpus", "tiny") / "relation-0" / "000000000.npy")
    assert "'tiny' is damaged" in command("neighbors", "wlm", "e0001", fails=True)
    assert cmf.check().query("status == 'damaged'").name.tolist() == ["tiny", "cmf"]
    command("delete", "run", "cmf", "--yes")


def test_no_two_threads_parse_a_header_at_once(tmp_path, monkeypatch):
    paths = [tmp_path / f"{length}.npy" for length in range(6)]
    for length, path in enumerate(paths):
        arrays.save_array(path, np.zeros(length))
    arrays._layout.cache_clear()
    inside, overlaps, load = threading.Lock(), [], np.lib.format.read_array_header_1_0

    def watched(*arguments, **options):
        overlaps.append(inside.locked())
        with inside:
            threading.Event().wait(0.01)
            return load(*arguments, **options)

    monkeypatch.setattr(np.lib.format, "read_array_header_1_0", watched)
    threads = [threading.Thread(target=arrays.load_array, args=[path]) for path in paths]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert overlaps == [False] * 6


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.EACCES, "denied", "/home/o'neil/my plans/x"),
        OSError(errno.ENOENT, "cannot open /home/o'neil/my plans/x"),
        OSError("cannot open /home/o'neil/my plans/x"),
        PrivateError("There is no file at /home/o'neil/my plans/x"),
        ValueError("/home/o'neil/my plans/x"),
    ],
)
def test_only_the_owner_is_told_a_path(error):
    assert "my plans" in describe(error)
    assert not any(part in describe(error, private=False) for part in ("neil", "plans", "home"))


def test_a_setting_is_never_dropped_in_silence(planted, command):
    with pytest.raises(cmf.CmfError, match="cmf does not take --directed"):
        cmf.train(planted, directed=True)
    with pytest.raises(cmf.CmfError, match="wlm reads one of these relations: links"):
        cmf.train(planted, "wlm", relations="words")
    with pytest.raises(cmf.CmfError, match="No model takes --colour"):
        cmf.compare(planted, colour=1)
    assert "wlm does not take --epochs" in command(
        "train", "--corpus", "planted", "--model", "wlm", "--epochs", 2, fails=True
    )
    for repeated in (["train", "--seed", 1, "--seed=2"], ["neighbors", "r", "x", "--kind", "word", "--kind", "entity"]):
        assert "given more than once" in command(*repeated, fails=True)


def test_a_name_that_is_no_entity_says_what_it_stood_for(planted, command):
    assert set(cmf.train(planted, name="r", dimensions=4).neighbors("Word1").query_kind) == {"word"}
    command("neighbors", "r", "Word1")
    assert "taken as the word 'word1'" in command.output.err


def test_a_long_name_in_any_script_is_taken_or_told_its_own_limit(command):
    corpus = cmf.Corpus.from_frames(name="数" * 80, links=edges("ab"))
    for _ in range(2):
        command("train", "--corpus", corpus.name, "--model", "sp")
    assert "keep to 61 characters" in command("train", "--corpus", corpus.name, "--name", "𠀀" * 70, fails=True)
