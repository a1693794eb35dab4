"""Each column gets the role that a person would give it, and the user has the last word."""

import json
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from shapes import FILES, FOLDERS, IN_DOUBT
from support import cells

import cmf
from cmf.sources.files import gather
from cmf.sources.options import ImportOptions, Question
from cmf.sources.tables.reader import understand

CASES = sorted((Path(__file__).parent / "imports").iterdir())
ASKING = {"openke-train2id": 1, "lists-in-cells": 1}  # These cases ask, and these are the right answers.


def written(folder, files):
    (folder := folder / "files").mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def roles_in(folder, **options):
    reading = understand(gather([folder], folder), ImportOptions(**options))
    assert reading.question is None
    found = {}
    for table in reading.tables:
        roles = [f"{column.role}({column.separator})" if column.separator else column.role for column in table.columns]
        found.setdefault(table.file.split("/")[0], []).extend(roles)
    return {file: " ".join(roles) for file, roles in found.items()}


@pytest.mark.parametrize("shape", FILES)
def test_the_roles_of_one_file(tmp_path, shape):
    text, roles = FILES[shape]
    assert roles_in(written(tmp_path, {"export.txt": text})) == {"export.txt": roles}


@pytest.mark.parametrize("shape", FOLDERS)
def test_the_roles_of_several_files(tmp_path, shape):
    folder = written(tmp_path, {name: text for name, (text, _) in FOLDERS[shape].items()})
    assert roles_in(folder) == {name: roles for name, (_, roles) in FOLDERS[shape].items()}


@pytest.mark.parametrize("shape", IN_DOUBT)
def test_where_two_readings_fit_it_asks_and_each_answer_gives_another_corpus(tmp_path, shape):
    files, cause = IN_DOUBT[shape]
    folder = written(tmp_path, files)
    with pytest.raises(Question, match=cause) as asked:
        cmf.import_corpus(folder, name="unsure")
    answers = asked.value.answers
    hashes = {cmf.import_corpus(folder, name=f"c{i}", **answer.options).hash for i, answer in enumerate(answers)}
    assert len(hashes) == len(answers) > 1


def last_part(name):
    return name.rsplit("/", 1)[-1] if "://" in name else name


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_published_shape(case):
    expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))
    files = [path for path in sorted(case.iterdir()) if path.name != "expected.json"]
    if case.name == "obo":
        with pytest.raises(cmf.CmfError, match="OBO"):
            cmf.import_corpus(*files, name="case")
        return
    try:
        corpus = cmf.import_corpus(*files, name="case")
    except Question as question:
        assert case.name in ASKING, question
        corpus = cmf.import_corpus(*files, name="case", **question.answers[ASKING[case.name]].options)
    if case.name == "ratings-shared-ids":  # the note's second reading: films, with their users as a relation
        assert {(f"user {user}", f"movie {film}") for film, user in cells(corpus, "userId")} == set(
            map(tuple, expected["links"])
        )
        return
    graphs = [name for name, relation in corpus.relations.items() if relation.kind == "graph"]
    links = cells(corpus) if graphs else {}
    pairs = [(last_part(a), last_part(b)) for a, b in expected["links"]]
    pairs += [(b, a) for a, b in pairs if expected.get("undirected")]
    assert (corpus.size, set(links)) == (expected["entities"], set(pairs))
    assert graphs == expected.get("joining", graphs)
    if "weights" in expected:
        assert [links[pair] for pair in pairs] == expected["weights"]
    if "weighted" in expected:
        assert corpus.relations["links"].weighted == expected["weighted"]
    if "categories" in expected:
        labels = [name for name, relation in corpus.relations.items() if relation.kind == "labels"]
        wanted = set(map(tuple, expected["categories"]))
        listed = {name for name, _ in wanted} or set(corpus.names)  # One case leaves its broken row out of the list.
        assert {cell for name in labels[:1] for cell in cells(corpus, name) if cell[0] in listed} <= wanted
        assert wanted <= {cell for name in labels for cell in cells(corpus, name)}
    if "names" in expected:
        assert set(corpus.names) == set(expected["names"])
    for name, word in expected.get("text_of", {}).items():
        assert (name, word) in cells(corpus, "words")


def test_the_user_has_the_last_word_by_heading_position_or_file(tmp_path):
    folder = written(tmp_path, {"a.csv": "x,y,z,w\nA,B,red/blue,1\nB,C,red,2\n", "b.csv": "x,y\nA,B\nC,A\n"})
    roles = {"a:1": "link", "A.csv:Y": "entity", "z": "category(/)", "w": "ignore", "b.csv:*": "ignore"}
    corpus = cmf.import_corpus(folder, name="c", roles=roles)
    assert cells(corpus) == {("B", "A"): 1, ("C", "B"): 1}
    assert set(cells(corpus, "categories")) == {("B", "red"), ("B", "blue"), ("C", "red")}
    assert corpus.manifest["left_out"] == {"file, b.csv: you left it out": 1}


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"q": "link"}, "no column 'q'.*has source, target"),
        ({"source": "boss"}, "'boss' is not a role"),
        ({"source": "entity", "target": "entity"}, "cannot both be the entity"),
    ],
)
def test_roles_that_cannot_hold_are_refused(tmp_path, roles, message):
    with pytest.raises(cmf.CmfError, match=message):
        cmf.import_corpus(written(tmp_path, {"e.csv": "source,target\na,b\n"}), name="c", roles=roles)


def test_users_and_items_stay_apart_even_when_both_are_made_entities(tmp_path):
    folder = written(tmp_path, {"r.csv": "userId,movieId\n1,1\n1,2\n2,1\n"})
    corpus = cmf.import_corpus(folder, name="c", roles={"userId": "entity", "movieId": "link"})
    assert set(cells(corpus)) == {("user 1", "1"), ("user 1", "2"), ("user 2", "1")}


