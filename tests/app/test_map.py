"""The map, under a real mouse."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from browser import button, csv_of, expect, heading, names_in, new_page, parameters, select, settled, visit
from support import wait_for

import cmf
from cmf.maps.label_groups import LabelGroups
from cmf.progress import Progress
from cmf.workspace import jobs, notebook, training, upkeep
from cmf.workspace.mapping import draw_map
from cmf.workspace.tasks import Train


def on_screen(page, points):
    """Where the map draws each of these points."""
    script = """(map, points) => {
        const { left, top } = map.getBoundingClientRect();
        return points.map(([x, y]) => [left + map.view.camera.across(x), top + map.view.camera.down(y)]);
    }"""
    return np.array(page.locator(".map").evaluate(script, points[["x", "y"]].to_numpy(float).tolist()))


def lasso(page, left, right):
    """A band of the map, from its top to its bottom."""
    page.mouse.move(left, 118)
    page.mouse.down()
    for corner in [(right, 118), (right, 795), (left, 795)]:
        page.mouse.move(*corner, steps=2)
    page.mouse.up()


def pinch(page, *gaps):
    """Two fingers, which go from one distance to another."""
    touch = page.context.new_cdp_session(page)
    for kind, gap in zip(("touchStart", "touchMove"), gaps, strict=True):
        fingers = [{"id": 0, "x": 600, "y": 400}, {"id": 1, "x": 600 + gap, "y": 400}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def stored_neighbors(run):
    with suppress(cmf.CmfError):  # For a moment, one map has gone and the next has not come.
        return run.map.settings.neighbors


def test_the_map_is_made_once_for_two_tabs_and_answers_search_and_click(page, url, browser, run, workspace):
    with new_page(browser, []) as other:
        for tab in (page, other):
            tab.goto(f"{url}/map")
        for tab in (page, other):
            expect(tab.locator(".map[data-shows]")).to_be_visible()
        expect(page.get_by_text("This is a first picture")).to_be_visible()
        wait_for(lambda: not any(job.is_live for job in jobs.listing(workspace)), 400)
    assert [job.status for job in jobs.listing(workspace)] == ["done"]
    page.wait_for_function("map => !map.view.data.source.includes('sketch')", arg=page.locator(".map").element_handle())
    expect(page.get_by_text("This is a first picture")).to_have_count(0)
    box = page.locator(".map").bounding_box()
    assert box["width"] * box["height"] > 0.9 * 1280 * 800

    first = run.map.entities.head(1)
    clicked = run.names[first.row[0]]
    page.wait_for_function("map => map.view.names", arg=page.locator(".map").element_handle())
    settled(page)
    page.mouse.move(*on_screen(page, first)[0], steps=2)
    opening = run.corpus.summaries[first.row[0]][:30]  # It follows a name that is a mere code.
    expect(page.locator(".tip")).to_contain_text(f"{clicked}: {opening}")
    page.mouse.click(*on_screen(page, first)[0])
    expect(page.locator(f".map[data-shows={clicked}]")).to_be_visible()
    expect(names_in(page, "near")).to_have_text(run.neighbors(clicked).name.tolist())
    page.get_by_role("searchbox", name="Search").fill("e0042")
    expect(page.locator(".map[data-shows=e0042] .labels").get_by_text("e0042")).to_be_visible()
    page.go_back()
    expect(page.locator(f".map[data-shows={clicked}]")).to_be_visible()

    select(page, "Colour by", "categories")
    expect(page.locator(".legend")).not_to_contain_text("none of these")
    button(page, "Pin").click()
    expect(page.get_by_text("Pinned to the notebook")).to_be_visible()
    page.locator(".st-key-pin-map button").click()
    wait_for(lambda: len(notebook.pins(workspace)[0]) == 2)
    visit(page, f"{url}/map?colour=categories&labels=TOP1&layers=word")
    expect(page.locator(".legend span")).to_have_text(["top1", "none of these"])
    assert [pin.title for pin in notebook.pins(workspace)[0]][-1] == "Map"

    button(page, "Layout").click()
    page.get_by_label("Neighbours", exact=True).fill("5")
    button(page, "Lay it out again").click()
    wait_for(lambda: stored_neighbors(run) == 5)


def test_a_run_trained_in_the_app_is_mapped_unless_it_is_renamed_or_deleted_first(planted, workspace):
    training.train(workspace, Progress(), Train(corpus="planted", name="new", then_map=True))
    upkeep.rename_run(workspace, "new", "renamed")
    assert [job.title for job in jobs.listing(workspace)] == ["Map of renamed"]
    upkeep.delete(workspace, "run", "renamed")
    assert jobs.listing(workspace) == workspace.names("run") == []


def test_lassos_add_up_hold_only_what_is_seen_and_go_with_their_run(page, url, planted, run, workspace):
    cmf.train(planted, name="second", dimensions=4)
    for name in ("r", "second"):
        draw_map(workspace, Progress(), name)
    visit(page, f"{url}/map?run=r")
    expect(page.locator(".map[data-shows]")).to_be_visible()
    points = run.map.entities.assign(name=lambda frame: [run.names[row] for row in frame.row])
    across = on_screen(page, points)[:, 0]
    middle = round(float(np.median(across)))

    button(page, "Lasso").click()
    lasso(page, 335, middle)
    expect(heading(page, f"{(across < middle).sum()} in the lasso")).to_be_visible()
    assert set(csv_of(page, "lasso").name) == set(points.name[across < middle])
    page.keyboard.down("Shift")
    lasso(page, middle - 1, 1270)
    page.keyboard.up("Shift")
    expect(heading(page, "120 in the lasso")).to_be_visible()
    hidden = page.locator(".legend span").first.inner_text()
    page.locator(".legend button").first.click()
    seen = heading(page, f"{(points.region != hidden).sum()} in the lasso")
    expect(seen).to_be_visible()
    page.reload()
    expect(seen).to_be_visible()
    expect(page.locator(".outlines")).not_to_have_attribute("d", "")

    button(page, "Clear").click()
    expect(page.locator(".outlines")).to_have_attribute("d", "")
    assert page.locator(".map").evaluate("({ view }) => view.inView.every(i => view.inks[view.inkOf[i]].opacity > .5)")
    page.go_back()
    expect(seen).to_be_visible()
    select(page, "Run", "second")
    expect(heading(page, "in the lasso")).to_be_hidden()
    assert not {"lasso", "hide"} & parameters(page).keys()

    expect(page.locator(".map[data-shows]")).to_be_visible()
    before = page.locator(".map").evaluate("map => map.view.camera.scale")
    pinch(page, 100, 200)
    assert page.locator(".map").evaluate("map => map.view.camera.scale") == pytest.approx(2 * before)


@pytest.mark.parametrize("has_cycle", [False, True])
def test_colours_are_the_branches_of_a_hierarchy_and_not_its_root(has_cycle):
    leaves = [(f"e{i}", f"leaf{i // 2}") for i in range(120)]
    parents = [(f"leaf{i}", f"branch{i % 6}") for i in range(60)] + [(f"branch{i}", "root") for i in range(6)]
    parents += [("root", "branch0")] if has_cycle else []
    corpus = cmf.Corpus.from_frames(categories=pd.DataFrame(leaves), category_parents=pd.DataFrame(parents))
    groups = LabelGroups(corpus.relation("categories"), np.arange(120))
    chosen = groups.covering(18)
    names = np.array([groups.relation.labels[label] for label in chosen])[groups.assign(chosen)]
    for entity, name in zip(corpus.names, names, strict=True):
        leaf = int(entity[1:]) // 2
        assert name == (f"leaf{leaf}" if has_cycle and leaf % 6 == 0 else f"branch{leaf % 6}")
