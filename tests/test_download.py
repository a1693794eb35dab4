"""Downloads, against a real HTTP server on loopback."""

import bz2
import io
import zipfile
from types import SimpleNamespace

import pytest
from mirror import CLASSIC, CURRENT, serve
from support import dump, free_port, ring_dump

WIKI = bz2.compress(ring_dump(1500))


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr("cmf.sources.downloads.fetch.BACKOFF", 0.01)
    with serve(monkeypatch) as server:
        yield server


def test_the_newest_finished_classic_dump_in_parts(mirror, command, workspace):
    parts = {f"a{n}.xml-p1p2.bz2": bz2.compress(dump({f"T{n}": "[[T1]] text"})) for n in (1, 2)}
    mirror.classic("20260101", {"old.xml.bz2": WIKI})
    mirror.classic("20260201", parts | {"a-multistream-index1.txt.bz2": b"index"})
    mirror.classic("20260301", {"new.xml.bz2": WIKI}, status="in-progress")
    command("download", "xxwiki")
    assert workspace.corpus("xxwiki").names == ["T1", "T2"]
    assert "MiB. Licence: CC BY-SA" in command.output.err
    assert all(headers["User-Agent"].startswith("cmf-explorer/") for _, headers in mirror.requests)


def test_the_successor_layout_skips_an_unfinished_month(mirror, command, workspace):
    mirror.current("2026-01-01", {"x-p1p9.xml.bz2": WIKI})
    mirror.current("2026-02-01", {"x-p1p9.xml.bz2": b"half"}, finished=False)
    command("download", "xxwiki", "--max-entities", 100)
    assert workspace.corpus("xxwiki").size == 100
    assert f"{CURRENT}/2026-02-01/xml/bzip2/x-p1p9.xml.bz2" not in dict(mirror.requests)


@pytest.mark.parametrize(
    "faults", [["drop", "drop"], ["429", "429"], ["drop", "ignore range"], ["drop", "hang up", "hang up"]]
)
def test_a_rough_connection(mirror, command, workspace, faults):
    mirror.classic("20260101", {"w.xml.bz2": WIKI})
    mirror.faults = list(faults)
    command("download", "xxwiki")
    assert (workspace.corpus("xxwiki").size, mirror.faults) == (1500, [])
    assert ("Range" in mirror.requests[-1][1]) == (faults[0] == "drop")


def test_repeating_the_command_resumes_the_same_dated_dump(mirror, command, workspace):
    mirror.classic("20260101", {"w.xml.bz2": WIKI})
    mirror.faults = ["drop"] + ["429"] * 6
    assert "429" in command("download", "xxwiki", fails=True)
    mirror.classic("20260201", {"w.xml.bz2": b"a newer dump"})
    command("download", "xxwiki")
    path, headers = mirror.requests[-1]
    assert (path, headers["Range"] != "bytes=0-") == (f"{CLASSIC}/20260101/w.xml.bz2", True)


@pytest.mark.parametrize("layout", ["classic", "current"])
def test_a_wrong_checksum_is_refused_and_discarded(mirror, command, workspace, layout):
    getattr(mirror, layout)("20260101", {"w.xml.bz2": WIKI})
    mirror.files |= {path: WIKI[::-1] for path in mirror.files if path.endswith(".bz2")}
    assert "checksum" in command("download", "xxwiki", fails=True)
    assert (workspace.names("corpus"), list(workspace.root.rglob("w.xml*"))) == ([], [])


def test_a_newer_dump_of_the_successor_format_wins_and_its_date_is_shown(mirror, command, workspace):
    mirror.classic("20251120", {"old.xml.bz2": b"stale"})
    mirror.current("2026-01-01", {"x-p1p9.xml.bz2": WIKI})
    command("download", "xxwiki")
    assert "xxwiki, 2026-01-01: " in command.output.err
    assert workspace.corpus("xxwiki").manifest["source"].endswith("2026-01-01")


