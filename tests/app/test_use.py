"""The Use page gives what the commands give."""

from contextlib import suppress

import numpy as np
from browser import button, csv_of, downloaded, expect, menu, parameters, rows_of, select, settled, upload, visit
from playwright.sync_api import Error
from support import read_csv, wait_for

import cmf


def test_neighbours_in_bulk_follow_the_filters(page, url, run):
    visit(page, f"{url}/use?count=3&under=top1&unlinked=true")
    expect(rows_of(page, "sample")).to_have_count(9)
    button(page, "Find them all").dblclick()
    found = read_csv(downloaded(page, button(page, "Download the file")).decode("utf-8-sig"))
    wanted = run.neighbors(run.names, count=3, category="top1", exclude_linked=True)
    assert found[["query", "name"]].to_numpy().tolist() == wanted[["query", "name"]].to_numpy().tolist()

    select(page, "For every", "category")
    expect(button(page, "Find them all")).to_be_visible()  # the file was for other filters
    page.go_back()
    expect(button(page, "Download the file")).to_be_visible()
    visit(page, f"{url}/use?under=nonsense")
    expect(page.get_by_text("has no category or other label 'nonsense'")).to_be_visible()


def test_new_entities_make_a_run_that_the_app_then_shows(page, url, run):
    visit(page, f"{url}/use?view=New+entities")
    upload(page, "links.csv", b"source,target\nNewcomer,e0001\nNewcomer,e0005\nNewcomer,e0009\nNewcomer,\n")
    button(page, "Add them").click()
    expect(page.get_by_text("Run 'r-extended' is ready.")).to_be_visible()
    settled(page)  # Until then, the job's card is still there with the same notes.
    expect(page.get_by_role("status").filter(has_text="Left out: rows that only name")).to_be_visible()
    larger = cmf.load_run("r-extended")
    assert larger.names == [*run.names, "Newcomer"]
    assert np.array_equal(larger.vectors[:-1], run.vectors)
    menu(page, "Explore")
    assert parameters(page)["run"] == ["r-extended"]

    menu(page, "Train")
    page.get_by_text("More settings").click()
    page.get_by_label("Dimensions").fill("8")
    page.keyboard.press("Enter")
    expect(page.get_by_text("--dimensions 8").first).to_be_visible()

    def is_aligned():  # the page scrolls as the settings unfold, which closes an open list
        with suppress(Error):
            page.get_by_role("combobox", name="Align with").click()
            page.get_by_role("option", name="r", exact=True).click(timeout=3000)
            return True

    settled(page)
    wait_for(is_aligned)
    expect(page.get_by_text("--align r")).to_be_visible()
    page.locator(".st-key-train button").click()
    page.get_by_text("What moved since").click()
    moved = cmf.load_run(parameters(page)["run"][0]).moved()
    expect(rows_of(page, "moved").first).to_contain_text(moved.name.iloc[0])

    button(page, "Start a new run from this").click()
    expect(page.get_by_label("Name", exact=True)).to_be_visible()
    wait_for(lambda: "like" in parameters(page))
    settled(page)
    page.get_by_label("Threads").fill("1")
    page.keyboard.press("Enter")
    expect(page.get_by_text("--threads 1 --align r")).to_be_visible()


def test_regions_are_summed_up_and_exported_for_every_entity(page, url, run):
    visit(page, f"{url}/use?view=Regions")
    settled(page)
    regions = run.regions()
    expect(rows_of(page, "regions")).to_have_count(regions.region.nunique())
    assert csv_of(page, "regions").region.tolist() == regions.region.tolist()
