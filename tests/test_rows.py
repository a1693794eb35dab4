"""Rows stay rows: what holds of any table, and the user's own columns."""

import json
import lzma
import random
import sqlite3
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import cells, planted_frames, read_csv

import cmf
from cmf.corpus.attributes import as_dates
from cmf.corpus.conditions import Condition
from cmf.corpus.rows import briefs
from cmf.sources.options import Question

WORDS = "amber brass cedar dusky ember frost gild hollow ivory jade kelp lark moss north".split()  # noqa: SIM905
GENRES = ["Drama", "Comedy", "Space Opera", "Western"]


def catalogue(seed, rows=60):
    """Each seed gives a list of things with other columns, some of which look like ids or like the ends of links."""
    draw = random.Random(seed)
    makers = {
        "votes": lambda row: draw.randrange(10**7),
        "isbn": lambda row: str(draw.randrange(10**9, 10**10)) * bool(row % 5),
        "year": lambda row: draw.randrange(1990, 2020),
        "genres": lambda row: "|".join(draw.sample(GENRES, draw.randint(1, 3))),
        "plot": lambda row: " ".join(draw.choices(WORDS, k=12)),
        "colour 1": lambda row: draw.choice(WORDS),
        "colour 2": lambda row: draw.choice(WORDS),
        "maker": lambda row: f"{draw.choice(WORDS[:6]).title()} and Sons",
        "url": lambda row: f"https://shop.example/{row}",
        "price": lambda row: draw.randrange(100, 9999) / 100,
    }
    columns = {name: list(map(makers[name], range(rows))) for name in draw.sample(list(makers), draw.randint(3, 8))}
    columns["title"] = [f"The {WORDS[row % 14]} {WORDS[row // 14]}" for row in range(rows)]
    if draw.random() < 0.5:
        columns["id"] = draw.sample(range(1, 500), rows)
    return pd.DataFrame(columns)


def saved(folder, frame, name="things.csv"):
    frame.to_csv(folder / name, index=False)
    return folder / name


def roles_of(path, **options):
    return dict(cmf.dry_run(path, **options)[["column", "role"]].to_numpy())


@pytest.mark.parametrize("seed", range(12))
def test_what_holds_of_any_list_of_things(tmp_path, seed):
    frame = catalogue(seed)
    path = saved(tmp_path, frame)
    corpus = cmf.import_corpus(path, name="c")
    assert sorted(corpus.names) == sorted(frame.title)
    assert "links" not in corpus.relations
    assert sorted(corpus.ids) == sorted(frame.get("id", frame.title).astype(str))
    assert set(corpus.attributes) == set(frame) - {"id", "title"}

    roles = roles_of(path)
    shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    assert roles_of(saved(tmp_path, shuffled, "part_edges_network.csv")) == roles
    for column in set(frame) - {"id"}:
        moved = roles_of(path, roles={column: "ignore"})
        assert {name: role for name, role in moved.items() if name != "row"} == roles | {column: "ignore"}
    ignored = next(iter(corpus.attributes))
    assert ignored not in cmf.import_corpus(path, name="less", roles={ignored: "ignore"}).attributes


def test_rows_merge_only_if_identical_or_of_one_id_and_name(tmp_path):
    rows = ["title,tags", "Twilight,sea|old", "Twilight,space|old", "Emma,old|new", "Emma,old|new", "Ulysses,sea|new"]
    (path := tmp_path / "t.csv").write_text("\n".join(rows))
    corpus = cmf.import_corpus(path, name="c")
    assert sorted(corpus.names) == ["Emma", "Twilight (1)", "Twilight (2)", "Ulysses"]
    assert any(note.endswith("merged with it: 1.") for note in corpus.manifest["reading"][0]["notes"])


def test_the_faults_of_rows(data):
    folder = data.parent / "faults" / "rows"
    with pytest.raises(Question, match="b0 is called both 'Amber Tale' and 'Cedar Tale'") as asked:
        cmf.import_corpus(folder / "one-id-twice.csv", name="c")
    assert cmf.import_corpus(folder / "one-id-twice.csv", name="c", **asked.value.answers[0].options).size == 30
    assert cmf.import_corpus(folder / "one-title-twice.csv", name="titles").size == 30
    assert not cmf.import_corpus(folder / "distances.csv", name="km").relations["links"].weighted
    series = cmf.import_corpus(folder / "series.csv", name="series")
    assert (series.size, ("Birch Tale", "Amber Tale") in cells(series)) == (30, True)