def test_a_refusal_asks_for_a_contact_which_only_wikimedia_is_sent(mirror, command, monkeypatch):
    mirror.classic("20260101", {"w.xml.bz2": WIKI})
    mirror.faults = ["403"]
    assert "--contact" in command("download", "xxwiki", fails=True)
    assert "one line" in command("download", "xxwiki", "--contact", "a\r\nX: y", fails=True)
    monkeypatch.setenv("CMF_CONTACT", "me@example.org")
    command("download", "xxwiki")
    assert "(me@example.org)" in mirror.requests[-1][1]["User-Agent"]
    command("download", "men", fails=True)
    assert "example.org" not in mirror.requests[-1][1]["User-Agent"]


def test_a_web_page_is_not_kept_as_the_file_and_spoils_no_part(mirror, command, workspace):
    mirror.classic("20260101", {"w.xml.bz2": WIKI})
    mirror.faults = ["drop", "page"]
    assert "gave a web page" in command("download", "xxwiki", fails=True)
    command("download", "xxwiki")
    assert "Range" in mirror.requests[-1][1]
    for wrong, message in [(b"<html>Moved</html>", "web page"), (b"Moved", "discarded")]:
        mirror.files["/240.txt"] = wrong
        assert message in command("download", "words-240", fails=True)
    mirror.files["/240.txt"] = "甲\t乙\t1\n".encode() * 240
    command("download", "words-240")


def test_benchmarks_are_checked_by_their_contents(mirror, command, workspace):
    mirror.files["/240.txt"] = "甲\t乙\t1\n".encode() * 239
    assert "239 pairs, not 240" in command("download", "words-240", fails=True)
    mirror.files["/240.txt"] += "甲\t丙\t2\n".encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("MEN/README", "about")
        archive.writestr("MEN/MEN_dataset_lemma_form.dev", "sun-n sea-n 20\n" * 2000)
    mirror.files["/MEN.zip"] = buffer.getvalue()
    command("download", "words-240")
    command("download", "men")
    assert workspace.names("benchmark") == ["men", "words-240"]


def test_no_network_says_how_to_go_on_by_hand(command, monkeypatch):
    waits = []
    monkeypatch.setattr("cmf.sources.downloads.fetch.time", SimpleNamespace(sleep=waits.append))
    monkeypatch.setenv("CMF_MIRROR", f"http://127.0.0.1:{free_port()}")
    message = command("download", "zhwiki", fails=True)
    assert ("no network" in message, waits) == (True, [1, 2, 4, 8, 16])
    assert "cmf import FILE... --name zhwiki" in message
    assert "words-240" in command("download", "../etc", fails=True)


def test_wikispeedia_downloads_trains_and_makes_sense(data, mirror, command, workspace):
    import cmf

    mirror.files |= {f"/{path.name}": path.read_bytes() for path in (data / "wikispeedia").iterdir()}
    command("download", "wikispeedia")
    run = cmf.train("wikispeedia")
    assert run.corpus.size == 4604
    assert {"gnu", "disclaimer", "subjects"}.isdisjoint(
        run.corpus.relations["words"].labels[c]
        for c in run.corpus.relations["words"].matrix.row(run.names.index("Zebra"))[0]
    )
    expected = {
        "Music": ("Jazz", "Musical Instruments", "melody"),
        "Physics": ("Quantum mechanics", "General Physics", "quantum"),
        "Zebra": ("Plains Zebra", "Mammals", "equus"),
    }
    for name, near in expected.items():
        for kind, wanted in zip(("entity", "category", "word"), near, strict=True):
            assert wanted in run.neighbors(name, kind=kind, count=15).name.tolist()
    assert cmf.score(run, data / "benchmarks" / "WikiSRS_relatedness.csv").spearman[0] > 0.78
    assert cmf.train("wikispeedia", "cmf-paper", epochs=2, walks=5, dimensions=16).vectors.shape == (4604, 16)
