"""One server for all the browser tests of a process. Its workspace is emptied for each."""

import shutil

import pytest
from browser import App, chromium, new_page
from support import planted_ratings, wait_for

import cmf
from cmf.api.workspace import Workspace
from cmf.evaluation.benchmarks import read_benchmark
from cmf.sources.files import File
from cmf.workspace import jobs, ratings
from cmf.workspace.editions import BUILT_IN


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("app") / "home"


@pytest.fixture(autouse=True)
def workspace(home, monkeypatch):
    monkeypatch.setenv("CMF_HOME", str(home))
    shared = Workspace.default()
    yield shared
    for job in jobs.listing(shared):
        job.cancel()
    wait_for(lambda: not any(job.is_live for job in jobs.listing(shared)))
    for shelf in ("runs", "corpora", "benchmarks", "notebook", "jobs", "link-scores"):
        for folder in (home / shelf).glob("*"):
            if (shelf, folder.name) != ("corpora", BUILT_IN):  # it takes seconds to install
                shutil.rmtree(folder)


@pytest.fixture(scope="session")
def app(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMF_HOME", str(home))
        started = App().__enter__()
    yield started
    started.__exit__()


@pytest.fixture
def url(app):
    return app.url


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser, workspace):
    faults = []
    opened = new_page(browser, faults)
    yield opened
    opened.close()
    assert faults == []


@pytest.fixture
def run(planted):
    return cmf.train(planted, name="r", dimensions=8)


@pytest.fixture
def save_ratings(workspace, tmp_path):
    def save(name, frame=None):
        (planted_ratings() if frame is None else frame).to_csv(tmp_path / "rated.csv", index=False)
        ratings.save(workspace, read_benchmark(File.at(tmp_path / "rated.csv")), name)

    return save