@pytest.mark.parametrize(
    ("file", "entities", "name", "cell"),
    [
        ("netflix_titles.csv.xz", 8807, "Breaking Bad", ("cast", "Bryan Cranston")),
        ("netflix_titles.csv.xz", 8807, "The Matrix", ("director", "Lana Wachowski")),
        ("books.csv.xz", 10_000, "Pride and Prejudice", ("authors", "Jane Austen")),
        ("steam.csv.xz", 9286, "The Elder Scrolls Online: Necrom", ("categories", "MMORPG")),
        ("songs_normalize.csv.xz", 1941, "All The Small Things", ("artist", "blink-182")),
        ("jewelery.csv", 20, "7 Shakra Bracelet", ("categories", "Beads")),
        ("retail-2010-12-01.csv.xz", 1351, "WHITE METAL LANTERN", ("InvoiceNo", "536365")),
        ("groceries.csv.xz", 169, "whole milk", ("baskets", "3")),
        ("Chinook_Sqlite.sqlite", 3503, "Evil Walks", ("Artist", "AC/DC")),
        ("abt-buy", 2103, "lg ldf6920bb fully integrated dishwasher", ("name", "dishwasher")),
        ("lastfm", 17_632, "Duran Duran", ("userID", "2")),
    ],
)
def test_real_tables_import_with_no_flag(data, file, entities, name, cell):
    corpus = cmf.import_corpus(data / "tables" / file, name="c")
    assert (corpus.size, "links" in corpus.relations) == (entities, False)
    assert (name, cell[1]) in cells(corpus, cell[0])


def test_baskets_that_a_spreadsheet_has_padded_read_the_same(data, tmp_path):
    lines = lzma.decompress((data / "tables" / "groceries.csv.xz").read_bytes()).decode().splitlines()[:600]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    (tmp_path / "b.csv").write_text(
        "\r\n".join(line.replace(",", ";") + ";" * (31 - line.count(",")) for line in lines)
    )
    first, second = (cmf.import_corpus(tmp_path / f"{name}.csv", name=name) for name in "ab")
    assert first.hash == second.hash


FILMS = """id,title,year,score,added,seen,length,genres,plot
007,Dune,1984,6.5,25-Sep-21,true,137 min,Space Opera|drama,Spice and sand on a far world of worms
008,Emma,1996,N/A,1-Mar-20,false,121 min,Comedy|Drama,No description available
009,Alien,1979,8.5,,true,117 min,Space  Opera|Horror,A crew on a far world meets a beast
010,Heat,1995,-1,31-Dec-20,false,170 min,(no genres listed),A crew of thieves meets a detective
011,Rocky,1976,8.1,2-Jan-21,true,90 min,Drama|Space Opera,A boxer from the streets meets the champion
"""


@pytest.fixture
def films(tmp_path):
    (tmp_path / "films.csv").write_text(FILMS)
    return cmf.import_corpus(tmp_path / "films.csv", name="films")


def test_columns_keep_their_types_and_placeholders_are_blanks(films):
    table = cmf.rows("films").set_index("name")
    assert table.id.tolist() == ["007", "008", "009", "010", "011"]
    assert (table.year["Dune"], table.score["Alien"], table.seen["Emma"]) == (1984, 8.5, False)
    assert table.added["Dune"].date() == date(2021, 9, 25)
    assert table.score.isna().tolist() == [False, True, False, True, False]
    assert (table.genres["Emma"], table.genres["Heat"]) == (["Comedy", "Drama"], [])
    assert films.relations["categories"].labels == ["Comedy", "Drama", "Horror", "Space Opera"]
    assert "description" not in films.relations["words"].labels


@pytest.mark.parametrize(
    ("where", "names"),
    [
        ("year>=1995", "Emma Heat"),
        ("YEAR = 1979", "Alien"),
        ("score<8.2", "Dune Rocky"),
        ("score=", "Emma Heat"),
        ("genres=drama", "Dune Emma Rocky"),
        ("genres!=Drama", "Alien Heat"),
        ("category=Space Opera", "Dune Alien Rocky"),
        ("added=2020", "Emma Heat"),
        ("added>2020-12", "Dune Rocky"),
        ("added<=2020-12-31", "Emma Heat"),
        ("length<120", "Alien Rocky"),
        ("seen=no", "Emma Heat"),
        ("plot~CREW", "Alien Heat"),
        ("title~e", "Dune Emma Alien Heat"),
        (["year<1990", "genres=Drama"], "Dune Rocky"),
        ("year>3000", ""),
    ],
)
def test_conditions(films, where, names):
    assert cmf.rows(films, where).name.tolist() == names.split()


