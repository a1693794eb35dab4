"""Each speed claim beside its peer, on the same cores: `python perf/speed.py [PART...]`."""

import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable

import dumps
import indexed_bzip2
import numpy as np
import pandas as pd
import synthetic
from harness import (
    DATA,
    HOME,
    WORKSPACE,
    cmf,
    fitting_of,
    forget,
    measure,
    peer,
    report,
    run_named,
    timed,
    train_afresh,
)
from navboxes import dense_links
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors

from cmf import Corpus, classify, runs
from cmf.evaluation.scores import score
from cmf.models import paper
from cmf.models.cmf.parts import cells_of
from cmf.models.cmf.subspace import Subspace
from cmf.models.encoder import files
from cmf.models.encoder.network import Network
from cmf.models.products import Operand, multiply
from cmf.models.registry import resolve
from cmf.models.settings import DEFAULT_ENCODER
from cmf.models.space import unit
from cmf.progress import Progress
from cmf.storage.blocks import BlockMatrix
from cmf.storage.workers import open_pool
from cmf.workspace import ratings

PATIENCE = 4.2  # a peer is stopped after this many times our seconds, or 70 s


def _default_seconds(corpus: str) -> float:
    return statistics.median([train_afresh(corpus, f"{corpus}-fast").seconds for _ in range(4)][1:])


def _against_deepwalk(corpus: str) -> tuple[float, float]:
    """Only gensim's own training counts against it: the walks and their file are ours."""
    train_afresh(corpus, f"{corpus}-slow", "--model", "deepwalk", "--epochs", 1)
    return _default_seconds(corpus), WORKSPACE.run(f"{corpus}-slow").manifest["stage_seconds"]["Skip-gram"]


def wordnet() -> None:
    seconds, both = _against_deepwalk("wordnet"), [WORKSPACE.run(f"wordnet-{pace}") for pace in ("fast", "slow")]
    table = score(both, [ratings.named(WORKSPACE, name) for name in ("wordsim353", "simlex999")])
    report(
        "wordnet against DeepWalk", *seconds, f"Spearman: {table.groupby('model').spearman.mean().round(3).to_dict()}"
    )


def generated() -> None:
    seconds = _against_deepwalk(name := synthetic.ensure(WORKSPACE, 0.1).name)
    found = [synthetic.topic_precision(WORKSPACE.run(f"{name}-{pace}").vectors) for pace in ("fast", "slow")]
    report("size 0.1 against DeepWalk", *seconds, f"Topic precision {found[0]:.3f} against {found[1]:.3f}")


def wikispeedia() -> None:
    def ours() -> float:
        forget("corpus", "timed")
        return cmf("import", DATA / "wikispeedia", "--name", "timed").seconds + train_afresh("timed", "timed").seconds

    theirs = peer("wikipedia2vec", dumps.wikispeedia_dump(), HOME / "wikipedia2vec.npz")["seconds"]
    report("Wikispeedia against Wikipedia2Vec", statistics.median(ours() for _ in range(3)), theirs)


def _links_alone(links: pd.DataFrame, quality: Callable[[np.ndarray], float], peers: list[tuple[object, ...]]) -> None:
    """One process on each side, from an edge list to stored vectors. `quality` takes a row for each number."""
    links.to_csv(path := HOME / "links.txt", sep=" ", header=False, index=False)
    code = "import cmf, sys; cmf.train(cmf.import_corpus(sys.argv[1], name='links'), name='links')"
    for _ in range(2 if len(links) < 10**7 else 1):  # the first compiles
        for kind in ("run", "corpus"):
            forget(kind, "links")
        shutil.rmtree(WORKSPACE.root / "cache", ignore_errors=True)
        ours = measure(sys.executable, "-c", code, path)
    run, numbers = WORKSPACE.run("links"), np.array(WORKSPACE.run("links").ids, int)
    vectors = np.zeros((numbers.max() + 1, run.vectors.shape[1]), np.float32)
    vectors[numbers] = run.vectors
    shape = f"{len(links):,} links among {len(numbers):,}"
    print(f"{shape}: {ours.seconds:.1f} s, {ours.peak:.2f} GiB, quality {quality(vectors):.3f}", flush=True)
    for name, *settings in peers:
        limit = max(PATIENCE * ours.seconds, 70)
        try:
            seconds = peer(f"{name}_from_file", path, HOME / "peer.npy", *settings, limit=limit)["whole"]
        except TimeoutError:
            print(f"Against {name} {settings}: stopped after {limit:.0f} s", flush=True)
            continue
        theirs = quality(unit(np.nan_to_num(np.load(HOME / "peer.npy"))))
        report(f"Against {name} {settings}", ours.seconds, seconds, f"Its quality: {theirs:.3f}")


def _generated_links(size: float) -> pd.DataFrame:
    edges = synthetic.draft(size, density=5).relations["links"]
    return pd.DataFrame({"source": edges.rows, "target": edges.columns}).drop_duplicates()


