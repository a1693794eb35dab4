"""The journeys of the app, in a real browser."""

import http.client
import io
import re
import zipfile

import psutil
import pytest
from browser import App, button, chromium, downloaded, expect, new_page, settled, visit
from support import AWKWARD, edges, planted_frames, planted_ratings, read_csv, wait_for

import cmf
from cmf.workspace import jobs

PAGES = ["", "corpora", "train", "explore", "relate", "map", "scores", "conflicts", "notebook"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser, workspace):
    outside = []
    opened = new_page(browser, outside)
    yield opened
    opened.context.close()
    for job in jobs.listing(workspace):
        job.cancel()
    assert outside == []


def names_in(page, key):
    return page.locator(f".st-key-{key} .name")


def upload(page, name, content):
    page.locator("input[type=file]").last.set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def test_a_newcomer_trains_searches_downloads_and_reports(page):
    with App() as app:
        for name in PAGES:  # deep links into an empty workspace
            visit(page, f"{app.url}/{name}")
        visit(page, app.url)
        expect(page.get_by_text("WordNet, not Wikipedia")).to_be_visible()
        button(page, "Train on the built-in corpus").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_text("Spearman, on 330 of 353 pairs")).to_be_visible()

        page.get_by_label("Search", exact=True).press_sequentially("violni")
        names_in(page, "near-0").get_by_text("bass fiddle", exact=True).click()
        expect(page.get_by_role("heading", name="bass fiddle entity")).to_be_visible()
        settled(page)
        shown = names_in(page, "near-0").all_inner_texts()
        table = read_csv(downloaded(page, button(page, "CSV")).decode("utf-8-sig"))
        assert (table.name.tolist(), set(table["query"])) == (shown, {"bass fiddle"})
        assert names_in(page, "near-0").all_inner_texts() == shown
        button(page, "Pin").click()
        expect(page.get_by_text("Pinned to the notebook")).to_be_visible()
        page.get_by_text("See the method on one entity").click()
        expect(page.get_by_text(re.compile("^bass fiddle → "))).to_be_visible()
        bookmark = page.url
    with app:  # a cold start
        visit(page, bookmark)
        expect(names_in(page, "near-0")).to_have_text(shown)

        visit(page, f"{app.url}/explore?view=Free+text&text=a+keyboard+instrument")
        expect(names_in(page, "free").get_by_text("piano", exact=True)).to_be_visible()
        visit(page, f"{app.url}/explore?view=Side+by+side&names=violin%0Azebra")
        expect(names_in(page, "side-1").get_by_text("horse", exact=True)).to_be_visible()
        button(page, "Export vectors").click()
        with zipfile.ZipFile(
            io.BytesIO(downloaded(page, page.get_by_role("button", name="Download", exact=True)))
        ) as archive:
            assert archive.open("wordnet-cmf.txt").readline() == b"32831 200\n"

        visit(page, f"{app.url}/conflicts")
        page.locator(".st-key-people canvas").first.click(position={"x": 40, "y": 90}, force=True)
        page.wait_for_url(re.compile("pair="))
        settled(page)
        pair = page.get_by_role("heading", name="miss it too").inner_text().split(" do the")[0]
        button(page, "Pin").click()
        page.locator(".st-key-pin-ranks button").click()
        settled(page)
        page.get_by_role("link", name="Open this pair in Relate").click()
        expect(page.get_by_role("heading", name=f"{pair} ").filter(has_text="of random pairs")).to_be_visible()
        expect(page.get_by_text("Shortest link path")).to_be_visible()

        page.get_by_role("link", name="Notebook").click()
        page.get_by_role("textbox", name="Note").first.fill("Strings <b>cluster</b>")
        page.get_by_role("textbox", name="Note").first.blur()
        settled(page)
        report = downloaded(page, button(page, "Export the report")).decode()
    page.set_content(report)
    expect(page.get_by_text("Strings <b>cluster</b>")).to_be_visible()
    expect(page.get_by_role("cell", name=shown[0], exact=True)).to_be_visible()
    expect(page.locator(".scatterlayer .point")).to_have_count(327)


