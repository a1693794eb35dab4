"""A user's own table in the app: dropped on Home, shown as cards, filtered and recommended from."""

import numpy as np
import pandas as pd
import pytest
from browser import App, button, csv_of, heading, menu, names_in, parameters, rows_of, select, settled, upload, visit
from playwright.sync_api import expect
from support import GROUPS, planted_frames
from test_visitors import pytestmark as only_with_many_loopbacks
from test_visitors import session, view

import cmf


def films():
    random, rows = np.random.default_rng(0), range(80)
    cast = ["|".join(f"Actor {GROUPS * own + row % GROUPS}" for own in random.permutation(8)[:3]) for row in rows]
    table = {
        "title": [f"Film {row}" for row in rows],
        "genre": [["drama", "comedy", "horror", "western"][row % GROUPS] for row in rows],
        "cast": cast,
        "year": [1950 + row % 60 for row in rows],
        "budget": [987_000.5 + 7 * row for row in rows],
    }
    return pd.DataFrame(table)


@pytest.fixture
def catalogue():
    return cmf.train(cmf.Corpus.from_frames(name="films", films=films()), dimensions=8, name="r")


def test_a_file_dropped_on_home_is_trained_with_one_press(page, url, workspace):
    visit(page, url)
    upload(page, "films.csv", films().to_csv(index=False).encode())
    button(page, "Import and train").dblclick()
    expect(page.get_by_text("Run 'films-cmf' is ready.")).to_be_visible()
    expect(heading(page, "What the model found to matter")).to_be_visible()
    assert workspace.names("run") == ["films-cmf"]
    page.get_by_label("First thing").fill("Film 17")
    expect(page.locator(".cmf-answer h3").first).to_have_text("Film 17")
    menu(page, "Relate")
    expect(page.locator(".cmf-answer h3").first).to_have_text("Film 17")


def test_a_card_has_columns_and_its_neighbours_follow_the_filter_and_the_field(page, url, catalogue):
    visit(page, f"{url}/explore?q=Film 3&where=year>=1980")
    expect(page.locator(".cmf-columns")).to_contain_text("1953")
    expect(names_in(page, "near-0")).to_have_text(catalogue.neighbors("Film 3", where="year>=1980").name.tolist())
    select(page, "Related by", "cast")
    by_cast = catalogue.neighbors("Film 3", where="year>=1980", by="cast")
    expect(names_in(page, "near-0")).to_have_text(by_cast.name.tolist())
    expect(page.locator(".st-key-near-0 .note").first).to_contain_text("same cast: Actor")
    page.reload()
    settled(page)
    assert parameters(page)["by"] == ["cast"]


def test_fields_are_weighed_and_a_card_suggests(page, url, catalogue):
    visit(page, f"{url}/explore?q=Film 3&by=cast&by=name")
    page.get_by_role("slider", name="Weight of field 2").press("End")
    weighed = catalogue.neighbors("Film 3", by=["cast", "name=10"])
    expect(names_in(page, "near-0")).to_have_text(weighed.name.tolist())
    visit(page, f"{url}/explore?q=Film 3&suggested=true&relation=cast")
    button(page, "Learn to recommend").click()
    expect(rows_of(page, "suggested").first).to_contain_text(catalogue.suggest("cast", "Film 3").name[0])


def test_one_box_takes_a_label_a_description_and_a_pasted_text(page, url, catalogue):
    visit(page, f"{url}/explore?q=horror")
    expect(page.locator(".st-key-hits-q .group")).to_have_text(["Categories"])
    button(page, "All that fits these words").click()
    expect(names_in(page, "free")).to_have_text(catalogue.search("horror").name.tolist())
    page.get_by_role("searchbox").fill("We saw Film 12 <b>and</b> then Film 40, a drama.")
    expect(page.locator(".cmf-marked mark")).to_have_text(["Film 12", "Film 40"])
    expect(page.locator(".cmf-marked")).to_contain_text("<b>and</b>")
    visit(page, f"{url}/explore?view=Free+text&text=western")
    expect(names_in(page, "free")).to_have_text(catalogue.search("western").name.tolist())


