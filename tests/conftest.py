import os

import pandas as pd
import pytest
from filelock import FileLock
from hypothesis import settings
from support import DATA, planted_frames

import cmf
from cmf.api.workspace import Workspace
from cmf.cli import main
from cmf.progress import Progress
from cmf.storage.workers import open_pool

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"  # in CI nothing skips
    return report


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("CMF_HOME", str(tmp_path / "home"))
    return Workspace.default()


@pytest.fixture
def pool(tmp_path):
    (tmp_path / "work").mkdir()
    with open_pool(tmp_path / "work", Progress(), threads=2) as opened:
        yield opened


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real corpora and ratings are absent; CMF_TEST_DATA names their folder")
    return DATA


@pytest.fixture
def planted():
    return cmf.Corpus.from_frames(name="planted", **planted_frames())


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `cmf` here. Returns its standard output or, with `fails`, its message."""

    def run(*arguments, fails=False):
        monkeypatch.setattr("sys.argv", ["cmf", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        run.output = capsys.readouterr()
        assert bool(ended.value.code) == fails, run.output.err
        return run.output.err if fails else run.output.out

    return run


@pytest.fixture(scope="session")
def real_runs(data, tmp_path_factory):
    """The default model on wordnet and on Wikispeedia, trained once for all the test processes. Only read them."""
    base = tmp_path_factory.getbasetemp()
    home = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "real-runs"
    with FileLock(home.with_suffix(".lock")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMF_HOME", str(home))
        if not home.exists():
            cmf.train("wordnet", name="wordnet")
            cmf.train(cmf.import_corpus(data / "wikispeedia", name="wikispeedia"), name="wikispeedia")
        return {name: cmf.load_run(name) for name in ("wordnet", "wikispeedia")}


@pytest.fixture
def read(tmp_path):
    def imported(content, name="table.csv"):
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_text(text, encoding="utf-8")
        return cmf.import_corpus(tmp_path / name, name="corpus")

    return imported