def links() -> None:
    """Cleora's default is 40 iterations. With 12 its precision is 0.83, and with 8 it is 0.07."""
    peers = [*(("cleora", iterations) for iterations in (16, 40)), ("prone",), ("pecanpy",)]
    _links_alone(_generated_links(0.14), synthetic.topic_precision, peers)


def many_links() -> None:
    """Against the fastest peer of `links`."""
    _links_alone(_generated_links(1.05), synthetic.topic_precision, [("cleora", 16)])


def blogcatalog() -> None:
    """The quality is micro-F1, as in quality.py."""
    if not WORKSPACE.is_taken("corpus", "blogcatalog"):
        cmf("import", DATA / "graphs" / "blogcatalog", "--name", "blogcatalog")
    corpus = WORKSPACE.corpus("blogcatalog")
    pairs = sparse.triu(corpus.both_ways(corpus.relations["links"])).tocoo()

    def micro_f1(vectors: np.ndarray) -> float:
        forget("run", "timed")
        runs(pd.DataFrame(vectors).assign(id=corpus.ids), corpus=corpus, name="timed")
        return classify(WORKSPACE.run("timed"), DATA / "graphs" / "blogcatalog-labels.txt").micro_f1[0]

    peers = [("cleora", 40), ("prone",), ("pecanpy",)]
    _links_alone(pd.DataFrame({"source": pairs.row, "target": pairs.col}), micro_f1, peers)


def dense() -> None:
    """Our whole `cmf train` against the fit alone of Cleora's default, on a wiki with generated navigation boxes."""
    if not WORKSPACE.is_taken("corpus", "dense"):
        Corpus.from_frames("dense", links=dense_links(dumps.wikispeedia_corpus()))
    corpus = WORKSPACE.corpus("dense")
    sparse.save_npz(HOME / "links.npz", corpus.both_ways(corpus.relations["links"]).sign())
    theirs = statistics.median(peer("cleora", HOME / "links.npz", HOME / "peer.npy")["seconds"] for _ in range(3))
    report(f"{corpus.relations['links'].cells:,} links, against Cleora", _default_seconds("dense"), theirs)


def every_row() -> None:
    """From a file of 100,000 titles and short texts to ten related rows of each.

    The peers find the neighbours of one row in 25, and the encoder encodes one in 100. Those times are scaled up.
    """
    rows = pd.read_json(DATA / "texts" / "simplewiki.jsonl.xz", lines=True, nrows=100_000)
    rows.assign(text=rows.text.str[:300]).to_csv(path := HOME / "rows.csv", index=False)
    forget("run", "rows"), forget("corpus", "rows")
    steps = [cmf("import", path, "--name", "rows"), train_afresh("rows", "rows")]
    steps.append(cmf("neighbors", "rows", "--all", "--output", HOME / "related.parquet", "--force"))
    ours, started = sum(step.seconds for step in steps), time.perf_counter()
    table = pd.read_csv(path).fillna("")
    texts = (table.title + ": " + table.text).tolist()
    words = TfidfVectorizer(sublinear_tf=True, dtype=np.float32).fit_transform(texts)
    reading = time.perf_counter() - started

    def neighbours(vectors: object) -> float:
        finder = NearestNeighbors(n_neighbors=11, metric="cosine", n_jobs=-1).fit(vectors)
        return 25 * timed(lambda: finder.kneighbors(vectors[::25]), 1)

    detail = f"Our steps: {[round(step.seconds) for step in steps]}"
    report("Against scikit-learn's tf-idf", ours, reading + neighbours(words), detail)
    network = Network(files.find(DEFAULT_ENCODER, Progress()), 128, threads=os.cpu_count())
    encoding = 100 * timed(lambda: network.encode(texts[::100]), 1)
    report("Against the encoder", ours, encoding + neighbours(np.tile(network.encode(texts[::100]), (100, 1))))


def solver() -> None:
    """On X of size 0.1, with one thread on each side. Our time includes the transpose, which is free to the peer."""
    from cmf.matrices.shuffle import transpose
    from cmf.storage.folders import new_folder

    corpus = synthetic.ensure(WORKSPACE, 0.1)
    with fitting_of(corpus, resolve(corpus), threads=1) as fitting:
        work, pool = fitting.folder, fitting.pool
        matrix = cells_of(fitting, corpus.relations["links"])
        bases = []

        def solve() -> None:
            subspace = Subspace(matrix, transpose(matrix, new_folder(work), pool), 200, pool)
            subspace.start(0)
            for _ in range(fitting.settings.epochs):
                subspace.iterate()
            bases[:] = [subspace.basis.read()[:, :200]]

        ours, whole = timed(solve), matrix.whole()
        captured = np.square(whole.T @ bases[0], dtype=np.float64).sum()
        sparse.save_npz(work / "x.npz", whole, compressed=False)
        theirs = peer("randomized_svd", work / "x.npz", captured)
    residuals = (
        f"Residual {1 - captured / np.square(whole.data, dtype=np.float64).sum():.4f} against {theirs['residual']:.4f}"
    )
    report(
        "Solver against randomized_svd",
        ours,
        theirs["seconds"],
        f"{residuals}, after {theirs['iterations']} iterations",
    )


