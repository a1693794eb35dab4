"""Files as spreadsheets save them, for corpora, ratings and pairs alike; and the commands that show the reading."""

import io
import shlex
from itertools import pairwise

import pandas as pd
import py7zr
import pytest
from streamlit.testing.v1 import AppTest
from support import cells, edges, read_csv

import cmf
from cmf.evaluation.benchmarks import read_benchmark
from cmf.evaluation.pairs import score_file
from cmf.sources.files import File
from cmf.sources.options import Layout, Question
from cmf.sources.tables import cells as table_cells
from cmf.sources.tables.build import texts
from cmf.sources.tables.read import delimited


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        for title, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=title, header=False, index=False)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Hélène", "Città di Castello", "Niño", "Køge", "São Paulo", "Zürich", "Crème brûlée", "Forlì"]),
        ("cp1250", ["Łódź", "Plzeň", "Győr", "Dvořák", "Gdańsk"]),
        ("cp1251", ["Москва", "Казань", "Самара"]),
    ],
)
def test_a_few_accents_are_read_right_or_asked_about(saved, encoding, names):
    for number, name in enumerate(names):
        path = saved(f"source;target\n{name};Rome\nRome;Oslo\n".encode(encoding))
        try:
            corpus = cmf.import_corpus(path, name=f"c{number}")
        except Question as question:
            [right] = [answer for answer in question.answers if f"({name})" in answer.meaning][:1]
            corpus = cmf.import_corpus(path, name=f"c{number}", **right.options)
        assert name in corpus.names
        assert name in corpus.manifest["reading"][0]["how"]["encoding"]


@pytest.mark.parametrize(
    ("separator", "written", "numbers"),
    [
        (";", ["300", "950", "1.200", "12.500"], [300, 950, 1200, 12500]),
        (",", ["300", "950", '"1,200"', '"12,500"'], [300, 950, 1200, 12500]),
        (",", ["300", "950", "1.200", "12.500"], [300, 950, 1.2, 12.5]),
        (";", ["8,401", "7,001", "1,250", "2,500"], [8.401, 7.001, 1.25, 2.5]),
        (";", ["1.200,5", "3", "0,5", "1 000"], [1200.5, 3, 0.5, 1000]),
    ],
)
def test_thousands_and_decimals(saved, separator, written, numbers):
    rows = [f"n{index}{separator}hub{separator}{cell}\n" for index, cell in enumerate(written)]
    path = saved(f"Réseau{separator}2024\n" + separator.join(["De", "Vers", "Poids\n"]) + "".join(rows))
    assert list(cells(cmf.import_corpus(path, name="c")).values()) == pytest.approx(numbers)
    assert read_benchmark(File.at(path)).pairs.rating.tolist() == numbers


def test_a_doubtful_mark_in_ratings_has_a_way_on(saved):
    file = File.at(saved("a\tb\t8,401\nc\td\t7,001\n"))
    with pytest.raises(Question, match=r"(?s)line 1.*8,401.*--decimal ,"):
        read_benchmark(file)
    assert read_benchmark(file, layout=Layout(decimal=",")).pairs.rating.tolist() == [8.401, 7.001]


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ('"Weird Al\tLow\nLow\tHeroes\nLow\t12"\n', {('"Weird Al', "Low"), ("Low", "Heroes"), ("Low", '12"')}),
        ('"Heroes"\tHeroes\nLow\t"Heroes"\n', {('"Heroes"', "Heroes"), ("Low", '"Heroes"')}),
        ('"""Heroes"""\tLow\nLow\t"Paris, TX"\n', {('"Heroes"', "Low"), ("Low", "Paris, TX")}),
        ('"a"\t"b"\n"b"\t"c"\n', {("a", "b"), ("b", "c")}),
        ('a\t"b\nb"\nc\ta\nd\ta\n', {("a", "b\nb"), ("c", "a"), ("d", "a")}),
    ],
)
def test_quotes_in_a_tsv_are_part_of_a_name_unless_a_program_wrote_them(saved, content, pairs):
    assert set(cells(cmf.import_corpus(saved("source\ttarget\n" + content, "e.tsv"), name="c"))) == pairs


