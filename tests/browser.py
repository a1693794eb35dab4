"""The real app in real Chromium."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support import ROOT, free_port, listens, read_csv, start, wait_for

PAGES = ["", "explore", "relate", "map", "scores", "conflicts", "use", "corpora", "train", "notebook"]
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


class App:
    """`streamlit run app.py`, as a user starts it."""

    def __init__(self, host=None):
        self.port, self.host = free_port(), host or "127.0.0.1"
        self.flags, self.url = [f"--server.address={host}"] if host else [], f"http://{self.host}:{self.port}"

    def __enter__(self):
        flags = [f"--server.port={self.port}", "--server.headless=true", *self.flags]
        self.process = start(
            "run", "app.py", *flags, module="streamlit", cwd=ROOT, stdout=subprocess.DEVNULL, stderr=None
        )
        wait_for(lambda: listens(self.port, self.host))
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


@contextmanager
def chromium():
    """One window, whose tabs share a cache."""
    with sync_playwright() as playwright:
        installed = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
        if not Path(path := next(installed, playwright.chromium.executable_path)).exists():
            pytest.skip("Chromium is not installed")
        browser = playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader", *LOOPBACK_ONLY])
        yield browser.new_context(viewport={"width": 1280, "height": 800})
        browser.close()


def new_page(context, faults):
    """A request that would leave loopback is noted in `faults`, and so is any error in a script."""

    def watch(request):
        address = urlsplit(request.url)
        if address.scheme.startswith("http") and address.hostname != "127.0.0.1":
            faults.append(request.url)

    page = context.new_page()
    page.set_default_timeout(PATIENCE_MS)
    page.on("request", watch)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    return page


def settled(page):
    """Wait for the script to finish, and check that it met no fault."""
    expect(page.locator("h1").first).to_be_visible()
    for _ in range(2):
        page.wait_for_timeout(200)
        expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    assert page.locator("[data-testid=stException]").count() == 0
    assert page.get_by_text("Something unexpected").count() == 0


def visit(page, url):
    page.goto(url)
    settled(page)


def button(page, name):
    return page.get_by_role("button", name=name).filter(visible=True).first


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return Path(download.value.path()).read_bytes()


def csv_of(page, key):
    return read_csv(downloaded(page, page.locator(f".st-key-csv-{key} button")).decode("utf-8-sig"))


def names_in(page, key):
    return page.locator(f".st-key-{key} .name")


def rows_of(page, key):
    return page.locator(f".st-key-{key} tbody tr")


def heading(page, text):
    return page.get_by_role("heading", name=text).first


def menu(page, name):
    page.locator(".st-key-menu").get_by_role("link", name=name).click()
    page.wait_for_url(lambda url: urlsplit(url).path.strip("/") == name.lower().replace("home", ""))
    settled(page)


def parameters(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).query)


def select(page, label, option):
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")  # scrolling closes an open list
    settled(page)
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option, exact=True).click()
    settled(page)


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").last.set_input_files(file)
