"""What a user has just done is what the app shows."""

import io
import re
import zipfile

import pytest
from browser import (
    PAGES,
    App,
    button,
    csv_of,
    downloaded,
    expect,
    heading,
    menu,
    names_in,
    parameters,
    rows_of,
    settled,
    upload,
    visit,
)
from support import AWKWARD, edges, planted_frames, planted_ratings, wait_for

import cmf
from cmf.progress import Progress
from cmf.query import reasons
from cmf.workspace import jobs
from cmf.workspace.comparison import Comparison
from cmf.workspace.mapping import draw_map
from cmf.workspace.tasks import Compare


def test_a_newcomer_trains_gets_an_answer_and_explores(page, url):
    visit(page, url)
    expect(page.get_by_text("WordNet, not Wikipedia")).to_be_visible()
    for name in PAGES[1:]:
        menu(page, name.title())
    menu(page, "Home")
    button(page, "Train on the built-in corpus").dblclick()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("Closely related")
    expect(page.locator(".cmf-answer h3")).to_have_text(["violin", "piano"])
    run = cmf.load_run("wordnet-cmf")
    assert parameters(page) == {"corpus": ["wordnet"], "run": [run.name]}

    button(page, "coffee and tea").click()
    expect(page.locator(".verdict strong")).to_have_text(f"{run.relatedness('coffee', 'tea'):.2f}")
    why = reasons.explain(run, *map(run.corpus.lookup.find, ("coffee", "tea")))
    shares = [f"{relation} {share:.0%}" for relation, share in why.shares.to_numpy() if share >= 0.005]
    expect(page.locator(".keys span")).to_have_text(shares)
    expect(page.locator(".both li").first).to_contain_text(why.reasons.query("side == 'both'").name.iloc[0])
    page.get_by_text("See the method on one entity").click()
    expect(page.get_by_text(re.compile("^coffee → "))).to_be_visible()

    menu(page, "Explore")
    page.get_by_role("searchbox", name="Search").press_sequentially("violni")
    nearest = run.neighbors("violin").name.tolist()
    expect(names_in(page, "near-0")).to_have_text(nearest)
    settled(page)
    assert csv_of(page, "near-0").name.tolist() == nearest
    page.get_by_role("tab", name="Side by side").click()
    page.get_by_label("Names, one on each line").fill("violin\nzebra")
    page.keyboard.press("Control+Enter")
    expect(names_in(page, "side-1")).to_have_text(run.neighbors("zebra").name.tolist())


def test_training_outlives_a_reload_and_a_restart(page):
    cmf.train(cmf.Corpus.from_frames(name="c", **planted_frames(3000)), "cmf-paper", name="old", epochs=2, tolerance=0)
    with App() as app:
        visit(page, f"{app.url}/train")
        button(page, "Start a new run from this").click()
        expect(page.get_by_text("--epochs 2")).to_have_count(2)
        settled(page)
        page.get_by_label("Epochs", exact=True).fill("10000")
        page.get_by_label("Epochs", exact=True).press("Enter")
        expect(page.get_by_text("--epochs 10000")).to_be_visible()
        page.locator(".st-key-train button").click()
        expect(page.get_by_text(re.compile("Descending, about .* left"))).to_be_visible()
        page.reload()
        expect(page.locator("[class*=st-key-loss-] .scatterlayer .trace").first).to_be_visible()
    with app:
        page.reload()
        button(page, "Cancel").click()
        expect(button(page, "Resume")).to_be_visible()


def test_an_import_and_a_run_are_shown_as_soon_as_they_are_made(page, url, run, workspace):
    visit(page, f"{url}/corpora?corpus=wordnet&add=true")
    upload(page, "books.zip", downloaded(page, button(page, "Example tables to edit")))
    expect(page.get_by_text("How each column will be read")).to_be_visible()
    expect(page.get_by_label("Name of the new corpus")).to_have_value("books")
    settled(page)
    page.get_by_role("button", name="Import", exact=True).dblclick(delay=100)
    expect(page.get_by_text("Imported 'books'")).to_be_visible()
    expect(page.locator(".cmf-figures dd").first).to_have_text(str(workspace.corpus("books").size))
    assert [job.status for job in jobs.listing(workspace)] == ["done"]

    cmf.train("books", name="earlier", dimensions=2)
    page.get_by_role("link", name="Train on it").click()
    managed = page.locator(".st-key-managed")
    expect(managed.get_by_role("heading")).to_contain_text("earlier")
    rows_of(page, "runs").first.click()
    page.wait_for_url(re.compile("run=earlier"))
    page.locator(".st-key-train button").click()
    page.wait_for_url(re.compile("job="))
    page.reload()
    expect(managed.get_by_role("heading")).to_contain_text("books-cmf")
    button(page, "Export").click()
    archive = downloaded(page, page.get_by_role("button", name="Download", exact=True))
    assert "books-cmf.txt" in zipfile.ZipFile(io.BytesIO(archive)).namelist()
    page.keyboard.press("Escape")
    button(page, "Rename").click()
    page.get_by_label("New name").fill("my_Run")
    button(page, "Save the name").click()
    expect(managed.get_by_role("heading")).to_contain_text("my_Run")
    button(page, "Delete").click()
    button(page, "Yes, delete").click()
    expect(page.get_by_text("Deleted run 'my_Run'")).to_be_visible()
    assert workspace.names("run") == ["earlier", "r"]

    menu(page, "Scores")
    expect(page.get_by_role("tab", name="Matches")).to_be_visible()
    expect(page.get_by_role("tab", name="Held-out links")).to_be_hidden()  # it has too few


