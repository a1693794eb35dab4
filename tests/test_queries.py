"""Everyday questions: names as typed, free text, neighbours in bulk, reasons and regions."""

from contextlib import suppress

import networkx as nx
import numpy as np
import pandas as pd
import plain
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import GROUPS, ROOT, edges, planted_frames, read_csv

import cmf
from cmf.corpus.name_index import NameIndex
from cmf.corpus.spelling import fold
from cmf.corpus.text_column import SCANS, TextColumn
from cmf.models.baselines.routes import shortest_path
from cmf.query import closest, reasons
from cmf.query.names import names_of


@pytest.fixture
def run(planted):
    return cmf.train(planted, dimensions=8, name="r")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("einstien", "Albert Einstein"),
        ("beethovan", "Ludwig van Beethoven"),
        ("darwn", "Charles Darwin"),
        ("Beethoven", "Ludwig van Beethoven"),
        ("dogs", "Dog"),
        ("isac newton", "Isaac Newton"),
        ("Bank", "bank"),
    ],
)
def test_names_as_people_type_them(real_runs, typed, meant):
    assert real_runs["wikispeedia"].index.search(typed)[0].name == meant


def test_a_clear_name_is_taken_a_typo_is_offered_and_nonsense_is_not(real_runs):
    run = real_runs["wikispeedia"]
    found = run.neighbors("Beethoven", "word:beethoven", "Bank", count=1)
    assert found[["query", "query_kind"]].to_numpy().tolist() == [
        ["Ludwig van Beethoven", "entity"],
        ["beethoven", "word"],
        ["bank", "word"],
    ]
    with pytest.raises(cmf.CmfError, match=r"Did you mean 'Charles Darwin'"):
        run.neighbors("darwn")
    for nonsense in ("qxvbn", "asdfg", "qqq zzz"):
        assert run.index.search(nonsense) == []


def test_an_id_a_list_and_a_vector_are_queries():
    names = pd.DataFrame({"id": [1, 2, 3], "name": ["2", "Tiger", "Cat"]})
    run = cmf.train(cmf.Corpus.from_frames(links=edges((1, 2), (2, 3), (3, 4)), entities=names))
    assert run.neighbors(2)["query"][0] == run.neighbors(np.int64(2))["query"][0] == "Tiger"
    assert run.neighbors([2, "Cat"], count=1)["query"].tolist() == ["Tiger", "Cat"]
    for vector in (run.vector(2), run.vector(2).tolist(), run.vector([2, 3])):
        assert run.neighbors(vector).iloc[0][["name", "score"]].tolist() == ["Tiger", pytest.approx(1)]
    assert run.relatedness(2, 3) == run.explain(2, 3).value[0] == run.relatedness("Tiger", "Cat")
    for bad in (99, 1.5, None, [], [0.5] * 9, b"x"):
        with pytest.raises(cmf.CmfError):
            run.neighbors(bad)


@pytest.mark.parametrize(
    ("corpus", "text", "fitting"),
    [
        ("wordnet", "birds of prey", "bird of prey"),
        ("wordnet", "dogs", "dog"),
        ("wordnet", "kinds of nuts", "nut"),
        ("wikispeedia", "capital city of France", "Paris"),
    ],
)
def test_free_text(real_runs, corpus, text, fitting):
    assert fitting in real_runs[corpus].search(text, 5).name.tolist()


@pytest.mark.parametrize("corpus", ["wordnet", "wikispeedia"])
def test_free_text_answers_two_thirds_of_the_labelled_queries(real_runs, corpus):
    """BM25 alone answers 64% of those of wordnet."""
    queries = pd.read_csv(ROOT / "perf" / "queries" / "tuning.tsv", sep="\t", keep_default_na=False)
    run, asked = real_runs[corpus], queries[queries.corpus == corpus].sample(200, random_state=0)

    def is_answered(text, fitting):
        senses = {run.ids[sense] for term in fitting.split("|") for sense in run.corpus.lookup.senses(term)}
        with suppress(cmf.CmfError):
            return not senses.isdisjoint(run.search(text, 5).id)
        return False

    assert np.mean(list(map(is_answered, asked["query"], asked["fitting entities"]))) > 2 / 3


