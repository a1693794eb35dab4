"""Installations and systems that differ from this one."""

import subprocess
import sys

import numpy as np
from support import GROUPS, ROOT, planted_frames

import cmf


def test_kernels_run_where_no_cache_can_be_written():
    code = """
import numba.core.caching, numpy
def refuse(locator):
    raise PermissionError
numba.core.caching._CacheLocator.ensure_cache_path = refuse
from cmf.matrices.jit import mix
print(mix(numpy.uint64(0), 0))"""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == [str(0xE220A8397B1DCDAF)], done.stderr  # SplitMix64's first value from seed 0


def test_skip_gram_learns_from_a_path_that_gensim_cannot_open_on_windows(tmp_path, monkeypatch):
    monkeypatch.setenv("CMF_HOME", str(tmp_path / "Données"))
    monkeypatch.setattr("cmf.models.baselines.word2vec.ON_WINDOWS", True)
    vectors = cmf.train(cmf.Corpus.from_frames(**planted_frames()), "deepwalk", dimensions=8, walks=20).vectors
    nearest = (vectors @ vectors.T - 9 * np.eye(120)).argmax(axis=1)
    assert (nearest % GROUPS == np.arange(120) % GROUPS).mean() > 0.75
