"""An entity's row: unit(name - mean name) + unit(description - mean description), at unit length."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from cmf.corpus.corpus import Corpus
from cmf.models.encoder import files
from cmf.models.encoder.network import Network
from cmf.models.encoder.usage import recorded_usage, usage_of
from cmf.models.interface import Fitted, Fitting
from cmf.models.joined import ENCODER, file_of
from cmf.models.recipes import EncoderRecipe
from cmf.models.vectors import unit
from cmf.progress import Progress
from cmf.storage.arrays import array_writer, load_array, save_array
from cmf.storage.manifests import fingerprint
from cmf.storage.pool import usable_cores

CENTRES = "encoder.centres.npy"
CACHED_TOGETHER = 512  # entities


def texts_of(corpus: Corpus, entities: Sequence[int]) -> list[str]:
    """Each entity's name, then its description: "name: summary". A name without a letter is left out of both."""
    texts = []
    for entity in entities:
        name = corpus.names[entity].replace("_", " ")
        name = name if any(map(str.isalpha, name)) else ""
        texts += [name, ": ".join(filter(None, [name, corpus.summaries[entity]]))]
    return texts


def _in_pairs(network: Network, texts: list[str]) -> np.ndarray:
    return network.encode(texts).reshape(-1, 2, network.width)


def _combined(pairs: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """From (entities, 2, width)."""
    present = pairs.any(axis=2, keepdims=True)
    centred = (pairs - centres) * present
    return unit(unit(centred[:, 0]) + unit(centred[:, 1]))


def _centres(blocks: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    """A few texts are little guide to the mean, and taking all of it would leave one text nothing."""
    sums = np.sum([block.sum(axis=0, dtype=np.float64) for block in blocks()], axis=0)
    counts = np.sum([block.any(axis=2).sum(axis=0) for block in blocks()], axis=0)
    return (sums / (counts[:, None] + 1)).astype(np.float32)


class Encoding:
    """A corpus through an encoder. Each batch is cached by its texts, so an interrupted encoding resumes."""

    def __init__(self, fitting: Fitting, source: str, recipe: EncoderRecipe) -> None:
        self.fitting = fitting
        self.recipe = recipe
        found = files.find(source, fitting.progress)
        self.network = Network(found, recipe.most_tokens, min(fitting.pool.threads, usable_cores()))
        given = fitting.settings.encoder_pooling, fitting.settings.encoder_prefix
        self.network.usage = usage_of(found, self.network.pools_itself, *given)

    def _cached(self, texts: list[str]) -> Path:
        found = self.network.files
        key = [
            "encoding",
            found.revision,
            found.network,
            asdict(self.recipe),
            asdict(self.network.usage),
            fingerprint(texts),
        ]

        def build(folder: Path) -> None:
            save_array(folder / "pairs.npy", _in_pairs(self.network, texts).astype(np.float16))

        return self.fitting.cache.get(key, build) / "pairs.npy"

    def store(self) -> None:
        """Every entity's row, into the run's folder."""
        fitting, step = self.fitting, CACHED_TOGETHER
        entities = range(fitting.corpus.size)
        fitting.progress.begin("Encoding names and summaries", len(entities))
        paths = []
        for start in entities[::step]:
            batch = entities[start : start + step]
            paths.append(self._cached(texts_of(fitting.corpus, batch)))
            fitting.progress.advance(len(batch))
        centres = _centres(lambda: (load_array(path).astype(np.float32) for path in paths))
        save_array(fitting.folder / CENTRES, centres)
        with array_writer(fitting.folder / file_of(ENCODER), np.float16, (self.network.width,)) as append:
            for path in paths:
                append(_combined(load_array(path).astype(np.float32), centres).astype(np.float16))
        found = self.network.files
        fitting.facts["encoder"] = {"source": found.source, "revision": found.revision, **asdict(self.network.usage)}

    def enciphered(self, entities: np.ndarray) -> np.ndarray:
        """The rows of some entities if each letter stood for another: alike in spelling, but without meaning."""
        texts = [text.lower() for text in texts_of(self.fitting.corpus, entities.tolist())]
        # Letters that are about as common change places, so that words stay in their script.
        letters = [letter for letter, _ in Counter("".join(texts)).most_common() if letter.isalpha()]
        swaps = dict(zip(letters[::2], letters[1::2], strict=False))
        cipher = str.maketrans(swaps | {second: first for first, second in swaps.items()})
        self.fitting.progress.begin("Testing what the encoder knows")
        pairs = load_array(self._cached([text.translate(cipher) for text in texts])).astype(np.float32)
        return _combined(pairs, _centres(lambda: [pairs]))


class Encoder:
    """A finished run's encoder, for texts and entities that it has not seen."""

    def __init__(self, fitted: Fitted) -> None:
        manifest = fitted.stored.manifest
        found = files.find(manifest["encoder"]["source"], Progress(), manifest["encoder"]["revision"])
        self.network = Network(found, manifest["recipe"]["encoding"]["most_tokens"], usable_cores())
        self.network.usage = recorded_usage(found, manifest["encoder"])
        self.centres = load_array(fitted.stored.path(CENTRES))

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        """A text stands for both a name and a description."""
        return _combined(np.repeat(self.network.encode(texts)[:, None], 2, axis=1), self.centres)

    def of_entities(self, corpus: Corpus, entities: Sequence[int]) -> np.ndarray:
        return _combined(_in_pairs(self.network, texts_of(corpus, entities)), self.centres)