def test_free_text_reads_labels_numbers_and_symbols():
    books = pd.DataFrame(
        {
            "title": ["Windows 95 secrets", "Windows 98 secrets", "Effective C++", "Effective C#", "Dune", "Emma"],
            "genre": ["manual", "manual", "manual", "manual", "sci-fi", "romance"],
        }
    )
    run = cmf.train(cmf.Corpus.from_frames(books=books))
    for text, fitting in {"95 windows": 0, "98 windows": 1, "c++ manual": 2, "c# manual": 3, "sci-fi": 4}.items():
        assert run.search(text).name[0] == books.title[fitting]


def test_free_text_prefers_the_plain_namesake_unless_the_qualifier_is_asked_for():
    texts = planted_frames()["texts"].iloc[:, 1].tolist()
    titles = [f"Film {number}" for number in range(len(texts))] + ["Dune", "Dune (2021)"]
    films = pd.DataFrame({"title": titles, "description": [*texts, "Worms in the sand.", "Worms in the sand."]})
    run = cmf.train(cmf.Corpus.from_frames(films=films))
    assert [run.search(query).name.iloc[0] for query in ("sand worms", "2021 dune")] == ["Dune", "Dune (2021)"]


def test_free_text_reads_inflections_and_accents_and_says_what_it_used(command):
    texts = edges(("a", "a café for swimming mice"), ("b", "the geese of a city"), ("c", "the city of Zürich"))
    run = cmf.train(cmf.Corpus.from_frames(texts=texts), name="r")
    for text, fitting in {"CAFES": "a", "swims": "a", "zurich cities": "c", "zurcih": "c"}.items():
        assert run.search(text).name[0] == fitting
    assert list(read_csv(command("search", "r", "the cafe of Xanadu", "--format", "csv")))[:4] == [
        "rank",
        "id",
        "name",
        "score",
    ]
    assert command.output.err.splitlines() == ["Words used: cafe", "Words ignored: the, of", "Words unknown: xanadu"]
    assert "Too common" in command("search", "r", "the of and", fails=True)


@given(st.lists(st.tuples(st.text("ab \n", max_size=4), st.integers(0, 40)), max_size=20), st.text("ab", max_size=2))
def test_a_column_and_its_index_agree_with_plain_lists(rows, wanted):
    texts, prominence = [text for text, _ in rows], np.array([eighths / 8 for _, eighths in rows])
    column = TextColumn(pa.chunked_array([texts], pa.string()))
    first = texts.index(wanted) if wanted in texts else None
    assert {column.row_of(wanted) for _ in range(SCANS + 1)} == {first}
    index = NameIndex(column.array, prominence, "en")
    assert index.rows.tolist() == np.argsort(-prominence, kind="stable").tolist()
    assert [index._words(line) for line in range(len(rows))] == [texts[row].split() for row in index.rows]


def _run_of(**columns):
    return cmf.train(cmf.Corpus.from_frames(things=pd.DataFrame(columns)), dimensions=2)


def test_stop_words_tell_names_apart():
    names = ["Black Hawk", "Black Hawk Down", "Black Panther", "He Is Out There"]
    run = _run_of(name=names, text=["A bird of prey.", "A film of war.", "A film of a king.", "A film of fear."])
    assert run.search("black down").name[0] == "Black Hawk Down"
    found = run.search("out there")
    assert (found.name[0], found.attrs["used"]) == ("He Is Out There", ["out", "there"])


def test_a_search_says_which_words_it_corrected():
    run = _run_of(name=["Abel", "Baker", "Cole"], text=["A zombie film.", "A film of war.", "A king at war."])
    found = run.search("zombei films")
    assert (found.name[0], found.attrs["corrected"]) == ("Abel", ["zombei to zombie"])


def test_a_reason_gives_the_word_that_was_found_where_a_stem_joins_two():
    run = _run_of(name=["Abel", "Baker", "Cole"], text=["A policy of peace.", "A film of war.", "A king at war."])
    assert run.search("policier").reason[0] == "words: policy"


