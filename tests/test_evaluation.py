import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import dump, edges, planted_ratings, read_csv

import cmf
from cmf.corpus import holdout
from cmf.evaluation import labels as label_files
from cmf.evaluation import links, statistics
from cmf.evaluation.benchmarks import built_in, read_benchmark
from cmf.sources.files import File
from cmf.workspace.comparison import Comparison
from cmf.workspace.tasks import Compare


def read(tmp_path, content, name="ratings.csv", columns=None):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_benchmark(File.at(tmp_path / name), columns).pairs


@pytest.mark.parametrize(
    ("name", "count", "first"),
    [
        ("KORE-rankedrelatedentities.txt", 420, ["Apple Inc.", "Steve Jobs", -1]),
        ("MEN_dataset_lemma_form.dev", 2000, ["berry", "seed", 37]),
        ("SimLex-999.txt", 999, ["old", "new", 1.58]),
        ("WikiSRS_relatedness.csv", 688, ["moscow", "moscow_kremlin", 100]),
        ("WikiSRS_similarity.csv", 688, ["ferrari", "lamborghini", 97.6]),
        ("WikiSim-353.txt", 353, ["Love", "Sexual_intercourse", 0.677]),
        ("gur350.txt", 350, ["Absage", "ablehnen", 3.5]),
        ("words-240.txt", 240, ["李白", "诗", 9.2]),
        ("wordsim353-combined.csv", 353, ["love", "sex", 6.77]),
        ("wordsim353-set1.tab", 153, ["love", "sex", 6.77]),
    ],
)
def test_every_real_benchmark_loads_as_it_is(data, name, count, first):
    pairs = read_benchmark(File.at(data / "benchmarks" / name)).pairs
    assert (len(pairs), pairs.iloc[0, :3].tolist()) == (count, first)


def test_gensims_simlex_gets_the_published_parts_of_speech(data):
    pd.testing.assert_frame_equal(
        built_in("simlex999").pairs, read_benchmark(File.at(data / "benchmarks" / "SimLex-999.txt")).pairs
    )


@pytest.mark.parametrize(
    "content",
    [
        "tiger cat 7.5\nNA null 2\nword name 1\n",
        "tiger\tcat\t7.5\r\nNA\tnull\t2\r\nword\tname\t1",
        "\ufeffWord 1,Word 2,Human (mean)\ntiger,cat,7.5\n\nNA,null,2\nword,name,1\n,,\n",
        "My ratings\n\nA;B;Wert\ntiger;cat;7,5\nNA;null;2\nword;name;1\n",
        "# a, note\nid,word1,word2,note,score,sd\n1,tiger,cat,x,7.5,1\n2,NA,null,y,2,1\n3,word,name,z,1,1\n",
        "tiger\tcat\t7.5\nNA\tnull\t2\nword\tname\t1\n".encode("utf-16"),
    ],
)
def test_the_same_ratings_in_any_shape(tmp_path, content):
    assert read(tmp_path, content).iloc[:, :3].to_numpy().tolist() == [
        ["tiger", "cat", 7.5],
        ["NA", "null", 2],
        ["word", "name", 1],
    ]


def test_columns_in_doubt_are_named_and_a_flag_picks_them(tmp_path):
    content = "a,b,anna,ben\ntiger,cat,7,8\nbed,car,1,2\n"
    with pytest.raises(cmf.CmfError, match=r"(?s)'anna', 'ben'.*--columns a,b,ben"):
        read(tmp_path, content)
    assert read(tmp_path, content, columns="A,2,ben").rating.tolist() == [8, 2]
    with pytest.raises(cmf.CmfError, match="line 3: the rating 'lots'"):
        read(tmp_path, "a,b,1\nc,d,2\ne,f,lots\ng,h,3\n")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=5, max_size=40))
def test_spearman_matches_scipy_with_ties(pairs):
    x, y = np.array([*pairs, (0, 1), (1, 0)], float).T
    assert statistics.spearman(x, y, np.zeros(len(x))) == pytest.approx(stats.spearmanr(x, y)[0], abs=1e-9)


def test_the_interval_matches_scipys_bootstrap():
    random = np.random.default_rng(0)
    y = (x := random.integers(8, size=150)) + random.integers(12, size=150)
    theirs = stats.bootstrap(
        (x, y), lambda a, b: stats.spearmanr(a, b)[0], paired=True, n_resamples=2000, method="percentile", rng=0
    )
    assert statistics.interval(statistics.bootstrap(x, y, np.zeros(150))) == pytest.approx(
        theirs.confidence_interval, abs=0.02
    )


def test_ranked_lists_score_as_the_mean_of_their_seeds(planted, tmp_path):
    run, lists = cmf.train(planted, dimensions=8), {"e0000": range(4, 12), "e0001": range(20, 26)}
    (path := tmp_path / "kore.txt").write_text(
        "".join(seed + "\n" + "".join(f"\te{i:04d}\n" for i in rest) for seed, rest in lists.items())
    )
    each = [
        stats.spearmanr([run.relatedness(seed, f"e{i:04d}") for i in rest], [-i for i in rest])[0]
        for seed, rest in lists.items()
    ]
    assert cmf.score(run, path).spearman[0] == pytest.approx(np.mean(each))


