"""The app served beyond its owner's address. 127.0.0.2 stands for such an address, and stays on this machine."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from browser import App
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from support import planted_frames, planted_ratings, wait_for
from websockets.sync.client import connect

import cmf
from cmf.workspace import jobs, notebook, ratings

PAGES = ["", "corpora", "train", "explore", "relate", "scores", "conflicts", "notebook"]
pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")


def view(socket, page, query="", press=None):
    """A page's elements, over Streamlit's own protocol, which lets a visitor press even a disabled button."""
    request, elements = BackMsg(), []
    request.rerun_script.page_name, request.rerun_script.query_string = page, query
    if press:
        request.rerun_script.widget_states.widgets.add(id=press, trigger_value=True)
    socket.send(request.SerializeToString())
    while (reply := ForwardMsg.FromString(socket.recv(120))).WhichOneof(
        "type"
    ) != "script_finished" or reply.script_finished:
        if reply.delta.HasField("new_element"):
            elements.append(reply.delta.new_element)
    return elements


def session(app):
    return connect(
        f"{app.url.replace('http', 'ws')}/_stcore/stream",
        subprotocols=["streamlit"],
        max_size=None,
        proxy=None,
        ping_interval=None,
    )


@pytest.fixture
def served(planted, workspace, tmp_path):
    cmf.train(planted, name="r", dimensions=8)
    planted_ratings().to_csv(tmp_path / "rated.csv", index=False)
    ratings.save(workspace, ratings.find(workspace, tmp_path / "rated.csv"), "rated")
    notebook.pin(workspace, "Kept", "", planted_ratings())
    return App(host="127.0.0.2")


def test_visitors_change_nothing_and_see_no_paths(served, workspace, command, tmp_path):
    command("import", tmp_path / "secret plans" / "missing.csv", "--name", "x", fails=True)
    workspace.corpus("wordnet")
    before = sorted(path for path in workspace.root.rglob("*") if path.is_file())
    with served, session(served) as socket:
        for page in [*PAGES, "map"]:
            elements = view(socket, page, "q=e0001&corpus=planted")
            assert not any(
                secret in str(elements)
                for secret in (tmp_path.name, "secret plans", "Dask scheduler", "on this machine,")
            )
            for element in elements:
                if element.HasField("button"):
                    view(socket, page, "q=e0001&corpus=planted", press=element.button.id)
    assert sorted(path for path in workspace.root.rglob("*") if path.is_file()) == before


def test_the_owner_can_allow_changes(served, workspace, monkeypatch):
    monkeypatch.setenv("CMF_ALLOW_CHANGES", "1")
    with served, session(served) as socket:
        assert "Dask scheduler" not in str(view(socket, "train"))
        view(
            socket,
            "notebook",
            press=next(e.button.id for e in view(socket, "notebook") if e.button.label == "Yes, delete"),
        )
    assert notebook.pins(workspace) == ([], {})


def test_twenty_visitors_browse_during_training(served, workspace):
    cmf.Corpus.from_frames(name="large", **planted_frames(3000))
    job = jobs.submit(
        workspace,
        "train",
        "job",
        {"corpus": "large", "model": "cmf-paper", "epochs": 10_000, "tolerance": 0, "threads": 1},
    )

    def browse(visitor):
        with session(served) as socket:
            for page in (PAGES * 2)[visitor % len(PAGES) :][:4]:
                elements = view(socket, page, f"corpus=planted&q=e00{visitor:02d}&a=e0001&b=e0002")
                assert len(elements) > 3
                assert not any(e.HasField("exception") or 'role="alert"' in e.html.body for e in elements)

    try:
        wait_for(lambda: jobs.Job.read(job.folder).state.get("losses"))
        with served, ThreadPoolExecutor(20) as visitors:
            list(visitors.map(browse, range(20)))
        assert jobs.Job.read(job.folder).status == "running"
    finally:
        job.cancel()