def test_of_two_entities_that_a_query_fits_alike_the_better_described_is_first():
    texts = ["Short.", "It has a long and careful account of many different matters.", "Other."]
    run = _run_of(name=["Abel", "Baker", "Cole"], category=["drama", "drama", "farce"], text=texts)
    assert run.search("drama").name[:2].tolist() == ["Baker", "Abel"]


def test_every_one_of_many_columns_is_searched():
    columns = {f"column {first}{second}": ["plain", "usual", "common"] for first in "abcdefgh" for second in "abcdefgh"}
    table = pd.DataFrame({"name": ["Abel", "Baker", "Cole"], "text": ["One man.", "One cook.", "One king."], **columns})
    table.iloc[1, -1] = "zebra"
    corpus = cmf.Corpus.from_frames(things=table, roles={"name": "entity", "text": "text", "*": "attribute"})
    found = cmf.train(corpus, dimensions=2).search("zebra")
    assert (found.name[0], found.reason[0]) == ("Baker", "other fields: zebra")


def test_stop_words_are_ignored_unless_they_are_part_of_a_name():
    texts = edges(("rye", "a dark bread"), ("font", "a type or kind of print"), ("Kind of Blue", "a jazz record"))
    run = cmf.train(cmf.Corpus.from_frames(texts=texts), "lsa", min_word_entities=1)
    found = run.search("Some of the bread")
    assert (found.name[0], found.attrs["used"], found.attrs["ignored"]) == ("rye", ["bread"], ["some", "of", "the"])
    assert run.search("kind of blue").name[0] == "Kind of Blue"


def test_free_text_in_either_chinese_script(data):
    run = cmf.train(cmf.import_corpus(data / "dumps" / "zhwiki-head.xml", name="zh"))
    assert run.search("研究數量和結構").name[0] == run.search("研究数量和结构").name[0] == "数学"


@pytest.mark.parametrize(
    ("same", "count", "least"), [(True, 5, None), (True, 400, 0.3), (False, 3, None), (True, 1, 0)]
)
def test_closest_matches_numpy(monkeypatch, same, count, least):
    monkeypatch.setattr(closest, "TILE", 70)
    random = np.random.default_rng(0)
    queries = plain.unit(random.standard_normal((300, 12), np.float32))
    targets = queries if same else plain.unit(random.standard_normal((200, 12), np.float32))
    barred = random.random((300, len(targets))) < 0.2
    barred = barred | barred.T if same else barred
    products = np.where(barred | (queries @ targets.T < (-9 if least is None else least)), -np.inf, queries @ targets.T)
    expected = np.argsort(-products, axis=1)[:, :count]
    expected[np.isinf(np.take_along_axis(products, expected, 1))] = closest.NOBODY
    found = np.vstack(
        [block.rows for block in closest.closest(queries, targets, count, least, sparse.csr_array(barred))]
    )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"category": "TOP1", "min_score": 0.1},
        {"exclude_linked": True},
        {"kind": "category", "exclude_linked": True, "count": 3},
        {"query_kind": "categories", "exclude_linked": True},
    ],
)
def test_neighbours_in_bulk_are_those_of_each_query(run, options):
    bulk = run.neighbors(all=True, **options)
    singly = run.neighbors(run.space(options.get("query_kind", "entity")).names, **options)
    assert len(bulk) > 100
    np.testing.assert_allclose(bulk.score, singly.score, atol=1e-5)
    # Scores that differ only by rounding may come in either order.
    bulk, singly = (one.drop(columns="rank").sort_values(["query", "id"], ignore_index=True) for one in (bulk, singly))
    pd.testing.assert_frame_equal(bulk, singly, check_dtype=False, atol=1e-5)


