"""Every view is in the URL, each action is one entry of the history, and no choice outlives what it belongs to."""

import re

from browser import (
    button,
    csv_of,
    expect,
    heading,
    menu,
    names_in,
    parameters,
    rows_of,
    select,
    settled,
    visit,
)
from support import planted_frames, planted_ratings

import cmf


def entries(page):
    return page.evaluate("history.length")


def other_corpus():
    links = planted_frames()["links"].map(lambda name: f"other {name}")
    return cmf.Corpus.from_frames(name="other", links=links)


def test_back_undoes_one_action_at_a_time(page, url, run):
    visit(page, f"{url}/explore")
    box, before = page.get_by_role("searchbox", name="Search"), entries(page)
    box.press_sequentially("e0017", delay=200)
    trail = ["e0017"]
    for _ in range(3):
        expect(heading(page, f"{trail[-1]} entity")).to_be_visible()
        expect(names_in(page, "near-0")).to_have_text(run.neighbors(trail[-1]).name.tolist())
        trail.append(names_in(page, "near-0").nth(4).inner_text())
        names_in(page, "near-0").nth(4).dblclick(delay=120)
    expect(heading(page, f"{trail[-1]} entity")).to_be_visible()
    box.select_text()
    box.press_sequentially("word4 word8", delay=100)
    expect(names_in(page, "free")).to_have_text(run.search("word4 word8").name.tolist())
    names_in(page, "free").first.click()
    expect(box).to_have_value(run.search("word4 word8").name[0])
    assert entries(page) == before + 6

    page.go_back()
    expect(box).to_have_value("word4 word8")
    for name in reversed(trail):
        page.go_back()
        expect(heading(page, f"{name} entity")).to_be_visible()
        expect(box).to_have_value(name)
    page.go_back()
    expect(box).to_have_value("")
    page.go_forward()
    expect(heading(page, "e0017 entity")).to_be_visible()


def test_a_slow_browser_loses_no_typed_letter(page, url, run):
    visit(page, f"{url}/explore")
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 6})
    box, typed = page.get_by_role("searchbox", name="Search"), "abcdefghijklmnopqrstuvwxyz" * 4
    box.press_sequentially(typed, delay=40)
    assert box.input_value() == typed
    expect(page).to_have_url(re.compile(f"q={typed}(&|$)"))


def test_a_name_pasted_over_a_bookmark_is_a_new_view(page, url, run):
    visit(page, f"{url}/explore?run=r&q=e0001&name=e0001&kind=entity")
    page.get_by_role("searchbox", name="Search").fill("e0002")
    expect(heading(page, "e0002 entity")).to_be_visible()
    assert parameters(page) == {"run": ["r"], "corpus": ["planted"], "q": ["e0002"]}
    page.go_back()
    expect(heading(page, "e0001 entity")).to_be_visible()
    button(page, "Main menu").click()  # it lies over our own
    expect(page.get_by_role("menuitemradio", name="Dark")).to_be_visible()


def test_a_search_does_not_answer_from_a_run_that_was_deleted_meanwhile(page, url, run, workspace):
    other = cmf.train(run.corpus, name="other", dimensions=4)
    visit(page, f"{url}/explore?run=r&q=e0001")
    workspace.discard(run.folder)
    page.get_by_role("searchbox", name="Search").fill("e0002")
    expect(page.get_by_text("Run 'r' is gone")).to_be_visible()
    expect(names_in(page, "near-0")).to_have_text(other.neighbors("e0002").name.tolist())


def test_the_run_follows_from_page_to_page_and_choices_stay_with_their_corpus(page, url, run, save_ratings):
    save_ratings("mine")
    cmf.train(other_corpus(), "wlm", name="of other")
    visit(page, f"{url}/relate")
    for label, name in {"First thing": "e0003", "Second thing": "e0004"}.items():  # with no pause between
        page.get_by_label(label).fill(name)
    expect(page.locator(".cmf-answer h3")).to_have_text(["e0003", "e0004"])
    select(page, "Run", "of other")
    assert parameters(page) == {"run": ["of other"], "corpus": ["other"]}
    before = entries(page)
    menu(page, "Conflicts")
    assert entries(page) == before + 1
    expect(page.get_by_role("combobox", name="Run")).to_have_value("of other")
    page.get_by_role("link", name="Upload ratings").click()
    expect(page.get_by_text("two terms and a rating")).to_be_visible()
    expect(page.get_by_role("combobox", name="Corpus")).to_have_value("other")

    visit(page, f"{url}/scores?corpus=planted&benchmarks=mine")
    expect(rows_of(page, "table-1")).to_have_count(1)
    select(page, "Corpus", "other")
    expect(heading(page, "Finding links that were held out")).to_be_visible()
    assert parameters(page) == {"corpus": ["other"]}
    page.go_back()
    page.get_by_role("tab", name="Held-out links").click()
    page.wait_for_url(re.compile("view=Held"))
    page.reload()
    expect(heading(page, "Finding links that were held out")).to_be_visible()


def test_conflicts_follow_the_last_click_and_show_the_words_that_were_rated(page, url, run, save_ratings):
    save_ratings("model", planted_ratings().assign(word1=lambda frame: frame.word1.str.upper()))
    save_ratings("other", planted_ratings()[::-1])
    visit(page, f"{url}/conflicts?benchmark=model")
    tables = {key: csv_of(page, key) for key in ("people", "the")}
    for key in ("people", "the", "people"):
        pair = tables[key].iloc[2]
        assert pair.term_1 == pair.entity_1.upper()
        row = rows_of(page, key).nth(2)
        expect(row).to_contain_text(f"{pair.term_1} – {pair.term_2}{pair.entity_1} – {pair.entity_2}")
        row.click()
        expect(heading(page, f"{pair.entity_1} and {pair.entity_2} do the other")).to_be_visible()
        expect(page.locator("tr[aria-current]")).to_contain_text([pair.term_1])
    select(page, "Benchmark", "other")
    assert "pair" not in parameters(page)
    page.go_back()
    expect(heading(page, f"{pair.entity_1} and {pair.entity_2} do the other")).to_be_visible()
    settled(page)
    page.get_by_role("link", name="Open this pair in Relate").click()
    expect(page.locator(".verdict strong")).to_have_text(f"{run.relatedness(pair.entity_1, pair.entity_2):.2f}")
    expect(page.locator(".cmf-answer h3")).to_have_text([pair.entity_1, pair.entity_2])

    menu(page, "Scores")
    expect(page.locator(".st-key-table-1 th")).to_contain_text(["Model", "model: Spearman × 100"])
    expect(button(page, "LaTeX")).to_be_visible()
