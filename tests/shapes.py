"""Invented tables in shapes that people publish, each with the roles that its columns should get."""

import json
import random

_random = random.Random(1)
TREES = "Alder Birch Cedar Damson Elder Fig Gorse Hazel Ivy Juniper Larch Maple".split()  # noqa: SIM905
GENRES = ["Drama", "Comedy", "Mystery", "Horror"]
NUMBERED = [(i % 12 + 1, (i * 5 + 1 + i // 12) % 12 + 1) for i in range(30)]
NAMED = [(TREES[a - 1], TREES[b - 1]) for a, b in NUMBERED]
ITEMS = [(tree, None) for tree in TREES]
FEW_CHOICES = sorted({(_random.randint(1, 5), _random.randint(1, 12)) for _ in range(30)})
CHOICES = sorted({(_random.randint(1, 30), _random.randint(1, 60)) for _ in range(500)})
_WORDS = "the quick brown fox jumps over a lazy dog near river bank with green leaves".split()  # noqa: SIM905


def table(header, row, pairs=NAMED):
    """`row` writes a line from its number and a pair."""
    rows = [row(i, a, b) for i, (a, b) in enumerate(pairs)]
    return "\n".join([header, *rows] if header else rows) + "\n"


def prose():
    return " ".join(_random.choices(_WORDS, k=12))


def tags(separator):
    return separator.join(_random.sample(GENRES, _random.randint(1, 3)))


def quoted(cell):
    return f'"{cell}"'


def _node_link(nodes, links):
    return json.dumps({"nodes": nodes, "links": [{"source": a, "target": b, "value": 2} for a, b in links]})


_EDGES = table("from,to", lambda i, a, b: f"{a},{b}", NUMBERED)
_RATINGS = table("", lambda i, a, b: f"{a}::{b}::{i % 5 + 1}::{981250949 + i * 977}", CHOICES)
_PAPERS = table("id,title,abstract", lambda i, a, b: f"{i + 1},On {a},{prose()}", ITEMS)
_AUTHORS = table("id,name", lambda i, a, b: f"{i + 1},{a}", ITEMS[:5])
_WROTE = table("author_id,paper_id", lambda i, a, b: f"{a},{b}", FEW_CHOICES)

# One file: its text, and the roles of its columns.
FILES = {
    "catalogue": (
        table("id,title,description,tags", lambda i, a, b: f"{i + 1},{a} chair,{prose()},{quoted(tags(', '))}", ITEMS),
        "entity name text category(,)",
    ),
    "terse catalogue": (
        "id,title,description,tags\n1,Red chair,A red chair,wood;red\n2,Sofa,A soft sofa,soft\n3,Desk,Of oak,wood\n",
        "entity name text category(;)",
    ),
    "catalogue without ids": (
        table(
            "Title,Author,Year,Genre,Price",
            lambda i, a, b: f"{a},{TREES[i % 3]}son,{1990 + i},{GENRES[i % 4]},{i}.5",
            ITEMS,
        ),
        "entity feature attribute category attribute",
    ),
    "catalogue in another language": (
        table("kod;nazwa;opis;tagi;cena", lambda i, a, b: f"{i + 100};{a} stół;{prose()};{tags(',')};{i},50", ITEMS),
        "entity name text feature(,) attribute",
    ),
    "lists as Python writes them": (
        table(",name,parts,url", lambda i, a, b: f'{i},{a} pie,"{GENRES[: i % 3 + 1]}",http://x.example/{i}', ITEMS),
        "ignore entity feature([]) attribute",
    ),
    "a tree with names": (
        table("id,name,parent_id", lambda i, a, b: f"{i + 1},{a},{i // 2 or ''}", ITEMS),
        "entity name link",
    ),
    "staff": (
        table("employee,manager,department", lambda i, a, b: f"{a},{TREES[i // 3 - 1]},{GENRES[i % 3]}", ITEMS),
        "entity link feature",
    ),
    "texts without ids": (
        table("text,label", lambda i, a, b: f"{prose()},{GENRES[i % 2]}", ITEMS),
        "entity text category",
    ),
    "texts without a header": (table("", lambda i, a, b: f"d{i}\t{prose()}", ITEMS), "entity text"),
    "row numbers": (
        table("ID;Person A;Person B;Weight", lambda i, a, b: f"{i + 1};{a};{b};{i % 4 + 1}"),
        "ignore entity link weight",
    ),
    "row numbers before ids": (table("id,a,b", lambda i, a, b: f"{i + 1},{a},{b}", NUMBERED), "ignore entity link"),
    "row numbers, unknown words": (
        table("Lp;Kto;Komu;Ile", lambda i, a, b: f"{i + 1};{a};{b};{i % 4 + 1}"),
        "ignore entity link ignore",
    ),
    "row numbers, no header": (table("", lambda i, a, b: f"{i + 1},{a},{b}"), "ignore entity link"),
    "R's row names": (table('"from"\t"to"', lambda i, a, b: f'"{i + 1}"\t"{a}"\t"{b}"'), "ignore entity link"),
    "trust with times": (
        table("", lambda i, a, b: f"{a},{b},{i % 7 - 2},{1289241911 + i * 99}.72836", NUMBERED),
        "entity link weight ignore",
    ),
    "times first": (table("", lambda i, a, b: f"{1353303380 + 20 * i} {a} {b}", NUMBERED), "ignore entity link"),
    "users and items by name": (
        table("user,item,rating", lambda i, a, b: f"u{a},i{b},{i % 5 + 1}", FEW_CHOICES),
        "feature entity weight",
    ),
    "users and items by number": (table("user,item", lambda i, a, b: f"{a},{b}", FEW_CHOICES), "feature entity"),
    "users and friends": (table("userID\tfriendID", lambda i, a, b: f"{a}\t{b}", NUMBERED), "entity link"),
    "ratings joined to films": (
        table(
            "user_id,movie_id,title,genres,rating",
            lambda i, a, b: f"{a},{b},{TREES[b - 1]},{GENRES[b % 4]}|{GENRES[b % 3 - 1]},{i % 5 + 1}",
            FEW_CHOICES,
        ),
        "feature entity name category(|) weight",
    ),
    "reviews": (
        table(
            "Id,ProductId,UserId,Score,Text", lambda i, a, b: f"{i + 1},B00{b},A1{a},{i % 5 + 1},{prose()}", FEW_CHOICES
        ),
        "ignore entity feature weight text",
    ),
    "both ends named": (
        table(
            "relation,x_id,x_type,x_name,y_id,y_type,y_name",
            lambda i, a, b: f"r{i % 2},{a},gene,{TREES[a - 1]},{b},gene,{TREES[b - 1]}",
            NUMBERED,
        ),
        "type entity ignore name link ignore name",
    ),
    "a header in a comment": (
        "# A graph\n" + table("# ToNodeId\tFromNodeId", lambda i, a, b: f"{a}\t{b}", NUMBERED),
        "link entity",
    ),
    "type last": (table("", lambda i, a, b: f"{a}\t{b}\t{['pp', 'pd'][i % 2]}"), "entity link type"),
    "type first": (table("", lambda i, a, b: f"{['pp', 'pd'][i % 2]}\t{a}\t{b}"), "type entity link"),
    "triples with no name in common": (
        "Paris\tcapital_of\tFrance\nRome\tcapital_of\tItaly\nLyon\tcity_in\tFrance\nPisa\tcity_in\tItaly\n",
        "entity type link",
    ),
    "triples with a confidence": (
        table("", lambda i, a, b: f"{a}\tr{i % 3}\t{b}\t0.{i + 1}"),
        "entity type link weight",
    ),
    "flights": (
        table("year,carrier,flight,origin,dest,distance", lambda i, a, b: f"2013,UA,{100 + i},{a},{b},{i * 50 + 3}"),
        "ignore ignore ignore entity link ignore",
    ),
    "matches": (
        table("date,home_team,away_team,home_score,away_score", lambda i, a, b: f"2020-01-02,{a},{b},{i % 3},{i % 2}"),
        "ignore entity link ignore ignore",
    ),
    "mail": (
        table("from,to,subject", lambda i, a, b: f"{a}@x.example,{b}@x.example;{TREES[i % 5]}@x.example,Hello {i}"),
        "entity link(;) ignore",
    ),
    "word2vec's text": (
        "12 4\n" + table("", lambda i, a, b: f"{a} 0.{i}1 -0.{i}2 1.{i}3 -2.{i}", ITEMS),
        "entity vector",
    ),
    "a list of links in a cell": (
        table("page,links", lambda i, a, b: f'{a},"{TREES[i - 1]}, {TREES[i - 3]}"', ITEMS),
        "entity link(,)",
    ),
    "flags": (
        table("title,Action,Comedy,War", lambda i, a, b: f"{a},{i % 2},{i % 3 // 2},{i % 4 // 3}", ITEMS),
        "entity vector",
    ),
    "ids with a point": (table("", lambda i, a, b: f"0704.{a:04}\t0704.{b:04}", NUMBERED), "entity link"),
    "ids that look like times": (
        table("", lambda i, a, b: f"{1214328887 + a} {1214328887 + b}", NUMBERED),
        "entity link",
    ),
    "ids that pandas wrote as floats": (table("id,parent_id", lambda i, a, b: f"{a},{b}.0", NUMBERED), "entity link"),
    "an id for each triple": (table("", lambda i, a, b: f"t{i}\t{a}\tr{i % 2}\t{b}"), "ignore entity type link"),
    "pairs as Python prints them": (table("", lambda i, a, b: f"{(a, b)}"), "entity link"),
    "labels of two words": (
        "title,genres\nDune,science fiction\nEmma,fiction\nIvanhoe,historical fiction\nCosmos,science\n",
        "entity category",
    ),
    "titles alone": (table("id,title", lambda i, a, b: f"{i + 1},{a}", ITEMS), "entity name"),
    "lists in Chinese": (
        "编号,名称,标签\n1,老虎,动物、猫科\n2,狮子,动物、非洲\n3,橡树,植物\n",
        "entity name category(、)",
    ),
    "a layer before the ids": (table("", lambda i, a, b: f"{i % 2} {a + 9} {b + 9}", NUMBERED), "ignore entity link"),
    "a cast list": (
        table("id,actor,movie", lambda i, a, b: f"{i + 1},{TREES[a]} Lee,The {TREES[b - 1]}", FEW_CHOICES),
        "ignore entity link",
    ),
    "a year": (table("source,target,year", lambda i, a, b: f"{a},{b},{2000 + i}"), "entity link ignore"),
    "items and tags": (
        table("item,tag", lambda i, a, b: f"{TREES[b - 1]},{GENRES[a % 4]}", FEW_CHOICES),
        "entity category",
    ),
}

# Several files: for each, its text and its roles.
FOLDERS = {
    "ratings with no headers": {
        "ratings.dat": (_RATINGS, "feature entity weight ignore"),
        "movies.dat": (
            table("", lambda i, a, b: f"{i + 1}::Film {a} {i} (2000)::{tags('|')}", ITEMS * 5),
            "entity name category(|)",
        ),
        "users.dat": (
            table("", lambda i, a, b: f"{i + 1}::{'FM'[i % 2]}::{i % 7}::{i % 9}", NAMED),
            "ignore ignore ignore ignore",
        ),
    },
    "a shop": {
        "orders.csv": (
            table(
                "order_id,customer_id,product_id,quantity", lambda i, a, b: f"{i + 1},{a},{b},{i % 3 + 1}", FEW_CHOICES
            ),
            "ignore feature entity weight",
        ),
        "products.csv": (
            table("id,name,category", lambda i, a, b: f"{i + 1},{a},{GENRES[i % 4]}", ITEMS),
            "entity name category",
        ),
        "customers.csv": (_AUTHORS, "feature name"),
    },
    "authors and papers": {
        "authors.csv": (_AUTHORS, "feature name"),
        "papers.csv": (_PAPERS, "entity name text"),
        "wrote.csv": (_WROTE, "feature entity"),
        "cites.csv": (table("citing,cited", lambda i, a, b: f"{a},{b}", NUMBERED), "entity link"),
    },
    "people and films": {
        "people.csv": (table("id,name", lambda i, a, b: f"p{i + 1},{a}", ITEMS[:5]), "entity name"),
        "films.csv": (table("id,title,plot", lambda i, a, b: f"f{i + 1},The {a},{prose()}", ITEMS), "entity name text"),
        "acted_in.csv": (table("person,film", lambda i, a, b: f"p{a},f{b}", FEW_CHOICES), "entity link"),
    },
    "departments": {
        "mail.txt": (table("", lambda i, a, b: f"{a} {b}", NUMBERED), "entity link"),
        "departments.txt": (table("", lambda i, a, b: f"{i + 1} {i % 3}", ITEMS), "entity feature"),
    },
    "names by line": {
        "out.grove": (
            "% sym\n% 30 12 12\n" + table("", lambda i, a, b: f"{a} {b} {i % 3 + 1} ", NUMBERED),
            "entity link weight",
        ),
        "ent.grove.name": ("\n".join(TREES), "entity name"),
    },
    "places": {
        "edges.csv": (_EDGES, "entity link"),
        "stations.csv": (
            table("id,x,y,name", lambda i, a, b: f"{i + 1},{i % 4},{i % 5},{a}", ITEMS),
            "entity attribute attribute name",
        ),
    },
    "links by name": {
        "edges.csv": (table("Source,Target", lambda i, a, b: f"{a},{b}"), "entity link"),
        "nodes.csv": (table("id,name,group", lambda i, a, b: f"{i},{a},{i % 3}", ITEMS), "attribute entity category"),
    },
    "a graph database's import": {
        "nodes.csv": (
            table("personId:ID,name,:LABEL", lambda i, a, b: f"{i + 1},{a},Person", ITEMS),
            "entity name category",
        ),
        "rels.csv": (
            table(":START_ID,role,:END_ID,:TYPE", lambda i, a, b: f"{a},x{i},{b},T{i % 2}", NUMBERED),
            "entity ignore link type",
        ),
    },
    "nodes and links in JSON": {
        "g.json": (
            _node_link([{"name": tree, "group": 1} for tree in TREES], [(a - 1, b - 1) for a, b in NUMBERED]),
            "entity name category entity link weight",
        )
    },
    "papers in JSON Lines": {
        "papers.jsonl": (
            table(
                "",
                lambda i, a, b: f'{{"id": {i}, "title": "On {a}", "references": [{(i + 1) % 12}, {(i + 5) % 12}]}}',
                ITEMS,
            ),
            "entity name link([])",
        )
    },
}

# Two readings fit: the files, and words of the cause.
IN_DOUBT = {
    "ratings with no header": ({"u.data": _RATINGS}, "two kinds of thing"),
    "ratings under letters": ({"r.csv": table("u,i", lambda i, a, b: f"{a},{b}", CHOICES)}, "two kinds of thing"),
    "walks": (
        {"w.txt": table("", lambda i, a, b: f"{a} {b} {b % 12 + 1} {(b + 4) % 12 + 1}", NUMBERED)},
        "same numbers as the ids",
    ),
    "two numberings": ({"wrote.csv": _WROTE}, "two kinds of thing"),
    "types or weights": ({"train.txt": table("", lambda i, a, b: f"{a}\t{b}\t{i % 3}", NUMBERED)}, "weight or a code"),
    "two tables that count from 1": ({"people.csv": _AUTHORS, "papers.csv": _PAPERS, "e.csv": _EDGES}, "two kinds"),
    "a header or data": ({"e.csv": "ant,bee\ncat,dog\n"}, "header or data"),
    "thousands or decimals": ({"e.csv": "a;b;1.234\nb;c;2\n"}, "thousands or decimals"),
}