def test_filters_keep_what_they_say(run):
    frames = planted_frames()
    links, labels = ({tuple(row) for row in frames[name].to_numpy()} for name in ("links", "categories"))

    def pairs(**options):
        return {tuple(row) for row in run.neighbors(all=True, **options)[["query", "name"]].to_numpy()}

    assert pairs() & links
    assert not pairs(exclude_linked=True) & (links | {pair[::-1] for pair in links})
    assert not pairs(kind="category", exclude_linked=True) & labels
    under_top1 = {entity for entity, label in labels if int(label[1:]) % GROUPS == 1}
    assert {name for _, name in pairs(category="top1", count=500)} == under_top1
    middle = float(run.neighbors(all=True).score.median())
    assert run.neighbors(all=True, min_score=middle).score.min() >= middle > run.neighbors(all=True).score.min()


@pytest.mark.parametrize("model", ["cmf", "wlm"])
def test_bulk_neighbours_stream_to_csv_and_parquet(planted, command, tmp_path, model):
    expected = cmf.train(planted, model, name="r").neighbors(all=True, count=3)
    printed = read_csv(command("neighbors", "r", "--all", "--count", 3, "--format", "csv"))
    for suffix in ("csv", "parquet"):
        command("neighbors", "r", "--all", "--count", 3, "--output", tmp_path / f"near.{suffix}")
    for table in (printed, pd.read_csv(tmp_path / "near.csv"), pd.read_parquet(tmp_path / "near.parquet")):
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, atol=1e-5)
    assert "or else --all" in command("neighbors", "r", fails=True)


def test_deleting_the_top_reasons_and_retraining_lowers_the_score_more_than_deleting_others():
    frames = planted_frames(240)
    tables = {"links": frames["links"], "categories": frames["categories"]}
    tables["words"] = frames["texts"].set_axis(["entity", "word"], axis=1).assign(word=lambda t: t.word.str.split())
    tables["words"] = tables["words"].explode("word")
    pairs = [(first, first + 4) for first in range(0, 240, 7)][:-1]

    def trained(without):
        kept = {
            name: table[[(name, *row) not in without and (name, *row[::-1]) not in without for row in table.to_numpy()]]
            for name, table in tables.items()
        }
        texts = kept.pop("words").groupby("entity").word.agg(" ".join).reset_index()
        return cmf.train(cmf.Corpus.from_frames(**kept, texts=texts), dimensions=32)

    run, top, others = trained(set()), set(), set()
    for first, second in pairs:
        why = reasons.explain(run, first, second)
        assert (why.shares.share.sum(), why.reasons.share.sum()) == pytest.approx((1, 1))
        names = {
            "first": [run.names[first]],
            "second": [run.names[second]],
            "both": [run.names[first], run.names[second]],
        }
        main = why.reasons.head(6).replace({"name": {reasons.LINKED: run.names[second]}})
        best = [(one.relation, own, one.name) for one in main.itertuples() for own in names[one.side]]
        cells = [
            (relation, own, name) for own in names["both"] for relation, row in run.rows(own).items() for name in row
        ]
        top.update(best)
        others.update(cells[place] for place in np.random.default_rng(first).permutation(len(cells))[: len(best)])
    whole, without_top, without_others = (
        np.mean([one.relatedness(run.names[first], run.names[second]) for first, second in pairs])
        for one in (run, trained(top), trained(others))
    )
    assert whole - without_top > max(2 * (whole - without_others), 0.05)


def test_a_run_cites_only_what_it_saw(planted):
    assert set(reasons.explain(cmf.train(planted, relations="links", dimensions=8), 1, 5).shares.relation) == {"links"}
    assert reasons.explain(cmf.train(planted, relations="words", dimensions=8), 1, 5).path == []


@pytest.mark.parametrize(
    ("model", "expected"), [("wlm", ["b", "a"]), ("sp", ["x - b - y"]), ("id", ["y → z → a → x"]), ("ic", ["P"])]
)
def test_a_baseline_explains_itself_in_its_own_terms(model, expected):
    frames = {"categories": edges("xC", "yD", "zR"), "category_parents": edges("CP", "DP", "PR")}
    corpus = cmf.Corpus.from_frames(links=edges("ax", "ay", "bx", "by", "az", "za", "yz", "xa"), **frames)
    assert reasons.explain(cmf.train(corpus, model), *map(corpus.names.index, "xy")).reasons.name.tolist() == expected