def test_each_sheet_is_a_table_and_one_can_be_chosen(saved):
    rated = [["word1", "word2", "score"], ["a", "b", 1], ["b", "c", "NA"], ["a", "c", 3]]
    about = [["Author", "Ann"], ["Version", 2]]
    path = saved(workbook(About=about, Edges=rated, Nodes=[["id", "label"], ["a", "Ash"]]), "book.xlsx")
    corpus = cmf.import_corpus(path, name="all")
    assert corpus.names == ["Ash", "b", "c"]
    assert any("book.xlsx/About" in reason for reason in corpus.manifest["left_out"])
    assert cmf.import_corpus(path, name="one", sheet="edges").names == ["a", "b", "c"]
    benchmark = read_benchmark(File.at(path))
    assert (benchmark.pairs.rating.tolist(), benchmark.reading[-1]) == ([1, 3], "Left out: pairs with no rating (1)")
    with pytest.raises(Question, match="--sheet June"):
        read_benchmark(File.at(saved(workbook(May=rated, June=rated), "two.xlsx")))


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("rating;source;target\n4;17;23\n2;5;17\n", ["17", "23", 4]),
        ("4.5 17 23\n2.0 5 17\n", ["17", "23", 4.5]),
        ("17 23 4\n5 17 2\n", ["17", "23", 4]),
        ("id,a,b,score\n1,17,23,4\n2,5,17,2\n", ["17", "23", 4]),
        ("w1,w2,score 1,score 2,mean\nx,y,1,3,2\nz,y,2,4,3\n", ["x", "y", 2]),
    ],
)
def test_the_rating_is_found_wherever_it_stands(saved, content, first):
    assert read_benchmark(File.at(saved(content))).pairs.iloc[0, :3].tolist() == first


@pytest.mark.parametrize("header", ["word1,word2,similarity,mean RT", "a,b,similarity,relatedness", "a,b,Wert,mean RT"])
def test_where_two_columns_could_be_the_rating_it_asks(saved, header):
    file = File.at(saved(f"{header}\ntiger,cat,7.5,640\nbed,car,1.5,810\n"))
    with pytest.raises(Question, match="the rating could be") as asked:
        read_benchmark(file)
    chosen = [read_benchmark(file, **answer.options).pairs.rating[0] for answer in asked.value.answers]
    assert chosen == [7.5, 640]


@pytest.mark.parametrize(
    ("content", "pairs"),
    [
        ("source,target\nword,name\n", [("word", "name")]),
        ("Word,Name\n1,2\n", [("1", "2")]),
        ("Target,1\n1,2\n", [("target", "1"), ("1", "2")]),
        ("# 1 Hits,word\nname,word\n", [("# 1 Hits", "word"), ("name", "word")]),
        ("# My pairs\nid,a,b\n1,2,word\n2,name,1\n", [("2", "word"), ("name", "1")]),
        ("id,a,b\n1,2,1\n2,1,2\n", [("2", "1"), ("1", "2")]),
    ],
)
def test_a_file_of_pairs_loses_no_row_and_pairs_the_right_columns(saved, content, pairs):
    names = ["source", "target", "word", "name", "# 1 Hits", "1", "2"]
    run = cmf.train(cmf.Corpus.from_frames(links=edges(*pairwise(names))), "sp")
    table = score_file([run], File.at(saved(content))).table
    assert list(zip(table.entity_1, table.entity_2, strict=True)) == pairs


def test_scoring_a_file_keeps_its_other_columns_and_counts_the_unmatched(saved):
    run = cmf.train(cmf.Corpus.from_frames(links=edges(("ash", "elm"), ("elm", "oak"))), "sp")
    scored = score_file([run], File.at(saved("note,left,right,code\nnear,ash,elm,007\nlost,ash,fig,1.50\n")))
    assert scored.table.iloc[:, :4].to_numpy().tolist() == [
        ["near", "ash", "elm", "007"],
        ["lost", "ash", "fig", "1.50"],
    ]
    assert scored.table.iloc[:, -1].tolist() == pytest.approx(
        [run.relatedness("ash", "elm"), float("nan")], nan_ok=True
    )
    assert scored.unmatched == 1
    assert scored.reading[0].startswith("Read 2 pairs from columns 'left' and 'right'; 1 have")