@pytest.mark.parametrize(
    ("where", "message"),
    [("yaer>1", "no column 'yaer'.*year"), ("year", "no condition"), ("year>old", "not a number"), ("added<x", "date")],
)
def test_a_condition_that_cannot_hold_is_refused(films, where, message):
    with pytest.raises(cmf.CmfError, match=message):
        cmf.rows(films, where)


def test_a_filter_applies_before_the_cut_and_columns_leave_only_on_request(films, command, tmp_path):
    run = cmf.train(films, name="r")
    every = run.neighbors("Dune")
    found = read_csv(
        command("neighbors", "r", "Dune", "--count", 1, "--where", "year>1990", "--show", "year", "--format", "csv")
    )
    assert found.name.tolist() == every.name[every.name.isin(["Emma", "Heat"])].tolist()[:1]
    assert int(found.year[0]) > 1990
    assert set(run.neighbors(all=True, where="year>1990", show="genres").name) == {"Emma", "Heat"}
    assert run.search("crew", where="year>1990", show="score").name[0] == "Heat"
    command("export", "r", tmp_path / "plain.csv")
    command("export", "r", tmp_path / "more.parquet", "--where", "year<1980", "--show", "year")
    assert "year" not in pd.read_csv(tmp_path / "plain.csv")
    assert pd.read_parquet(tmp_path / "more.parquet").year.tolist() == [1979, 1976]
    assert read_csv(command("rows", "films", "--where", "id=008", "--format", "csv")).genres[0] == "Comedy|Drama"


def test_the_schema_is_printed_edited_and_taken_back(films, command, tmp_path):
    schema = json.loads(command("table", "films", "--schema"))
    assert cmf.import_corpus(tmp_path / "films.csv", name="same", schema=schema).hash == films.hash
    next(column for column in schema["tables"][0]["columns"] if column["column"] == "plot")["role"] = "ignore"
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    command("import", tmp_path / "films.csv", "--name", "less", "--schema", tmp_path / "schema.json")
    assert "plot" not in cmf.rows("less")
    (tmp_path / "schema.json").write_text('{"tables": [{"file": "f", "columns": [{"column": "a", "role": "boss"}]}]}')
    assert "columns.0.role" in command(
        "import", tmp_path / "films.csv", "--dry-run", "--schema", tmp_path / "schema.json", fails=True
    )


def test_refresh_keeps_the_name_and_the_version_before(films, command, tmp_path, workspace):
    old = cmf.train(films, name="r", seed=3).vectors.copy()
    command("refresh", "r")
    assert workspace.names("run") == ["r"]
    edited = FILMS.replace("A boxer", "A wrestler").replace("010,Heat", "012,Ronin")
    (tmp_path / "films.csv").write_text(edited)
    command("refresh", "r")
    assert all(line in command.output.err for line in ("1 added: Ronin", "1 changed: Rocky", "1 removed: Heat"))
    run, before = cmf.load_run("r"), cmf.load_run("r-v1")
    assert ("Ronin" in run.names, run.settings.seed, len(run.moved())) == (True, 3, 4)
    assert (before.vectors == old).all()
    assert (cmf.check().status == "ok").all()
    command("rows", films.name)
    assert f"has a later version, '{films.name}-v2'" in command.output.err
    command("rows", f"{films.name}-v2")
    assert "later version" not in command.output.err


def test_refresh_reads_a_new_column_and_says_so(films, command, tmp_path):
    cmf.train(films, name="r")
    header, *lines = FILMS.splitlines()
    (tmp_path / "films.csv").write_text("\n".join([f"{header},studio", *(f"{line},Elm" for line in lines)]))
    command("refresh", "r")
    assert "The column 'studio' is new" in command.output.err
    assert set(cmf.rows(cmf.load_run("r").corpus).studio) == {"Elm"}


def test_refresh_stores_no_ignored_column_under_its_new_heading(command, tmp_path):
    (path := tmp_path / "films.csv").write_text(FILMS)
    cmf.train(cmf.import_corpus(path, name="c", roles={"year": "ignore"}), name="r")
    path.write_text(FILMS.replace("year", "released", 1).replace("A boxer", "A wrestler"))
    command("refresh", "r")
    assert "'released' is new, and has the role ignore" in command.output.err
    assert "released" not in cmf.rows(cmf.load_run("r").corpus)