def test_shortest_paths_match_networkx():
    graph = nx.gnm_random_graph(40, 70, seed=1, directed=True)
    links, lengths = nx.to_scipy_sparse_array(graph), dict(nx.all_pairs_shortest_path_length(graph))
    for first, second in np.random.default_rng(0).integers(40, size=(150, 2)).tolist():
        path = shortest_path(links, first, second, links.T.tocsr())
        assert len(path) - 1 == lengths[first].get(second, -1)
        assert not path or (nx.is_path(graph, path) and path[-1] == second)


def test_regions_hold_one_community_each_and_cover_every_entity(run, command):
    table = read_csv(command("regions", "r", "--format", "csv"))
    assert (list(table), table.name.tolist()) == (["id", "name", "region", "district"], run.names)
    purity = table.assign(group=table.index % GROUPS).groupby("region").group.agg(lambda own: own.value_counts().max())
    assert purity.sum() > 0.95 * 120


def test_the_regions_of_a_graph_of_people_go_by_members_and_not_by_given_names():
    links = planted_frames()["links"].iloc[:, :2].set_axis(["source", "target"], axis=1)
    ids = sorted({*links.source, *links.target})
    names = [f"Oak{key}, {['John Paul', 'Mary Ann'][int(key[1:]) % GROUPS == 0]}" for key in ids]
    run = cmf.train(cmf.Corpus.from_frames(links=links, entities=pd.DataFrame({"id": ids, "name": names})))
    assert {member for region in run.regions().region for member in region.rstrip("…").split("; ")} <= set(names)


@pytest.mark.parametrize("name", ["wordnet", "wikispeedia"])
def test_a_regions_label_is_true_of_most_of_it_or_names_its_terms_or_members(real_runs, name):
    run = real_runs[name]
    labels, table, true_labels = run.corpus.relations["categories"], run.regions(), 0
    down, holders = nx.DiGraph(labels.parents.whole().T), labels.matrix.whole().tocsc()
    words = run.corpus.relations["words"]
    uses = words.matrix.whole().tocsc()
    for level in ("region", "district"):
        for label, members in table[table.region != ""].groupby(level):
            if label in labels.column_of:
                under = holders[:, [labels.column_of[label], *nx.descendants(down, labels.column_of[label])]]
                assert members.index.isin(under.indices).mean() > 2 / 3, label
                true_labels += 1
            elif " · " in label:
                for word in set(label.split(" · ")) - labels.column_of.keys():
                    has = uses[:, [words.column_of[word]]].indices
                    assert members.index.isin(has).mean() > 1.5 * len(has) / len(table), label
            else:
                assert any(label.startswith(member) for member in members.name), label
    assert true_labels > 10


def test_a_user_as_the_query_recommends_better_than_popularity(data):
    ratings = pd.read_csv(data / "graphs" / "movielens" / "ratings.csv.xz", dtype={"userId": str, "movieId": str})
    held = ratings.sample(frac=0.2, random_state=0)
    known = ratings.drop(held.index)
    viewers = known[["movieId", "userId", "rating"]].set_axis(["entity", "viewers", "weight"], axis=1)
    run = cmf.train(cmf.Corpus.from_frames(viewers=viewers.assign(viewers="u" + viewers.viewers)), dimensions=64)
    ours = run.suggest("viewers", all=True, reverse=True)
    most_watched = known.movieId.value_counts().index[:400]
    popular = [
        (user, film)
        for user, own in known.groupby("userId").movieId
        for film in most_watched[~most_watched.isin(own)][:10]
    ]
    watched = set(zip(held.userId, held.movieId, strict=True))
    assert len(watched & set(zip(ours["query"].str[1:], ours.id, strict=True))) > 1.5 * len(watched & set(popular))


def test_a_short_word_that_the_corpus_lacks_is_not_taken_for_another():
    run = _run_of(name=["Abel", "Baker", "Cole"], text=["A huge factor in war.", "A film of care.", "A king at war."])
    found = run.search("Victor Hugo car war")
    assert (found.attrs["used"], found.attrs["unknown"]) == (["war"], ["victor", "hugo", "car"])


