"""A real Dask scheduler and separate worker processes, on loopback."""

import subprocess

import numpy as np
import pytest
from distributed import Client
from support import free_port, listens, planted_frames, ring_dump, start, wait_for

import cmf
from cmf.workspace import jobs
from cmf.workspace.tasks import Train


class Cluster:
    def __init__(self, folder):
        self.folder, port = folder, free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.processes = [self._start("scheduler", "--port", port)]
        wait_for(lambda: listens(port))
        self.client = Client(self.address, set_as_default=False)

    def _start(self, role, *arguments, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": self.folder}
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return start(role, *arguments, *local, module="dask", **quiet, **options)

    def add_worker(self, **options):
        count = len(self.client.nthreads())
        self.processes.append(self._start("worker", self.address, "--nthreads", 1, "--no-nanny", **options))
        self.client.wait_for_workers(count + 1, timeout=120)
        return self.processes[-1]

    def tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


@pytest.fixture
def cluster(tmp_path):
    running = Cluster(tmp_path)
    yield running
    running.client.close()
    for process in running.processes:
        process.kill()
        process.wait()


def test_a_cluster_matches_the_local_run_even_when_a_worker_dies(cluster, workspace, command, tmp_path):
    corpus = cmf.Corpus.from_frames(name="c", **planted_frames(3000))
    settings = {"dimensions": 24, "epochs": 8}
    local = np.array(cmf.train(corpus, **settings).vectors)

    command("clean")
    cluster.add_worker()
    np.testing.assert_allclose(cmf.train(corpus, scheduler=cluster.address, **settings).vectors, local, atol=1e-5)

    command("clean")
    doomed = cluster.add_worker()
    job = jobs.submit(workspace, Train(corpus="c", name="r", scheduler=cluster.address, settings=settings))
    wait_for(lambda: jobs.Job.read(job.folder).state.losses)
    doomed.kill()
    assert jobs.Job.read(job.folder).is_live
    wait_for(lambda: not jobs.Job.read(job.folder).is_live)
    np.testing.assert_allclose(cmf.load_run("r").vectors, local, atol=1e-5)
    assert cmf.load_run("r").manifest["threads"] == 2

    (path := tmp_path / "wiki.xml").write_bytes(ring_dump(300))
    assert (
        cmf.import_corpus(path, name="far", scheduler=cluster.address).hash == cmf.import_corpus(path, name="near").hash
    )

    job = jobs.submit(workspace, Train(corpus="c", scheduler=cluster.address, settings={"epochs": 10_000}))
    wait_for(lambda: jobs.Job.read(job.folder).state.losses)
    job.cancel()
    wait_for(lambda: jobs.Job.read(job.folder).status == "cancelled" and cluster.tasks() == 0)


def test_a_cluster_that_cannot_work_says_why(cluster, planted, command, tmp_path, monkeypatch):
    monkeypatch.setattr("cmf.storage.cluster.CONNECT_SECONDS", 1)

    def refusal(address=cluster.address, model="cmf"):
        return command("train", "--corpus", "planted", "--scheduler", address, "--model", model, fails=True)

    assert "No Dask scheduler answers" in refusal(f"tcp://127.0.0.1:{free_port()}")
    assert "has no workers" in refusal()
    assert "does not run on a cluster" in refusal(model="cmf-paper")

    cluster.add_worker()
    cluster.client.run(exec, "import os; os.access = lambda *_: False", {})  # as if the disk were not mounted
    assert "cannot see or write" in refusal()
    cluster.client.run(exec, "import cmf; cmf.__version__ = '0.0.1'", {})
    assert "version 0.0.1" in refusal()