def test_extend_keeps_the_columns_of_old_and_new_rows(films, tmp_path):
    cmf.train(films, name="r")
    (tmp_path / "new.csv").write_text(
        FILMS.splitlines()[0] + "\n020,Tron,1982,7,,true,96 min,Drama,A far world of light\n"
    )
    run = cmf.extend("r", tmp_path / "new.csv", name="more")
    assert cmf.rows(run.corpus, ["year>1980", "year<1990", "genres=Drama"]).name.tolist() == ["Dune", "Tron"]


def test_a_list_of_titles_learns_from_their_words(tmp_path):
    titles = ["Red oak chair", "Red oak table", "Blue wool scarf", "Blue wool hat", "Green tea pot"]
    (tmp_path / "a.csv").write_text("id,name\n" + "".join(f"{n},{title}\n" for n, title in enumerate(titles, 1)))
    (tmp_path / "b.csv").write_text("title\n" + "\n".join(titles))
    for name in "ab":
        run = cmf.train(cmf.import_corpus(tmp_path / f"{name}.csv", name=name))
        assert run.neighbors("Red oak chair").name[0] == "Red oak table"


def test_a_database_is_read_by_its_keys(tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as database:
        database.executescript(
            """CREATE TABLE maker (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO maker VALUES (1, 'Ann'), (2, 'Ben');
            CREATE TABLE pot (id INTEGER PRIMARY KEY, name TEXT, a INT REFERENCES maker, b INT REFERENCES pot (id));
            INSERT INTO pot VALUES (1, 'Jug', 2, NULL), (2, 'Mug', 2, 1), (3, 'Urn', 1, 1);"""
        )
    database.close()
    corpus = cmf.import_corpus(tmp_path / "shop.db", name="c")
    assert set(cells(corpus, "maker")) == {("Jug", "Ben"), ("Mug", "Ben"), ("Urn", "Ann")}
    assert set(cells(corpus)) == {("Mug", "Jug"), ("Urn", "Jug")}


def test_pages_of_html_have_their_titles_links_and_folders(tmp_path):
    page = "<title>{}</title><nav><a href='/'>menu</a></nav><p>{} <a href='{}'>more</a><script>hidden()</script>"
    pages = {"trees/oak.html": ("The oak", "acorns", "../birds/jay.html"), "birds/jay.html": ("The jay", "eats", "#")}
    for name, parts in pages.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True)
        (tmp_path / "site" / name).write_text(page.format(*parts))
    corpus = cmf.import_corpus(tmp_path / "site", name="c")
    assert set(cells(corpus)) == {("The oak", "The jay")}
    assert set(cells(corpus, "categories")) == {("The oak", "trees"), ("The jay", "birds")}
    assert {word for _, word in cells(corpus, "words")} == {"acorns", "eats", "more"}


def test_each_encoding_is_named_with_a_cell_that_tells_it_apart(data):
    with pytest.raises(Question) as asked:
        cmf.import_corpus(data.parent / "faults" / "tables" / "liaisons-1252.csv", name="c")
    shown = [answer.meaning.removeprefix(answer.options["encoding"]) for answer in asked.value.answers]
    assert len(set(shown)) == len(shown) > 1
    assert "L'Haÿ-les-Roses" in shown[0]


def test_rows_with_several_measures_stay_rows():
    rows = range(60)
    cities = {"City": [f"Town{'abcdef'[n % 6]}{'ghijklmnop'[n // 6 % 9]}" for n in rows]}
    cities |= {"State": [["Ohio", "Utah", "Iowa"][n % 3] for n in rows], "Population": [1000 + 37 * n for n in rows]}
    corpus = cmf.Corpus.from_frames(cities=pd.DataFrame(cities).assign(lat=[30 + n / 7 for n in rows]))
    assert corpus.size == 60
    assert corpus.attributes["Population"] == "whole number"


def test_a_sheet_with_a_column_less_gives_further_rows(tmp_path):
    (tmp_path / "may.csv").write_text("id,title,genre,shop,price\na1,Dune,sf,north,3\na2,Emma,love,north,4\n")
    (tmp_path / "june.csv").write_text("id,title,genre,shop\nb1,Ubik,sf,south\nb2,Sula,love,north\n")
    corpus = cmf.import_corpus(tmp_path / "may.csv", tmp_path / "june.csv", name="books")
    assert sorted(corpus.names) == ["Dune", "Emma", "Sula", "Ubik"]
    assert corpus.relations["categories"].cells == 4
    cmf.train(corpus, name="books", dimensions=2)
    assert cmf.refresh("books").corpus.attributes == corpus.attributes