def test_a_number_that_a_name_has_is_not_taken_for_an_id():
    texts = ["A film of war.", "A film of fire.", "A king at war."]
    run = _run_of(id=[451, 7, 8], name=["Arena", "Fahrenheit 451", "Cole"], text=texts)
    assert run.search("451").name[0] == "Fahrenheit 451"
    assert [hit.name for hit in names_of(run).search("451", 2, "entity")] == ["Fahrenheit 451", "Arena"]
    assert run.search("8").loc[0, ["name", "reason"]].tolist() == ["Cole", "it has this id"]


def test_a_guessed_name_is_not_said_to_be_the_query():
    run = _run_of(name=["Laphroaig", "Baker", "Cole"], text=["A film of war.", "A film of fire.", "A king at war."])
    found = run.search("Laph")
    assert (found.name[0], found.reason[0], found.score[0] < 1) == ("Laphroaig", "its name is like the query", True)


def test_of_the_names_that_have_a_word_the_one_that_most_users_chose_is_first():
    random = np.random.default_rng(0)
    names = ["Skyrim Dawn", "Skyrim Hearth", "Skyrim Saga", *(f"Other {word}" for word in "xyzuvw")]
    chances = np.array([0.05, 0.05, 0.9, *[0.3] * 6])
    users, games = np.nonzero(random.random((80, len(names))) < chances)
    run = _run_of(user_id=users, title=np.array(names)[games])
    assert run.search("skyrim").name[0] == "Skyrim Saga"


def test_a_name_is_mentioned_in_its_usual_order():
    run = _run_of(name=["Picasso, Pablo", "Matisse, Henri", "Cole"], text=["A man of art.", "More art.", "A man."])
    assert run.mentions("Pablo Picasso met Henri Matisse.").name.tolist() == ["Picasso, Pablo", "Matisse, Henri"]


def test_two_entities_that_are_linked_do_not_share_each_other():
    links = edges(("a", "b"), ("b", "a"), ("a", "c"), ("b", "c"), ("c", "d"), ("d", "e"), ("e", "c"))
    table = cmf.train(cmf.Corpus.from_frames(links=links)).explain("a", "b")
    assert set(table.name[table.what == "shared links"]) == {"a link between them", "c"}


def test_a_condition_takes_a_whole_list_and_a_number_with_or_without_its_commas():
    places, prices = ["London, UK", "Leeds, UK", "London"], ["1,500", "150/375ml", "1500"]
    table = pd.DataFrame({"name": ["Abel", "Baker", "Cole"], "place": places, "price": prices})
    corpus = cmf.Corpus.from_frames(things=table, roles={"place": "feature(,)", "price": "attribute()"})
    assert cmf.rows(corpus, where="place=London, UK").name.tolist() == ["Abel"]
    assert cmf.rows(corpus, where="place~/").empty
    assert cmf.rows(corpus, where="price=1500").name.tolist() == ["Abel", "Cole"]


def test_the_types_of_links_are_searched():
    triples = [("a", "married", "b"), ("b", "chief_of_staff", "c"), ("c", "friend", "d"), ("d", "friend", "e")]
    links = pd.DataFrame(triples, columns=["source", "relation", "target"])
    found = cmf.train(cmf.Corpus.from_frames(links=links)).search("chief of staff", 2)
    assert (set(found.name), found.reason[0]) == ({"b", "c"}, "links: chief, staff")


@pytest.fixture
def books():
    titles = ["Dune Road", "Dune (A Study of Sand, Wind and Time)", "Dune (Saga, #1)", "Ann Lee's Life", "Home"]
    titles += [f"The Road Home {word}" for word in "Again Alone Twice Slowly Today Tonight".split()]  # noqa: SIM905
    authors = ["Jo Green", "Al Dry", "Ann Lee", "Al Dry", *["Ann Lee", "Jo Green"] * 3, "Al Dry"]
    return _run_of(title=titles, author=authors, votes=[40, 3, 9000, 5, 70, 1, 2, 3, 1, 2, 3])