def test_all_runs_share_pairs_and_no_answer_gets_the_lowest_score():
    chain = [f"{a}{b}" for a, b in zip("abcdefghijk", "bcdefghijkl", strict=True)]
    full, fewer = (cmf.train(cmf.Corpus.from_frames(links=edges(*pairs, "xy")), "sp") for pairs in (chain, chain[:-1]))
    rated = edges(*[("a", other, -place) for place, other in enumerate("bcdefghijklx")])
    table = cmf.score([full, fewer], rated)
    assert table[["pairs", "total", "unanswered"]].to_numpy().tolist() == [[11, 12, 1]] * 2
    assert table.spearman.tolist() == pytest.approx([stats.spearmanr([*range(10), 9], range(11))[0]] * 2)


def test_matching_is_reported_and_few_pairs_give_a_message(command, tmp_path):
    cmf.Corpus.from_frames(name="c", links=edges(("Tiger", "cat"), ("cat", "run")), aliases=edges(("cat", "kitty")))
    command("train", "--corpus", "c", "--name", "r")
    (path := tmp_path / "four.txt").write_text("TIGER Cat 7\nkitty cat 9\nCat Tiger 6\ntiger unicorn 1\n")
    assert "3 of 4 pairs" in command("score", "r", "--benchmark", path, fails=True)
    report = read_csv(command("matches", "r", "--benchmark", path, "--format", "csv"))
    assert report.flag.tolist() == ["", "one entity twice", "repeated pair", "dropped"]
    assert report.match_1.tolist()[:2] == ["title, ignoring case, spacing or script", "alias"]
    path.write_text("run-v cat-n 1\nrun-n cat-n 2\n")
    assert read_csv(command("matches", "r", "--benchmark", path, "--format", "csv")).flag.tolist() == ["dropped", ""]


def test_the_score_without_flagged_pairs(planted):
    run, clean = cmf.train(planted, dimensions=8), planted_ratings()
    padded = pd.concat([clean, clean.head(5), clean.head(5).assign(word2=clean.word1, score=10)])
    row = cmf.score(run, padded).iloc[0]
    assert (row.pairs, row.flagged) == (70, 10)
    assert (
        row.unflagged_spearman
        == cmf.score(run, padded, distinct=True).spearman[0]
        == cmf.score(run, clean).spearman[0]
        != row.spearman
    )


def test_conflicts_go_both_ways_and_ties_share_a_rank():
    run = cmf.train(cmf.Corpus.from_frames(links=edges(*(f"h{leaf}" for leaf in "abcde"))), "sp")
    rated = edges(
        *[("h", leaf, 10 - i) for i, leaf in enumerate("abcd")],
        ("h", "e", 0),
        ("a", "b", 11),
        *[("c", leaf, 3) for leaf in "abde"],
    )
    table = cmf.conflicts(run, rated, count=1)[["entity_1", "entity_2", "model_rank", "human_rank"]]
    assert table.to_numpy().tolist() == [["a", "b", 8, 1], ["h", "e", 3, 10]]


def test_compare_makes_table_one_and_reuses_its_runs(planted, command, workspace, tmp_path):
    planted_ratings().to_csv(tmp_path / "rated.csv", index=False)
    command("benchmarks", "--add", tmp_path / "rated.csv", "--name", "mine")
    arguments = [
        "compare",
        "--corpus",
        "planted",
        "--benchmark",
        "mine",
        "--dimensions",
        8,
        "--epochs",
        5,
        "--format",
        "csv",
    ]
    table = read_csv(first := command(*arguments))
    assert table.model.tolist() == [
        "ic",
        "sp",
        "id",
        "wlm",
        "sgm",
        "deepwalk",
        "lsa",
        "tfidf",
        *["cmf-paper"] * 5,
        *["cmf"] * 4,
    ]
    assert table.relations.tolist()[-4:] == ["links", "links,categories", "links,words", "links,categories,words"]
    assert ((table.low <= table.spearman) & (table.spearman <= table.high) & (table.pairs == 60)).all()
    assert table.gap.tolist() == pytest.approx((table.spearman - table.spearman[:8].max()).tolist(), abs=1e-5)
    assert (table.gap_high - table.gap_low)[table.spearman[:8].idxmax()] == 0  # paired with itself
    assert (command(*arguments), len(workspace.names("run"))) == (first, 17)
    assert read_csv(command(*arguments, "--model", "wlm")).model.tolist() == ["wlm"]


def test_held_out_links_are_gone_both_ways(planted, tmp_path):
    held = links.choose(graph := links.both_ways(planted))
    remaining = links.both_ways(holdout.without(planted, held, tmp_path))
    assert graph[held[:, 0], held[:, 1]].all()
    assert not remaining[held[:, 0], held[:, 1]].any()
    assert remaining.nnz == graph.nnz - 2 * len(held)