def test_nested_records_and_decimal_commas_are_typed(tmp_path):
    games = [{"title": f"Game {n}", "genre": "ab"[n % 2], "hours": {"main": {"median": n + 0.5}}} for n in range(9)]
    (tmp_path / "games.json").write_text(json.dumps([game | {"sales": f"{n},25"} for n, game in enumerate(games)]))
    attributes = cmf.import_corpus(tmp_path / "games.json", name="games").attributes
    assert attributes["hours.main.median"] == attributes["sales"] == "number"


def test_two_long_names_of_one_id_are_a_question(tmp_path):
    rows = [f"p{n % 9},{'A very long name of a product, ' * 3}{n},x{n % 2}".replace(", ", " ") for n in range(10)]
    (tmp_path / "shop.csv").write_text("\n".join(["id,title,kind", *rows]))
    with pytest.raises(cmf.CmfError, match="is called both"):
        cmf.import_corpus(tmp_path / "shop.csv", name="shop")


def test_nodes_are_known_by_the_column_that_the_links_use():
    handles = [f"handle_{letter}" for letter in "abcdef"]
    people = pd.DataFrame(
        {"screen_name": handles, "name": ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"], "party": list("xyxyxy")}
    )
    ties = pd.DataFrame({"from": handles, "to": handles[1:] + handles[:1]})
    corpus = cmf.Corpus.from_frames(people=people, ties=ties)
    assert dict(zip(corpus.ids, corpus.names, strict=True)) == dict(zip(handles, people.name, strict=True))


def test_a_nearly_empty_column_among_others_is_no_overflow(tmp_path):
    lines = [f"{n},Thing {n},{'Y' if n == 7 else ''},kind {'ab'[n % 2]}" for n in range(1, 30)]
    (tmp_path / "things.csv").write_text("\n".join(lines))
    assert cmf.import_corpus(tmp_path / "things.csv", name="things", header=False).size == 29


def test_a_few_things_with_many_reviews_keep_their_names():
    parks = [{"park_id": f"p{n % 3}", "user_id": f"u{n}", "park_name": f"Park {'ABC'[n % 3]}"} for n in range(40)]
    assert sorted(cmf.Corpus.from_frames(reviews=pd.DataFrame(parks)).names) == ["Park A", "Park B", "Park C"]


def test_a_few_classes_that_come_again_and_again_are_no_links():
    pets = [{"animal": ["Small cat", "Big cat", "Big dog"][n % 3], "weight": 3 + n / 9} for n in range(300)]
    table = pd.DataFrame(pets).assign(animal_type=lambda rows: rows.animal.str[-3:] + "s")
    assert cmf.Corpus.from_frames(pets=table).size == 300


ROWS = np.arange(60)
NO_LINKS = {
    "customers": {"Customer_ID": ROWS, "Gender": np.take(["Male", "Female"], ROWS % 2), "Age": 20 + ROWS % 37},
    "votes": {
        "Region": np.take(["East", "West", "North", "South"], ROWS % 4),
        "Area_Code": [f"E{row:04}" for row in ROWS],
        "Remain": 900 + 17 * ROWS,
        "Leave": 4000 - 13 * ROWS,
    },
    "staff": {"EmployeeNumber": ROWS + 1, "Role": np.take(["a b", "c d"], ROWS % 2), "YearsWithManager": 1 + ROWS % 9},
}


@pytest.mark.parametrize("table", NO_LINKS)
def test_rows_with_a_key_of_their_own_and_no_link_stay_rows(table):
    corpus = cmf.Corpus.from_frames(table=pd.DataFrame(NO_LINKS[table]))
    assert (corpus.size, corpus.counts()["links"]) == (60, 0)


@pytest.mark.parametrize("is_named", [False, True])
def test_rows_without_ids_are_refreshed_by_their_content(command, tmp_path, is_named):
    texts = planted_frames()["texts"].iloc[:, 1]
    table = pd.DataFrame({"title": [f"Part {n // 2}" for n in range(len(texts))], "text": texts, "stars": 3})
    table = table if is_named else table.drop(columns="title")
    table.to_csv(path := tmp_path / "reviews.csv", index=False)
    old = cmf.train(cmf.import_corpus(path, name="reviews"), name="r", dimensions=8)
    before = dict(zip(cmf.rows(old.corpus).text, old.vectors.copy(), strict=True))
    table[2:].to_csv(path, index=False)
    command("refresh", "r")
    assert all(line in command.output.err for line in ("0 added.", "0 changed.", "2 removed"))
    new = cmf.load_run("r")
    assert np.mean([before[text] @ row for text, row in zip(cmf.rows(new.corpus).text, new.vectors, strict=True)]) > 0.8


def test_rows_with_only_labels_are_matched_though_a_column_changes_its_type():
    table = pd.DataFrame({"tags": [f"t{n % 4}|u{n % 5}" for n in range(40)], "price": range(100, 500, 10)})
    edited = table.assign(price=[2.5, *table.price[1:]], stock=1)
    old, new, shorter = (
        cmf.Corpus.from_frames(rows=one, roles={"tags": "category"}) for one in (table, edited, table[1:])
    )
    assert old.rows_of(new).tolist() == list(range(40))
    assert cmf.rows(old).price[old.rows_of(shorter)].tolist() == cmf.rows(shorter).price.tolist()


def test_the_line_under_a_name_has_words_first_and_numbers_with_their_headings():
    rows = {"id": [1, 2], "isbn": ["03X", "04X"], "year": [1965, 1969], "title": ["Dune (1)", "Ubik"]}
    corpus = cmf.Corpus.from_frames(
        books=pd.DataFrame(rows | {"original_title": ["Dune", "Ubique"], "genre": ["sf", "sf"]})
    )
    assert briefs(corpus, np.array([0, 1])) == ["sf · year 1965", "Ubique · sf · year 1969"]


@pytest.mark.parametrize(
    ("cells", "condition", "fitting"),
    [
        (["256GB SSD", "1TB HDD", "500GB HDD", "none"], ">=500", [1, 2]),
        (["256GB SSD", "1TB HDD", "500GB HDD", "none"], "<0.3tb", [0]),
        (["8GB", "16GB", "16GB", "4GB"], "=16", [1, 2]),
        (["90 min", "2 Seasons", "45 min", "1 Season", "100 min"], "<60", [2]),
        (["90 min", "2 Seasons", "45 min", "1 Season", "100 min"], ">=1 season", [1, 3]),
        (["$700.2M", "$950K", "$1.2B", "$500"], ">1000000", [0, 2]),
        (["1.5kg", "900g", "2kg", "2kg"], "<1600g", [0, 1]),
        (["1st", "2nd", "4th", "5th", "12B"], "<=4", [0, 1, 2]),
        (["90 min", "95 minutes", "2h 14m", "45 min", "1 h"], ">60", [0, 1, 2]),
        (["90 min", "2h 14m", "2 hours"], ">130 minutes", [1]),
        (["250 mm", "2 m", "900 mm"], ">1m", [1]),
        (["100 mg", "1 g", "2 g"], "<=1g", [0, 1]),
        (["8.2M", "950k", "100"], ">=8200000", [0]),
        (["9/16/2006", "9/1/2004", "11/31/2000", "12/25/2010"], ">=2005", [0, 3]),
        (["90 min", "3 Seasons", "1 Season", "2 Seasons"], ">2", [1]),
        (["6 months", "5 years", "2 years"], ">4", [1]),
        (["500 W", "2 kW", "1200 W"], ">1000", [1, 2]),
        (["$2.1T", "$800B", "$40B"], ">100B", [0, 1]),
        (["10.0.1904", "6.1.7601", "10.0.2200"], ">=10", [0, 2]),
        (["2003-00-00", "1999-00-00"], ">=2000", [0]),
        (["16 Candles", "Heat", "Up", "Big"], "=16", []),
    ],
)
def test_amounts_are_compared_in_one_unit(cells, condition, fitting):
    sign = condition[: 1 + (condition[1] == "=")]
    fits = Condition("amount", sign, condition.removeprefix(sign)).on_cells(pa.array(cells))
    assert np.flatnonzero(fits).tolist() == fitting


@pytest.mark.parametrize("layout", ["13-Apr-{}", "13/4/{}", "13.04.{}", "13 April {}"])
def test_a_year_of_two_digits_has_one_century_in_every_layout(layout):
    found = as_dates(pa.array([layout.format(year) for year in ("68", "69", "72", "05", "2072")]))
    assert found.to_pylist() == [date(year, 4, 13) for year in (2068, 1969, 1972, 2005, 2072)]


@pytest.mark.parametrize("text", ["13 Apr 72 10:00 +0100", "13/4/72 10:00:00.1234", "13/4/72 1530"])
def test_four_digits_in_a_time_are_not_the_year(text):
    assert as_dates(pa.array([text]))[0].as_py().year == 1972