def test_every_file_and_row_is_used_or_counted(tmp_path):
    rows = "source,target,weight\na,b,2\nb,c,0\nc,a,-1\nc,d,\n,a,1\nd,,1\n"
    files = {"links.csv": rows, "more/categories.csv": "entity,category\na,x\n", "old/links.csv": rows, "plot.png": "."}
    corpus = cmf.import_corpus(written(tmp_path, files), name="c")
    assert (cells(corpus), cells(corpus, "categories")) == ({("a", "b"): 2, ("c", "d"): 1}, {("a", "x"): 1})
    assert corpus.manifest["left_out"] == {
        "rows with a weight of zero in links.csv": 1,
        "rows with a negative weight in links.csv": 1,
        "rows that name no entity in links.csv": 1,
        "rows that only name an entity (it is kept) in links.csv": 1,
        "file, old/links.csv: it has the name of links.csv": 1,
        "file, plot.png: it is a picture, a sound or a film, not a table": 1,
    }


def test_notes_give_links_tags_and_aliases_but_code_gives_nothing(tmp_path):
    notes = {
        "Oak.md": "---\ntags: [tree, old]\naliases: [Quercus]\n---\nSee [[ash|the ash]], `[[Elm]]` and [[Gone]].",
        "wood/Ash.md": "# Ash\nA #Tree beside [[Quercus#Bark]] and [an elm](../Elm.md).\n```\n#code\n```",
        "Elm.md": "Alone.",
    }
    corpus = cmf.import_corpus(written(tmp_path, notes), name="c")
    assert set(cells(corpus)) == {("Oak", "Ash"), ("Ash", "Oak"), ("Ash", "Elm")}
    assert set(cells(corpus, "categories")) == {("Oak", "tree"), ("Oak", "old"), ("Ash", "tree")}
    assert sum(corpus.manifest["left_out"].values()) == 1


def test_rdf_labels_are_names_and_other_literals_are_text(tmp_path):
    turtle = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :q1 a :Tree ; rdfs:label "Eiche"@de, "Oak"@en ; rdfs:comment "Bears acorns" ; :height 30 ; :shades :q2 ."""
    corpus = cmf.import_corpus(written(tmp_path, {"t.ttl": turtle}), name="c")
    assert (cells(corpus), cells(corpus, "categories")) == ({("Oak", "q2"): 1}, {("Oak", "Tree"): 1})
    assert set(cells(corpus, "words")) == {("Oak", "bears"), ("Oak", "acorns")}
    assert corpus.lookup.find("Eiche") == corpus.lookup.find("http://example.org/q1")


def test_a_networkx_graph_and_a_sparse_matrix():
    graph = nx.DiGraph([(0, 1, {"weight": 2.5}), (1, 2, {"weight": 1})])
    nx.set_node_attributes(graph, {0: "Oak", 1: "Ash", 2: "Elm"}, "name")
    assert cells(cmf.Corpus.from_frames(links=graph)) == {("Oak", "Ash"): 2.5, ("Ash", "Elm"): 1}
    corpus = cmf.Corpus.from_frames(links=nx.to_scipy_sparse_array(graph), topics=sparse.eye_array(3, 2))
    assert cells(corpus) == {("0", "1"): 2.5, ("1", "2"): 1}
    assert cells(corpus, "topics") == {("0", "0"): 1, ("1", "1"): 1}


@pytest.mark.parametrize("width", [5, 40])
@pytest.mark.parametrize("shape", ["wide", "lists", "text"])
def test_vectors_in_columns_or_in_lists(tmp_path, shape, width):
    vectors = np.random.default_rng(0).normal(size=(3, width)).astype(np.float32)
    lists = pd.DataFrame({"id": list("abc"), "embedding": vectors.tolist()})
    if shape == "text":
        corpus = cmf.import_corpus(written(tmp_path, {"v.csv": lists.to_csv(index=False)}), name="c")
    else:
        corpus = cmf.Corpus.from_frames(embedding=lists if shape == "lists" else pd.DataFrame(vectors, list("abc")))
    assert corpus.names == list("abc")
    np.testing.assert_array_equal(corpus.relations["embedding"].vectors(), vectors)


@pytest.mark.parametrize(
    ("name", "entities", "rows", "relations"),
    [
        ("blogcatalog", 10_312, {"bc_adjlist.txt.xz": 10_312}, {"links": 2 * 333_983}),
        ("cora", 2_277, {"links.csv": 5_214, "texts.csv.xz": 2_277}, {}),
        ("movielens", 9_125, {"tags.csv.xz": 1_296}, {"userId": 100_004}),
        ("wn18rr", 40_943, {"train.tsv.xz": 86_835}, {}),
    ],
)
def test_real_graphs_import_as_they_are(data, name, entities, rows, relations):
    corpus = cmf.import_corpus(data / "graphs" / name, name=name)
    assert corpus.size == entities
    assert rows.items() <= {record["file"]: record["rows"] for record in corpus.manifest["reading"]}.items()
    assert relations.items() <= {name: relation.cells for name, relation in corpus.relations.items()}.items()


def test_python_says_how_it_read_a_file_and_what_it_left_out(tmp_path, caplog):
    (tmp_path / "ties.csv").write_text("from;to;weight\na;b;1\nb;c;2\nc;a;-1\n")
    cmf.import_corpus(tmp_path / "ties.csv", name="ties")
    assert "separator: semicolon" in caplog.text
    assert re.search(r"Left out: .* \(1\)", caplog.text)