def test_the_filter_follows_to_the_downloads(page, url, catalogue):
    visit(page, f"{url}/explore?where=year>=2000")
    menu(page, "Use")
    late = set(films().query("year >= 2000").title)
    assert set(csv_of(page, "sample").name) <= late
    expect(page.locator("code").first).to_contain_text("--where 'year>=2000'")


def test_the_map_is_coloured_by_a_number_and_dims_what_fails_a_filter(page, url, catalogue):
    visit(page, f"{url}/map?colour=year&where=genre=drama")
    expect(page.locator(".legend button").first).to_contain_text("1950 to")
    expect(page.locator(".legend button").last).to_have_text("filtered out60")


def test_recommendations_and_their_score(page, url, catalogue):
    visit(page, f"{url}/explore?view=Recommend&relation=cast&for=Film 3")
    button(page, "Learn to recommend").click()
    expect(heading(page, "Recommended for Film 3")).to_be_visible()
    expect(rows_of(page, "recommended").first).to_contain_text(catalogue.suggest("cast", "Film 3").name[0])
    visit(page, f"{url}/scores?corpus=films&view=Held-out+cells&relation=cast")
    button(page, "Hold out and score").click()
    expect(rows_of(page, "cells")).to_have_count(5)


@only_with_many_loopbacks
def test_a_visitor_neither_sees_columns_nor_filters_or_searches_by_them(catalogue):
    with App(host="127.0.0.2") as app, session(app) as socket:

        def shown(page, query):
            return "\n".join(map(str, view(socket, page, query)))

        card = shown("explore", "q=Film 3&where=budget<0")
        assert "Film 7" in card
        assert "987021" not in card
        assert "Film 3" not in shown("explore", "view=Free text&text=1953")
        drawn = shown("map", "colour=budget&where=budget<0")
        assert "other regions" in drawn
        assert "filtered out" not in drawn


def test_a_run_is_refreshed_from_its_files_and_a_schema_reads_others(page, url, workspace, tmp_path):
    films().to_csv(path := tmp_path / "films.csv", index=False)
    cmf.train(cmf.import_corpus(path, name="films", roles={"budget": "ignore"}), dimensions=8, name="r")
    films()[:-1].to_csv(path, index=False)
    visit(page, f"{url}/train?corpus=films&run=r")
    button(page, "Refresh from its files").dblclick()
    expect(page.get_by_text("Run 'r' is ready.")).to_be_visible()
    assert (sorted(workspace.names("run")), workspace.run("r").corpus.size) == (["r", "r-v1"], 79)
    visit(page, f"{url}/corpora?corpus=films&add=true")
    with page.expect_download() as download:
        button(page, "Its schema").click()
    upload(page, "more.csv", path.read_bytes())
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("A schema to read the files by").fill(download.value.path().read_text())
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("--schema schema.json")).to_be_visible()
    button(page, "Import").click()
    expect(page.get_by_text("Imported 'more'.")).to_be_visible()
    assert "budget" not in workspace.corpus("more").attributes


def test_the_owner_scores_a_split_of_their_own(page, url, catalogue, tmp_path):
    films()[["title", "genre"]][:12].to_csv(path := tmp_path / "test.csv", index=False)
    visit(page, f"{url}/scores?corpus=films&view=Held-out cells&relation=categories")
    page.get_by_label("Your own split").fill(str(path))
    page.keyboard.press("Enter")
    settled(page)
    button(page, "Hold out and score").click()
    expect(page.get_by_text("nDCG@20")).to_be_visible()
    expected = cmf.compare("films", hold_out="categories", test=path)
    assert set(expected.held_out) == {12}
    expect(page.get_by_text(f"{expected.mrr[0]:.3f}").first).to_be_visible()


def test_texts_without_names_are_found_and_shown_by_their_words(page, url):
    reviews = pd.DataFrame({"text": planted_frames()["texts"].iloc[:, 1], "stars": 3})
    reviews.loc[7, "text"] = "My kettle whistles far too loudly in the morning."
    cmf.train(cmf.Corpus.from_frames("reviews", reviews=reviews), name="reviews", dimensions=8)
    visit(page, f"{url}/relate?run=reviews&corpus=reviews&a=kettle whistles&b=1")
    expect(button(page, "8: My kettle whistles far too loudly in the morning.")).to_be_visible()
