"""Files that were once misread give what their formats define."""

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from support import cells, dump

import cmf


@pytest.fixture
def faults(data):
    return data.parent / "faults"


def both_ways(*pairs):
    return {pair for first, second in pairs for pair in ((first, second), (second, first))}


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def test_parquet_keeps_long_ids_and_binary_strings(tmp_path):
    first, second, third = (1234567890123456789 + step for step in range(3))
    pq.write_table(
        pa.table({"source": [first, second, third], "target": [second, third, None]}), tmp_path / "a.parquet"
    )
    links = {(str(first), str(second)), (str(second), str(third))}
    assert set(cells(cmf.import_corpus(tmp_path / "a.parquet", name="ids"))) == links
    lists = pa.table({"source": [first, second], "target": [[second, None], [third]]})
    pq.write_table(lists, tmp_path / "lists.parquet")
    assert set(cells(cmf.import_corpus(tmp_path / "lists.parquet", name="lists"))) == links
    pq.write_table(pa.table({"source": [b"a", "é".encode()], "target": [b"b", b"\xff\x00"]}), tmp_path / "b.parquet")
    assert set(cells(cmf.import_corpus(tmp_path / "b.parquet", name="bytes"))) == {("a", "b"), ("é", "ff00")}


def test_a_workbook_is_read_as_a_person_sees_it(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Friends"], [], ["source", "target", "text"], ["a", "b", "secret"], [None, "c"], ["b", "c"]]:
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A4:A5")
    book.active.column_dimensions["C"].hidden = True
    hidden = book.create_sheet("old")
    hidden.append(["source", "target"])
    hidden.append(["x", "y"])
    hidden.sheet_state = "hidden"
    book.save(tmp_path / "book.xlsx")
    corpus = cmf.import_corpus(tmp_path / "book.xlsx", name="c")
    assert (list(corpus.relations), set(cells(corpus))) == (["links"], {("a", "b"), ("a", "c"), ("b", "c")})
    assert corpus.manifest["left_out"]["hidden sheets in book.xlsx"] == 1
    assert cmf.import_corpus(tmp_path / "book.xlsx", name="asked", sheet="old").names == ["x", "y"]


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "net", "json", "cyjs", "adjacency.json", "memory"])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_graph_keeps_the_direction_that_it_declares(tmp_path, suffix, kind):
    graph = kind([("b", "a", {"weight": 2.0}), ("b", "c", {"weight": 3.0})])
    path = tmp_path / f"g.{suffix}"
    writers = {"graphml": nx.write_graphml, "gexf": nx.write_gexf, "gml": nx.write_gml, "net": nx.write_pajek}
    as_json = {"json": nx.node_link_data, "cyjs": nx.cytoscape_data, "adjacency.json": nx.adjacency_data}
    if suffix in writers:
        writers[suffix](graph, path)
    elif suffix in as_json:
        pd.Series(as_json[suffix](graph)).to_json(path)
    corpus = cmf.import_corpus(graph if suffix == "memory" else path, name="c")
    expected = {("b", "a"): 2, ("b", "c"): 3} | ({} if graph.is_directed() else {("a", "b"): 2, ("c", "b"): 3})
    assert cells(corpus) == expected


def test_a_plain_list_is_undirected_if_the_user_or_the_file_says_so(tmp_path, command):
    files = {
        "plain.csv": "source,target,weight\na,b,2\nb,c,3\nc,b,3\n",
        "gephi.csv": "Source,Target,Type,Weight\na,b,Undirected,2\nb,c,Directed,3\nc,b,Directed,3\n",
        "snap.txt": "# Undirected graph: g\na b 2\nb c 3\n",
    }
    for name in files:
        flags = ["--undirected"] * (name == "plain.csv")
        command("import", written(tmp_path, files) / name, "--name", name, *flags)
        assert cells(cmf.load_corpus(name)) == {("a", "b"): 2, ("b", "a"): 2, ("b", "c"): 3, ("c", "b"): 3}
        assert "stored both ways" in command.output.err
    more = written(tmp_path, {"more.csv": "source,target\nd,a\n"}) / "more.csv"
    assert ("a", "d") in cells(cmf.extend(cmf.train("plain.csv"), more, name="more").corpus)


@pytest.mark.parametrize(
    ("file", "links"),
    [
        ("cyto.json", {("a", "b"), ("b", "c")}),
        ("mixed.graphml", {("a", "b"), ("b", "a"), ("b", "c")}),
        ("mutual.gexf", both_ways("ab", "bc")),
        ("nested.graphml", {("a", "b"), ("b", "c"), ("c1", "c2"), ("c2", "c3")}),
        ("nodelink.json", both_ways("ab", "bc", "cd")),
        ("project.paj", both_ways("ab", "bc", "cd")),
        ("multirel.net", {("a", "b"), ("b", "c"), ("c", "d")}),
    ],
)
def test_graph_files(faults, file, links):
    corpus = cmf.import_corpus(faults / "graphs" / file, name="c")
    assert (set(cells(corpus)), set(corpus.names)) == (links, {end for link in links for end in link})


