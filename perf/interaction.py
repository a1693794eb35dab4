"""What a person waits for in the app, and its queries beside their peers: `python perf/interaction.py [PART...]`."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import psutil
import synthetic
from harness import HERE, WORKSPACE, cmf, report, run_named, timed
from playwright.sync_api import Page
from rapidfuzz import fuzz, process

from cmf import Run, load_run
from cmf.maps.stored import has_map
from cmf.query.neighbors import nearest
from cmf.query.resolving import locate

sys.path.append(str(HERE.parent / "tests"))
from browser import App, button, chromium, new_page, settled

RUN = "large"
GRAPH_MODELS = ("ic", "sp", "id", "wlm")


def _large() -> None:
    """300,000 entities, and over 500,000 categories and words."""
    if not WORKSPACE.is_taken("run", RUN):
        cmf("train", "--corpus", synthetic.ensure(WORKSPACE, 1.03).name, "--name", RUN)


def queries() -> None:
    _large()
    run = load_run(RUN)
    keyed, index, names = run.to_gensim(), run.index, run.names[:20]
    ours = timed(lambda: [nearest(run, locate(run, name)) for name in names], 5) / len(names)
    report(
        f"Neighbours among {len(keyed):,}",
        ours,
        timed(lambda: [keyed.most_similar(name) for name in names], 5) / len(names),
    )
    every_name = [name.lower() for space in run.spaces.values() for name in space.names]
    scan = timed(lambda: process.extract(names[0].lower() + "x", every_name, scorer=fuzz.ratio), 9)
    for what, query in {
        "a prefix": names[0][:3],
        "a whole name": names[0],
        "a typo": names[0][:4] + "x" + names[0][4:],
    }.items():
        report(
            f"Search of {len(every_name):,} names for {what}", timed(lambda query=query: index.search(query), 9), scan
        )


def _wait(what: str, action: Callable[[], object], times: int = 1) -> None:
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    print(f"{what}: {statistics.median(seconds):.2f} s", flush=True)


def _appears(page: Page, selector: str) -> None:
    """Looks on every frame. Playwright's own wait looks twice a second, and so adds up to half of one."""
    page.wait_for_function("selector => document.querySelector(selector)?.checkVisibility()", arg=selector)


def newcomer() -> None:
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, CMF_HOME=home), chromium() as browser:
        page, started = new_page(browser, []), time.perf_counter()
        with App() as app:
            page.goto(app.url)
            _appears(page, "button[kind=primary]")
            print(f"Launch to first page: {time.perf_counter() - started:.2f} s")
            _wait(
                "Click to first trained result",
                lambda: (
                    button(page, "Train on the built-in corpus").click(),
                    _appears(page, ".verdict"),
                ),
            )


def bare() -> None:
    """What Streamlit and the browser need for a page that has only a search box."""
    with tempfile.TemporaryDirectory() as folder, patch("browser.ROOT", Path(folder)):
        shutil.copytree(HERE.parent / ".streamlit", Path(folder, ".streamlit"))
        Path(folder, "app.py").write_text("import streamlit as st\nst.text_input('Search', type='search')")
        with chromium() as browser:  # in the order of `newcomer`
            page, started = new_page(browser, []), time.perf_counter()
            with App() as app:
                page.goto(app.url)
                _appears(page, "input")
                print(f"Launch to a bare page: {time.perf_counter() - started:.2f} s")
        with App() as app, chromium() as browser:  # in that of `large`, where Chromium is still starting
            page = new_page(browser, [])
            _wait("A bare page, on a fresh server", lambda: (page.goto(app.url), _appears(page, "input")))


def one_visit(run: Run) -> None:
    """One visit to a fresh server, with each page timed from the click that opens it. Then a cold bookmark."""
    if not has_map(run):
        print(f"Making the map: {cmf('map', run.name).seconds:.0f} s")
    names = (name for name in run.corpus.names[1000:] if name.isascii() and name.isalnum())
    with App() as app, chromium() as browser:
        page = new_page(browser, [])

        def search(shown: str, box: int = 0) -> None:
            page.locator("input[type=search]").nth(box).fill(name := next(names))
            page.wait_for_function(f"name => {shown}", arg=name)

        def open_page(name: str, ready: str) -> None:
            page.locator(".st-key-menu a", has_text=name).click()
            page.locator(ready).first.wait_for()

        def wait(what: str, action: Callable[[], object], times: int = 1) -> None:
            _wait(what, action, times)
            settled(page)

        neighbours = "document.querySelector(`.st-key-onward a[href*='name=${name}']`)"  # it is drawn after the lists
        the_map = "[...document.querySelectorAll('.st-key-map *')].find(part => part.shadowRoot).shadowRoot"
        landed = f"{the_map}.querySelector('.map').dataset.shows == name"
        started = time.perf_counter()
        page.goto(f"{app.url}/?run={run.name}")
        _appears(page, "input[type=search]")
        print(f"First page, to its boxes: {time.perf_counter() - started:.2f} s")
        _appears(page, ".verdict")
        print(f"First page, to its example's answer: {time.perf_counter() - started:.2f} s")
        settled(page)
        wait(
            "First Explore, to the first neighbours",
            lambda: (open_page("Explore", "text=best known"), search(neighbours)),
        )
        wait(
            "Keystroke to hits and heading",
            lambda: search("document.querySelector('h2')?.textContent.startsWith(name)"),
            9,
        )
        wait("Keystroke to all neighbours", lambda: search(neighbours), 9)
        wait("Opening the stored map", lambda: open_page("Map", ".map[data-shows]"))
        wait("Search to landing on the map", lambda: search(landed), 3)
        wait("Opening Relate", lambda: open_page("Relate", ".verdict"))
        wait(
            "Another pair in Relate",
            lambda: search("document.querySelector('.entity:last-child h3')?.textContent == name", 1),
            3,
        )
        server = psutil.Process(app.process.pid)
        print(f"The server: {sum(server.cpu_times()[:2]):.1f} s of CPU, {server.memory_info().rss / 2**30:.2f} GiB")
    with App() as app, chromium() as browser:
        page = new_page(browser, [])
        bookmark = f"{app.url}/explore?run={run.name}&q={next(names)}"
        _wait(
            "A bookmark of Explore, on a fresh server",
            lambda: (page.goto(bookmark), _appears(page, ".st-key-onward a")),
        )


def large() -> None:
    _large()
    one_visit(WORKSPACE.run(RUN))


def every_page() -> None:
    """At size 1, with all of Table 1 in the workspace: run `perf/scale.py growth comparison` first."""
    corpus = WORKSPACE.corpus("synthetic-1")
    if not has_map(WORKSPACE.run("size-1")):
        cmf("map", "size-1")
    first, second = corpus.names[1000:1002]
    views = [(name, "size-1") for name in ("", "corpora", "train", "explore", "relate", "map", "scores", "conflicts")]
    views += [("notebook", "size-1")]
    views += [(name, f"{corpus.name}-{model}") for model in GRAPH_MODELS for name in ("explore", "relate", "conflicts")]
    with App() as app, chromium() as browser:
        page = new_page(browser, [])
        for name, run in views:
            for visit in ("first", "again"):
                page.goto(f"{app.url}/{name}?corpus={corpus.name}&run={run}&q={first}&a={first}&b={second}")
                page.locator("h1").wait_for()
                _wait(f"/{name}, {run}, {visit}", page.locator("[data-test-script-state=notRunning]").wait_for)
                settled(page)


if __name__ == "__main__":
    run_named([queries, bare, newcomer, large, every_page])
