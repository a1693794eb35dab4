"""Pins stand alone, and a note is never lost."""

import pandas as pd
import pytest
from browser import button, csv_of, downloaded, expect, menu, new_page, settled, visit
from support import wait_for

from cmf.workspace import notebook
from cmf.workspace.display import as_text


def test_a_note_is_in_the_report_at_once_and_pins_say_how_they_differ(page, url, run, save_ratings, workspace):
    save_ratings("mine")
    visit(page, f"{url}/scores?corpus=planted")
    numbers = csv_of(page, "table-1")
    page.locator(".st-key-pin-table-1 button").dblclick(delay=250)
    page.locator(".st-key-pin-intervals button").wait_for()
    settled(page)
    page.locator(".st-key-pin-intervals button").click()
    settled(page)
    button(page, "Options").click()
    page.get_by_text("Leave out repeated pairs").click()
    page.keyboard.press("Escape")
    expect(page.get_by_text("pairs of one entity, are left out")).to_be_visible()
    page.locator(".st-key-pin-table-1 button").click()
    settled(page)

    menu(page, "Notebook")
    cards = page.locator("[class*=st-key-kept-]")
    expect(cards).to_have_count(3)
    expect(cards.first).to_contain_text("dimensions 8")
    expect(cards.first).not_to_contain_text("are left out")
    expect(cards.last).to_contain_text("are left out")
    assert csv_of(page, workspace.names("pin")[0]).spearman.tolist() == numbers.spearman.tolist()
    note = page.get_by_role("textbox", name="Note").first
    for attempt in range(5):
        note.fill(f"Try <b>{attempt}</b>")
        note.press_sequentially(" and on")
        report = downloaded(page, button(page, "Export the report")).decode()
        assert f"Try &lt;b&gt;{attempt}&lt;/b&gt; and on" in report
    note.press_sequentially(", to the end")
    page.reload()
    expect(note).to_have_value("Try <b>4</b> and on, to the end")
    page.goto("about:blank")
    page.set_content(report)
    expect(page.get_by_role("cell", name=f"{100 * numbers.spearman[0]:.1f} [").first).to_be_visible()
    expect(page.locator(".scatterlayer .point")).to_have_count(1)


def test_ranks_are_whole_and_missing_values_are_empty(workspace):
    table = pd.DataFrame(
        {
            "rank": [11790.0, 152.5, None],
            "pairs": pd.array([1200, None, 3], "Int64"),
            "score": [0.123456, 0.00002, -1.0],
            "setting": [50, "all", None],
        }
    )
    expected = [["11,790.0", "1,200", "0.123", "50"], ["152.5", "", "2e-05", "all"], ["", "3", "-1.000", ""]]
    assert as_text(table).to_numpy().tolist() == expected
    assert [notebook.pin(workspace, "Ranks", "", table) for _ in range(2)] == [True, False]
    report = notebook.report(notebook.pins(workspace)[0])
    assert "<td>11,790.0</td>" in report
    assert not any(missing in report for missing in ("NA&gt;", "NaN", "None"))


def test_a_note_survives_a_server_that_is_away_and_a_second_tab(page, browser, url, run, workspace):
    notebook.pin(workspace, "Kept", "", pd.DataFrame({"x": [1]}))
    other = new_page(browser, [])
    for tab in (page, other):
        visit(tab, f"{url}/notebook")
    first, second = (tab.get_by_role("textbox", name="Note") for tab in (page, other))
    page.route("**/cmf/notes/*", lambda route: route.abort())
    first.fill("typed in the dark")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.reload()
    expect(first).to_have_value("typed in the dark")
    button(page, "Export the report").click()
    expect(page.get_by_text("A note is not saved yet.")).to_be_visible()
    page.unroute("**/cmf/notes/*")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()

    second.press_sequentially("from the other tab")
    expect(other.get_by_text("Saved, with what another tab")).to_be_visible()
    expect(second).to_have_value("typed in the dark\n\nfrom the other tab")
    other.close()
    assert wait_for(lambda: notebook.pins(workspace)[0][0].note == "typed in the dark\n\nfrom the other tab", 10)


@pytest.mark.parametrize("pause_ms", [0, 20, 100])
def test_leaving_a_page_at_once_keeps_the_pin(page, url, run, workspace, pause_ms):
    visit(page, f"{url}/relate?a=e0001&b=e0005")
    for control in (".st-key-pin-why button", ".st-key-menu a[href*=train]"):
        page.locator(control).first.wait_for()  # The browser may still be drawing when the script has ended.
    page.evaluate(
        """async (pause) => {
            document.querySelector(".st-key-pin-why button").click();
            await new Promise((done) => setTimeout(done, pause));
            document.querySelector(".st-key-menu a[href*=train]").click();
        }""",
        pause_ms,
    )
    assert len(wait_for(lambda: workspace.names("pin"), 10)) == 1
    expect(page.locator("h1")).to_have_text("Train")
