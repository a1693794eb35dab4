import gzip
import io
import tarfile
import zipfile
from itertools import pairwise

import pandas as pd
import pytest
from support import AWKWARD, ROOT, cells, edges, planted_frames, write_tables

import cmf

CLEAN = {("Zürich", "Bern"): 1.5, ("Bern", "Paris, TX"): 2000.25, ("New York", "Bern"): 3}
BODY = 'Zürich,Bern,1.5\nBern,"Paris, TX",2000.25\nNew York,Bern,3\n'


def imported(tmp_path, content, name="edges.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return cmf.import_corpus(tmp_path / name, name="made", **options)


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "source,target,weight\n" + BODY,
        "Stadt,Ziel,Menge\n" + BODY,
        "\ufeffFROM , TO , Weight\r\n" + BODY.replace("\n", "\r\n"),
        "Flights in May\n\nsource,target,weight\n" + BODY + ",,\nTotal,,2004.75\n",
        "Exported by,Ann\nDate,May\n\nsource,target,weight\n" + BODY,
        "# Directed graph\n# From\tTo\nZürich\tBern\t1.5\nBern\tParis, TX\t2000.25\nNew York\tBern\t3",
        "sep=;\nZürich;Bern;1,5\nBern;Paris, TX;2.000,25\n\nNew York;Bern;3\n",
        'Zürich  Bern 1.5\nBern "Paris, TX" 2000.25\n"New York" Bern 3\n',
        'weight,target,source,note\n1.5,Bern,Zu\u0308rich,a\n"2,000.25","Paris, TX",Bern,b\n3,Bern,New York,c\n',
        ',source,target,weight\n0,Zürich,Bern,1.5\n1,Bern,"Paris, TX",2000.25\n2,New York,Bern,3\n',
        BODY.encode("utf-16"),
        BODY.encode("cp1252"),
    ],
)
def test_an_edge_list_as_people_save_it(tmp_path, content):
    corpus = imported(tmp_path, content)
    assert (cells(corpus), corpus.size) == (CLEAN, 4)


@pytest.mark.parametrize("name", ["e.XLSX", "e.parquet", "e.csv.gz"])
def test_other_formats(tmp_path, name):
    frame, buffer = (
        pd.DataFrame([(*pair, weight) for pair, weight in CLEAN.items()], columns=["a", "b", "w"]),
        io.BytesIO(),
    )
    {"e.XLSX": frame.to_excel, "e.parquet": frame.to_parquet, "e.csv.gz": frame.to_csv}[name](buffer, index=False)
    assert (
        cells(imported(tmp_path, gzip.compress(buffer.getvalue()) if name.endswith("gz") else buffer.getvalue(), name))
        == CLEAN
    )


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("node1,node2\nnode3,node4\n", ["node1", "node2", "node3", "node4"]),
        ("node1,node2\n7,8\n8,9\n", ["7", "8", "9"]),
        ("citing_paper,cited_paper\nx,y\n", ["x", "y"]),
        ("wd:Q1 wd:Q2\nwd:Q2 wd:Q3\n", ["wd:Q1", "wd:Q2", "wd:Q3"]),
        ("a b {'weight': 3}\nb c {'weight': 1}\n", ["a", "b", "c"]),
        ("a b 0,5\nb c 1\nc a 2,5\n", ["a", "b", "c"]),
        ("user,item,date\na,b,May 1\nb,c,May 2\n", ["a", "b", "c"]),
        ("Column1,Column2,Column3\na,b,0.5\nb,c,0.7\n", ["a", "b", "c"]),
        ("source,target\na,b\nsource,target\nb,c\n", ["a", "b", "c"]),
        ("Source code,Text editor\nText editor,Vim\n", ["Source code", "Text editor", "Vim"]),
        ("% of GDP,Economy\nEconomy,Tax\n", ["% of GDP", "Economy", "Tax"]),
        ("0 1\n2 3\n", ["0", "1", "2", "3"]),
        ("#python,#java\n#java,#go\n", ["#go", "#java", "#python"]),
        (
            '"Weird Al" Yankovic\tAlien: Resurrection\nAlien: Resurrection\ta_b\n',
            ['"Weird Al" Yankovic', "Alien: Resurrection", "a_b"],
        ),
    ],
)
def test_a_header_is_no_entity_and_a_first_row_is_not_lost(tmp_path, content, names):
    assert imported(tmp_path, content).names == names


def test_the_user_has_the_last_word_on_a_header(tmp_path):
    assert imported(tmp_path, "P1,P2\nP53,MDM2\n", header=True).names == ["MDM2", "P53"]


def test_the_entity_stays_first_whatever_the_other_headings():
    categories = pd.DataFrame({"title": ["a", "b"], "subject": ["Art", "Art"]}).set_index("title")
    entities = pd.DataFrame({"id": ["a", "b"], "name": ["Ann", "Ben"], "parent_id": ["b", "a"]})
    assert set(cells(cmf.Corpus.from_frames(categories=categories, entities=entities), "categories")) == {
        ("Ann", "Art"),
        ("Ben", "Art"),
    }


