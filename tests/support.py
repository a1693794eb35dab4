"""Small corpora whose answers are known, and real processes."""

import io
import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

from cmf.models.registry import MODELS

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("CMF_TEST_DATA", ROOT.parent / "shared" / "data"))
GROUPS = 4
AWKWARD = ["C*-algebra", "$5 bill$", "![x](y)", "<b>x</b>", "=1+1", "Null", "NaN", "NA", "None", "007"]


def planted_frames(size=120, seed=0):
    """Entity e{i} is in community i % 4, which most of its links, categories and words come from."""
    random = np.random.default_rng(seed)
    names = np.array([f"e{index:04d}" for index in range(size)])

    def draw(each, count):
        rows = np.repeat(np.arange(size), each)
        own = random.integers(count // GROUPS, size=len(rows)) * GROUPS + rows % GROUPS
        return names[rows], np.where(random.random(len(rows)) < 0.9, own, random.integers(count, size=len(rows)))

    (sources, targets), (members, categories), (authors, words) = draw(6, size), draw(2, 12), draw(25, 80)
    texts = pd.Series([f"word{word}" for word in words]).groupby(authors).agg(" ".join)
    return {
        "links": pd.DataFrame({"source": sources, "target": names[targets]}),
        "categories": pd.DataFrame({"entity": members, "category": [f"c{c}" for c in categories]}),
        "category_parents": pd.DataFrame([(f"c{c}", f"top{c % GROUPS}") for c in range(12)]),
        "texts": texts.reset_index(),
    }


def planted_ratings(count=60):
    random = np.random.default_rng(1)
    pairs = [(i, i + 1 + int(random.integers(3)) if i % 2 else i + 8) for i in range(count)]
    rows = [(f"e{a:04d}", f"e{b:04d}", round(5 * (a % GROUPS == b % GROUPS) + random.random(), 2)) for a, b in pairs]
    return pd.DataFrame(rows, columns=["word1", "word2", "score"])


def change_recipe(monkeypatch, **changes):
    model = MODELS["cmf"]
    monkeypatch.setitem(MODELS, "cmf", replace(model, recipe=replace(model.recipe, **changes)))


def write_tables(folder, frames):
    folder.mkdir(exist_ok=True)
    for name, frame in frames.items():
        frame.set_axis(["source", "target"], axis=1).to_csv(folder / f"{name}.csv", index=False)
    return folder


def edges(*pairs):
    """From "ab", "bc" and so on."""
    return pd.DataFrame([tuple(pair) for pair in pairs])


def cells(corpus, relation="links"):
    found = corpus.relations[relation]
    labels, matrix = corpus.column_names(found), found.matrix.whole().tocoo()
    return {
        (corpus.names[i], labels[j]): float(value)
        for i, j, value in zip(matrix.row, matrix.col, matrix.data, strict=True)
    }


def dump(pages, language="en", with_namespaces=True):
    """A title may be (namespace, title)."""
    parts = [f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="{language}">']
    parts.append(
        f"<siteinfo><dbname>{language}wiki</dbname><base>https://{language}.example/wiki/Main</base></siteinfo>"
    )
    for title, text in pages.items():
        namespace, title = title if isinstance(title, tuple) else (0, title)
        number = f"<ns>{namespace}</ns>" if with_namespaces else ""
        parts.append(
            f"<page><title>{escape(title)}</title>{number}<revision><text>{escape(text)}</text></revision></page>"
        )
    return "\n".join([*parts, "</mediawiki>"]).encode()


def ring_dump(size, words=30):
    random = np.random.default_rng(0)
    return dump(
        {
            f"Page {i}": f"[[Page {(i + 1) % size}]] [[Page {(i + 7) % size}]] [[Category:C{i % 9}]] "
            + " ".join(f"word{word}" for word in random.integers(2000, size=words))
            for i in range(size)
        }
    )


def read_csv(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False, dtype={"name": str})


def start(*arguments, module="cmf", **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
    return subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], env=environment, **options)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port, host="127.0.0.1"):
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0
