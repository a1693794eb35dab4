"""Invented tables with the traits of published ones that are easily misread."""

import json
from itertools import count, pairwise, permutations
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from invented import PEOPLE, WORDS, meetings, prose, roles
from support import cells

import cmf
from cmf.query import pairs
from cmf.sources.files import File
from cmf.sources.options import ImportOptions, Question
from cmf.sources.tables.read.decoding import _told_apart
from cmf.sources.tables.reader import understand
from cmf.sources.tables.schema import schema_of


@pytest.mark.parametrize("ends", [("winner_name", "loser_name"), ("exporter", "importer"), ("Heim", "Gast")])
def test_two_things_that_meet_in_each_row_are_linked_whatever_else_it_says(read, ends):
    first, second, rows = meetings()
    table = pd.DataFrame(dict(zip(ends, (np.take(PEOPLE, first), np.take(PEOPLE, second)), strict=True)))
    more = {"event_id": rows // 20, "event_name": [f"Cup of {n // 20} Oaks" for n in rows], "ground": WORDS[rows % 5]}
    corpus = read(table.assign(**more, minutes=rows % 97, crowd=rows * 7 % 311, stage=WORDS[rows % 3]))
    assert set(cells(corpus, "links")) == set(table.itertuples(index=False, name=None))


def test_coded_ends_are_called_by_the_words_that_go_with_them(read):
    first, second, _ = meetings()
    table = {"node1": np.take(PEOPLE, first), "node2": np.take(PEOPLE, second)}
    corpus = read(pd.DataFrame(table | {"node1_id": [f"P{n}" for n in first], "node2_id": [f"P{n}" for n in second]}))
    assert dict(zip(corpus.ids, corpus.names, strict=True)) == {f"P{n}": name for n, name in enumerate(PEOPLE)}


def test_a_line_that_counts_the_nodes_and_the_links_is_no_link(read):
    first, second, _ = meetings()
    lines = [
        f"{len(PEOPLE)} {len(first)}",
        *(f"{7000 + 3 * a} {7000 + 3 * b}" for a, b in zip(first, second, strict=True)),
    ]
    assert read("\n".join(lines), "graph.txt").size == len(PEOPLE)


@pytest.mark.parametrize("heading", ["ToFly", "friends"])
def test_a_count_that_falls_among_the_ids_is_no_link(read, heading):
    table = pd.DataFrame({"id": range(len(PEOPLE)), "name": PEOPLE, heading: np.arange(len(PEOPLE)) % 7})
    assert roles(read(table.assign(kind="a")))[heading] == "attribute"


def test_a_question_names_its_row_where_the_name_is_that_of_a_page(read):
    questions = [f"{prose(row, 9)} {row}?" for row in range(40)]
    table = {"question": questions, "answer": [prose(row, 60) for row in range(40)], "name": ["FAQ", "Help"] * 20}
    assert sorted(read(pd.DataFrame(table)).names) == sorted(questions)


def test_a_list_of_sentences_is_text_and_one_of_addresses_is_only_kept(read):
    records = [
        {"name": name, "steps": [prose(2 * n, 9), prose(2 * n + 1, 9)], "images": [f"{n}/0.jpg", f"{n}/1.jpg"]}
        for n, name in enumerate(PEOPLE)
    ]
    found = roles(read(json.dumps(records), "table.json"))
    assert (found["steps"], found["images"]) == ("text", "attribute")


def test_a_named_row_without_its_id_is_kept(read):
    table = pd.DataFrame({"id": ["", "", *(f"p{n}" for n in range(2, len(PEOPLE)))], "name": PEOPLE})
    assert sorted(read(table.assign(genre=WORDS[table.index % 3])).names) == sorted(PEOPLE)


def test_an_id_that_mongodb_wraps_is_the_id(read):
    lines = [json.dumps({"_id": {"$oid": f"5f{n}"} if n % 2 else n, "name": name}) for n, name in enumerate(PEOPLE)]
    assert set(read("\n".join(lines), "table.json").ids) == {f"5f{n}" if n % 2 else str(n) for n in range(len(PEOPLE))}


@pytest.mark.parametrize("sentence", ["送餐很快，味道也很好，下次还会再来{}", "오늘 {} 정말 좋은 날이에요."])
def test_short_sentences_in_any_script_are_texts(read, sentence):
    corpus = read(pd.DataFrame({"label": np.arange(60) % 2, "said": [sentence.format(n) for n in range(60)]}))
    assert roles(corpus)["said"] == "text"


def test_cells_may_be_quoted_with_apostrophes(read):
    texts = [f"{prose(n, 9)}; {n}" if n % 3 else f'"{n}" {prose(n, 9)}' for n in range(30)]
    corpus = read("\n".join(f"{WORDS[n % 2]};'{text}'" for n, text in enumerate(texts)))
    assert set(cmf.rows(corpus)["column 2"]) == set(texts)


def test_ids_that_call_themselves_users_choose_the_entities(read):
    first, second, _ = meetings()
    corpus = read("\n".join(f"USER_{a} LOC_{b} {a % 4 + 1}" for a, b in zip(first, second, strict=True)), "visits.txt")
    assert set(corpus.names) == {f"LOC_{b}" for b in second}


def test_marks_between_two_numberings_that_only_touch_are_a_question(read):
    random = np.random.default_rng(0)
    rows = zip(random.integers(900, 1000, 400), random.integers(1, 903, 400), random.integers(1, 6, 400), strict=True)
    with pytest.raises(Question, match="two kinds of thing"):
        read("\n".join([*(f"{user} {film} {mark}" for user, film, mark in rows), "950 901 3"]), "marks.txt")


def test_marks_between_two_stocks_of_ids_are_a_users_of_an_item(read):
    first, second, rows = meetings()
    lines = (f"A{a}X,B0{b},{5 - n % 4},{1365811200 + n}" for a, b, n in zip(first, second, rows, strict=True))
    assert set(read("\n".join(lines)).names) == {f"B0{b}" for b in second}


def test_a_cell_may_list_all_that_a_customer_bought(read, tmp_path):
    corpus = read("customerId,products\n1,20\n2,21|22|20\n2,23|21\n3,22|23\n4,20|23\n")
    bought = {("20", "1"), ("20", "2"), ("21", "2"), ("22", "2"), ("23", "2"), ("22", "3"), ("23", "3")}
    assert set(cells(corpus, "customerId")) == bought | {("20", "4"), ("23", "4")}
    again = cmf.import_corpus(tmp_path / "table.csv", name="again", schema=cmf.table(corpus, schema=True))
    assert cells(again, "customerId") == cells(corpus, "customerId")


def test_a_count_with_the_heading_of_an_id_merges_no_rows(read):
    rows = np.arange(40)
    table = {"TI": [prose(n, 9) for n in rows], "AB": [prose(n, 70) for n in rows], "NR": rows % 17}
    corpus = read(pd.DataFrame(table | {"SE": [PEOPLE[n] if n < 5 else "" for n in rows]}))
    assert sorted(corpus.names) == sorted(table["TI"])


def test_a_result_or_a_name_between_the_ends_is_no_type(read):
    first, second, rows = meetings()
    table = {
        "Team 1": np.take(PEOPLE, first),
        "FT": [f"{n % 3}-{n % 4}" for n in rows],
        "Team 2": np.take(PEOPLE, second),
    }
    assert list(read(pd.DataFrame(table)).relations) == ["links"]


def test_order_lines_are_of_their_products_though_most_orders_have_one(read):
    orders = np.arange(600) * 19 // 20
    table = {"Order ID": orders, "Product": np.take(PEOPLE[:9], np.arange(600) % 9), "Quantity": 1, "Price": 2.5}
    corpus = read(pd.DataFrame(table | {"Order Date": "2019-04-01", "Address": [f"Elm St {n}, Ely" for n in orders]}))
    assert sorted(corpus.names) == sorted(PEOPLE[:9])


def test_things_that_each_have_a_buyer_are_still_the_rows(read):
    rows = np.arange(len(PEOPLE))
    corpus = read(
        pd.DataFrame(
            {"Painting": PEOPLE, "Artist": WORDS[rows % 11], "Buyer": [f"Mr {word}" for word in WORDS[rows % 13]]}
        )
    )
    assert sorted(corpus.names) == sorted(PEOPLE)


def test_of_two_ids_the_key_is_the_one_that_the_ratings_use():
    first, second, rows = meetings()
    count = np.arange(len(PEOPLE))
    wines = {"WineID": count + 100, "WineName": PEOPLE, "CellarID": count, "CellarName": [f"{n} Hall" for n in PEOPLE]}
    ratings = {"RatingID": rows, "UserID": first, "WineID": second + 100, "Vintage": 1990 + rows % 9, "Rating": 4}
    corpus = cmf.Corpus.from_frames(a=pd.DataFrame(wines), b=pd.DataFrame(ratings).assign(Date="2019-04-01"))
    assert (sorted(corpus.names), "UserID" in corpus.relations) == (sorted(PEOPLE), True)


def test_a_note_in_a_last_column_that_every_line_has_is_no_overflow(read):
    lines = [f"{name},kind {n % 2},{'check' * (n == 7)}" for n, name in enumerate(PEOPLE)]
    assert read("\n".join(["name,kind,", *lines])).size == len(PEOPLE)


def test_a_known_word_above_long_texts_is_a_heading(read):
    lines = [f"{WORDS[n % 2]},{name},{prose(n, 40)}" for n, name in enumerate(PEOPLE)]
    assert sorted(read("\n".join(["party,speaker,text", *lines])).names) == sorted(PEOPLE)


def test_any_word_above_long_texts_is_a_heading(read):
    lines = [f"{prose(n, 6)}?,{prose(n, 40)}" for n in range(30)]
    assert read("\n".join(["Frage,Antwort", *lines])).size == 30


@pytest.mark.parametrize("mark", ":/")
def test_labels_that_come_in_any_order_are_split_at_a_colon_or_a_slash(read, mark):
    random = np.random.default_rng(0)
    genres = [mark.join(random.choice(WORDS[:8], 1 + n % 3, replace=False)) for n in range(len(PEOPLE))]
    corpus = read(pd.DataFrame({"title": PEOPLE, "genres": genres}))
    assert set(corpus.relations["categories"].labels) == set(WORDS[:8])


def test_a_third_column_with_many_zeros_is_a_question(read):
    first, second, rows = meetings()
    with pytest.raises(Question, match="weight or a code"):
        read("\n".join(f"G{a}\tG{b}\t{n % 3}" for a, b, n in zip(first, second, rows, strict=True)), "genes.tsv")


def test_links_as_bare_pairs_beside_records_of_nodes_are_read(read):
    nodes = [{"key": f"k{n}", "label": name} for n, name in enumerate(PEOPLE[:4])]
    corpus = read(json.dumps({"nodes": nodes, "edges": [["k0", "k1"], ["k1", "k2"], ["k3", "k0"]]}), "graph.json")
    assert set(cells(corpus, "links")) == {(PEOPLE[0], PEOPLE[1]), (PEOPLE[1], PEOPLE[2]), (PEOPLE[3], PEOPLE[0])}


def test_a_first_row_that_alone_has_no_usual_label_is_the_header(read):
    lines = [f"{WORDS[n % 3]},{WORDS[3 + n % 4]},{WORDS[7 + n % 5]},{prose(n, 4)} {n}" for n in range(200)]
    assert read("\n".join(["Soort,Afdeling,Systeem,amber", *lines])).size == 200


def test_a_name_that_every_row_has_names_none(read):
    corpus = read(pd.DataFrame({"id": range(30), "name": "Ely Club", "post": [prose(n, 12) for n in range(30)]}))
    assert corpus.names == corpus.ids


def test_of_two_names_the_one_that_more_rows_have_is_taken(read):
    actors = [f"{name} Jr" if n % 8 else "" for n, name in enumerate(PEOPLE)]
    table = pd.DataFrame({"actorName": actors, "characterName": [PEOPLE[1], *PEOPLE[1:]], "house": "a"})
    assert PEOPLE[2] in read(table).names


def test_a_sheet_that_only_gives_the_source_adds_no_entity(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Name": PEOPLE, "Kind": np.resize(WORDS[:3], len(PEOPLE))}).to_excel(book, index=False)
        pd.DataFrame([["Taken from", "https://example.org/1"]]).to_excel(
            book, sheet_name="Credit", index=False, header=False
        )
    assert sorted(cmf.import_corpus(path, name="book").names) == sorted(PEOPLE)


@pytest.mark.parametrize("mark", ["###", "^", "~"])
def test_a_rare_separator_that_cuts_every_line_alike_is_found(read, mark):
    pairs = list(pairwise(PEOPLE))
    assert set(cells(read("\n".join([f"from{mark}to", *map(mark.join, pairs)]), "pairs.txt"), "links")) == set(pairs)


def test_a_code_that_rows_share_does_not_name_them(read):
    table = {"id": range(30), "doc_name": [f"ELY_{2000 + n // 2}" for n in range(30)]}
    corpus = read(pd.DataFrame(table | {"text": [prose(n, 30) for n in range(30)]}))
    assert corpus.names == corpus.ids


@pytest.mark.parametrize(("heading", "cell"), [("user_name", lambda n: PEOPLE[n // 2]), ("short_name", lambda n: "NA")])
def test_the_name_of_something_else_or_of_few_rows_does_not_name_them(read, heading, cell):
    names = [cell(n) if n > 60 else f"{PEOPLE[n // 2]}" for n in range(90)] + [cell(0)] * 90
    table = {"id": range(180), heading: names, "text": [prose(n, 30) for n in range(180)]}
    assert roles(read(pd.DataFrame(table)))[heading] != "name"


def test_a_few_words_between_numbers_and_names_are_types(read):
    first, second, rows = meetings()
    lines = (f"{900 + a}\t{['has', 'lacks'][n % 2]}\t{PEOPLE[b]}" for a, b, n in zip(first, second, rows, strict=True))
    assert list(roles(read("\n".join(lines), "triples.tsv")).values()) == ["entity", "type", "link"]


def test_a_column_of_baskets_lists_the_entities(read):
    random = np.random.default_rng(0)
    baskets = [",".join(map(str, 10 + random.permutation(9)[: 3 + n % 3])) for n in range(60)]
    assert read(pd.DataFrame({"customer_id": np.arange(60) % 25, "basket": baskets})).size == 9


def test_one_of_several_numbered_columns_does_not_name_the_rows(read):
    table = {"q_id": range(len(PEOPLE)), "choice0": PEOPLE, "choice1": [f"{name}s" for name in PEOPLE]}
    table["question"] = [prose(n, 30) for n in range(len(PEOPLE))]
    assert "name" not in roles(read(pd.DataFrame(table))).values()


def test_what_users_rate_is_the_other_id_whatever_it_is_called(read):
    first, second, rows = meetings()
    table = {
        "CustomerID": first,
        "DishID": second // 3,
        "Rating": 1 + rows % 5,
        "Review": [prose(n % 5, 5) for n in rows],
    }
    assert roles(read(pd.DataFrame(table)))["DishID"] == "entity"


def test_an_index_of_nodes_counts_and_not_their_order(tmp_path):
    (tmp_path / "list.csv").write_text("index,name,kind\n2,Cedar,a\n0,Alder,a\n1,Birch,b\n")
    (tmp_path / "ties.csv").write_text("source,target\n0,1\n1,2\n")
    corpus = cmf.import_corpus(tmp_path / "list.csv", tmp_path / "ties.csv", name="trees")
    assert set(cells(corpus, "links")) == {("Alder", "Birch"), ("Birch", "Cedar")}


def test_a_rare_separator_within_addresses_is_none(read):
    pairs = [(f"http://ely.edu/~{first}/", f"http://ely.edu/~{second}/") for first, second in pairwise(WORDS)]
    assert set(cells(read("\n".join(map(" ".join, [*pairs, pairs[0][::-1]])), "pages.txt"), "links")) > set(pairs)


def test_an_amount_whose_heading_ends_like_an_id_is_none(read):
    table = pd.DataFrame(
        {"NAME": PEOPLE, "CITY": np.resize(WORDS[:3], len(PEOPLE)), "PAID": np.arange(len(PEOPLE)) ** 2}
    )
    assert roles(read(table))["PAID"] == "attribute"


def test_rows_without_an_id_get_the_same_one_in_any_order_and_no_other_rows():
    table = pd.DataFrame({"id": ["", "", *(f"p{n}" for n in range(2, len(PEOPLE)))], "name": PEOPLE, "kind": "a"})
    first, second = (cmf.Corpus.from_frames(table=rows) for rows in (table, table[::-1].reset_index(drop=True)))
    assert dict(zip(first.names, first.ids, strict=True)) == dict(zip(second.names, second.ids, strict=True))
    assert len(set(first.ids)) == len(PEOPLE)


def test_the_role_that_a_list_of_items_has_anyway_changes_nothing(read, tmp_path):
    corpus = read("user,items\nann,fig|elm\nbob,elm|ash|fig\ncy,ash|oak\n")
    again = cmf.import_corpus(tmp_path / "table.csv", name="again", roles={"items": "entity"})
    assert cells(again, "user") == cells(corpus, "user") != {}


def test_a_large_parquet_file_keeps_an_index_that_is_only_a_range(tmp_path, monkeypatch):
    monkeypatch.setattr("cmf.sources.tables.read.parquet.PIECE_BYTES", 100)
    table = pd.DataFrame({"title": PEOPLE}, pd.RangeIndex(500, 500 + len(PEOPLE), name="movie_id"))
    table.to_parquet(tmp_path / "films.parquet")
    assert cmf.import_corpus(tmp_path / "films.parquet", name="films").ids == list(map(str, table.index))


def test_a_column_of_nothing_but_spaces_is_blank():
    table = pd.DataFrame({"name": [f"Film {n} West" for n in range(1200)], "remark": " " * 255})
    assert cmf.Corpus.from_frames(films=table).size == 1200


SAVERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "parquet": lambda table, path: table.to_parquet(path, compression=None),
}


@pytest.mark.parametrize("suffix", SAVERS)
def test_long_texts_are_whole_though_they_wait_on_disk(tmp_path, suffix):
    texts = [f"{prose(n % 50, 900)} {n // 2}" if n != 7 else "" for n in range(2400)]
    SAVERS[suffix](pd.DataFrame({"id": range(2400), "text": texts}), path := tmp_path / f"table.{suffix}")
    before = pa.total_allocated_bytes()
    (table,) = understand([File.at(path)], ImportOptions()).tables
    assert pa.total_allocated_bytes() - before < sum(map(len, texts)) / 10
    assert table.columns[1].cells() == texts


def test_commas_that_group_digits_make_no_list(read):
    likes = ["52,506", "8,82,743", "3.9M", "1,28,748", "95,069", "10M"] * 8
    corpus = read(pd.DataFrame({"name": PEOPLE, "Likes": [f"{n % 8 + 1}{cell[1:]}" for n, cell in enumerate(likes)]}))
    assert roles(corpus)["Likes"] == "attribute"


def test_numbers_are_read_as_india_groups_them(read):
    corpus = read(pd.DataFrame({"name": PEOPLE[:3], "price": ["1,28,748", "12,34,56,789", "950"]}))
    assert sorted(cmf.rows(corpus).price) == [950, 128_748, 123_456_789]


def test_a_question_names_its_row_beside_an_answer_as_short(read):
    questions = [prose(n, 8) + "?" for n in range(30)]
    corpus = read(pd.DataFrame({"Question": questions, "Answer": [prose(n + 50, 12) for n in range(30)]}))
    assert sorted(corpus.names) == sorted(questions)


def test_a_product_names_its_variants(read):
    table = pd.DataFrame({"laptop_ID": range(96), "Product": PEOPLE * 2, "Ram": ["8GB"] * 48 + ["16GB"] * 48})
    corpus = read(table.assign(Inches=13.3, Price=np.arange(96) * 9.5, Maker=[*WORDS[:6]] * 16))
    assert (corpus.size, roles(corpus)["Product"]) == (96, "name")


def test_an_encoding_that_is_offered_reads_every_byte(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"name,kind\nCaf\xe9 Nord,bar\nBras\x81lia,bar\n")
    corpus = cmf.import_corpus(tmp_path / "t.csv", name="c", encoding="windows-1252")
    assert sorted(corpus.names) == ["Bras\x81lia", "Café Nord"]


def test_rows_without_names_are_shown_by_their_openings(read, command):
    texts = [prose(n, 9) for n in range(40)]
    cmf.train(read(pd.DataFrame({"review": texts, "stars": 3})), name="r")
    nearest = cmf.load_run("r").neighbors("1", count=1).id[0]
    assert texts[int(nearest) - 1] in command("neighbors", "r", "1", "--count", 1)
    assert "begins" not in command("neighbors", "r", "1", "--format", "csv")
    assert pairs.grid(cmf.load_run("r"), ["1", "2"])[0].index[1].startswith(f"2: {texts[1][:20]}")


def test_short_sentences_in_any_language_are_a_text_on_each_line(read):
    lines = [f"{prose(n, 4).capitalize()}." for n in range(60)] + ["Amber, brass, cedar and dusky."]
    assert read("\n".join(lines), "sayings.txt").size == len(set(lines))


def test_a_name_is_preferred_to_keywords_that_are_as_distinct(read):
    keywords = [", ".join(word + "x" * n for word in WORDS[:3]) for n in range(48)]
    assert sorted(read(pd.DataFrame({"전공명": PEOPLE, "관심분야": keywords, "학점": 3.5})).names) == sorted(PEOPLE)


def test_coordinates_in_braces_and_a_round_counter_are_not_learned_from(read):
    places = [str({"lat": 60 + n / 7, "lng": -149 + n / 9}) for n in range(48)]
    assert roles(read(pd.DataFrame({"name": PEOPLE, "geo": places})))["geo"] == "attribute"
    drawn = np.random.default_rng(0).integers(1, 60, size=(600, 3))
    rated = pd.DataFrame(drawn, columns=["user_id", "round_idx", "song_id"]).assign(rating=drawn[:, 1] % 5 + 1)
    assert roles(cmf.Corpus.from_frames(rated=rated))["round_idx"] == "ignore"


def test_a_label_that_repeats_an_end_is_no_type_of_link(read):
    links = pd.DataFrame(np.random.default_rng(0).choice(PEOPLE, (200, 2)), columns=["Source", "Target"])
    assert read(links.assign(Label=links.Source)).relations["links"].types == []


def test_a_matrix_of_ratings_with_gaps_gives_each_rater_what_they_rated(read):
    random = np.random.default_rng(0)
    marks = pd.DataFrame(random.integers(1, 6, (len(PEOPLE), len(WORDS))), PEOPLE, WORDS, "Int64")
    marks = marks.mask(random.random(marks.shape) < 0.6)
    corpus = read(marks.reset_index(names="critic"))
    assert cells(corpus, "features") == marks.stack().dropna().to_dict()


def test_rows_that_only_pair_two_things_are_a_question_whatever_the_headings(read, tmp_path):
    met = pd.MultiIndex.from_product([PEOPLE[:8], WORDS], names=["Maistaja", "Olut"]).to_frame(index=False)
    with pytest.raises(Question, match="may only pair") as asked:
        read(met.assign(Tuoksu=met.index % 7, Maku=met.index % 9))
    answers = [answer.options for answer in asked.value.answers]
    sizes = [cmf.import_corpus(tmp_path / "table.csv", name=f"c{n}", **one).size for n, one in enumerate(answers)]
    assert sorted(sizes) == [8, len(WORDS), len(met)]


def test_records_are_found_inside_the_wrapping_of_a_web_service(read):
    records = [{"title": name, "summary": prose(n, 20)} for n, name in enumerate(PEOPLE)]
    corpus = read(json.dumps({"meta": {"page": 1}, "data": {"courses": records}}), "answer.json")
    assert sorted(corpus.names) == sorted(PEOPLE)


def test_long_items_are_a_list_if_they_also_stand_alone(read):
    items, random = [prose(n, 8).upper() for n in range(30)], np.random.default_rng(0)
    baskets = [";".join(random.choice(items, 1 + n % 3, replace=False)) for n in range(300)]
    assert set(read(pd.DataFrame({"order_id": range(300), "products": baskets})).ids) == set(items)


def test_a_short_review_is_not_what_was_rated(read):
    user, dish, rows = meetings()
    said = np.take(["It was okay, nothing special.", "Quite good, I enjoyed it.", "I would order it again."], rows % 3)
    table = pd.DataFrame({"CustomerID": user + 1, "DishID": dish % 20 + 1, "Rating": rows % 5 + 1, "ReviewText": said})
    assert roles(read(table))["DishID"] == "entity"


def test_the_kinds_of_two_ends_are_not_the_ends(read):
    first, second, _ = meetings()
    table = pd.DataFrame({"subject": np.take(PEOPLE, first), "object": np.take(PEOPLE, second)})
    corpus = read(table.assign(subject_type=WORDS[first % 12], object_type=WORDS[second % 12]))
    assert set(cells(corpus, "links")) == set(table.itertuples(index=False, name=None))


def test_rows_whose_id_is_a_placeholder_are_each_an_entity(read):
    ids = ["NULL" if n < 3 else str(7000 + n) for n in range(len(PEOPLE))]
    table = pd.DataFrame({"id": ids, "name": PEOPLE, "abstract": [prose(n, 20) for n in range(len(PEOPLE))]})
    assert sorted(read(table).names) == sorted(PEOPLE)


def test_a_missing_item_is_no_item(read):
    user, dish, rows = meetings()
    table = pd.DataFrame({"order_id": user + 1, "item_id": np.where(rows % 50, (dish + 101).astype(str), "NULL")})
    assert set(read(table).ids) == set(table.item_id) - {"NULL"}


def test_the_long_questions_of_a_form_are_headings(read):
    question = "In a few sentences, what did you like most about the course, and what would you change next year?"
    table = pd.DataFrame({"Who": PEOPLE, question: [prose(n, 20) for n in range(len(PEOPLE))], "Out of five": 4})
    assert sorted(read(table).names) == sorted(PEOPLE)


def test_labels_that_tell_rows_apart_by_chance_are_no_question(read):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"make": random.choice(PEOPLE[:15], 100), "paint": random.choice(WORDS[:10], 100)})
    assert read(table.assign(mpg=random.random(100), price=random.random(100))).size == 100


def test_a_few_records_under_their_ids_are_no_wrapping(read):
    books = [{"title": "Dune"}, {"title": "Emma"}]
    records = {"u1": {"name": "Ann", "books": books}, "u2": {"name": "Bob", "city": "Rome", "books": books[:1]}}
    assert sorted(read(json.dumps(records), "readers.json").names) == ["Ann", "Bob"]


@pytest.fixture
def read_all(tmp_path):
    def imported(**tables):
        for name, table in tables.items():
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        return cmf.import_corpus(*(tmp_path / f"{name}.csv" for name in tables), name="corpus")

    return imported


def test_a_description_that_many_rows_repeat_is_what_was_bought(read):
    user, item, _ = meetings()
    table = pd.DataFrame({"Member_number": user + 1000, "Date": "2015-07-21", "itemDescription": WORDS[item % 14]})
    assert set(read(table).ids) == set(WORDS)


@pytest.mark.parametrize(("heading", "mark"), [("Author full names", "; "), ("trait_labels", ", "), ("Notes", ", ")])
def test_a_list_is_split_whatever_its_heading_says(read, heading, mark):
    random = np.random.default_rng(0)
    lists = [mark.join(random.choice(PEOPLE, 4, replace=False)) for _ in range(100)]
    corpus = read(pd.DataFrame({"Title": [f"On {prose(n, 3)} {n}" for n in range(100)], heading: lists}))
    assert set(corpus.relations.get(heading, corpus.relations.get("categories")).labels) == set(PEOPLE)


def test_records_in_a_list_go_by_their_first_text(read):
    worked = [[{"share": 0.5, "muscle": WORDS[n % 5]}, {"share": 1, "muscle": WORDS[5]}] for n in range(len(PEOPLE))]
    records = [{"name": name, "worked": own} for name, own in zip(PEOPLE, worked, strict=True)]
    assert set(read(json.dumps(records), "moves.json").relations["worked"].labels) == set(WORDS[:6])


def test_phrases_that_few_rows_share_are_learned_by_their_words(read):
    records = [{"name": name, "needs": [prose(n, 5), prose(n + 99, 5)]} for n, name in enumerate(PEOPLE)]
    assert roles(read(json.dumps(records), "cakes.json"))["needs"] == "text"


def test_a_list_of_strings_is_a_column_of_texts(read):
    assert read(json.dumps([prose(n, 12) for n in range(30)]), "poems.json").size == 30


def test_a_few_stray_numbers_beside_links_are_no_weights(read):
    first, second, _ = meetings()
    table = pd.DataFrame({"From": np.take(PEOPLE, first), "To": np.take(PEOPLE, second), "": ""})
    table.iloc[:2, 2] = "-129"
    assert set(cells(read(table), "links")) == set(zip(table.From, table.To, strict=True))


def test_cells_of_several_lines_do_not_hide_the_tabs(read):
    table = pd.DataFrame({"name": PEOPLE, "description": ["\n".join([prose(n, 12)] * 9) for n in range(len(PEOPLE))]})
    assert sorted(read(table.to_csv(sep="\t", index=False), "table.tsv").names) == sorted(PEOPLE)


def test_a_list_may_refer_to_any_name_that_is_a_rows_own(read):
    codes = [f"Ae {100 + n}" for n in range(len(PEOPLE))]
    before = [", ".join(codes[max(n - 2, 0) : n]) for n in range(len(PEOPLE))]
    table = pd.DataFrame({"Node_name": codes, "title": PEOPLE, "Needs": before})
    assert roles(read(table))["Needs"] == "link"


def test_numbers_paired_with_names_are_a_question(read):
    order, item, _ = meetings()
    with pytest.raises(Question, match="two kinds"):
        read(pd.DataFrame({"id": order, "Goods": WORDS[item % 14]}))


def test_baskets_with_numbers_before_them_are_no_columns(tmp_path):
    random = np.random.default_rng(0)
    baskets = [random.choice(WORDS, 1 + n % 5, replace=False).tolist() for n in range(200)]
    pd.DataFrame([basket + [""] * (5 - len(basket)) for basket in baskets]).to_csv(tmp_path / "sold.csv", header=False)
    corpus = cmf.import_corpus(tmp_path / "sold.csv", name="c", roles={"1": "feature", "2": "entity"})
    assert set(cells(corpus, "features")) == {(item, str(n)) for n, basket in enumerate(baskets) for item in basket}


def test_pairs_give_labels_to_a_list_that_has_only_some_of_their_things(read_all):
    places = pd.DataFrame({"placeID": range(1000, 1000 + len(PEOPLE)), "name": PEOPLE})
    served = pd.DataFrame({"placeID": 1000 + np.arange(400) // 2, "Rcuisine": WORDS[np.arange(400) % 14]})
    assert set(read_all(places=places, served=served).relations["Rcuisine"].labels) == set(WORDS)


def test_the_ends_of_links_are_the_ids_that_another_table_lists(read_all):
    first, second, _ = meetings()
    ports = pd.DataFrame({"Port ID": range(1, len(PEOPLE) + 1), "Name": PEOPLE})
    ends = {"Source port ID": first + 1, "Destination port ID": second + 1}
    codes = {heading.removesuffix(" ID"): [f"P{number}" for number in ids] for heading, ids in ends.items()}
    assert sorted(read_all(ports=ports, routes=pd.DataFrame(codes | ends)).names) == sorted(PEOPLE)


def test_a_chain_of_listed_things_keeps_its_direction(read_all):
    line = pd.DataFrame(pairwise(PEOPLE), columns=["desde", "hasta"])
    corpus = read_all(estaciones=pd.DataFrame({"nombre": PEOPLE, "linea": 1}), aristas=line)
    assert set(cells(corpus, "links")) == set(pairwise(PEOPLE))


def test_a_catalogue_far_larger_than_what_was_rated_is_joined(read_all):
    user, book, rows = meetings()
    books = pd.DataFrame({"kunye": [*range(1, 500), 9000], "eser": [prose(n, 9) for n in range(500)]})
    ratings = pd.DataFrame({"userId": user + 1, "bookId": 7 * book + 1, "rating": rows % 5 + 1})
    assert read_all(books=books, ratings=ratings).size == 500


def test_repeated_listings_are_not_links_to_their_addresses(read):
    table = pd.DataFrame({"Vara": PEOPLE, "Pris": range(900, 900 + len(PEOPLE))})
    table["Sida"] = "https://shop.example/" + table.Vara.str.replace(" ", "-")
    assert read(pd.concat([table, table[:30]])).size == len(PEOPLE)


def test_uneven_rows_of_sentences_are_still_a_table(read):
    steps = ["Stir the oats in the milk and wait.", "Add the rest of the fruit.", "Serve it in the bowl."]
    lines = [",".join([name, WORDS[n % 3], *steps[: 1 + n % 3]]) for n, name in enumerate(PEOPLE)]
    assert sorted(read("\n".join(["name,course,step_1,step_2,step_3", *lines])).names) == sorted(PEOPLE)


def test_rows_with_empty_cells_are_no_lists_though_some_are_too_long(read):
    lines = [",".join([name, "", WORDS[n % 3], *WORDS[: 1 + n % 4]]) for n, name in enumerate(PEOPLE)]
    with pytest.raises(cmf.CmfError, match="line 5 has more columns"):
        read("\n".join(["name,note,course,first,second,third", *lines]))


def test_numbered_columns_under_a_header_are_no_baskets(read):
    random = np.random.default_rng(0)
    lines = [[name, *random.choice(WORDS, 1 + n % 3, replace=False), "", ""][:4] for n, name in enumerate(PEOPLE * 2)]
    table = pd.DataFrame(lines, columns=["name", "genre1", "genre2", "genre3"])
    assert read(table.assign(name=table.name + " " + table.index.astype(str))).size == len(table)


def test_a_surname_before_a_given_name_is_no_list(read):
    authors = [name.replace(" ", ", ") for name in PEOPLE] * 2
    table = pd.DataFrame({"title": [f"On {prose(n, 3)} {n}" for n in range(len(authors))], "Author Names": authors})
    assert set(read(table.assign(pages=table.index)).relations["Author Names"].labels) == set(authors)


def test_long_categories_stay_categories(read):
    paths = [f"Home & Garden > {prose(n % 30, 2)}" for n in range(len(PEOPLE))]
    table = pd.DataFrame({"id": range(len(PEOPLE)), "name": PEOPLE, "category": paths})
    assert roles(read(table))["category"] == "category"


def test_text_that_is_saved_as_an_old_workbook_is_read_as_text(read):
    assert set(cells(read("source\ttarget\na\tb\nb\tc\n", "export.xls"), "links")) == {("a", "b"), ("b", "c")}


def test_a_header_that_comes_again_is_still_the_header(read):
    table = pd.DataFrame({"name": PEOPLE, "country": WORDS[np.arange(len(PEOPLE)) % 5], "fee": range(len(PEOPLE))})
    assert sorted(read(table[:20].to_csv(index=False) + table[20:].to_csv(index=False)).names) == sorted(PEOPLE)


def test_nulls_among_records_are_no_rows(read):
    records = [{"name": name, "summary": prose(n, 20)} for n, name in enumerate(PEOPLE)]
    assert sorted(read(json.dumps([None, *records, None]), "fish.json").names) == sorted(PEOPLE)


def test_ones_and_blanks_are_flags(read):
    marks = pd.DataFrame(
        np.where(np.random.default_rng(0).random((len(PEOPLE), 5)) < 0.4, 1, np.nan), PEOPLE, WORDS[:5]
    )
    corpus = read(marks.reset_index(names="name"))
    assert set(cells(corpus, "features")) == set(marks.stack().dropna().index)


def test_the_name_of_what_a_row_belongs_to_is_not_the_rows(read):
    shops = np.arange(400) % len(PEOPLE)
    table = pd.DataFrame({"dishId": range(400), "shopId": shops, "shopName": np.take(PEOPLE, shops)})
    assert roles(read(table.assign(details=[prose(n, 20) for n in range(400)])))["shopName"] == "feature"


def lists(mark, rows):
    random = np.random.default_rng(0)
    return [mark.join(random.choice(WORDS, 1 + n % 4, replace=False)) for n in range(rows)]


@pytest.mark.parametrize("mark", [" // ", " / ", "+", " • ", "\n", "||", " - "])
def test_lists_are_split_at_whatever_mark_their_cells_show(read, mark):
    corpus = read(pd.DataFrame({"name": PEOPLE, "mechanism": lists(mark, len(PEOPLE))}))
    assert set(corpus.relations["mechanism"].labels) == set(WORDS)


def test_a_mark_between_pieces_that_keep_their_places_makes_no_list(read):
    places = [f"{WORDS[n % 7]} - {WORDS[7 + n % 3]}" for n in range(len(PEOPLE))]
    corpus = read(pd.DataFrame({"name": PEOPLE, "place": places, "fee": range(len(PEOPLE))}))
    assert set(corpus.relations["place"].labels) == set(places)


def test_a_few_semicolons_do_not_hide_a_list_of_commas(read):
    sectors = lists(", ", len(PEOPLE) - 4) + [f"{WORDS[n]}; {WORDS[n + 4]}" for n in range(0, 8, 2)]
    corpus = read(pd.DataFrame({"name": PEOPLE, "sector": sectors}))
    assert set(WORDS) <= set(corpus.relations["sector"].labels)
    assert not any("," in label for label in corpus.relations["sector"].labels)


def test_a_last_column_without_a_heading_shifts_no_heading(read):
    lines = [f"{n + 1},{name},{WORDS[n % 3]},{n + 1}" for n, name in enumerate(PEOPLE)]
    assert sorted(read("\n".join(["Place_Id,Place_Name,City,", *lines])).names) == sorted(PEOPLE)


def test_a_number_that_falls_off_as_counts_do_may_be_no_strength(read):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(PEOPLE, (400, 2)), columns=["source", "target"])
    assert roles(read(table.assign(hops=random.zipf(2, 400))))["hops"] == "ignore"


@pytest.mark.parametrize("heading", ["goal_diff", "km"])
def test_a_measure_of_every_pair_drops_no_pair(read, heading):
    table = pd.DataFrame(permutations(PEOPLE[:20], 2), columns=["source", "target"])
    corpus = read(table.assign(**{heading: table.index % 7 - 3}))
    assert (roles(corpus)[heading], corpus.relations["links"].cells) == ("ignore", 20 * 19)


def test_where_every_pair_is_listed_only_those_marked_hold(read):
    table = pd.MultiIndex.from_product([WORDS, range(20)], names=["Package", "User"]).to_frame(index=False)
    table["Installed"] = np.random.default_rng(0).integers(2, size=len(table))
    held = table[table.Installed == 1]
    assert set(cells(read(table), "User")) == set(zip(held.Package, held.User.astype(str), strict=True))


def test_a_rating_may_stand_between_the_user_and_the_item(read):
    random = np.random.default_rng(0)
    lines = [f"{random.choice(WORDS)}\t{random.integers(1, 11) / 2}\t{random.choice(PEOPLE)}" for _ in range(400)]
    assert roles(read("\n".join(lines), "marks.tsv")) == {"1": "feature", "2": "weight", "3": "entity"}


def test_numbered_columns_of_the_same_things_are_one_list(read):
    random = np.random.default_rng(0)
    table = pd.DataFrame([random.choice(PEOPLE, 4, replace=False) for _ in range(30)]).add_prefix("Stop")
    corpus = read(table.assign(Tour=table.index + 1))
    assert (corpus.size, corpus.relations["Stop"].cells) == (30, 4 * 30)


def test_ids_that_some_names_equal_are_no_links(read):
    names = [*PEOPLE, *WORDS]
    corpus = read(pd.DataFrame({"Id": [name.replace(" ", "-") for name in names], "Label": names}))
    assert (corpus.names, "links" in corpus.relations) == (names, False)


def test_a_brand_does_not_link_to_a_name(read):
    table = pd.DataFrame({"brand": np.tile(WORDS[np.arange(len(PEOPLE)) % 5], 2), "name": PEOPLE * 2})
    assert sorted(read(table.assign(price=table.index * 1.5)).names) == sorted(PEOPLE)


@pytest.mark.parametrize(
    ("fine", "coarse"), [("release_name", "artist_name"), ("issue_title", "comic_name"), ("nom_de_la_salle", "ville")]
)
def test_the_name_is_the_one_that_tells_the_rows_apart(read, fine, coarse):
    names = [f"{name} {word}" for name in PEOPLE for word in WORDS[:3]]
    table = pd.DataFrame({"comic_id": range(len(names)), coarse: np.repeat(PEOPLE, 3), fine: names})
    assert sorted(read(table).names) == sorted(names)


def test_a_short_description_does_not_name_what_has_a_word_of_its_own(read):
    packages = [name.replace(" ", "").lower() for name in PEOPLE]
    table = pd.DataFrame({"package": packages, "description": [f"{name} For Plots" for name in PEOPLE]})
    assert read(table.assign(downloads=table.index * 7)).names == packages


def test_a_subject_that_no_two_rows_share_is_their_name(read):
    assert read(pd.DataFrame({"Subject": PEOPLE, "Fact": [prose(n, 20) for n in range(len(PEOPLE))]})).names == PEOPLE


def test_rows_that_share_only_a_name_and_its_slug_stay_apart(read):
    table = pd.DataFrame({"name": PEOPLE * 2, "crag": WORDS[np.arange(2 * len(PEOPLE)) % 7]})
    table = table.assign(slug=table.name.str.lower().str.replace(" ", "-"), ascents=table.index, grade=table.index % 5)
    assert read(table).size == len(table)


@pytest.mark.parametrize("wording", ["{}% ({}k)", "{}h {}min", "R$ {}{}", "{}/{}", "{} from {} reviews"])
def test_amounts_in_any_wording_are_only_kept(read, wording):
    amounts = [wording.format(1 + n % 5, 1 + n % 4) for n in range(len(PEOPLE))]
    assert roles(read(pd.DataFrame({"name": PEOPLE, "measure": amounts})))["measure"] == "attribute"


def test_a_header_stands_out_above_bracketed_lists(read):
    medications = [str(WORDS[n % 9 :][:2].tolist()) for n in range(len(PEOPLE))]
    table = pd.DataFrame({"Disease": PEOPLE, "Medication": medications})
    assert read(table).names == PEOPLE


def test_nodes_that_are_listed_once_for_each_line_join_their_links(tmp_path):
    stops = [name.replace(" ", "").upper() for name in PEOPLE]
    pd.DataFrame(pairwise(stops * 2), columns=["start", "stop"]).to_csv(tmp_path / "liaisons.csv", index=False)
    listed = pd.DataFrame({"nom": stops + stops[:12]})
    listed.assign(ligne=listed.index // 10, ville="Paris", x=1.5).to_csv(tmp_path / "stations.csv", index=False)
    assert sorted(cmf.import_corpus(tmp_path, name="corpus").ids) == sorted(stops)


def test_tables_join_by_a_heading_that_they_share_in_any_language(tmp_path):
    codes = 1000 + 17 * np.arange(len(PEOPLE))
    texts = [prose(n, 20) for n in range(300)]
    goods = pd.DataFrame({"tuote": codes, "nimi": PEOPLE, "kuvaus": texts[:48], "ohje": texts[48:96]})
    goods.to_csv(tmp_path / "tuotteet.csv", index=False)
    reviews = pd.DataFrame({"id": range(300), "tuote": np.resize(codes, 300), "arvio": texts, "a": 1, "b": 2, "c": 3})
    reviews.to_csv(tmp_path / "arviot.csv", index=False)
    corpus = cmf.import_corpus(tmp_path, name="corpus")
    assert corpus.names == PEOPLE
    assert corpus.relations["words"].lengths.all()
    assert {"kuvaus", "ohje"} < corpus.relations.keys()


@pytest.mark.parametrize("blank", ["", "NA", "?"])
def test_a_matrix_of_ratings_is_read_whatever_marks_its_gaps(read, blank):
    random = np.random.default_rng(0)
    marks = pd.DataFrame(np.where(random.random((48, 14)) < 0.3, random.integers(1, 6, (48, 14)), 0), PEOPLE, WORDS)
    marks[WORDS[7]] = 0
    corpus = read(marks.astype(str).replace("0", blank).reset_index(names="user"))
    assert set(cells(corpus, "features")) == set(marks[marks > 0].stack().dropna().index)


def test_a_choice_between_two_names_is_said(read):
    titles = [f"{name} Keeper" for name in PEOPLE]
    corpus = read(pd.DataFrame({"Company Name": PEOPLE, "Job Title": titles, "id": range(len(PEOPLE))}))
    assert roles(corpus)["Job Title"] == "name"
    assert any("'Job Title' looks most like" in note for note in corpus.manifest["reading"][0]["notes"])


def test_formulas_are_no_lists(read):
    formulas = ["=".join(["CC(", "O)C(" * (n % 3), "CC(", f"O)N{n}"]) for n in range(len(PEOPLE))]
    corpus = read(pd.DataFrame({"id": range(len(PEOPLE)), "name": PEOPLE, "structure": formulas}))
    assert sorted(cmf.rows(corpus).structure) == sorted(formulas)


def test_what_link_rows_say_of_their_start_is_kept(read):
    first, second, rows = meetings()
    table = pd.DataFrame({"source": np.take(PEOPLE, first), "target": np.take(PEOPLE, second), "km": rows})
    corpus = read(table.assign(category=WORDS[first % 5], prevalence=first / 8))
    assert set(cells(corpus, "categories")) == {(name, WORDS[n % 5]) for n, name in enumerate(PEOPLE)}
    assert dict(cmf.rows(corpus)[["name", "prevalence"]].to_numpy()) == {name: n / 8 for n, name in enumerate(PEOPLE)}


def test_numbers_that_meet_each_entity_once_are_shared_under_any_heading(tmp_path):
    pairs = pd.MultiIndex.from_product([1000 + 7 * np.arange(30), range(48)], names=["Compiled by us", "gameID"])
    marks = pairs.to_frame(index=False).sample(700, random_state=0)
    marks.assign(rating=marks.index % 10 + 1).to_csv(tmp_path / "marks.csv", index=False)
    pd.DataFrame({"game ID": range(48), "title": PEOPLE}).to_csv(tmp_path / "games.csv", index=False)
    assert cmf.import_corpus(tmp_path, name="corpus").relations["Compiled by us"].cells == 700


def test_marks_that_are_not_doubled_within_one_cell_cost_no_row(read):
    lines = [f'{name},"{prose(n, 12)}",{n % 9}' for n, name in enumerate(PEOPLE)]
    lines[5] = f'{PEOPLE[5]},"A wall, or a "split" system",5'
    rows = cmf.rows(read("\n".join(["name,text,fee", *lines])))
    assert dict(zip(rows.name, rows.fee, strict=True)) == {name: n % 9 for n, name in enumerate(PEOPLE)}


@pytest.mark.parametrize("line", ['Ann,3,"She said "no" at first\nand then yes"', 'Ann,"A "split", or two"'])
def test_stray_marks_that_leave_a_cell_in_doubt_are_refused(read, line):
    lines = [f'{name},{n % 9},"{prose(n, 12)}"' for n, name in enumerate(PEOPLE)]
    with pytest.raises(cmf.CmfError, match="line 7 has a quotation mark"):
        read("\n".join(["name,fee,text", *lines[:5], line, *lines[5:]]))


@pytest.mark.parametrize("blank", ["", "NaN"])
def test_a_blank_dimension_costs_no_vector(read, blank):
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(len(PEOPLE), 24)), PEOPLE).add_prefix("d")
    corpus = read(numbers.assign(d12=blank).reset_index(names="name"))
    assert corpus.relations["vectors"].cells == 23 * len(PEOPLE)


def test_a_job_title_does_not_name_a_person(read):
    table = pd.DataFrame({"name": PEOPLE, "title": [f"Keeper of {name}" for name in reversed(PEOPLE)]})
    assert read(table.assign(department=WORDS[table.index % 4])).names == PEOPLE


@pytest.mark.parametrize("mark", [" & ", " - ", " → "])
def test_a_name_that_joins_two_words_is_no_list(read, mark):
    names = [mark.join(pair).title() for pair in permutations(WORDS[:8], 2)]
    assert read(pd.DataFrame({"firm": names, "report": [prose(n, 20) for n in range(len(names))]})).names == names


def test_a_path_whose_steps_come_at_any_depth_is_no_list(read):
    corpus = read(pd.DataFrame({"name": PEOPLE, "category": lists(" > ", len(PEOPLE))}))
    assert corpus.relations["categories"].lengths.max() == 1


def test_a_group_of_links_does_not_displace_the_categories(tmp_path):
    first, second, _ = meetings()
    links = pd.DataFrame({"source": np.take(PEOPLE, first), "target": np.take(PEOPLE, second)})
    links.assign(group=WORDS[first % 3]).to_csv(tmp_path / "edges.csv", index=False)
    people = pd.DataFrame({"name": PEOPLE, "category": np.resize(WORDS[5:10], len(PEOPLE))})
    people.to_csv(tmp_path / "people.csv", index=False)
    assert set(cmf.import_corpus(tmp_path, name="corpus").relations["categories"].labels) == set(WORDS[5:10])


def test_row_names_stay_apart_when_a_spreadsheet_has_filled_the_header(read):
    lines = [f"{n + 1},{name},{WORDS[n % 3]}" for n, name in enumerate(PEOPLE)]
    assert set(read("\n".join(["title,genre,", *lines])).relations["categories"].labels) == set(WORDS[:3])


def test_a_heading_may_end_in_the_french_for_from(read):
    corpus = read(pd.DataFrame(pairwise(PEOPLE), columns=["Ville de", "Ville vers"]))
    assert roles(corpus) == {"Ville de": "entity", "Ville vers": "link"}


@pytest.mark.parametrize("last_line", ["```", "# The end", "% done"])
def test_a_quoted_cell_between_tabs_may_end_in_a_line_like_a_comment(read, last_line):
    table = pd.DataFrame({"name": PEOPLE, "text": [f"{prose(n, 12)}\n\n{last_line}" for n in range(len(PEOPLE))]})
    assert read(table.assign(fee=3).to_csv(sep="\t", index=False), "tools.tsv").names == PEOPLE


def test_utf_8_with_stray_bytes_is_not_taken_for_another_code_page(tmp_path):
    names = [
        "Märzen",
        "Rosé",
        "Beck’s",
        "Kölsch",
        "Piña",
        "Réserve",
        "L’ Internationale",
        "Café",
        "“Old” Ale",
        "Blåbär",
    ]
    stray = ["Rübæus", "Schlenkerla Märzen", "Jalapeño", "Früh"]
    lines = [f"{name},3.5\n".encode() for name in names] + [f"{name},4\n".encode("cp1252") for name in stray]
    (tmp_path / "beers.csv").write_bytes(b"".join([b"Beer,Rating\n", *lines]))
    with patch("chardet.detect_all", return_value=[{"encoding": "windows-1250", "confidence": 0.5}]):
        assert sorted(cmf.import_corpus(tmp_path / "beers.csv", name="beers").names) == sorted(names + stray)


@pytest.mark.parametrize(("file", "heading"), [("categories", "category_id"), ("genres", "genre_id")])
def test_a_table_that_lists_the_labels_adds_no_entities(tmp_path, file, heading):
    kinds = pd.DataFrame({"id": WORDS[:6], "name": [f"All about {word}" for word in WORDS[:6]], "order": range(6)})
    kinds.to_csv(tmp_path / f"{file}.csv", index=False)
    projects = pd.DataFrame({heading: np.resize(WORDS[:6], len(PEOPLE)), "name": PEOPLE})
    projects.assign(description=[prose(n, 20) for n in projects.index]).to_csv(tmp_path / "projects.csv", index=False)
    assert cmf.import_corpus(tmp_path, name="corpus").names == PEOPLE


def test_a_header_holds_though_some_cells_repeat_one_of_its_words(read):
    texts = ["description" if n % 16 == 5 else prose(n, 12) for n in range(len(PEOPLE))]
    table = pd.DataFrame({"tool_id": [name.replace(" ", "/") for name in PEOPLE], "name": PEOPLE, "description": texts})
    assert read(table.assign(help_text=[prose(n, 30) for n in table.index])).names == PEOPLE


def test_quoted_names_between_spaces_stay_whole_beside_an_indented_comment(read):
    lines = [f'"{first}" "{second}"' for first, second in pairwise(PEOPLE)]
    corpus = read("\n".join(["source target", *lines[:9], "  # a remark", *lines[9:]]), "links.txt")
    assert sorted(corpus.names) == sorted(PEOPLE)


def test_a_filler_among_values_of_their_own_is_nothing_that_entities_share(read):
    serials = ["No aplica" if n % 4 == 0 else f"{prose(n, 1)}{n}x" for n in range(len(PEOPLE))]
    assert roles(read(pd.DataFrame({"name": PEOPLE, "serie": serials})))["serie"] == "attribute"


def test_a_value_that_repeats_only_with_its_entity_is_not_shared(read):
    shops = pd.DataFrame(
        {
            "id": range(len(PEOPLE)),
            "name": PEOPLE,
            "slug": [f"by-{name[::2].replace(' ', '')}-{n}" for n, name in enumerate(PEOPLE)],
        }
    )
    twice = pd.concat([shops.assign(city="Baku"), shops.assign(city="Ganja")])
    assert roles(read(twice))["slug"] == "attribute"


def test_a_cell_that_is_written_as_a_formula_of_a_text_is_that_text(read):
    isbns = ["" if n % 5 == 0 else f"0{n * 7919:09}" for n in range(len(PEOPLE))]
    corpus = read(pd.DataFrame({"title": PEOPLE, "ISBN": [f'="{isbn}"' for isbn in isbns]}))
    assert cmf.rows(corpus).ISBN.fillna("").tolist() == isbns


def test_measures_beside_counts_that_are_mostly_zero_are_kept(read):
    random, rows = np.random.default_rng(0), len(PEOPLE)
    measures = {name: random.integers(1, 2000, rows) for name in ("published", "minutes", "owners", "pieces")}
    votes = {f"votes_{word}": random.integers(9, size=rows) * (random.random(rows) < 0.2) for word in WORDS}
    corpus = read(pd.DataFrame({"name": PEOPLE} | measures | votes))
    assert cmf.rows(corpus).published.tolist() == measures["published"].tolist()


def test_a_table_joins_by_long_numbers_whatever_their_heading(tmp_path):
    random = np.random.default_rng(0)
    numbers = random.integers(10**7, 10**9, 70)
    places = pd.DataFrame({"gitid": numbers[: len(PEOPLE)], "name": PEOPLE, "category": np.resize(WORDS, len(PEOPLE))})
    places.to_csv(tmp_path / "places.csv", index=False)
    ratings = {"userId": random.integers(20, size=200), "restaurantId": random.choice(numbers[35:], 200), "rating": 4}
    pd.DataFrame(ratings).to_csv(tmp_path / "ratings.csv", index=False)
    corpus = cmf.import_corpus(tmp_path, name="corpus")
    assert dict(zip(corpus.ids, corpus.names, strict=True))[str(numbers[40])] == PEOPLE[40]


def test_one_name_in_common_does_not_join_two_tables(tmp_path):
    people = [f"{first}-{last}" for first, last in permutations(WORDS, 2)]
    pd.DataFrame(pairwise(people), columns=["source", "target"]).to_csv(tmp_path / "follows.csv", index=False)
    projects = pd.DataFrame({"repository": [people[0], *(f"{name}-kit" for name in people[1:])], "stars": 3})
    projects.assign(language=np.resize(WORDS, len(people))).to_csv(tmp_path / "projects.csv", index=False)
    assert cmf.import_corpus(tmp_path, name="corpus").names == sorted(people)


def symptoms_and_diseases():
    random = np.random.default_rng(0)
    pairs = [(one, other) for one in range(len(PEOPLE)) for other in range(len(WORDS)) if random.random() < 0.5]
    symptom, disease = np.array(pairs).T
    columns = {"symptom_name": np.array(PEOPLE)[symptom], "disease_name": WORDS[disease]}
    columns |= {"tfidf_score": random.integers(1, 999, len(pairs)) / 4}
    columns |= {"disease_id": [f"D{n:05}" for n in disease], "symptom_id": [f"S{n:05}" for n in symptom]}
    return pd.DataFrame(columns | {"doid_code": [f"DOID:{7 * n}" for n in disease]})


def test_an_entity_that_has_a_row_for_each_of_many_things_keeps_their_weights(read):
    table = symptoms_and_diseases()
    corpus = read(table)
    assert cells(corpus, "disease_name") == table.set_index(["symptom_name", "disease_name"]).tfidf_score.to_dict()


def test_columns_that_go_one_to_one_are_learned_from_once(read):
    found = roles(read(symptoms_and_diseases()))
    assert [found[name] for name in ("disease_name", "disease_id", "doid_code")] == ["feature", *["attribute"] * 2]


def test_a_text_that_every_row_has_is_only_kept(read):
    table = pd.DataFrame({"name": PEOPLE, "description": "Zu dieser Sendung ist keine Beschreibung vorhanden."})
    assert roles(read(table))["description"] == "attribute"


def test_each_table_of_codes_translates_the_column_that_its_name_speaks_of(tmp_path):
    numbers = np.arange(len(PEOPLE))
    courses = {"Id": numbers + 1, "Title": PEOPLE, "InstructorId": numbers % 5 + 1, "SubjectId": numbers % 3 + 2}
    pd.DataFrame(courses).to_csv(tmp_path / "courses.csv", index=False)
    pd.DataFrame({"Id": range(1, 6), "Name": WORDS[:5]}).to_csv(tmp_path / "instructors.csv", index=False)
    pd.DataFrame({"Id": range(2, 9), "Name": WORDS[7:]}).to_csv(tmp_path / "subjects.csv", index=False)
    corpus = cmf.import_corpus(tmp_path, name="corpus")
    assert set(cells(corpus, "categories")) == set(zip(PEOPLE, WORDS[7 + numbers % 3], strict=True))
    assert set(cells(corpus, "InstructorId")) == set(zip(PEOPLE, WORDS[numbers % 5], strict=True))


@pytest.mark.parametrize("filler", ["Inconnu", "Non spécifié", "keine Angabe", "Desconocida", "未知"])
def test_a_placeholder_in_another_language_is_no_label(read, filler):
    genres = np.resize([*WORDS[:3], filler], len(PEOPLE))
    corpus = read(pd.DataFrame({"name": PEOPLE, "genre": genres}))
    assert set(corpus.relations["categories"].labels) == set(WORDS[:3])


def test_the_names_of_files_are_ids_if_their_heading_says_so(read):
    ids = [f"work_{n:03}.jpg" for n in range(len(PEOPLE))]
    assert (
        sorted(read(pd.DataFrame({"image_id": ids, "title": PEOPLE, "genre": np.resize(WORDS, len(ids))})).ids) == ids
    )


def test_a_record_in_a_list_is_known_by_its_most_varied_text(read):
    def parts(number):
        return [{"unit": "cl", "amount": 2, "ingredient": str(word)} for word in WORDS[number % 9 :][:3]]

    corpus = read(json.dumps([{"name": name, "parts": parts(n)} for n, name in enumerate(PEOPLE)]), "drinks.json")
    assert cmf.rows(corpus).set_index("name").parts[PEOPLE[1]] == WORDS[1:4].tolist()


def test_phrases_that_few_rows_share_are_a_text(read):
    purposes = [prose(number % 36, 3) for number in range(len(PEOPLE))]
    assert roles(read(pd.DataFrame({"nom": PEOPLE, "fonction": purposes})))["fonction"] == "text"


def test_labels_are_of_the_named_things_and_not_of_a_class_beside_them(read):
    rows = [(name, WORDS[n % 5], WORDS[5 + (n + step) % 9]) for n, name in enumerate(PEOPLE) for step in range(3)]
    assert sorted(read(pd.DataFrame(rows, columns=["title", "platform", "genre"])).names) == sorted(PEOPLE)


def test_routes_without_a_header_link_their_two_ends(read):
    random = np.random.default_rng(0)
    ports = ["NAN", *(first[:2].upper() + last[0].upper() for first in WORDS[:6] for last in WORDS[6:])]
    ends = [tuple(random.choice(ports, 2, replace=False)) for _ in range(5000)]
    planes = (" ".join(random.choice(["CR2", "73H", "AT7", "E90"], random.integers(1, 4), False)) for _ in count())
    lines = [
        f"{random.choice(WORDS)},{start},{ports.index(start)},{end},{next(planes)}"
        for start, end in [*ends, ("AMG", "AMG")]
    ]
    corpus = read("\n".join(lines), "routes.dat")
    assert (set(cells(corpus)), roles(corpus)["3"]) == (set(ends), "ignore")


def test_parts_of_a_table_are_one_though_an_id_speaks_of_them(tmp_path):
    books = pd.DataFrame({"id": range(len(PEOPLE)), "title": PEOPLE, "genre": np.resize(WORDS, len(PEOPLE))})
    books[:24].to_csv(tmp_path / "books_fiction.csv", index=False)
    books[24:].to_csv(tmp_path / "books_poetry.csv", index=False)
    ratings = {"user_id": np.arange(200) % 17, "book_id": np.arange(200) % 24, "rating": 4}
    pd.DataFrame(ratings).to_csv(tmp_path / "ratings.csv", index=False)
    assert sorted(cmf.import_corpus(tmp_path, name="corpus").names) == sorted(PEOPLE)


def test_a_number_that_may_be_zero_drops_no_rows_of_merged_things(read):
    table = symptoms_and_diseases()
    table.loc[::3, "tfidf_score"] = 0
    assert len(cells(read(table), "disease_name")) == len(table)


def test_a_value_that_only_an_entitys_later_rows_give_is_shared(read):
    shops = pd.DataFrame({"id": range(len(PEOPLE)), "name": PEOPLE})
    twice = pd.concat([shops.assign(brand=""), shops.assign(brand=np.resize(WORDS, len(PEOPLE)))])
    assert roles(read(twice))["brand"] == "feature"


def test_a_list_of_texts_is_read_inside_a_wrapping_object(read):
    texts = [f"{prose(number, 12)}." for number in range(30)]
    assert read(json.dumps({"retrieved_at": "2025-10-24", "quotes": texts}), "quotes.json").size == len(texts)


def cereals(*legend):
    rows = [f"{PEOPLE[row]},{WORDS[row % 3]},{70 + row % 7 * 10},{row % 5}.5" for row in range(30)]
    return "\n".join(["name,maker,calories,fat", *legend, *rows])


@pytest.mark.parametrize(
    "legend",
    [
        ["String,Categorical,Int,Float"],
        [",,kcal,g"],
        ["Units,-,kcal,g"],
        ["What it is called,Who makes and sells it,The energy in a cup,The fat in a cup", ",,kcal,g"],
    ],
)
def test_rows_that_describe_the_columns_are_no_entities(read, legend):
    corpus = read(cereals(*legend))
    assert sorted(corpus.names) == sorted(PEOPLE[:30])
    assert corpus.attributes["calories"] == "whole number"
    assert corpus.manifest["left_out"]["rows under the header that describe the columns in table.csv"] == len(legend)


@pytest.mark.parametrize(
    "first",
    [
        "Oat,other,Free,Unlimited",
        "Oat,other,c. 750 BC,c. 700 BC",
        "Oat,other,n/a,n/a",
        "Oat,other,5,tbd",
        "Oat,other,10-20,2-3",
    ],
)
def test_a_first_row_whose_numbers_are_not_known_is_kept(read, first):
    assert "Oat" in read(cereals(first)).names


def test_rows_with_too_many_cells_are_refused_or_else_counted(read, tmp_path):
    with pytest.raises(cmf.CmfError, match=r"line 32 has more columns.*--allow-partial"):
        read(cereals() + "\nOat, rolled,amber,1,1\nRye, whole, dark,amber,1,1\nBran,amber,1,1")
    corpus = cmf.import_corpus(tmp_path / "table.csv", name="most", allow_partial=True)
    assert sorted(corpus.names) == sorted([*PEOPLE[:30], "Bran"])
    assert corpus.manifest["left_out"]["rows with more cells than the rest in table.csv"] == 2


def test_labels_are_no_links_because_some_rows_are_called_as_they_are(read):
    names = [*WORDS[:8], *(f"{person} {word}" for person in PEOPLE for word in WORDS[:8])]
    corpus = read(
        pd.DataFrame({"name": names, "style": np.resize(WORDS, len(names)), "maker": np.resize(PEOPLE, len(names))})
    )
    assert corpus.relations["style"].cells == len(names)


def test_opening_hours_are_only_kept(read):
    hours = [f"{7 + row % 5} AM to {1 + row % 7} PM (Mon-Fri), 10 AM to {row % 3 + 2} PM" for row in range(48)]
    corpus = read(pd.DataFrame({"name": PEOPLE, "cuisine": np.resize(WORDS[:5], 48), "timings": hours}))
    assert roles(corpus)["timings"] == "attribute"


def test_a_stray_word_among_many_weights_is_a_blank_and_is_counted(read):
    links = pd.DataFrame({"source": np.arange(200), "target": np.arange(200) + 1, "weight": ["Like", *[2] * 199]})
    corpus = read(links)
    assert sorted(corpus.relations["links"].matrix.whole().data) == [1, *[2] * 199]
    assert corpus.manifest["left_out"] == {"words among the numbers of 'weight' in table.csv": 1}


def test_what_an_attribute_loses_is_counted(read):
    rows = {"sku": ["a1", "a1", "b2", "c3"], "name": ["Mug", "Mug", "Cup", "Pot"], "price": ["1.5", "2.5", "N/A", "3"]}
    corpus = read(pd.DataFrame(rows | {"tags": ["x|y", "x|y", "x", "y"]}))
    lost = {"placeholders in 'price' in table.csv": 1, "values of 'price' after an entity's first in table.csv": 1}
    assert corpus.manifest["left_out"] == lost


def test_the_folders_of_notes_are_a_field(tmp_path):
    for place in ("soup/Leek", "soup/cold/Beet", "cake/Plum"):
        (tmp_path / "notes" / place).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / f"{place}.md").write_text("Stir it well.")
    found = cells(cmf.import_corpus(tmp_path / "notes", name="c"), "folder")
    assert set(found) == {("Leek", "soup"), ("Beet", "soup"), ("Beet", "soup/cold"), ("Plum", "cake")}


def test_a_list_is_not_split_within_brackets(read):
    lists = ["flour (wheat, iron (pure, fine)), salt", "salt, egg", "egg, a) oil, b) ghee", ":(, salt, :)"]
    corpus = read(pd.DataFrame({"name": PEOPLE[:4], "ingredients": lists}))
    wanted = {"flour (wheat, iron (pure, fine))", "salt", "egg", "a) oil", "b) ghee", ":(", ":)"}
    assert set(corpus.relations["ingredients"].labels) == wanted


def test_full_names_are_a_list_though_none_recurs_and_an_address_is_none(read):
    people = iter(f"{first} {last}".title() for first in WORDS for last in WORDS)
    writers = [", ".join(next(people) for _ in range(1 + row % 3)) for row in range(48)]
    places = [", ".join([next(people), "New York", "United States"][: 2 + row % 2]) for row in range(48)]
    corpus = read(pd.DataFrame({"title": [f"The {one}" for one in PEOPLE], "writer": writers, "where": places}))
    assert (corpus.attributes["writer"], corpus.attributes["where"]) == ("list", "text")


def test_an_original_title_is_an_alias(read):
    rows = {"title": ["Spirited Away", "The Hunt", "Heat"], "original_title": ["千と千尋の神隠し", "Jagten", ""]}
    corpus = read(pd.DataFrame(rows | {"genres": ["a|b", "b", "a"]}))
    assert corpus.names[corpus.lookup.find("jagten")] == "The Hunt"


def test_a_thing_that_is_listed_several_times_gets_a_question_that_either_answer_settles(read, tmp_path):
    posts = pd.DataFrame({"title": PEOPLE, "url": [f"https://example.org/{row}" for row in range(48)]})
    posts = posts.assign(firm=np.resize(WORDS, 48), text=[prose(row, 30) for row in range(48)])
    listed = pd.concat([posts.assign(found_by=word) for word in WORDS[:3]])
    with pytest.raises(Question, match="96 rows have the 'url' of an earlier one") as asked:
        read(listed.assign(id=np.arange(144) + 1))
    answers = enumerate(asked.value.answers)
    sizes = [cmf.import_corpus(tmp_path / "table.csv", name=f"c{n}", **one.options).size for n, one in answers]
    assert sizes == [48, 144]


def test_a_file_from_a_mac_is_not_read_as_one_from_windows(tmp_path):
    places = ["Cataluña", "Logroño", "A Coruña", "Peñafiel", "Sigüenza", "Española", "Cabaña"]
    rows = pd.DataFrame({"name": PEOPLE, "region": np.resize(places, 48), "kind": np.resize(WORDS, 48)})
    rows.to_csv(tmp_path / "mac.csv", index=False, encoding="mac-roman")
    with pytest.raises(Question, match="mac-roman"):
        cmf.import_corpus(tmp_path / "mac.csv", name="c")


def test_the_records_of_several_pages_are_one_table(read):
    pages = [{"results": [{"title": name, "tags": ["a", "b"]} for name in PEOPLE[page::3]]} for page in range(3)]
    assert sorted(read(json.dumps([*pages, {"results": []}]), "pages.json").names) == sorted(PEOPLE)


def test_a_heading_without_spaces_is_known_by_its_last_word(read):
    rows = {
        "一句话介绍": [f"关于{name}的经典著作" for name in PEOPLE],
        "商品名称": PEOPLE,
        "商品分类": np.resize(WORDS, 48),
    }
    assert roles(read(pd.DataFrame(rows))) == {"一句话介绍": "text", "商品名称": "entity", "商品分类": "category"}


def test_a_constant_yields_the_role_of_category_and_an_entity_of_html_is_no_word(read):
    texts = [f"&quot;{prose(row, 12)}&quot; &mdash; amber" for row in range(48)]
    corpus = read(pd.DataFrame({"name": PEOPLE, "category": "Movie", "genre": np.resize(WORDS, 48), "plot": texts}))
    assert roles(corpus)["genre"] == "category"
    assert set(corpus.relations["words"].labels) == set(WORDS)


def test_baskets_in_json_are_no_pages(read):
    baskets = [
        {"items": [{"name": word, "qty": 1} for word in WORDS[row % 5 : row % 5 + 3 + row // 5]]} for row in range(20)
    ]
    assert read(json.dumps(baskets), "orders.json").size == 20


def test_authors_are_split_at_a_slash_and_a_first_name_comes_first(read):
    people = iter(f"{first} {last}".title() for first in WORDS for last in WORDS)
    authors = ["/".join(next(people) for _ in range(1 + row % 3)) for row in range(48)]
    first, last = zip(*map(str.split, PEOPLE), strict=True)
    corpus = read(pd.DataFrame({"id": np.arange(48) + 1, "last_name": last, "first_name": first, "authors": authors}))
    assert (set(corpus.names), corpus.relations["authors"].cells) == (set(PEOPLE), 96)


def test_a_schema_keeps_ignored_what_a_format_would_read(tmp_path):
    for place in ("soup/Leek", "soup/Beet", "cake/Plum"):
        (tmp_path / "notes" / place).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / f"{place}.md").write_text("Stir it well.")
    first = cmf.import_corpus(tmp_path / "notes", name="a", roles={"folder": "ignore"})
    again = cmf.import_corpus(tmp_path / "notes", name="b", schema=schema_of(first).model_dump())
    assert "folder" not in again.relations


def test_a_few_sessions_choose_no_courses(read):
    rows = {"course_code": [f"CS{row // 2}" for row in range(96)], "course_title": np.repeat(PEOPLE, 2)}
    rows |= {"session": np.repeat(np.resize(["15w", "8w"], 48), 2), "instructor": np.resize(WORDS, 96)}
    corpus = read(pd.DataFrame(rows | {"description": [prose(row // 2, 30) for row in range(96)]}))
    assert (sorted(corpus.names), "session" in corpus.attributes) == (sorted(PEOPLE), True)


def test_the_keys_of_records_are_no_words(read):
    people = [{"name": name, "prizes": [{"motivation": prose(row, 12)}]} for row, name in enumerate(PEOPLE)]
    assert set(read(json.dumps(people), "people.json").relations["words"].labels) == set(WORDS)


def test_several_bibliographies_are_read_and_only_kept_is_where_a_paper_was_printed(tmp_path):
    def entry(key, author, more):
        return (
            f"@article{{{key}, title={{On {key}}}, author={{{author}}}, note={{n{key}}}, publisher={{ACM}}, {more}}}\n"
        )

    first = [entry(f"a{row}", ["Lovelace, Ada", "Ada Lovelace"][row % 2], f"pages={row}") for row in range(200)]
    (tmp_path / "a.bib").write_text("".join(first))
    (tmp_path / "b.bib").write_text(
        "".join(entry(f"b{row}", "Al Dry", f"pages={row}, isbn=1, month=may") for row in range(3))
    )
    corpus = cmf.import_corpus(tmp_path / "a.bib", tmp_path / "b.bib", name="c")
    assert (corpus.size, set(corpus.relations["author"].labels)) == (203, {"Ada Lovelace", "Al Dry"})
    assert "publisher" in corpus.attributes.keys() - corpus.relations.keys()
    assert cmf.rows(corpus).set_index("id").pages["b2"] == 2


def test_nodes_that_several_files_list_keep_their_names(tmp_path):
    nodes = pd.DataFrame({"Id": [name.replace(" ", "-") for name in PEOPLE], "Label": PEOPLE})
    for book in range(3):
        nodes[book:].to_csv(tmp_path / f"book{book}-nodes.csv", index=False)
    pd.DataFrame({"Source": nodes.Id, "Target": np.roll(nodes.Id, 1)}).to_csv(tmp_path / "book-edges.csv", index=False)
    assert sorted(cmf.import_corpus(*sorted(tmp_path.glob("*.csv")), name="c").names) == sorted(PEOPLE)


def test_a_table_that_numbers_other_things_is_not_joined(tmp_path):
    places = {"Place_Id": np.arange(48) + 1, "Place_Name": PEOPLE, "Description": [prose(row, 20) for row in range(48)]}
    pd.DataFrame(places).to_csv(tmp_path / "places.csv", index=False)
    pd.DataFrame({"Package": np.arange(12) + 1, "City": np.resize(WORDS[:3], 12), "Days": 3}).to_csv(
        tmp_path / "tours.csv", index=False
    )
    corpus = cmf.import_corpus(*sorted(tmp_path.glob("*.csv")), name="c")
    assert (corpus.size, "City" in corpus.attributes) == (48, False)


def test_a_catalogue_is_joined_though_few_of_its_things_are_rated_under_another_noun(tmp_path):
    films = {"movie_id": np.arange(48) + 1, "title": PEOPLE, "genres": np.resize(["a|b", "b|c", "a"], 48)}
    pd.DataFrame(films).to_csv(tmp_path / "movies.csv", index=False)
    rated = {
        "user_id": np.arange(120) // 4 + 1,
        "item_id": np.arange(120) % 13 * 3 + 2,
        "rating": np.arange(120) % 5 + 1,
    }
    pd.DataFrame(rated).to_csv(tmp_path / "ratings.csv", index=False)
    assert sorted(cmf.import_corpus(*sorted(tmp_path.glob("*.csv")), name="c").names) == sorted(PEOPLE)


def test_the_same_count_in_two_files_adds_up(tmp_path):
    counts = pd.DataFrame({"id": np.repeat(PEOPLE, 2), "tag": np.resize(WORDS, 96), "count": 5})
    for month in ("jan", "feb"):
        counts.to_csv(tmp_path / f"{month}.csv", index=False)
    corpus = cmf.import_corpus(*sorted(tmp_path.glob("*.csv")), name="c")
    assert set(corpus.relations["categories"].matrix.whole().data) == {10}


def test_a_schema_keeps_the_roles_and_fields_of_several_bibliographies(tmp_path):
    for name, venue in {"a": "journal", "b": "booktitle"}.items():
        fields = (f"title={{On {name}{row}}}, {venue}={{V{row % 2}}}, publisher={{P{row % 3}}}" for row in range(12))
        entries = (f"@misc{{{name}{row}, {own}, abstract={{{prose(row, 9)}}}}}\n" for row, own in enumerate(fields))
        (tmp_path / f"{name}.bib").write_text("".join(entries))
    files = sorted(tmp_path.glob("*.bib"))
    first = cmf.import_corpus(*files, name="a", roles={"publisher": "feature", "abstract": "ignore"})
    again = cmf.import_corpus(*files, name="b", schema=schema_of(first).model_dump())
    assert set(first.relations) == set(again.relations) == {"journal", "booktitle", "publisher", "name"}


@pytest.mark.parametrize("separator", [",", " "])
def test_baskets_whose_items_are_sorted_are_baskets(read, separator):
    random = np.random.default_rng(0)
    baskets = [[1, *sorted(random.choice(range(2, 40), random.integers(1, 9), replace=False))] for _ in range(200)]
    corpus = read("\n".join(separator.join(map(str, basket)) for basket in baskets), "data.txt")
    assert set(cells(corpus, "baskets")) == {
        (str(item), str(line)) for line, basket in enumerate(baskets, 1) for item in basket
    }


@pytest.mark.parametrize(("yes", "no"), [("True", "False"), ("Yes", "No"), ("WAHR", "FALSCH"), ("x", "")])
def test_columns_of_yes_and_no_are_features_as_ones_and_zeros_are(read, yes, no):
    has = np.random.default_rng(0).random((len(PEOPLE), 5)) < 0.4
    corpus = read(pd.DataFrame(np.where(has, yes, no), columns=WORDS[:5]).assign(name=PEOPLE))
    assert set(cells(corpus, "features")) == {(PEOPLE[row], WORDS[place]) for row, place in np.argwhere(has)}
    assert len(cmf.rows(corpus, where=f"amber={yes}")) == has[:, 0].sum()


def test_a_list_of_three_people_in_each_row_is_split(read):
    cast = np.reshape(PEOPLE, (-1, 3))
    corpus = read(pd.DataFrame({"title": [f"Film {n}b" for n in range(16)], "reparto": map(", ".join, cast)}))
    assert sorted(corpus.relations["reparto"].labels) == sorted(PEOPLE)


@pytest.mark.parametrize(("units", "role"), [(["g", "spoon", "cup"], "ignore"), (["g"], "weight")])
def test_amounts_in_several_units_are_no_weights(read, units, role):
    rows = np.arange(200)
    table = {"user_id": rows // 5, "item": WORDS[rows * 3 % 14], "amount": rows % 5 + 1, "unit": np.resize(units, 200)}
    assert roles(read(pd.DataFrame(table)))["amount"] == role


def test_papers_that_share_a_key_stay_apart_and_a_repeated_one_is_counted(read):
    titles = ["Amber brass", "Cedar dusky", "Amber brass"]
    corpus = read("".join(f"@article{{2024, title={{{title}}}, year={{2024}}}}\n" for title in titles), "refs.bib")
    assert dict(zip(corpus.ids, corpus.names, strict=True)) == {"2024": "Amber brass", "2024 (2)": "Cedar dusky"}
    assert corpus.manifest["left_out"]["entries that repeat another's key and title in refs.bib"] == 1


@pytest.mark.parametrize("step", [">", " > ", " >> ", " › "])
def test_a_path_is_read_however_its_steps_are_written(read, step):
    paths = [step.join(["Home", WORDS[n % 3].title()]) for n in range(len(PEOPLE) - 1)]
    corpus = read(pd.DataFrame({"name": PEOPLE, "category": [*paths, "Age >50"]}))
    assert set(corpus.relations["categories"].labels) == {"Home", "Amber", "Brass", "Cedar", "Age >50"}


def test_sodium_is_no_placeholder(read):
    corpus = read(pd.DataFrame({"name": WORDS[:6], "symbol": ["He", "Li", "Na", "Mg", "Al", "Si"]}))
    assert list(cmf.rows(corpus, where="symbol=Na")["name"]) == [WORDS[2]]


def test_a_hash_above_hashes_is_data_and_a_repeated_row_keeps_its_title(read):
    rows = [f"{n * 7919**5:040x},{prose(n, 9)},{prose(-n + 99, 60)}" for n in range(1, 41)]
    corpus = read("\n".join(rows + rows[20:]))
    assert sorted(corpus.names) == sorted(prose(n, 9) for n in range(1, 41))


def test_people_with_commas_in_their_names_are_split_at_the_mark_between_them(read):
    random, staff = np.random.default_rng(0), [f"{word.title()}, {word[1].upper()}." for word in WORDS]
    teachers = [" - ".join(random.choice(staff, random.integers(1, 5), replace=False)) for _ in PEOPLE]
    corpus = read(pd.DataFrame({"name": PEOPLE, "teachers": teachers}))
    assert set(corpus.relations["teachers"].labels) == set(staff)


def test_a_footnote_makes_no_other_label(read):
    corpus = read(pd.DataFrame({"name": PEOPLE, "country": np.resize(["Peru", "Peru", "Peru[2]", "Chad"], 48)}))
    assert set(corpus.relations["country"].labels) == {"Peru", "Chad"}


def test_a_heading_may_start_with_a_sign_and_an_unmet_condition_is_said(read, caplog):
    corpus = read(pd.DataFrame({"name": PEOPLE, "~label": np.resize(["port", "town"], 48)}))
    assert list(cmf.rows(corpus, where="~label=port")["name"]) == PEOPLE[::2]
    assert cmf.rows(corpus, where="~label=por").empty
    assert "No entity meets '~label=por'" in caplog.text


def test_rows_that_share_a_placeholder_for_an_id_are_not_merged(read, tmp_path):
    ids = [*(f"K{n}" for n in range(250)), *["NA"] * 50]
    traits = {f"{word} trait": WORDS[np.arange(300) // (place + 1) % 14] for place, word in enumerate(WORDS[:4])}
    corpus = read(pd.DataFrame({"id": ids, "name": [f"Bee {n}b" for n in range(300)], **traits}))
    again = cmf.import_corpus(tmp_path / "table.csv", name="again", schema=schema_of(corpus).model_dump())
    assert corpus.size == 300
    assert again.ids == corpus.ids


def test_headings_that_number_the_places_of_a_list_are_a_header(read):
    rows = [",".join([f"{n * 7:04}", *(f"{WORDS[n % (place + 2)]}{place}" for place in range(6))]) for n in range(40)]
    assert sorted(read("\n".join(["usn,1,2,3,4,5,6", *rows])).ids) == [row[:4] for row in rows]


def test_a_few_books_are_labels_of_their_many_characters(read):
    cast = [(f"Book of {WORDS[book]}", f"Knight {n}b") for n in range(100) for book in {n % 4, n % 3}]
    corpus = read(pd.DataFrame(cast, columns=["book", "character"]))
    assert set(cells(corpus, "book")) == {(character, book) for book, character in cast}


def test_numbered_columns_are_one_list_in_any_letter_case(read):
    corpus = read(
        pd.DataFrame({"name": PEOPLE, "field1": np.resize(WORDS[:5], 48), "Field2": np.resize(WORDS[2:9], 48)})
    )
    assert set(corpus.relations["Field"].labels) == set(WORDS[:9])


def test_a_unit_beside_a_price_is_a_label_like_any_other(read):
    table = pd.DataFrame({"name": PEOPLE, "price": np.arange(48) + 0.5, "unit": np.resize(["kg", "box"], 48)})
    assert roles(read(table))["unit"] == "feature"


def test_added_rows_may_spell_yes_and_no_in_their_own_way(read, tmp_path):
    has = np.random.default_rng(0).random((len(PEOPLE), 3)) < 0.4
    run = cmf.train(read(pd.DataFrame(np.where(has, "yes", "no"), columns=WORDS[:3]).assign(name=PEOPLE)), name="run")
    answers = ["yes", "no", "Yes", "No", "paid"]
    added = pd.DataFrame(dict.fromkeys(WORDS[:3], answers) | {"name": [f"New {n}b" for n in range(5)]})
    added.to_csv(tmp_path / "more.csv", index=False)
    found = cells(cmf.extend(run, tmp_path / "more.csv", name="more").corpus, "features")
    assert {name for name, _ in found if name.startswith("New")} == {"New 0b", "New 2b"}


@pytest.mark.parametrize(
    "labels", [["<i>New</i> items", "Roman »Faust«"], ["A>G", "G>A", "C>T"], ["char[16]", "char[32]", "whole number"]]
)
def test_labels_with_signs_in_them_stay_as_they_are(read, labels):
    corpus = read(pd.DataFrame({"name": PEOPLE, "category": np.resize(labels, 48)}))
    assert set(corpus.relations["categories"].labels) == set(labels)


def test_an_entry_that_repeats_a_field_is_read_with_the_files_macros(read):
    entries = [f"@article{{k{n}, title={{Caf\\'e {WORDS[n]}}}, journal=jw, fund={{a}}, fund={{b}}}}" for n in range(3)]
    corpus = read("\n".join(['@string{jw = "Journal of Words"}', *entries]), "refs.bib")
    assert sorted(corpus.names) == [f"Café {word}" for word in WORDS[:3]]
    assert set(cmf.rows(corpus)["journal"]) == {"Journal of Words"}


def test_loans_that_only_repeat_titles_get_a_question(read):
    loans = np.arange(600)
    table = {"Judul": [f"Book of {n * 7 % 100}b" for n in loans], "Anggota": np.resize(PEOPLE[:47], 600)}
    with pytest.raises(Question, match="500 rows have the 'Judul' of an earlier one, and nothing of their own"):
        read(pd.DataFrame(table).assign(Hari=WORDS[loans % 7], Fakultas=WORDS[loans % 9], Tahun=2000 + loans % 11))


def test_a_long_form_whose_id_brings_several_columns_gets_a_question(read):
    rows = np.arange(400)
    study = rows // 10
    table = {"rowID": rows + 1, "studyID": [f"Study{n}" for n in study], "trait": WORDS[rows % 13]}
    about = {"country": WORDS[study % 9], "habitat": WORDS[study % 8], "lead": np.take(PEOPLE, study % 11)}
    with pytest.raises(Question, match="those with one 'studyID' agree in much else"):
        read(pd.DataFrame(table | about).assign(year=2000 + study % 7))


def test_authors_who_seldom_recur_are_split_at_and(read):
    authors = [[f"{WORDS[n % 14].title()}{'n' * (n // 14)}{'s' * k}, A." for k in range(n % 4 + 1)] for n in range(48)]
    corpus = read(pd.DataFrame({"title": PEOPLE, "authors": map(" and ".join, authors)}))
    assert set(corpus.relations["authors"].labels) == {author for own in authors for author in own}


def test_records_within_records_as_python_writes_them_give_their_names(read):
    artists = [str([{"urls": {"web": f"https://a.example/{n}"}, "name": WORDS[n % 5].item()}]) for n in range(48)]
    assert set(read(pd.DataFrame({"title": PEOPLE, "artists": artists})).relations["artists"].labels) == set(WORDS[:5])


def test_a_key_that_only_joins_two_ends_does_not_make_links_things(read):
    first, second, _ = meetings(200)
    table = pd.DataFrame({"from": np.take(PEOPLE, first), "to": np.take(PEOPLE, second)}).drop_duplicates()
    more = {"key": table["from"] + table["to"], "edge_label": table["from"] + " is traded for " + table["to"]}
    corpus = read(table.assign(**more, team=WORDS[table.index % 9], date="2018-01-03", notes="waived"))
    assert set(cells(corpus, "links")) == set(table.itertuples(index=False, name=None))


def test_a_workbooks_sheets_without_headers_are_one_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "places.xlsx") as book:
        for part, sheet in enumerate(("north", "south", "west")):
            rows = [(n, PEOPLE[n], WORDS[n % 3], prose(n, 30)) for n in range(16 * part, 16 * part + 16)]
            pd.DataFrame(rows).to_excel(book, sheet_name=sheet, header=False, index=False)
    assert sorted(cmf.import_corpus(tmp_path / "places.xlsx", name="places").names) == sorted(PEOPLE)


def test_encodings_are_told_apart_where_they_differ_late_in_a_long_cell():
    cell = b"heaven\xa0and hell " + b"and so on " * 12 + b"\xbfque?"
    answers = _told_apart({cell.decode(name): name for name in ("windows-1252", "mac-roman", "windows-1250")})
    assert len({answer.meaning.partition(" ")[2] for answer in answers}) == 3


def test_a_field_that_an_entry_repeats_keeps_each_value(read):
    entries = [f"@article{{k{n}, title={{{WORDS[n]}}}, keywords={{kelp}}, keywords={{moss}}}}" for n in range(3)]
    assert set(read("\n".join(entries), "refs.bib").relations["categories"].labels) == {"kelp", "moss"}


def test_a_price_list_in_sections_has_their_titles_as_labels(read):
    parts = {"Sun": PEOPLE[:5], "Shade": PEOPLE[5:9], "Herbs": PEOPLE[9:16]}
    rows = ([f"{title},", "name,cost", *(f"{name},3" for name in names), ","] for title, names in parts.items())
    corpus = read("\n".join(line for part in rows for line in part))
    assert set(cells(corpus, "section")) == {(name, title) for title, names in parts.items() for name in names}
    assert corpus.size == 16


@pytest.mark.parametrize("write", [",".join, ", ".join, json.dumps])
def test_a_lone_column_of_lists_holds_baskets(read, tmp_path, write):
    random = np.random.default_rng(0)
    baskets = [random.choice(WORDS, random.integers(1, 9), replace=False).tolist() for _ in range(100)]
    corpus = read(pd.DataFrame({"items": map(write, baskets)}))
    again = cmf.import_corpus(tmp_path / "table.csv", name="again", schema=schema_of(corpus).model_dump())
    expected = {(item, str(line)) for line, basket in enumerate(baskets, 2) for item in basket}
    assert set(cells(corpus, "baskets")) == set(cells(again, "baskets")) == expected


def test_the_baskets_of_another_file_are_other_baskets(read, tmp_path):
    lines = "a,b,c\nb,c\nc,a,d,e\nd,a\nb,e,a\na,c,b,d,e\ne,b\nc,d\n" * 3
    run = cmf.train(read(lines, "monday.txt"), name="run")
    (tmp_path / "tuesday.txt").write_text(lines.replace("e", "d"), encoding="utf-8")
    larger = cmf.extend(run, tmp_path / "tuesday.txt", name="larger").corpus
    together = cmf.import_corpus(tmp_path / "monday.txt", tmp_path / "tuesday.txt", name="together")
    both = (lines + lines.replace("e", "d")).split()
    assert set(cells(larger, "baskets")) == set(cells(together, "baskets"))
    assert set(cells(larger, "baskets")) == {(x, str(n)) for n, line in enumerate(both, 1) for x in line.split(",")}


def test_a_blank_among_small_weights_does_not_outweigh_them(read):
    weights = [*np.arange(1, 47) / 1000, None]
    corpus = read(pd.DataFrame({"source": PEOPLE[:-1], "target": PEOPLE[1:], "weight": weights}))
    assert cells(corpus, "links")[PEOPLE[-2], PEOPLE[-1]] == pytest.approx(0.0235, abs=1e-3)