def test_a_model_that_ties_everything_gets_the_score_of_chance(planted):
    class Flat:
        def against(self, entity):
            return np.zeros(120)

    rivals = 120 - (graph := links.both_ways(planted))[[0]].nnz
    found = links.rank_metrics(Flat(), graph, np.array([[0, graph.indices[0]]]))
    assert (found["hits_at_10"], found["mrr"]) == pytest.approx((10 / rivals, (1 / np.arange(1, rivals + 1)).mean()))


def test_a_graph_without_ratings_is_scored_on_held_out_links(command):
    ring = [(f"n{i}", f"n{(i + step) % 150}") for i in range(150) for step in (1, 2, 3)]
    cmf.Corpus.from_frames(name="ring", links=edges(*ring))
    asked = "compare", "--corpus", "ring", "--dimensions", 16, "--format", "csv"
    suggestions = read_csv(command(*asked)).set_index("model")
    assert list(suggestions.index) == ["popularity", "neighbours", "cosine", "cmf"]
    assert suggestions.hits_at_10["cmf"] > 0.9 > suggestions.hits_at_10["popularity"]
    table = read_csv(command(*asked, "--link-prediction")).set_index("model")
    assert set(table.index) == {"ic", "sp", "id", "wlm", "sgm", "deepwalk", "lsa", "tfidf", "cmf-paper", "cmf"}
    assert table.note["ic"] == "not applicable: the corpus has no categories"
    assert float(table.hits_at_10["cmf"]) > 0.9
    assert float(table.mrr["sp"]) < 0.9  # it would be 1 if the links were still there


@pytest.mark.parametrize("source", ["anchors", "piped anchors", "names in plain text"])
def test_held_out_links_leave_no_trace_so_random_links_score_chance(source, tmp_path):
    random, size = np.random.default_rng(0), 400
    names = [f"Page{page}x" for page in range(size)]
    targets = {page: random.choice(size, 5, replace=False) for page in range(size)}
    written = {"anchors": "[[page{0}x]]", "piped anchors": "[[page{0}x|the other{0}y]]"}.get(source, "page{0}xs")
    texts = {
        names[page]: f"other{page}y " * (source == "piped anchors") + " ".join(map(written.format, own))
        for page, own in targets.items()
    }
    if source == "names in plain text":
        pairs = [(names[page], names[target]) for page, own in targets.items() for target in own]
        corpus = cmf.Corpus.from_frames(name="c", links=edges(*pairs), texts=edges(*texts.items()))
    else:
        (tmp_path / "wiki.xml").write_bytes(dump(texts))
        corpus = cmf.import_corpus(tmp_path / "wiki.xml", name="c")
    table = cmf.compare(corpus, models=["cmf", "sgm"], link_prediction=True, dimensions=64, epochs=6)
    reciprocals = 1 / np.arange(1, size - 9)
    error = reciprocals.std() / np.sqrt(table.held_out[0])
    assert (table.mrr < reciprocals.mean() + 3 * error).all(), table

    held = links.choose(links.both_ways(corpus))
    reduced = holdout.without(corpus, held, tmp_path)
    openings = next(reduced.relations["words"].openings())
    for one, other in [*held, *held[:, ::-1]]:
        assert corpus.names[other].lower() not in (openings[one] + reduced.summaries[one]).lower()


def test_only_a_corpus_that_is_slow_shortens_gensims_models(planted, workspace):
    def budgets(corpus, **options):
        rows = Comparison(workspace, Compare(corpus=corpus, models=["sgm", "deepwalk"], **options)).rows
        return [(row.epochs if row.model == "sgm" else row.walks, row.learning_rate) for row in rows]

    assert budgets(planted.name) == budgets("wordnet", full=True) == [(None, 0.025), (50, 0.025)]
    (epochs, _), (walks, rate) = budgets("wordnet")
    tokens = len(workspace.corpus("wordnet").relations["words"].tokens()[0])
    assert (epochs, rate) == (math.ceil(2_000_000 / tokens), 0.06)
    assert 10 <= walks < 2_500_000 / (3 * workspace.corpus("wordnet").size)
    assert budgets("wordnet", settings={"walks": 40})[1] == (40, 0.025)
    assert budgets("wordnet", settings={"learning_rate": 0.05})[1] == (walks, 0.05)


def test_a_label_in_another_spelling_is_the_same_label():
    given = ["Fruit", "FRUIT", "Fruit.", "Ｆｒｕｉｔ", "Fruit", "a", "A"]
    read = label_files.from_frame(pd.Series(given, list("tuvwxyz")))
    assert read.pairs.label.tolist() == [*["Fruit"] * 5, "a", "A"]
    assert "3 labels were read in their commonest spelling, such as 'FRUIT' as 'Fruit'" in read.reading
