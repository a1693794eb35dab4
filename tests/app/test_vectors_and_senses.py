"""The panels for senses, built-in corpora, other tools' vectors and labels."""

import re

import pandas as pd
from browser import button, csv_of, heading, names_in, settled, upload, visit
from playwright.sync_api import expect
from support import GROUPS, planted_frames

import cmf

NAMES = [f"e{entity:04d}" for entity in range(120)]


def test_another_sense_is_one_click_away_with_its_gloss(page, url):
    renamed = {"e0000": "tiger", "e0001": "tiger (person)"}
    frames = {"links": planted_frames()["links"].replace(renamed)}
    frames["summaries"] = pd.DataFrame({"entity": renamed.values(), "summary": ["a big cat", "a fierce person"]})
    cmf.train(cmf.Corpus.from_frames(name="c", **frames), dimensions=8, name="r")
    visit(page, f"{url}/explore?q=tiger")
    expect(page.locator(".st-key-senses").get_by_text("a fierce person")).to_be_visible()
    names_in(page, "senses").first.click()
    expect(heading(page, "tiger (person)")).to_be_visible()
    expect(names_in(page, "senses")).to_have_text(["tiger"])
    page.go_back()
    expect(names_in(page, "senses")).to_have_text(["tiger (person)"])


def test_uploaded_vectors_become_a_run_that_labels_score(page, url, planted):
    visit(page, f"{url}/train?corpus=planted")
    page.get_by_text("Add another tool's vectors as a run").click()
    lines = (
        f"{name} {' '.join(str(int(row % GROUPS == axis)) for axis in range(4))}\n" for row, name in enumerate(NAMES)
    )
    upload(page, "theirs.txt", "".join(lines).encode())
    expect(page.get_by_placeholder("theirs")).to_be_visible()
    button(page, "Add the vectors").click()
    page.wait_for_url(re.compile("run=theirs"))
    visit(page, f"{url}/scores?corpus=planted&view=Labels&share=50")
    upload(page, "groups.csv", "".join(f"{name},g{row % GROUPS}\n" for row, name in enumerate(NAMES)).encode())
    expect(page.get_by_text("Micro-F1 × 100")).to_be_visible()
    settled(page)
    assert csv_of(page, "label-table")[["run", "micro_f1"]].to_numpy().tolist() == [["theirs", 1]]