def test_training_outlives_a_reload_and_a_restart_and_runs_are_managed(page, workspace):
    cmf.train(cmf.Corpus.from_frames(name="c", **planted_frames(3000)), "cmf-paper", name="old", epochs=2, tolerance=0)
    with App() as app:
        visit(page, f"{app.url}/train")
        button(page, "Start a new run from this").click()
        expect(page.get_by_text("--epochs 2")).to_have_count(2)
        settled(page)
        page.get_by_label("Epochs", exact=True).fill("10000")
        page.get_by_label("Epochs", exact=True).press("Enter")
        expect(page.get_by_text("--epochs 10000")).to_be_visible()
        page.get_by_role("button", name=re.compile("Train$")).click()
        expect(page.get_by_text(re.compile("Descending, about .* left"))).to_be_visible()
        for name in ("Explore", "Train"):
            page.get_by_role("link", name=name, exact=True).click()
            expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        page.reload()
        expect(page.locator("[class*=st-key-loss-] .scatterlayer .trace").first).to_be_visible()
    with app:
        page.goto(f"{app.url}/train")
        button(page, "Cancel").click()
        expect(button(page, "Resume")).to_be_visible()
        button(page, "Rename").click()
        page.get_by_label("New name").fill("new")
        page.get_by_label("New name").press("Enter")
        settled(page)
        button(page, "Save the name").click()
        wait_for(lambda: workspace.names("run") == ["new"])
        settled(page)
        button(page, "Delete").click()
        button(page, "Yes, delete").click()
        expect(page.get_by_text("No runs yet")).to_be_visible()


def test_own_tables_are_previewed_imported_and_compared_on_own_ratings(page, workspace):
    with App() as app:
        visit(page, f"{app.url}/corpora")
        upload(page, "books.zip", downloaded(page, button(page, "Example tables to edit")))
        expect(page.get_by_text("How each column will be read")).to_be_visible()
        page.get_by_role("button", name="Import", exact=True).click()
        wait_for(lambda: "books" in workspace.names("corpus"))
        assert "authors" in workspace.corpus("books").relations

        cmf.Corpus.from_frames(name="planted", **planted_frames())
        visit(page, f"{app.url}/scores?corpus=planted")
        expect(page.get_by_text("Held-out links", exact=True)).to_be_visible()
        button(page, "Your own ratings").click()
        upload(page, "mine.csv", planted_ratings().to_csv(index=False, sep=";").encode())
        button(page, "Save the ratings").click()
        wait_for(lambda: workspace.names("benchmark"))
        page.keyboard.press("Escape")
        settled(page)
        button(page, "Run the comparison").click()
        wait_for(lambda: len(workspace.names("run")) == 14 and not jobs.listing(workspace)[-1].is_live)
        expect(button(page, "Cancel")).to_be_hidden()
        settled(page)
        table = read_csv(downloaded(page, page.locator(".st-key-csv-table-1 button")).decode("utf-8-sig"))
        assert (len(table), set(table.benchmark), table.spearman.iloc[-1] > 0.6) == (14, {"mine"}, True)
        for tab in page.get_by_role("tab").all():
            tab.click()
            settled(page)

        visit(page, f"{app.url}/relate?view=Score+a+file")
        upload(page, "pairs.csv", b"e0001,e0005\ne0001,nobody\n")
        scored = read_csv(downloaded(page, page.locator(".st-key-csv-uploaded button")).decode("utf-8-sig"))
        expected = cmf.load_run("planted-cmf").relatedness("e0001", "e0005")
        assert (float(scored["score (planted-cmf)"][0]), scored.entity_2[1]) == (pytest.approx(expected, abs=1e-5), "")


