"""A whole corpus goes through an encoder here, during training."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from cmf.models.encoder import files
from cmf.models.encoder.entities import CENTRES, DESCRIPTIONS, combined, in_pairs, texts_of
from cmf.models.encoder.network import network_of
from cmf.models.encoder.usage import usage_of
from cmf.models.fitting import Fitting
from cmf.models.joined import ENCODER, file_of
from cmf.models.recipes import EncoderRecipe
from cmf.storage.arrays import array_writer, load_array, save_array
from cmf.storage.checksums import fingerprint
from cmf.storage.pool import usable_cores

CACHED_TOGETHER = 512  # entities
UNRELATED_TEXTS = [
    "Simmer the onions in butter until they are soft.",
    "The court dismissed the appeal on Tuesday.",
    "A waterproof jacket with two zipped pockets",
    "Glaciers carved this valley during the last ice age.",
    "She scored twice in the second half of the final.",
    "This function returns the largest prime factor of an integer.",
    "An opera in three acts about a jealous king",
    "Interest rates on mortgages fell again last quarter.",
]


def _centres(blocks: Callable[[], Iterable[np.ndarray]]) -> np.ndarray:
    """Return the centres of the names' and the descriptions' vectors, each as sum / (count + 1).

    A few texts are little guide to the mean, and taking all of it away would leave nothing of a single text.
    """
    sums = np.sum([block.sum(axis=0, dtype=np.float64) for block in blocks()], axis=0)
    counts = np.sum([block.any(axis=2).sum(axis=0) for block in blocks()], axis=0)
    return (sums / (counts[:, None] + 1)).astype(np.float32)


class Encoding:
    """This runs a corpus through an encoder. Each batch is cached by its texts, so an interrupted encoding resumes."""

    def __init__(self, fitting: Fitting, source: str, recipe: EncoderRecipe) -> None:
        self.fitting = fitting
        self.recipe = recipe
        found = files.find(source, fitting.progress)
        self.network = network_of(found, recipe.most_tokens, min(fitting.pool.threads, usable_cores()))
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
            save_array(folder / "pairs.npy", in_pairs(self.network, texts).astype(np.float16))

        return self.fitting.cache.get(key, build) / "pairs.npy"

    def store(self, name_weight: float = 1) -> None:
        """Encode every entity, and write the rows into the run's folder."""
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
        with (
            array_writer(fitting.folder / file_of(ENCODER), np.float16, (self.network.width,)) as append_rows,
            array_writer(fitting.folder / DESCRIPTIONS, np.float16, (self.network.width,)) as append_descriptions,
        ):
            for pairs in map(load_array, paths):
                append_rows(combined(pairs.astype(np.float32), centres, name_weight))
                append_descriptions(pairs[:, 1])
        found = self.network.files
        fitting.facts["encoder"] = {"source": found.source, "revision": found.revision, **asdict(self.network.usage)}
        fitting.facts["encoder"]["name_weight"] = name_weight

    def _plain_and_enciphered(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the vectors of some texts, and those of the same texts with each letter swapped for another.

        The swapped texts keep the patterns of spelling, but lose the meaning.
        """
        texts = [text.lower() for text in texts]
        # Letters that are about as common change places, so that words stay in their script.
        letters = [letter for letter, _ in Counter("".join(texts)).most_common() if letter.isalpha()]
        swaps = dict(zip(letters[::2], letters[1::2], strict=False))
        cipher = str.maketrans(swaps | {second: first for first, second in swaps.items()})
        self.fitting.progress.begin("Testing what the encoder knows")
        pairs = load_array(self._cached([form for text in texts for form in (text, text.translate(cipher))]))
        return pairs[:, 0].astype(np.float32), pairs[:, 1].astype(np.float32)

    def of_names(self, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the vectors of some entities' names, plain and enciphered."""
        return self._plain_and_enciphered(texts_of(self.fitting.corpus, entities.tolist())[::2])

    def of_descriptions(self, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the vectors of some entities' descriptions, plain and enciphered."""
        return self._plain_and_enciphered(texts_of(self.fitting.corpus, entities.tolist())[1::2])

    def cosine_of_unrelated_texts(self) -> float:
        """Return the cosine that means nothing to this encoder. It is near 0 for some, and over 0.7 for others."""
        vectors, _ = self._plain_and_enciphered(UNRELATED_TEXTS)
        return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