def test_relations_partitions_and_defaults_of_graph_files_are_kept(faults):
    relations, project, defaults = (
        cmf.import_corpus(faults / "graphs" / file, name=file)
        for file in ("multirel.net", "project.paj", "undirected.graphml")
    )
    assert (set(cells(relations, "likes")), set(cells(relations, "hates"))) == ({("a", "b"), ("b", "c")}, {("c", "d")})
    assert set(cells(project, "categories")) == {("a", "1"), ("b", "1"), ("c", "2"), ("d", "2")}
    assert (cells(defaults)["a", "b"], cells(defaults)["b", "c"]) == (5, 2)
    assert set(cells(defaults, "categories")) == {("a", "plain"), ("b", "plain"), ("c", "odd"), ("d", "odd")}


@pytest.mark.parametrize(
    ("files", "links"),
    [
        ("a.ttl b.ttl", {("Dune", "Frank Herbert"), ("Emma", "Jane Austen")}),
        ("facts.nt labels.nt", {("Vienna", "Austria"), ("Austria", "Europe")}),
        ("foaf.ttl", {("Ann", "Bob"), ("Bob", "Cy")}),
        ("skos.ttl", {("cat", "animal"), ("dog", "animal")}),
        ("langs.ttl", {("kissa", "eläin"), ("koira", "eläin"), ("hevonen", "eläin")}),
        ("quotes.rdf", {("a", "b")}),
    ],
)
def test_rdf_files(faults, files, links):
    corpus = cmf.import_corpus(*(faults / "rdf" / file for file in files.split()), name="c")
    assert (set(cells(corpus)), set(corpus.names)) == (links, {end for link in links for end in link})


def test_blank_nodes_without_names_are_looked_through(tmp_path):
    turtle = """@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
    :Margherita :is :Pizza, [ a owl:Restriction; owl:onProperty :topping;
        owl:allValuesFrom [ owl:unionOf (:Basil :Tomato) ] ] .
    :Pizza :from [ :city "Naples" ] . [ a owl:AllDisjointClasses; owl:members (:Basil :Tomato) ] ."""
    corpus = cmf.import_corpus(written(tmp_path, {"t.ttl": turtle}) / "t.ttl", name="c")
    assert corpus.names == ["Basil", "Margherita", "Pizza", "Tomato"]
    assert set(cells(corpus, "topping")) == {("Margherita", "Basil"), ("Margherita", "Tomato")}
    assert set(cells(corpus, "words")) == {("Pizza", "naples")}
    assert sum(corpus.manifest["left_out"].values()) == 3


def test_notes(faults):
    corpus = cmf.import_corpus(faults / "notes", name="c")
    ids = dict(zip(corpus.names, corpus.ids, strict=True))
    links = {("Archive/PathFromRoot", "Projects/Plan"), ("Dunder", "__init__")}
    links |= {(note, "Target") for note in ("Footnote", "Html", "MdEmbed")}
    assert {(ids[source], ids[target]) for source, target in cells(corpus)} == links
    tags = {"inbox/to-read", "inbox/processing", "2024-01", "2024/05", "3d", "🔥", "idea💡", "हिन्दी", "Tag"}
    assert set(cells(corpus, "categories")) == {("Tags", tag) for tag in tags} | {("Details", "hidden")}
    labels = corpus.relations["categories"]
    parents = {(labels.labels[i], labels.labels[j]) for i, j in np.transpose(labels.parents.whole().nonzero())}
    assert parents == {("inbox/to-read", "inbox"), ("inbox/processing", "inbox"), ("2024/05", "2024")}
    assert ("Details", "zebra") in cells(corpus, "words")


def test_one_new_note_or_article_links_to_old_ones(tmp_path):
    vault = {"Oak.md": "---\naliases: [Quercus]\n---\n[[Ash]]", "wood/Ash.md": "[[Elm]]", "Elm.md": "[[Oak]]"}
    run = cmf.train(cmf.import_corpus(written(tmp_path / "vault", vault), name="vault"))
    note = written(tmp_path, {"Yew.md": "[[Quercus]], [[ash]] and [[Gone]]"}) / "Yew.md"
    more = cmf.extend(run, note, name="more").corpus
    assert (more.size, cells(more).keys() - cells(run.corpus).keys()) == (4, {("Yew", "Oak"), ("Yew", "Ash")})

    pages = {"Oak": "[[Ash]]", "Ash": "[[Elm]]", "Elm": "[[Oak]]", "Quercus": "#REDIRECT [[Oak]]"}
    (tmp_path / "old.xml").write_bytes(dump(pages))
    (tmp_path / "new.xml").write_bytes(dump({"Yew": "[[Quercus]], [[ash]] and [[Gone]]"}))
    run = cmf.train(cmf.import_corpus(tmp_path / "old.xml", name="wiki"))
    more = cmf.extend(run, tmp_path / "new.xml", name="wider").corpus
    assert (more.size, cells(more).keys() - cells(run.corpus).keys()) == (4, {("Yew", "Oak"), ("Yew", "Ash")})