@pytest.mark.parametrize(
    ("typed", "meant"), [("Dune", "Dune (Saga, #1)"), ("Ann Lee", "Ann Lee"), ("ann lee", "Ann Lee")]
)
def test_a_page_and_a_command_take_a_name_for_the_same_thing(books, typed, meant):
    assert names_of(books).search(typed)[0].name == meant
    assert books.neighbors(typed)["query"][0] == meant


def test_a_label_that_is_given_for_an_entity_is_said_to_be_one(books):
    with pytest.raises(cmf.CmfError, match="write 'author:Jo Green'"):
        books.explain("Jo Green", "Home")


@pytest.mark.parametrize(
    ("heading", "amounts", "counts"),
    [
        ("numVotes", [1, 2, 900, 4, 1, 3], True),
        ("rating", [5, 4, 5, 4, 5, 4], False),
        ("stars", [None, None, 5, None, None, 4], False),
        ("review_id", [1, 2, 900, 4, 1, 3], False),
        ("operating_budget", [1, 2, 900, 4, 1, 3], False),
    ],
)
def test_only_a_lopsided_count_of_attention_makes_an_entity_prominent(heading, amounts, counts):
    names = ["Abel", "Baker", "Cole", "Dunn", "Eve", "Fay"]
    corpus = _run_of(name=names, genre=["war|love", "war", "war", "love", "love", "war"], **{heading: amounts}).corpus
    assert corpus.names[corpus.prominence.argmax()] == ("Cole" if counts else "Abel")


def test_a_common_word_is_a_title_only_with_its_capital(books):
    assert books.mentions("I went home and read Home.").start.tolist() == [21]


@pytest.mark.parametrize(
    ("typed", "first", "change"),
    [("spiderman", "Spider-Man", "spiderman to spider man"), ("mac book", "MacBook Air", "mac book to macbook")],
)
def test_a_search_spaces_words_as_the_corpus_does(typed, first, change):
    names = ["Spider-Man", "MacBook Air", "The Book Thief", "Mac and Me", "Rain Man"]
    found = _run_of(name=names, text=["A hero.", "A laptop.", "A girl.", "A boy.", "A hero."]).search(typed)
    assert (found.name[0], found.attrs["corrected"]) == (first, [change])


def test_what_all_the_entities_are_called_tells_none_apart():
    genres = ["comedy", "action|war", "action", "war|comedy"]
    found = _run_of(movie_title=["Disaster Movie", "Fury", "Speed", "Stripes"], genres=genres).search("action films")
    assert (set(found.name[:2]), found.attrs["ignored"]) == ({"Fury", "Speed"}, ["films"])


def test_a_name_of_initials_is_found_and_a_short_i_is_a_letter_of_its_own():
    run = _run_of(name=["E.T. the Alien", "Воин", "Большая война"], text=["A boy.", "A man.", "A man and a boy."])
    assert run.search("E.T.").name[0] == "E.T. the Alien"
    assert fold("войн", "ru") != fold("воин", "ru")


def test_a_pair_that_scores_nothing_is_given_only_what_it_shares(run):
    scores = run.scorer.against(0)
    assert np.nanmin(scores) <= 0
    sides = {side for other in np.flatnonzero(scores <= 0) for side in reasons.explain(run, 0, other).reasons.side}
    assert sides == {"both"}


def test_what_the_entities_are_called_still_counts_alone_or_as_a_label():
    names = ["Love Song", "Dragon Tale", "Dragon Quest", "Hey"]
    assert _run_of(track_name=names, genre=["pop", "rock", "pop", "rock"]).search("song").name[0] == "Love Song"
    found = _run_of(book_title=names, genre=["Game", "Book", "Game", "Book"]).search("dragon book")
    assert found.attrs["used"] == ["dragon", "book"]


def test_a_whole_name_with_a_slip_in_a_short_word_is_first():
    names = ["Arya Stark", "Sansa Stark", "Robb Stark", "Jon Snow"]
    run = _run_of(name=names, text=["The Stark girl, of house Stark.", "A lady.", "A king.", "A king."])
    assert run.search("sanza stark").name[0] == "Sansa Stark"
