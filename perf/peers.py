"""The peers' side of each measurement. It runs in their own environment, and prints one line of JSON."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse

CORES = os.cpu_count() or 1
DIMENSIONS = 200
Result = dict[str, object]


def _seconds(action: Callable[[], object], times: int = 1) -> float:
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def _wikipedia2vec(*arguments: object) -> None:
    subprocess.run(
        [Path(sys.executable).with_name("wikipedia2vec"), *map(str, arguments)], check=True, stdout=sys.stderr
    )


def wikipedia2vec(dump: str, out: str) -> Result:
    """Its defaults, on every core, at 200 dimensions. Rarely linked entities are kept, to be scored."""
    from wikipedia2vec import Wikipedia2Vec

    seconds = _seconds(
        lambda: _wikipedia2vec(
            "train", dump, f"{out}.model", "--dim-size", 200, "--min-entity-count", 0, "--pool-size", CORES
        )
    )
    model = Wikipedia2Vec.load(f"{out}.model")
    entities = list(model.dictionary.entities())
    np.savez(
        out, names=[entity.title for entity in entities], vectors=[model.get_vector(entity) for entity in entities]
    )
    return {"seconds": seconds}


def netmf(path: str, out: str) -> Result:
    """Qiu et al. 2018, for a window of 10 at rank 256: the SVD of log max(M, 1), where M is dense."""
    from scipy.sparse.linalg import eigsh, svds

    links = sparse.load_npz(path).astype(np.float64)
    scale = np.maximum(np.asarray(links.sum(axis=1)).ravel(), 1) ** -0.5
    values, axes = eigsh(sparse.diags(scale) @ links @ sparse.diags(scale), 256, which="LA", tol=1e-4)
    filtered = np.mean([values**power for power in range(1, 11)], axis=0).clip(0)
    half = (scale[:, None] * axes * np.sqrt(filtered * links.sum())).astype(np.float32)
    u, s, _ = svds(np.log(np.maximum(half @ half.T, 1)), DIMENSIONS, solver="propack", random_state=0)
    np.save(out, u * np.sqrt(s))
    return {}


def prone(path: str, out: str) -> Result:
    import csrgraph
    from nodevectors import ProNE

    graph = csrgraph.csrgraph(sparse.csr_matrix(sparse.load_npz(path)))
    np.save(out, ProNE(DIMENSIONS, verbose=False).fit_transform(graph))
    return {}


def cleora(path: str, out: str) -> Result:
    import pycleora

    links = sparse.triu(sparse.load_npz(path)).tocoo()
    pairs = (f"{first} {second}" for first, second in zip(links.row, links.col, strict=True))
    graph = pycleora.SparseMatrix.from_iterator(pairs, "complex::reflexive::entity")
    vectors = np.zeros((links.shape[0], DIMENSIONS), np.float32)
    started = time.perf_counter()
    vectors[list(map(int, graph.entity_ids))] = pycleora.embed(graph, DIMENSIONS)
    seconds = time.perf_counter() - started
    np.save(out, vectors)
    return {"seconds": seconds}


def _edge_list(path: str) -> np.ndarray:
    import pandas as pd

    return pd.read_csv(path, sep=" ", header=None).to_numpy()


def prone_from_file(path: str, out: str) -> Result:
    """From an edge list of the numbers 0 to n - 1 to vectors on disk."""
    import csrgraph
    from nodevectors import ProNE

    sources, targets = _edge_list(path).T
    size = max(sources.max(), targets.max()) + 1
    links = sparse.csr_matrix((np.ones(len(sources)), (sources, targets)), (size, size))
    np.save(out, ProNE(DIMENSIONS, verbose=False).fit_transform(csrgraph.csrgraph(links.maximum(links.T))))
    return {}


def _save_by_number(out: str, ids: list[str], embedded: np.ndarray) -> None:
    numbers = np.array(ids, int)
    vectors = np.zeros((numbers.max() + 1, DIMENSIONS), np.float32)
    vectors[numbers] = embedded
    np.save(out, vectors)


def cleora_from_file(path: str, out: str, iterations: str) -> Result:
    import pycleora

    graph = pycleora.SparseMatrix.from_files([path], "complex::reflexive::entity")
    _save_by_number(out, graph.entity_ids, pycleora.embed(graph, DIMENSIONS, num_iterations=int(iterations)))
    return {}


def pecanpy_from_file(path: str, out: str) -> Result:
    """Its defaults, in its fastest mode, which serves p = q = 1."""
    from pecanpy.pecanpy import FirstOrderUnweighted

    graph = FirstOrderUnweighted(workers=CORES)
    graph.read_edg(path, weighted=False, directed=False, delimiter=" ")
    _save_by_number(out, graph.nodes, graph.embed(DIMENSIONS))
    return {}


def wikicorpus(dump: str) -> Result:
    from gensim.corpora import WikiCorpus

    return {"seconds": _seconds(lambda: sum(map(len, WikiCorpus(dump, processes=CORES, dictionary={}).get_texts())))}


def randomized_svd(path: str, captured: str) -> Result:
    """The fewest iterations that capture as much of the matrix's energy, to within 0.1% of the residual."""
    from sklearn.utils.extmath import randomized_svd as solve
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    matrix, found = sparse.load_npz(path), []
    energy = float(np.square(matrix.data, dtype=np.float64).sum())
    for iterations in range(1, 30):

        def run(iterations: int = iterations) -> None:
            found.append(solve(matrix, 200, n_oversamples=24, n_iter=iterations, random_state=0)[0])

        seconds = [_seconds(run)]
        residual = energy - float(np.square(matrix.T @ found[-1], dtype=np.float64).sum())
        if residual <= 1.001 * (energy - float(captured)):
            break
    seconds += [_seconds(run), _seconds(run)]
    return {"seconds": statistics.median(seconds), "iterations": iterations, "residual": residual / energy}


def scipy_product(path: str, width: str) -> Result:
    matrix = sparse.load_npz(path)
    table = np.random.default_rng(0).random((matrix.shape[1], int(width)), np.float32)
    return {"seconds": _seconds(lambda: matrix @ table, 3)}


def libmf(path: str) -> Result:
    """Seconds a pass, from the difference between a long fit and a short one, which takes out its set-up."""
    from libmf import mf

    cells = sparse.load_npz(path).tocoo()
    triples = np.stack([cells.row, cells.col, cells.data], axis=1).astype(np.float32)

    def fit(passes: int) -> float:
        return _seconds(lambda: mf.MF(k=200, nr_threads=CORES, nr_iters=passes, quiet=True).fit(triples))

    return {"seconds": statistics.median((fit(4) - fit(1)) / 3 for _ in range(3))}


if __name__ == "__main__":
    print("\n" + json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