@pytest.mark.parametrize(
    "change",
    [
        lambda new: new,
        lambda new: new.rename(columns=str.upper).iloc[:, ::-1],
        lambda new: new.rename(columns={"internal": "internal notes"}),
    ],
)
def test_new_files_are_read_as_the_old_ones_were(faults, tmp_path, change):
    roles = {"internal": "ignore", "tags": "category(/)"}
    run = cmf.train(cmf.import_corpus(faults / "extend" / "old.csv", name="old", roles=roles))
    change(pd.read_csv(faults / "extend" / "new.csv")).to_csv(tmp_path / "new.csv", index=False)
    larger = cmf.extend(run, tmp_path / "new.csv", name="new").corpus
    assert {label for name, label in cells(larger, "categories") if name == "Grove Saga"} == {"sea", "modern"}
    assert "supplier" not in larger.relations["words"].labels
    assert not any("supplier" in summary for summary in larger.summaries)


def test_vectors_are_matched_by_one_kind_of_key_and_other_columns_are_no_dimensions(faults, tmp_path):
    films, books = (cmf.import_corpus(faults / "vectors" / f"{name}.csv", name=name) for name in ("films", "books"))
    run = cmf.runs(faults / "vectors" / "node2vec.txt", corpus=films, name="by id")
    lines = [line.split() for line in (faults / "vectors" / "node2vec.txt").read_text().splitlines()[1:]]
    assert all(run.vector(int(key)).tolist() == list(map(float, numbers)) for key, *numbers in lines)

    table = pd.read_csv(faults / "vectors" / "year.csv")
    expected = cmf.runs(faults / "vectors" / "pandas.csv", corpus=books, name="plain").vectors
    titles = [books.names[books.lookup.with_id(key)] for key in table.id]
    shapes = [table, table.assign(remark="so so"), table.set_axis(["key", "year", "x", "y", "z"], axis=1)]
    shapes += [table.drop(columns="id").assign(title=titles, price=9.99)]
    for number, shape in enumerate(shapes):
        shape.to_csv(tmp_path / "v.csv", index=False)
        shape.to_parquet(tmp_path / "v.parquet")
        for source in ("v.csv", "v.parquet"):
            added = cmf.runs(tmp_path / source, corpus=books, name=f"{source} {number}")
            np.testing.assert_allclose(added.vectors, expected, atol=1e-6)
            assert "'year'" in " ".join(added.manifest["notes"])


def test_what_is_printed_to_a_terminal_cannot_steer_it(faults, command, monkeypatch):
    cmf.train(cmf.import_corpus(faults / "tables" / "escape-codes.csv", name="c"), name="r")
    asked = [("regions", "r"), ("neighbors", "r", "--all"), ("table", "c", "words"), ("table", "c")]
    assert "\x1b" in command(*asked[0], "--format", "csv")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for arguments in asked:
        assert not {"\x1b", "\x07"} & set(command(*arguments, "--format", "csv"))


@pytest.mark.parametrize("name", ["old.xls", "misnamed.xlsx"])
def test_a_workbook_of_the_old_format_is_read(tmp_path, name):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Friends")
    for place, cell in {(0, 0): "source", (0, 1): "target", (1, 1): "b", (2, 1): "c"}.items():
        sheet.write(*place, cell)
    sheet.write_merge(1, 2, 0, 0, "a")
    book.save(tmp_path / name)
    assert set(cells(cmf.import_corpus(tmp_path / name, name="c"))) == {("a", "b"), ("a", "c")}


def test_a_workbook_with_a_cell_in_its_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "a"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(cmf.CmfError, match="limit"):
        cmf.import_corpus(tmp_path / "far.xlsx", name="c")


def test_stray_bytes_among_utf_8_spoil_no_name(tmp_path):
    names = ["Amélie", "Concentrée", "Français", "Matières", "Noël", "São Tomé"]
    stray = ["Greta’s", "Wait…", "Déjà vu"]
    lines = [f"{name},x".encode() for name in names] + [f"{name},x".encode("cp1252") for name in stray]
    (tmp_path / "mixed.csv").write_bytes(b"\n".join([b"source,target", *lines]))
    corpus = cmf.import_corpus(tmp_path / "mixed.csv", name="c")
    assert set(corpus.names) == {*names, *stray, "x"}
    assert "some bytes in windows-1252" in corpus.manifest["reading"][0]["how"]["encoding"]


def test_dates_before_1900_keep_their_day(tmp_path):
    born = pd.to_datetime(["1885-01-05", "1756-01-27", "1947-03-25"])
    people = pd.DataFrame({"name": ["Ann Oak", "Ben Elm", "Cy Fir"], "born": born, "debt": [-3, -40, 5]})
    people.to_excel(tmp_path / "people.xlsx", index=False)
    rows = cmf.rows(cmf.import_corpus(tmp_path / "people.xlsx", name="c"))
    assert (pd.to_datetime(rows.born).tolist(), rows.debt.tolist()) == (born.tolist(), [-3, -40, 5])