def test_a_first_row_in_doubt_is_asked_about(tmp_path):
    with pytest.raises(cmf.CmfError, match=r"(?s)line 1.*'ant, bee'.*--header"):
        imported(tmp_path, "ant,bee\ncat,dog\n")
    assert imported(tmp_path, "ant,bee\ncat,dog\n", header=False).size == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("source,target\n", "no rows"),
        ("id,title,description,tags,price\n", "no rows"),
        ("one\ntwo\n", "one column"),
        ("a,b\nb,c\nc,Paris, TX\nc,a\n", "line 3 has more columns"),
        ('a,b\n"b,c\nc,a\n', "quotation mark"),
        ("a,b,1\nb,c,2\nc,a,lots\nc,b,2\n", "line 3: the weight 'lots'"),
        ("a;b;1,234\nb;c;2\n", "thousands or decimals"),
        ("a," * 20_000 + "\n", "limit of 10,000 columns"),
    ],
)
def test_bad_tables_are_refused_by_cause(tmp_path, workspace, content, message):
    with pytest.raises(cmf.CmfError, match=message):
        imported(tmp_path, content)
    assert workspace.names("corpus") == []


def test_names_that_nearly_match_are_kept_apart_and_pointed_out(tmp_path, command):
    (tmp_path / "e.csv").write_text("Bern,Paris\nParis,BERN\n")
    command("import", tmp_path / "e.csv", "--name", "c")
    assert "'BERN' and 'Bern' are two things" in command.output.err


def test_awkward_names_stay_text(tmp_path):
    content = "".join(f"{a},{b}\n" for a, b in pairwise(AWKWARD))
    assert imported(tmp_path, content).names == sorted(AWKWARD)


def test_a_further_table_becomes_a_further_matrix():
    run = cmf.train(corpus := cmf.import_corpus(ROOT / "data" / "example", name="books"))
    assert run.settings.relations == ("links", "categories", "words", "authors", "name")
    assert cells(corpus)["Dune", "Foundation"] == 3
    assert run.neighbors("LOTR", kind="authors").name[0] == "J. R. R. Tolkien"
    assert ["shared authors", "Jane Austen"] in run.explain("Emma", "Persuasion")[["what", "name"]].to_numpy().tolist()


def test_ids_get_display_names_and_a_table_of_entities_joins_them():
    names = pd.DataFrame({"id": [1, 2, 3], "name": ["Springfield", "Springfield", "Boston"]})
    corpus = cmf.Corpus.from_frames(links=edges((1, 2), (2, 3)), entities=names, twinned=edges((1.0, 3.0)))
    assert cells(corpus, "twinned") == {("Springfield (1)", "Boston"): 1}
    assert cmf.train(corpus, "sp").neighbors("3").name[0] == "Springfield (2)"


@pytest.mark.parametrize("header", ["", "head\trelation\ttail\n"])
def test_triples_give_a_relation_for_each_type_and_pool_the_rare(tmp_path, header):
    rows = [f"p{i}\t{'knows' if i % 2 else 'works_with'}\tp{(i * 7 + 1) % 200}\n" for i in range(200)]
    corpus = imported(tmp_path, header + "".join(rows) + "p1\tmarried\tp2\n", "kg.tsv")
    assert list(corpus.relations) == ["links", "knows", "works_with", "other"]
    assert cells(corpus, "other") == {("p1", "p2"): 1}
    assert cmf.train(corpus, dimensions=8).vectors.shape == (200, 8)


def test_a_folder_its_zip_and_frames_agree(tmp_path, planted):
    folder = write_tables(tmp_path / "tables", planted_frames())
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"My tables/{path.name.upper()}")
        archive.writestr("__MACOSX/._links.csv", b"\0\5")
    hashes = {cmf.import_corpus(source, name=source.name).hash for source in (folder, tmp_path / "t.zip")}
    assert hashes == {planted.hash}


def test_an_archive_never_writes_outside_its_folder(tmp_path):
    with tarfile.open(tmp_path / "evil.tar", "w") as archive:
        member = tarfile.TarInfo("../" * 20 + str(tmp_path / "links.csv").lstrip("/"))
        member.size = 8
        archive.addfile(member, io.BytesIO(b"a,b\nb,c\n"))
    assert cmf.import_corpus(tmp_path / "evil.tar", name="safe").size == 3
    assert not (tmp_path / "links.csv").exists()


def test_max_entities_keeps_the_most_linked_and_says_why_one_is_absent(tmp_path):
    corpus = imported(tmp_path, "a,b\nc,b\nd,b\nb,c\na,c\n", max_entities=2)
    assert corpus.names == ["b", "c"]
    with pytest.raises(cmf.CmfError, match=r"'D' was left out.*not among the 2 most linked"):
        cmf.train(corpus).neighbors("D")
