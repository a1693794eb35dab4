"""gensim's skip-gram on sentences of numbers, at its fastest: `corpus_file`, on every thread."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.models.interface import Fitting
from cmf.models.recipes import Recipe
from cmf.models.settings import DeepWalkSettings, SkipGramSettings
from cmf.storage.folders import new_folder

ON_WINDOWS = os.name == "nt"
LAST_RATE = 1e-4  # gensim's own
Sentences = tuple[np.ndarray, np.ndarray]  # tokens, and where each sentence starts


def _as_lines(sentences: Sentences) -> pa.Buffer:
    tokens, offsets = sentences
    words = pa.LargeListArray.from_arrays(np.unique(offsets), pa.array(tokens).cast(pa.large_string()))
    space, newline = (pa.scalar(text, pa.large_string()) for text in " \n")
    lines = pc.binary_join(words, space)
    return pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), newline)[0].as_buffer()


def train(
    fitting: Fitting[DeepWalkSettings | SkipGramSettings, Recipe],
    batches: Iterable[Sentences],
    vocabulary: int,
    epochs: int,
    subsample: float,
) -> np.ndarray:
    """A vector for each token below `vocabulary`; zero for those that never occur."""
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec
    from gensim.models.word2vec import LineSentence

    settings, progress, path = fitting.settings, fitting.progress, new_folder(fitting.pool.scratch) / "sentences.txt"
    counts = np.zeros(vocabulary, np.int64)
    progress.begin("Writing sentences")
    with path.open("wb") as file:
        for sentences in batches:
            if len(sentences[0]):
                counts += np.bincount(sentences[0], minlength=vocabulary)
                file.writelines([_as_lines(sentences), b"\n"])

    class EachEpoch(CallbackAny2Vec):
        def on_epoch_end(self, model: Any) -> None:
            progress.advance()

    width = min(settings.dimensions, fitting.corpus.size)
    fitting.report_dimensions(width)
    out, seen = np.zeros((vocabulary, width), np.float32), np.flatnonzero(counts)
    if not len(seen):
        return out
    progress.begin("Skip-gram", epochs)
    model = Word2Vec(
        vector_size=width,
        sg=1,
        window=settings.window,
        alpha=settings.learning_rate,
        min_alpha=min(settings.learning_rate, LAST_RATE),
        negative=settings.negative,
        sample=subsample,
        min_count=1,
        seed=settings.seed,
        workers=fitting.pool.threads,
    )
    model.build_vocab_from_freq(dict(zip(map(str, seen.tolist()), counts[seen].tolist(), strict=True)))
    # On Windows gensim's own reader cannot open a path that is not ASCII, and waits for ever.
    opens = str(path).isascii() or not ON_WINDOWS
    text = {"corpus_file": str(path)} if opens else {"corpus_iterable": LineSentence(str(path))}
    model.train(**text, total_words=int(counts.sum()), epochs=epochs, callbacks=[EachEpoch()])
    path.unlink()
    out[np.array(model.wv.index_to_key, np.int64)] = model.wv.vectors
    return out
