"""`cmf` as a whole: against its plain twin, and on corpora whose answer is known."""

import numpy as np
import plain
from support import planted_frames

import cmf
from cmf.matrices.library import Library
from cmf.models.vectors import space_of


def test_all_five_steps_match_plain_numpy(workspace, pool):
    frames = planted_frames()
    texts = frames["texts"].set_axis(["entity", "text"], axis=1)
    texts.loc[::3, "text"] += " " + texts.entity.iloc[::-3].to_numpy()  # so that names pull
    corpus = cmf.Corpus.from_frames(name="c", **frames | {"texts": texts})
    links, labels, words = corpus.relations.values()
    graph = Library(corpus, workspace.cache(corpus, pool.scratch), pool).graph("links")
    dense = [matrix.whole().toarray() for matrix in (labels.matrix, labels.parents, words.matrix, words.name_words)]
    paths = plain.walks(*graph.arrays()[:2], count=20, length=10, seed=0)
    expected = np.vstack(plain.cmf(links.matrix.whole().toarray(), paths, *dense, dimensions=16))

    run = cmf.train(corpus, dimensions=16, epochs=60)
    found = np.vstack([space_of(run, kind).vectors for kind in ("entity", "category", "word")])
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)  # the axes' signs are free