def test_the_size_of_blocks_and_batches_does_not_change_the_result(saved, monkeypatch):
    rows = [f'n{i},n{i * 7 % 90},{i / 8 + 0.01},"line one of {i}\nand the word{i % 9} after it"\n' for i in range(300)]
    path = saved("source,target,weight,text\n" + "".join(rows))
    whole = cmf.import_corpus(path, name="whole", roles={"text": "text"})
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 500)
    monkeypatch.setattr(table_cells, "_BATCH_ROWS", 40)
    monkeypatch.setattr(texts, "_BATCH_BYTES", 20)
    pieces = cmf.import_corpus(path, name="pieces", roles={"text": "text"})
    for relation in ("links", "words"):
        assert cells(pieces, relation) == cells(whole, relation)


def test_a_7z_archive_is_read_and_a_damaged_one_is_named(saved):
    with py7zr.SevenZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a,b\nb,c\n", "data/links.csv")
    assert cmf.import_corpus(saved(buffer.getvalue(), "t.7z"), name="c").size == 3
    with pytest.raises(cmf.CmfError, match=r"'t\.7z' is damaged"):
        cmf.import_corpus(saved(buffer.getvalue()[:60], "t.7z"), name="cut")


@pytest.mark.parametrize(
    ("links", "kept"),
    [([("hub", f"a{i}") for i in range(9)] + [("a1", "a2"), ("a3", "a2")], ["a2", "hub"]), ([], ["y", "z"])],
)
def test_max_entities_counts_links_both_ways_and_then_labels(saved, links, kept):
    labels = "entity,category\na,1\ny,1\ny,2\nz,1\nz,2\nz,3\n"
    paths = [saved(labels, "categories.csv")]
    paths += [saved(edges(*links).to_csv(index=False, header=["source", "target"]), "links.csv")] if links else []
    assert cmf.import_corpus(*paths, name="c", max_entities=2).names == kept


def test_a_dry_run_shows_the_reading_and_the_flags_that_a_question_prints_answer_it(saved, command, workspace):
    path = saved("author id;paper id;weight\n1;1;1,5\n1;2;2\n2;3;1\n", "who wrote.csv")
    message = command("import", path, "--dry-run", fails=True)
    assert "separator: semicolon; header: line 1" in command.output.out
    assert "1.5 | 2 | 1" in command.output.out
    flags = shlex.split(message.splitlines()[3].partition(": ")[2])
    command("import", path, "--dry-run", *flags)
    assert workspace.names("corpus") == []
    command("import", path, "--name", "c", *flags)
    assert "feature as 'author id'" in command.output.err
    stored = read_csv(command("table", "c", "author id", "--format", "csv"))
    assert stored.astype(float).to_numpy().tolist() == [[1, 1, 1.5], [2, 1, 2], [3, 2, 1]]
    assert list(stored) == list(cmf.table("c", "author id")) == ["entity", "value", "weight"]
    assert cmf.table("c").role.tolist() == ["feature", "entity", "weight"]
    assert "It has author id" in command("table", "c", "links", fails=True)


def test_an_answer_about_one_file_does_not_spoil_another(saved):
    links = saved("source;target;weight\nHélène;Zoë;1.234\nZoë;Ann;2\n".encode("cp1252"), "links.csv")
    labels = saved("entity,category,weight\nHélène,café,0.5\n", "categories.csv")
    corpus = cmf.import_corpus(links, labels, name="c", encoding="cp1252", decimal=",")
    assert (cells(corpus)["Hélène", "Zoë"], cells(corpus, "categories")) == (1234, {("Hélène", "café"): 0.5})


def test_the_app_offers_each_reading_and_a_role_for_each_column(saved, monkeypatch):
    monkeypatch.setattr("cmf.ui.security.access.is_owner", lambda: True)
    path = saved("id,name,note,a,b,c\n1,Oak,x,0,1,0\n1,Ash,y,1,1,0\n2,Elm,x,0,0,1\n3,Yew,y,1,0,1\n", "trees.csv")
    app = AppTest.from_string("from cmf.ui.managing import importer; importer.by_path()", default_timeout=60).run()
    app.text_area[0].set_value(str(path)).run()
    assert not app.code
    [button for button in app.button if button.label == "Choose"][1].click().run()

    def roles():
        return [box for box in app.selectbox if box.label == "Role"]

    roles()[2].select("category").run()
    roles()[3].select("vector").run()
    assert [box.value for box in roles()] == ["entity", "name", "category", "vector"]
    flags = [word for word in shlex.split(app.code[0].value) if "=" in word]
    corpus = cmf.import_corpus(path, name="c", roles=dict(flag.split("=") for flag in flags))
    assert set(corpus.relations) == {"categories", "name", "features"}
