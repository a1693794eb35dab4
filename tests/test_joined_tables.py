"""Invented databases, and folders of tables that refer to each other."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from invented import PEOPLE, WORDS, prose
from support import cells

import cmf
from cmf.sources.tables.schema import schema_of


def test_the_keys_of_a_database_become_the_names_of_people_and_categories(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database, database:
        database.executescript("""
            CREATE TABLE Categories (CategoryID INTEGER PRIMARY KEY, CategoryName);
            CREATE TABLE Staff (ID INTEGER PRIMARY KEY, LastName, FirstName, Title);
            CREATE TABLE Products (ID INTEGER PRIMARY KEY, Name, Kind REFERENCES Categories, Buyer REFERENCES Staff);
            INSERT INTO Categories VALUES (1, 'Drinks'), (2, 'Fish');
            INSERT INTO Staff VALUES (1, 'Lee', 'Ann', 'Clerk'), (2, 'Dry', 'Al', 'Clerk'), (3, 'Fox', 'Jo', 'Boss');
            INSERT INTO Products VALUES (1, 'Tea', 1, 1), (2, 'Ale', 1, 2), (3, 'Cod', 2, 1), (4, 'Eel', 2, 2);
        """)
    relations = cmf.import_corpus(tmp_path / "shop.db", name="c").relations
    assert (set(relations["Categories"].labels), set(relations["Staff"].labels)) == (
        {"Drinks", "Fish"},
        {"Ann Lee", "Al Dry"},
    )


def shop_tables():
    """Return 120 tracks on 30 albums by 10 artists, with 60 orders by 12 customers. Every table counts from 1."""
    tracks, lines = np.arange(120), np.arange(300)
    titles = [f"{WORDS[n % 14]} {WORDS[n // 14]} song".title() for n in tracks]
    return {
        "tracks": {"track_id": tracks + 1, "name": titles, "album_id": tracks % 30 + 1, "format_id": tracks % 3 + 1},
        "albums": {
            "album_id": range(1, 31),
            "title": [f"Record {n}b" for n in range(30)],
            "artist_id": tracks[:30] % 10 + 1,
        },
        "artists": {"artist_id": range(1, 11), "name": PEOPLE[:10]},
        "customers": {"customer_id": range(1, 13), "name": PEOPLE[20:32]},
        "orders": {"order_id": range(1, 61), "customer_id": tracks[:60] % 12 + 1},
        "order_lines": {"order_id": lines % 60 + 1, "track_id": lines * 7 % 119 + 1, "quantity": lines % 2 + 1},
    }


def saved(folder, tables):
    folder.mkdir()
    for name, columns in tables.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.mark.parametrize("by_schema", [False, True])
def test_a_folder_of_tables_is_joined_as_its_database_would_be(tmp_path, by_schema):
    tables = {name: pd.DataFrame(columns) for name, columns in shop_tables().items()}
    corpus = cmf.import_corpus(saved(tmp_path / "shop", tables), name="shop")
    if by_schema:
        corpus = cmf.import_corpus(tmp_path / "shop", name="again", schema=schema_of(corpus).model_dump())
    played = tables["tracks"].merge(tables["albums"]).merge(tables["artists"], on="artist_id")
    bought = tables["order_lines"].merge(tables["orders"]).merge(tables["customers"])
    bought = bought.merge(tables["tracks"], on="track_id")
    assert set(cells(corpus, "artist_id")) == set(zip(played["name_x"], played["name_y"], strict=True))
    assert cells(corpus, "customer_id") == bought.groupby(["name_y", "name_x"])["quantity"].sum().to_dict()
    assert corpus.relations["format_id"].labels == ["1", "2", "3"]


def test_a_named_code_is_still_known_by_its_id(tmp_path):
    tables = shop_tables()
    run = cmf.train(cmf.import_corpus(saved(tmp_path / "shop", tables), name="shop"), name="shop")
    by_id, by_name = (cmf.suggest(run, "customer_id", who, reverse=True) for who in ("2", PEOPLE[21]))
    assert len(by_id) and by_id.equals(by_name)
    track = {"track_id": [500], "name": ["New One"], "album_id": [2], "format_id": [1]}
    added = {"tracks": track, "albums": tables["albums"], "artists": tables["artists"]}
    for name, files in {"alone": {"tracks": track}, "with-albums": added}.items():
        corpus = cmf.extend(run, saved(tmp_path / name, files), name=name).corpus
        assert ("New One", "Record 1b") in cells(corpus, "album_id")
        assert ("New One", "1") in cells(corpus, "format_id")
    assert ("New One", PEOPLE[1]) in cells(corpus, "artist_id")


def test_a_table_that_knows_the_entities_by_name_is_joined(tmp_path):
    marks = np.where(np.random.default_rng(0).random((len(PEOPLE), 12)) < 0.3, 4, np.nan)
    about = {"ID": np.arange(len(PEOPLE)) * 977 + 10_000, "artist": PEOPLE, "genres": np.resize(WORDS[:5], len(PEOPLE))}
    rated = pd.DataFrame(marks, columns=WORDS[:12]).assign(artist=PEOPLE)
    corpus = cmf.import_corpus(saved(tmp_path / "music", {"metadata": about, "rated": rated}), name="music")
    assert set(cells(corpus, "rated")) == {(PEOPLE[row], WORDS[place]) for row, place in np.argwhere(marks > 0)}


def test_what_order_lines_repeat_of_their_products_counts_once(tmp_path):
    products = pd.DataFrame({"product_id": range(48), "name": PEOPLE, "category": np.resize(WORDS[:5], 48)})
    lines = pd.DataFrame({"order_id": np.arange(300) // 3, "product_id": np.arange(300) * 7 % 48}).merge(products)
    corpus = cmf.import_corpus(saved(tmp_path / "shop", {"products": products, "lines": lines}), name="shop")
    assert set(corpus.relations) == {"categories", "name", "order_id"}


def test_things_that_their_own_table_lacks_are_counted(tmp_path):
    products = {"product_id": range(45), "name": PEOPLE[:45]}
    lines = {"order_id": np.arange(300) // 3, "product_id": np.arange(300) * 7 % 48}
    corpus = cmf.import_corpus(saved(tmp_path / "shop", {"products": products, "lines": lines}), name="shop")
    assert "Entities that only other tables have go by their ids: 3." in corpus.manifest["reading"][1]["notes"]


def test_order_lines_with_ids_of_their_own_still_speak_of_products(tmp_path):
    random = np.random.default_rng(0)
    products, orders, customers = (random.permutation(9000)[:count] + 1000 for count in (40, 200, 30))
    lines = {"item_id": random.permutation(10**6)[:600], "order_id": np.repeat(orders, 3)}
    tables = {
        "products": {"product_id": products, "price": random.random(40), "category": np.resize(WORDS[:4], 40)},
        "orders": {
            "order_id": orders,
            "customer_id": random.choice(customers, 200),
            "status": np.resize(WORDS[:3], 200),
        },
        "order_items": lines | {"product_id": random.choice(products, 600), "quantity": random.integers(1, 4, 600)},
    }
    corpus = cmf.import_corpus(saved(tmp_path / "shop", tables), name="shop")
    assert set(corpus.ids) == set(map(str, products))
    assert {"categories", "order_id", "customer_id"} <= set(corpus.relations)


def library(path, readers, first_book=1):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("create table books (id integer primary key, title text, genre text)")
        database.execute("create table users (id integer primary key, name text)")
        database.execute("create table loans (book_id references books, user_id references users, rating integer)")
        books = range(first_book, first_book + 60)
        database.executemany("insert into books values (?, ?, ?)", [(n, f"Book {n}b", WORDS[n % 4]) for n in books])
        database.executemany("insert into users values (?, ?)", enumerate(readers, 1))
        database.executemany("insert into loans values (?, ?, ?)", [(n, n % len(readers) + 1, n % 3) for n in books])
    return path


@pytest.mark.parametrize("ignored", ["users", "users:name"])
def test_a_databases_ignored_people_are_not_stored(tmp_path, ignored):
    corpus = cmf.import_corpus(library(tmp_path / "a.db", PEOPLE[:10]), name="a", roles={ignored: "ignore"})
    assert corpus.size == 60
    assert not {label for relation in corpus.relations.values() for label in relation.labels} & set(PEOPLE)


def test_an_addition_that_numbers_its_people_anew_is_joined_by_their_names(tmp_path):
    run = cmf.train(cmf.import_corpus(library(tmp_path / "a.db", PEOPLE[:10]), name="a"), name="a")
    larger = cmf.extend(run, library(tmp_path / "b.db", PEOPLE[8:12], first_book=100), name="b").corpus
    expected = {(f"Book {n}b", PEOPLE[n % 10]) for n in range(1, 61)}
    assert set(cells(larger, "users")) == expected | {(f"Book {n}b", PEOPLE[8 + n % 4]) for n in range(100, 160)}


def test_a_shops_products_come_before_its_many_customers(tmp_path):
    readers = [f"{name} {n}b" for n in range(3) for name in PEOPLE]
    assert cmf.import_corpus(library(tmp_path / "a.db", readers), name="a").size == 60


def test_ratings_of_some_games_know_them_by_their_tables_index(tmp_path):
    games = {"index": range(48), "game": PEOPLE, "genres": np.resize(WORDS[:5], 48)}
    rated = pd.DataFrame({"gameid": np.arange(200) % 29 + 3, "username": WORDS[np.arange(200) % 14], "rating": 3})
    corpus = cmf.import_corpus(saved(tmp_path / "games", {"games_info": games, "user_ratings": rated}), name="games")
    assert set(cells(corpus, "username")) == set(zip(np.take(PEOPLE, rated.gameid), rated.username, strict=True))


def test_papers_that_list_the_known_people_join_them(tmp_path):
    papers = {f"on {prose(n, 4)} {n}": [PEOPLE[n % 48], PEOPLE[(n * 5 + 1) % 48]] for n in range(90)}
    tables = {
        "nodes": {"id": PEOPLE, "field": np.resize(WORDS[:4], 48)},
        "publications": {"authors": list(map(json.dumps, papers.values())), "year": 2001, "id": list(papers)},
    }
    corpus = cmf.import_corpus(saved(tmp_path / "staff", tables), name="staff")
    assert set(cells(corpus, "publications")) == {(one, paper) for paper, people in papers.items() for one in people}


def test_a_shops_clerks_do_not_take_the_place_of_its_products(tmp_path):
    orders, lines = np.arange(200), np.arange(600)
    tables = {
        "employees": {"employee_id": range(1, 16), "name": PEOPLE[:15]},
        "products": {"product_id": range(1, 31), "product_name": PEOPLE[15:45], "category": np.resize(WORDS[:4], 30)},
        "orders": {"order_id": orders + 1, "customer_id": orders % 47 + 1, "employee_id": orders % 15 + 1},
        "order_items": {"item_id": lines + 1, "order_id": lines // 3 + 1, "product_id": lines * 7 % 30 + 1, "qty": 2},
    }
    assert set(cmf.import_corpus(saved(tmp_path / "shop", tables), name="shop").names) == set(PEOPLE[15:45])


def test_a_loan_of_a_book_that_is_gone_makes_no_entity(tmp_path):
    with closing(sqlite3.connect(library(tmp_path / "a.db", PEOPLE[:10]))) as database, database:
        database.execute("delete from books where id > 57")
    corpus = cmf.import_corpus(tmp_path / "a.db", name="a")
    assert corpus.size == 57
    assert corpus.manifest["left_out"]["rows of other tables that refer to no row in a.db/books"] == 3


def test_a_reviews_bare_id_is_not_its_products(tmp_path):
    lines, reviews = np.arange(600), np.arange(150)
    opinions = {"id": reviews + 1, "order_id": reviews + 20, "product_id": reviews * 11 % 30 + 1}
    opinions |= {"customer_id": reviews % 47 + 1, "stars": reviews % 5 + 1, "comment": "Fine", "date": "2024-01-02"}
    tables = {
        "products": {"id": range(1, 31), "name": PEOPLE[:30], "category": np.resize(WORDS[:4], 30)},
        "order_items": {"order_id": lines // 3 + 1, "product_id": lines * 7 % 30 + 1, "quantity": 2},
        "opinions": opinions,
    }
    corpus = cmf.import_corpus(saved(tmp_path / "shop", tables), name="shop")
    assert sorted(corpus.names) == sorted(PEOPLE[:30])
    assert set(cells(corpus, "customer_id")) == {(PEOPLE[n * 11 % 30], str(n % 47 + 1)) for n in reviews}
