"""This runs gensim's skip-gram on sentences of numbers, in its fastest way: from a `corpus_file`, on every thread."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cmf.models.fitting import Fitting
from cmf.models.recipes import Recipe
from cmf.models.settings import DeepWalkSettings, SkipGramSettings
from cmf.storage.folders import new_folder

ON_WINDOWS = os.name == "nt"
LAST_RATE = 1e-4  # This is gensim's own final learning rate.
RATE_STEPS = 12  # The learning rate falls in at least this many steps.
WORDS_A_THREAD = 50_000  # A thread of gensim's overruns its share by up to 10,000 words, so no share is smaller.
Sentences = tuple[np.ndarray, np.ndarray]  # These are the tokens, and where each sentence starts.


def _as_lines(sentences: Sentences) -> pa.Buffer:
    tokens, offsets = sentences
    words = pa.LargeListArray.from_arrays(np.unique(offsets), pa.array(tokens).cast(pa.large_string()))
    space, newline = (pa.scalar(text, pa.large_string()) for text in " \n")
    lines = pc.binary_join(words, space)
    return pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), newline)[0].as_buffer()


def _cut(path: Path, count: int) -> list[tuple[Path, int]]:
    """Replace a file of sentences by up to `count` parts of about one size. Each comes with its number of words."""
    parts: list[tuple[Path, int]] = []
    size = path.stat().st_size // count + 1
    with path.open("rb") as file:
        while text := file.read(size) + file.readline():
            part = path.with_name(f"{len(parts)}.txt")
            part.write_bytes(text)
            parts.append((part, text.count(b" ") + text.count(b"\n")))
    path.unlink()
    return parts


def falling_rates(first: float, words: list[int]) -> np.ndarray:
    """Return a learning rate for each step: the mean, over its words, of a rate that falls linearly.

    gensim's own schedule depends on the cores, since each thread divides its own words by those of the whole file.
    """
    middles = (np.cumsum(words) - np.array(words) / 2) / sum(words)
    return first - (first - min(first, LAST_RATE)) * middles


def train(
    fitting: Fitting[DeepWalkSettings | SkipGramSettings, Recipe],
    batches: Iterable[Sentences],
    vocabulary: int,
    epochs: int,
    subsample: float,
) -> np.ndarray:
    """Return a vector for each token below `vocabulary`. It is zero for a token that never occurs."""
    from gensim.models import Word2Vec
    from gensim.models.word2vec import LineSentence

    settings, progress, path = fitting.settings, fitting.progress, new_folder(fitting.pool.scratch) / "sentences.txt"
    counts = np.zeros(vocabulary, np.int64)
    progress.begin("Writing sentences")
    with path.open("wb") as file:
        for sentences in batches:
            if len(sentences[0]):
                counts += np.bincount(sentences[0], minlength=vocabulary)
                file.writelines([_as_lines(sentences), b"\n"])

    width = min(settings.dimensions, fitting.corpus.size)
    fitting.report_dimensions(width)
    out, seen = np.zeros((vocabulary, width), np.float32), np.flatnonzero(counts)
    if not len(seen):
        return out
    steps = _cut(path, -(-RATE_STEPS // epochs)) * epochs
    progress.begin("Skip-gram", len(steps))
    model = Word2Vec(
        vector_size=width,
        sg=1,
        window=settings.window,
        alpha=settings.learning_rate,
        negative=settings.negative,
        sample=subsample,
        min_count=1,
        seed=settings.seed,
    )
    model.build_vocab_from_freq(dict(zip(map(str, seen.tolist()), counts[seen].tolist(), strict=True)))
    # On Windows gensim's own reader cannot open a path that is not ASCII, and waits for ever.
    opens = str(path).isascii() or not ON_WINDOWS
    rates = falling_rates(settings.learning_rate, [words for _, words in steps])
    for (part, words), rate in zip(steps, rates.tolist(), strict=True):
        text = {"corpus_file": str(part)} if opens else {"corpus_iterable": LineSentence(str(part))}
        model.workers = min(fitting.pool.threads, max(words // WORDS_A_THREAD, 1))
        model.train(**text, total_words=words, epochs=1, start_alpha=rate, end_alpha=rate)
        progress.advance()
    out[np.array(model.wv.index_to_key, np.int64)] = model.wv.vectors
    return out