def _scattered(cells_each: int = 40) -> sparse.csr_array:
    """The paper's number of rows and columns, with cells placed at random: the worst case for the cache."""
    random, rows = np.random.default_rng(0), synthetic.ENTITIES
    columns, offsets = (
        random.integers(rows, size=rows * cells_each, dtype=np.int32),
        np.arange(rows + 1, dtype=np.int32) * cells_each,
    )
    return sparse.csr_array((random.random(len(columns), np.float32), columns, offsets), shape=(rows, rows))


def product() -> None:
    """One thread on each side, since SciPy has no more. Ours includes rounding the table."""
    whole, width = _scattered(), 224
    with WORKSPACE.scratch() as work, open_pool(work, Progress(), threads=1) as pool:
        matrix, dense = BlockMatrix.from_csr(work / "matrix", whole), pool.dense(whole.shape[1], width)
        dense.write(slice(None), np.random.default_rng(0).random((whole.shape[1], width), np.float32))

        def run() -> None:
            table, out = Operand.of(pool, dense), pool.dense(matrix.rows, width)
            pool.run(lambda span: out.write(span, multiply(span, matrix, table, out.room(span))), matrix.spans)

        ours = timed(run)
        sparse.save_npz(work / "x.npz", whole, compressed=False)
        report("Product against scipy", ours, peer("scipy_product", work / "x.npz", width)["seconds"])


def _factors(matrix: BlockMatrix) -> tuple[paper.Factor, paper.Factor]:
    random = np.random.default_rng(0)
    return tuple(
        paper.Factor.start(cells, 0.01, 200, 0.01, random) for cells in (matrix.row_lengths(), matrix.column_lengths())
    )


def sgd() -> None:
    whole, random = _scattered(), np.random.default_rng(0)
    with WORKSPACE.scratch() as work, open_pool(work, Progress()) as pool:
        entities, others = _factors(matrix := BlockMatrix.from_csr(work / "matrix", whole))
        ours = timed(lambda: paper.one_pass(entities, {matrix: others}, 0.01, 16, random, pool))
        sparse.save_npz(work / "x.npz", whole, compressed=False)
        theirs = peer("libmf", work / "x.npz")["seconds"]
    rates = f"{whole.nnz / ours / 1e6:.1f} against {whole.nnz / theirs / 1e6:.1f} million cells a second"
    report("SGD against libmf (threads, no AVX)", ours, theirs, rates)


def shuffle() -> None:
    """The loss after equal passes on wordnet's X, with our order of cells and with a full shuffle."""
    corpus, passes, random = WORKSPACE.corpus("wordnet"), 20, np.random.default_rng(0)
    with fitting_of(corpus, resolve(corpus, "cmf-paper")) as fitting:
        matrix = paper.cells_of(fitting, corpus.relations["links"])
        cells, (ours, full) = matrix.whole().tocoo(), (_factors(matrix), _factors(matrix))

        def singly(factors: tuple[paper.Factor, paper.Factor], rate: float) -> float:
            order, (rows, columns) = random.permutation(cells.nnz), factors
            turns = np.stack([cells.row[order], order, order + 1], axis=1)
            return paper.descend(
                cells.col, cells.data, turns, rows.table, rows.decay, columns.table, columns.decay, np.float32(rate)
            )

        for done in range(passes):
            rate = 0.01 * (1 - done / passes)
            paper.one_pass(ours[0], {matrix: ours[1]}, rate, fitting.recipe.turn, random, fitting.pool)
            singly(full, rate)
    print(f"Loss after {passes} passes, against a full shuffle's: {singly(ours, 0) / singly(full, 0) - 1:+.2%}")


def dump() -> None:
    for megabytes in (100, 500):
        forget("corpus", "dump")
        cost = cmf("import", path := dumps.repeated_dump(megabytes), "--name", "dump")
        started = time.perf_counter()
        with indexed_bzip2.open(str(path)) as stream:
            size = sum(map(len, iter(lambda: stream.read(2**24), b""))) / 1e6
        unpacking = f"unpacking alone, on one thread, {size / (time.perf_counter() - started):.0f} MB/s"
        print(f"{size:.0f} MB in {cost.seconds:.1f} s, {size / cost.seconds:.1f} MB/s; {unpacking}", flush=True)
        if megabytes == 100:
            report("Import against WikiCorpus", cost.seconds, peer("wikicorpus", path)["seconds"])


def stages() -> None:
    name = synthetic.ensure(WORKSPACE, 0.1).name
    train_afresh(name, "stages")  # compiles
    for threads in (1, 2):
        whole = train_afresh(name, "stages", "--threads", threads).seconds
        spent = WORKSPACE.run("stages").manifest["stage_seconds"]
        print(f"{threads} threads, {whole:.1f} s:", {stage: round(seconds, 2) for stage, seconds in spent.items()})


if __name__ == "__main__":
    whole = [wordnet, generated, wikispeedia, links, many_links, blogcatalog, dense, every_row, dump]
    run_named([*whole, solver, product, sgd, shuffle, stages])
