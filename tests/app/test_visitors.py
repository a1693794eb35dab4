"""The app served beyond its owner's address. 127.0.0.2 stands for such an address, and stays on this machine."""

import http.client
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from socket import create_connection, create_server

import numpy as np
import psutil
import pytest
from browser import PAGES, App
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from support import ROOT, planted_frames, planted_ratings, wait_for
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import cmf
from cmf.models import joined
from cmf.storage.manifests import read_manifest, write_manifest
from cmf.ui.security import peers
from cmf.workspace import jobs, notebook
from cmf.workspace.tasks import Train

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


def session(app, headers=None):
    return connect(
        f"{app.url.replace('http', 'ws')}/_stcore/stream",
        subprotocols=["streamlit"],
        max_size=None,
        additional_headers=headers,
        proxy=None,
        ping_interval=None,
    )


def status(app, path="/_stcore/health", method="GET", body=None, **headers):
    connection = http.client.HTTPConnection(app.host, app.port)
    connection.request(method, path, body, headers)
    return connection.getresponse().status


@pytest.fixture
def served(run, workspace, save_ratings):
    save_ratings("rated")
    notebook.pin(workspace, "Kept", "", planted_ratings())
    return App(host="127.0.0.2")


def test_visitors_change_nothing_and_see_no_paths(served, workspace, command, tmp_path):
    command("import", tmp_path / "o'neil's secret plans" / "missing.csv", "--name", "x", fails=True)
    workspace.corpus("wordnet")
    folder = cmf.train("planted", name="encoded", dimensions=4).folder
    manifest = read_manifest(folder)
    manifest["settings"]["encoder_model"] = str(tmp_path / "models" / "mini")
    np.save(folder / joined.file_of(joined.ENCODER), np.ones((120, 2), np.float32))  # in place of a real encoder's
    (folder / "manifest.json").unlink()
    write_manifest(folder, **manifest | {"checksums": None})
    before = sorted(path for path in workspace.root.rglob("*") if path.is_file())
    with served, session(served) as socket:
        assert "mini" in str(view(socket, "scores", "corpus=planted"))
        for page in PAGES:
            elements = view(socket, page, "q=e0001&corpus=planted&add=true&from=By+path")
            assert not any(
                secret in str(elements)
                for secret in (tmp_path.name, "neil", "plans", "missing.csv", "Dask scheduler", "on this machine,")
            )
            for element in elements:
                if element.HasField("button"):
                    view(socket, page, "q=e0001&corpus=planted&add=true&from=By+path", press=element.button.id)
        assert status(served, f"/cmf/notes/{workspace.names('pin')[0]}", "PUT", "mine") == 403
        assert status(served, "/cmf/report.html") == 200
    assert sorted(path for path in workspace.root.rglob("*") if path.is_file()) == before


def test_the_owner_can_allow_changes(served, workspace, monkeypatch):
    monkeypatch.setenv("CMF_ALLOW_CHANGES", "1")
    with served, session(served) as socket:
        assert "Dask scheduler" not in str(view(socket, "train"))
        assert status(served, f"/cmf/notes/{workspace.names('pin')[0]}", "PUT", "mine") == 204
        assert notebook.pins(workspace)[0][0].note == "mine"
        view(
            socket,
            "notebook",
            press=next(e.button.id for e in view(socket, "notebook") if e.button.label == "Yes, delete"),
        )
    assert notebook.pins(workspace) == ([], {})


def test_twenty_visitors_browse_during_training(served, workspace):
    cmf.Corpus.from_frames(name="large", **planted_frames(3000))
    endless = {"epochs": 10_000, "tolerance": 0}
    job = jobs.submit(workspace, Train(corpus="large", model="cmf-paper", settings=endless, threads=1))

    pages = [page for page in PAGES if page != "map"]

    def browse(visitor):
        with session(served) as socket:
            for page in (pages * 2)[visitor % len(pages) :][:4]:
                elements = view(socket, page, f"corpus=planted&q=e00{visitor:02d}&a=e0001&b=e0002")
                assert len(elements) > len(PAGES) + 6
                assert not any(e.HasField("exception") or 'role="alert"' in e.html.body for e in elements)

    try:
        wait_for(lambda: jobs.Job.read(job.folder).state.losses)
        with served, ThreadPoolExecutor(20) as visitors:
            list(visitors.map(browse, range(20)))
        assert jobs.Job.read(job.folder).status == "running"
    finally:
        job.cancel()


def test_the_app_is_private_by_default(app):
    assert {socket.laddr.ip for socket in psutil.Process(app.process.pid).net_connections()} == {"127.0.0.1"}
    assert status(app) == 200
    for path in ("/_stcore/health", "/cmf/report.html", "/static/js/../../cmf/report.html"):
        assert status(app, path, Host="other.example") == status(app, path, Origin="http://other.example") == 403


ASK_AS_NOBODY = """import encodings.idna, http.client, os, sys
os.setuid(65534)
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
connection.request("GET", "/_stcore/health")
print(connection.getresponse().status)"""


def status_for_another_account(app):
    return int(
        subprocess.run([sys.executable, "-c", ASK_AS_NOBODY, str(app.port)], capture_output=True, check=True).stdout
    )


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can act as another account")
def test_on_loopback_another_account_or_a_proxy_gets_nothing_unless_the_owner_shares(app, monkeypatch):
    relayed = {"X-Forwarded-For": "192.0.2.1"}
    assert status_for_another_account(app) == 403
    with pytest.raises(InvalidStatus):
        session(app, relayed)
    with session(app) as socket:
        assert "Dask scheduler" in str(view(socket, "train"))
    monkeypatch.setenv("CMF_SHARE", "1")
    with App() as shared, session(shared, relayed) as visitor, session(shared) as owner:
        assert status_for_another_account(shared) == 200
        assert ["Dask scheduler" in str(view(socket, "train")) for socket in (visitor, owner)] == [False, True]


@pytest.mark.parametrize("find", [peers._by_kernel_table, peers._by_own_processes][sys.platform != "linux" :])
def test_a_connection_is_the_owners_only_while_the_owner_holds_it(find):
    with create_server(("127.0.0.1", 0)) as server:
        with create_connection(server.getsockname()) as client:
            ends = client.getsockname(), server.getsockname()
            assert find(*ends)
        assert not find(*ends)


def test_a_visitors_websocket_does_not_carry_the_install_path(served):
    request = BackMsg()
    request.rerun_script.page_name = "explore"
    with served, session(served) as socket:
        socket.send(request.SerializeToString())
        frames = [socket.recv(120)]
        while not ForwardMsg.FromString(frames[-1]).HasField("script_finished"):
            frames.append(socket.recv(120))
    assert any(ForwardMsg.FromString(frame).HasField("new_session") for frame in frames)
    assert str(ROOT).encode() not in b"".join(frames)
