"""Invented tables with the traits of published ones that are easily misread."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import cells

import cmf
from cmf.sources.files import File
from cmf.sources.options import ImportOptions, Question
from cmf.sources.tables.reader import understand

WORDS = np.array("amber brass cedar dusky ember frost gild hollow ivory jade kelp lark moss north".split())  # noqa: SIM905
PEOPLE = [f"{first} {last}".title() for first in WORDS[:6] for last in WORDS[6:]]


def prose(seed, words):
    return " ".join(np.random.default_rng(seed).choice(WORDS, words))


@pytest.fixture
def read(tmp_path):
    def imported(content, name="table.csv"):
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_text(text, encoding="utf-8")
        return cmf.import_corpus(tmp_path / name, name="corpus")

    return imported


def roles(corpus):
    return {column["column"]: column["role"] for column in corpus.manifest["reading"][0]["columns"]}


def meetings(rows=600):
    random = np.random.default_rng(0)
    first = random.integers(len(PEOPLE), size=rows)
    return first, (first + random.integers(1, len(PEOPLE), size=rows)) % len(PEOPLE), np.arange(rows)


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