def test_own_ratings_are_matched_before_training_then_compared_and_pairs_are_scored(page, url, planted, workspace):
    visit(page, f"{url}/scores?corpus=planted&models=wlm&models=cmf")
    page.get_by_role("tab", name="Your own ratings").click()
    upload(page, "My_ratings.csv", planted_ratings().to_csv(index=False, sep=";").encode())
    button(page, "Save the ratings").click()
    expect(page.get_by_text("Saved the ratings as 'My_ratings'. 60 of its 60 pairs")).to_be_visible()
    page.get_by_role("tab", name="Matches").click()
    assert csv_of(page, "matches").entity_1.tolist() == planted_ratings().word1.tolist()
    page.go_back()
    button(page, "Run the comparison").click()
    expect(page.get_by_text("Every run of this comparison is fitted")).to_be_visible()
    wait_for(lambda: not jobs.listing(workspace)[-1].is_live)
    expect(button(page, "Cancel")).to_be_hidden()
    settled(page)
    table = csv_of(page, "table-1")
    assert (len(table), set(table.benchmark), table.spearman.iloc[-1] > 0.6) == (5, {"My_ratings"}, True)
    expect(page.locator(".st-key-table-1 th")).to_contain_text(["My_ratings: Spearman × 100"])
    expect(rows_of(page, "table-1").last).to_contain_text(f"{100 * table.spearman.iloc[-1]:.1f} [")
    expect(rows_of(page, "table-1").last).to_contain_text("links + categories + words")
    for tab in page.locator(".st-key-tabs-detail").get_by_role("tab").all():
        tab.click()
        settled(page)

    visit(page, f"{url}/relate?view=Score+a+file")
    upload(page, "pairs.csv", b"word1,word2,my_id\ne0001,e0005,7\ne0001,nobody,8\n")
    expect(page.get_by_text(re.compile("Read 2 pairs .* 1 have a term that names no entity"))).to_be_visible()
    expect(page.locator(".st-key-uploaded th")).to_contain_text(["my_id"])
    scored, expected = csv_of(page, "uploaded"), cmf.load_run("planted-cmf").relatedness("e0001", "e0005")
    assert (float(scored["score (planted-cmf)"][0]), scored.entity_2[1]) == (pytest.approx(expected, abs=1e-5), "")


def test_awkward_names_stay_text_and_a_damaged_run_breaks_no_page(page, url, workspace):
    long_name = "A very long name " * 12 + "indeed"
    links = edges(*((name, "hub") for name in [*AWKWARD, long_name]), (AWKWARD[2], AWKWARD[3]))
    corpus = cmf.Corpus.from_frames(name="odd", links=links)
    for name in ("broken", "r"):
        cmf.train(corpus, name=name)
    draw_map(workspace, Progress(), "r")
    (workspace.place("run", "broken") / "entities.npy").write_bytes(b"")
    visit(page, f"{url}/explore?q=hub&count=15")
    expect(names_in(page, "near-0")).to_have_count(len(AWKWARD) + 1)
    assert sorted(names_in(page, "near-0").all_inner_texts()) == sorted([*AWKWARD, long_name])
    visit(page, f"{url}/relate?a=![x](y)&b=<b>x</b>")
    expect(page.locator(".cmf-answer h3")).to_have_text(["![x](y)", "<b>x</b>"])
    visit(page, f"{url}/relate?view=Heat+map&names=" + "%0A".join([*AWKWARD[:4], long_name]))
    expect(page.locator(".ytick text")).to_have_text([*AWKWARD[:4], f"{long_name[:13]}…{long_name[-10:]}"])
    assert page.locator(".nsewdrag").bounding_box()["height"] > 200
    page.goto(f"{url}/map?q=<b>x</b>")
    expect(page.locator(".labels").get_by_text("<b>x</b>")).to_be_visible()
    odd = "run=../../x&corpus=/etc&name=![x](y)&kind=..&pair=²&lasso=x&like=..&benchmark=/etc/passwd&job=..&count=0"
    for name in PAGES:
        visit(page, f"{url}/{name}?{odd}")
        assert page.locator("[data-testid=stMain] img").count() == 0
    expect(heading(page, "Notebook")).to_be_visible()


def test_held_out_links_are_spelled_out_with_seeds_and_a_sweep(page, url, planted, workspace):
    task = Compare(
        corpus="planted", models=["wlm", "lsa"], link_prediction=True, seeds=2, settings={"dimensions": "4,8"}
    )
    Comparison(workspace, task).fit(Progress())
    visit(page, f"{url}/scores?corpus=planted&models=wlm&models=lsa&seeds=2&sweep=dimensions&values=4%0A8")
    expect(page.get_by_text("Every run of this comparison is fitted")).to_be_visible()
    expect(page.locator(".st-key-link-table th")).to_contain_text(["Mean reciprocal rank", "In the top 10"])
    table = Comparison(workspace, task).table([])
    expect(rows_of(page, "link-table")).to_contain_text([f"{mrr:.3f}" for mrr in table.mrr])
    expect(rows_of(page, "link-table").filter(has_text="dimensions 8")).to_contain_text("±")
    assert b"toprule" in downloaded(page, button(page, "LaTeX"))