def test_the_map_is_made_once_for_two_tabs_and_answers_search_click_and_lasso(page, browser, planted, workspace):
    run = cmf.train(planted, name="r", dimensions=8)
    with App() as app, new_page(browser, []) as other:
        for tab in (page, other):
            tab.goto(f"{app.url}/map")
        for tab in (page, other):
            expect(tab.locator(".cmf-map[data-shows]")).to_be_visible(timeout=400_000)
        assert [job.status for job in jobs.listing(workspace)] == ["done"]
        box = page.locator(".cmf-map .nsewdrag").bounding_box()
        place = "p => [p._fullLayout.xaxis.l2p(p.data[0].x[0]), p._fullLayout.yaxis.l2p(p.data[0].y[0])]"
        x, y = page.locator(".cmf-map").evaluate(place)
        page.mouse.move(box["x"] + x, box["y"] + y, steps=3)
        expect(page.locator(".hovertext")).to_be_attached()
        clicked = page.locator(".hovertext").text_content()
        page.mouse.click(box["x"] + x, box["y"] + y)
        expect(page.locator(f".cmf-map.lit[data-shows={clicked}]")).to_be_visible()
        expect(names_in(page, "near")).to_have_text(run.neighbors(clicked).name.tolist())

        page.get_by_label("Search", exact=True).fill("e0042")
        expect(page.locator(".cmf-map[data-shows=e0042] .annotation").get_by_text("e0042")).to_be_visible()
        page.locator("[data-title='Lasso Select']").click()
        page.mouse.move(box["x"] + 5, box["y"] + 40)
        page.mouse.down()
        for across, down in [(0.99, 0.07), (0.99, 0.99), (0.01, 0.99)]:
            page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=5)
        page.mouse.up()
        assert (
            "e0042"
            in read_csv(downloaded(page, page.locator(".st-key-csv-lasso button")).decode("utf-8-sig")).name.tolist()
        )
        visit(page, f"{app.url}/map?colour=category&layers=word&layers=category")
        expect(page.locator(".cmf-map .legend").get_by_text("words")).to_be_visible()
        button(page, "Pin").click()
        expect(page.get_by_text("Pinned to the notebook")).to_be_visible()


def test_awkward_names_stay_text_and_a_damaged_run_breaks_no_page(page, workspace):
    corpus = cmf.Corpus.from_frames(
        name="odd", links=edges(*((name, "hub") for name in AWKWARD), (AWKWARD[2], AWKWARD[3]))
    )
    for name in ("broken", "r"):
        cmf.train(corpus, name=name)
    (workspace.place("run", "broken") / "entities.npy").write_bytes(b"")
    with App() as app:
        visit(page, f"{app.url}/explore?q=hub")
        expect(names_in(page, "near-0")).to_have_count(len(AWKWARD))
        assert sorted(names_in(page, "near-0").all_inner_texts()) == sorted(AWKWARD)
        visit(page, f"{app.url}/relate?a=![x](y)&b=<b>x</b>")
        expect(page.get_by_role("heading", name="![x](y) and <b>x</b>")).to_be_visible()
        visit(page, f"{app.url}/relate?view=Heat+map&names=" + "%0A".join(AWKWARD[:4]))
        expect(page.locator(".ytick text")).to_have_text(AWKWARD[3::-1])
        page.goto(f"{app.url}/map?q=<b>x</b>")
        expect(page.locator(".annotation").get_by_text("<b>x</b>")).to_be_visible()
        for name in PAGES:
            visit(
                page,
                f"{app.url}/{name}?run=../../x&corpus=/etc&name=![x](y)&kind=..&pair=²&lasso=x&like=..&benchmark=/etc/passwd",
            )
            assert page.locator("[data-testid=stMain] img").count() == 0


def status(app, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", app.port)
    connection.request("GET", "/_stcore/health", headers=headers)
    return connection.getresponse().status


def test_the_app_is_private_by_default():
    with App() as app:
        assert {socket.laddr.ip for socket in psutil.Process(app.process.pid).net_connections()} == {"127.0.0.1"}
        assert [status(app), status(app, Host="other.example"), status(app, Origin="http://other.example")] == [
            200,
            403,
            403,
        ]
